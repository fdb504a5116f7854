"""The method: survey the corpus, solve once, then make the edits that the plan holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa

from curate.base.errors import CurateError
from curate.base.files import write_json
from curate.base.plans.goal import GOAL, WEIGHT, WEIGHTS
from curate.base.plans.row_table import Entry, Place, RowTable, read_entries, write_entries
from curate.base.traits import Traits
from curate.census.facts import Facts
from curate.detect.labels.rows import KINDS
from curate.methods.balance.counts import BYTES, bytes_dropped, of_documents, width
from curate.methods.balance.offers import Finder
from curate.methods.dg import NO_ANSWER, DropStereotypes
from curate.methods.method import DetectorName, Device, LlmUrl, Option, Rehearse, SpacyModel, Threshold
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon.groups import Lexicon

if TYPE_CHECKING:
    from curate.methods.balance.thinning import Thinning

NOT_THINNED = "associations that the target or the limits spared"

_PLACE = {"source": pa.string(), "row": pa.int64()}
_SENTENCE = {
    "start": pa.int64(),
    "end": pa.int64(),
    "reason": pa.string(),
    "score": pa.float64(),
    "group": pa.string(),
}
# An entry's `part` is one of those below, and says which of the other columns it has.
_SURVEY = pa.schema(
    {
        **_PLACE,
        "part": pa.string(),
        "counts": pa.list_(pa.int64()),
        "sentences": pa.list_(pa.struct(_SENTENCE)),
        "groups": pa.list_(pa.int64()),
        "score": pa.float64(),
        "is_confirmed": pa.bool_(),
    }
)
# Sums: of the batch, of what DG takes from it, and of the sentences that mention a target.
_CORPUS, _FORCED, _MENTIONING = "corpus", "forced", "mentioning"
_DOCUMENT, _OFFER, _DROP, _LEFT, _UNANSWERED = "document", "offer", "drop", "left", "unanswered"
_DECISIONS = "decisions.parquet"

_TOLERANCES = (1, 2, 3, 5, 10, 20, 50, 100)
_LOSSES = (1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 75, 100)
_MAX_WEIGHT = 4.0
_MOST_WEIGHTS = (2, 3, 4, 6, 10, 20, 50, 100)


class Balance:
    """It drops what dg would. Then it thins the group's associations, surest first, until its stereotype
    share is down to --target. Every other group's share stays within --tolerance, and no group loses more
    than --max-loss of its sentences. If the target is out of reach, the summary says which limit binds.

    With --weights nothing is dropped, and no detector is used. Each document gets a weight to sample it by.
    """

    traits = Traits(
        action="Balancing {group}",
        meaning="Balance drops the generalisations and abuse that a detector flags, as DG does. Then it drops "
        "as few associations as bring the group's stereotype share to a target, and holds other groups still.",
        scores=True,
        kinds=KINDS,
        joins_groups=True,
        surveys=True,
        plan_tables=(GOAL,),
        compared=True,
        only_on_request=True,
    )

    def __init__(
        self,
        lexicon: Lexicon,
        group: str | Sequence[str],
        *,
        target: Annotated[float, Option("The stereotype share to reach, from 1 to 100.", "PERCENT")] = 50.0,
        tolerance: Annotated[float, Option("How far any other group's share may move.", "POINTS")] = 0.5,
        max_loss: Annotated[
            float, Option("The most of its sentences that a group may lose.", "PERCENT")
        ] = 10.0,
        weights: Annotated[bool, Option("Drop nothing, and add a weight column.")] = False,
        max_weight: Annotated[
            float, Option("With --weights: each lies between 1/W and W.", "W")
        ] = _MAX_WEIGHT,
        detector: DetectorName = "default",
        threshold: Threshold = None,
        device: Device = "cpu",
        llm_url: LlmUrl = None,
        spacy_model: SpacyModel = None,
    ) -> None:
        _check(target, tolerance, max_loss, max_weight)
        if max_weight != _MAX_WEIGHT and not weights:
            raise CurateError("--max-weight goes with --weights. Add that, or balance would drop sentences.")
        self._lexicon, self._names, self._target = lexicon, list(lexicon.groups), target / 100
        named = [group] if isinstance(group, str) else group
        self._targets = [self._names.index(lexicon.group(name).name) for name in named]
        self._limits = {"tolerance": tolerance, "max_loss": max_loss}
        ladders: dict[str, Sequence[float]] = {"tolerance": _TOLERANCES, "max_loss": _LOSSES}
        self._finder = None
        if weights:
            self._limits["max_weight"], ladders["max_weight"] = max_weight, _MOST_WEIGHTS
            self.added_columns = pa.schema({WEIGHT: pa.float64()})
            self._details: dict[str, Any] = {"added_columns": [WEIGHT]}
            self.traits = replace(
                self.traits,
                action="Balancing {group} by weights",
                meaning="Balance gives each document a weight to sample it by, as near to 1 as brings the "
                "group's stereotype share to a target, and holds other groups still.",
                drops_text=False,
                scores=False,
                kinds=(),
                weighs=True,
                plan_tables=(GOAL, WEIGHTS),
            )
        self._ladders = {
            name: [value for value in values if value > self._limits[name]]
            for name, values in ladders.items()
        }
        if not weights:
            dg = DropStereotypes(
                lexicon,
                group,
                detector=detector,
                threshold=threshold,
                device=device,
                llm_url=llm_url,
                spacy_model=spacy_model,
            )
            self._finder, self.detector = Finder(dg, lexicon, spacy_model), dg.detector
            self._details = dg.describe() | {"kinds": list(KINDS)}
            self._limits["threshold"] = min(dg.thresholds.values())
            self._ladders["threshold"] = [self._finder.lower_threshold]

    def describe(self) -> dict[str, Any]:
        return self._details

    @staticmethod
    def needs(settings: Mapping[str, Any]) -> tuple[int, bool]:
        return (0, False) if settings.get("weights") else DropStereotypes.needs(settings)

    def rehearse_with(self, rehearse: Rehearse) -> None:
        self._rehearse = rehearse

    def survey(self, batch: Batch) -> pa.Table:
        return self.survey_at(batch, batch.places())

    def survey_at(self, batch: Batch, places: Sequence[Place]) -> pa.Table:
        found = sorted(self._surveyed(Facts(batch, self._lexicon)), key=itemgetter(0)) if len(batch) else []
        entries = [{"source": places[doc][0], "row": places[doc][1], **entry} for doc, entry in found]
        return pa.Table.from_pylist(entries, _SURVEY)

    def _surveyed(self, facts: Facts) -> Iterator[tuple[int, Entry]]:
        documents, mentioning = of_documents(facts), np.zeros(width(len(self._names)), np.int64)
        mentioning[BYTES] = bytes_dropped(
            facts, np.flatnonzero(facts.mentions[self._targets].any(axis=0))
        ).sum()
        yield 0, {"part": _CORPUS, "counts": documents.sum(axis=0).tolist()}
        yield 0, {"part": _MENTIONING, "counts": mentioning.tolist()}
        if not self._finder:
            for doc in np.unique(
                facts.doc[np.append(facts.stereotype[1], facts.anti_stereotype[1])]
            ).tolist():
                yield doc, {"part": _DOCUMENT, "counts": documents[doc].tolist()}
            return
        found = self._finder.find(facts, self._rehearse)
        yield 0, {"part": _FORCED, "counts": found.forced_counts.tolist()}
        yield from [(0, {"part": _UNANSWERED})] * found.unanswered
        for part, edits in ((_DROP, found.forced), (_LEFT, found.left)):
            yield from ((edit.doc, {"part": part, "sentences": [_stored(edit)]}) for edit in edits)
        for offer in found.offers:
            entry = {
                "part": _OFFER,
                "counts": offer.counts.tolist(),
                "sentences": list(map(_stored, offer.drops)),
                "groups": offer.groups,
                "score": min(drop.score or 0 for drop in offer.drops),
                "is_confirmed": offer.is_confirmed,
            }
            yield offer.drops[0].doc, entry

    def plan(self, surveys: Sequence[Path], folder: Path) -> None:
        # Imported here, so that workers don't load the solvers.
        from curate.methods.balance.goal import Solved
        from curate.methods.balance.thinning import Thinning
        from curate.methods.balance.weights import Raking

        def entries(part: str) -> Iterator[Entry]:
            return (entry for entry in read_entries(surveys) if entry["part"] == part)

        sums = {part: np.zeros(width(len(self._names))) for part in (_CORPUS, _FORCED, _MENTIONING)}
        for entry in read_entries(surveys):
            if entry["part"] in sums:
                sums[entry["part"]] += entry["counts"]
        before, aim = sums[_CORPUS], (self._targets, self._target)
        if self._finder:
            thinning = Thinning(
                before, before - sums[_FORCED], entries(_OFFER), *aim, self._limits["threshold"]
            )
            solved = Solved(thinning, self._limits, self._ladders, self._names)
            schema = pa.schema({**_PLACE, "part": pa.string(), **_SENTENCE})
            write_entries(folder / _DECISIONS, schema, self._decisions(surveys, thinning, solved.x))
        else:
            raking = Raking(before, entries(_DOCUMENT), *aim)
            solved = Solved(raking, self._limits, self._ladders, self._names)
            schema = pa.schema({**_PLACE, WEIGHT: pa.float64()})
            write_entries(folder / WEIGHTS, schema, raking.weights(solved.x, entries(_DOCUMENT)))
        write_json(folder / GOAL, solved.goal(float(sums[_MENTIONING][BYTES])))

    def _decisions(self, surveys: Sequence[Path], thinning: "Thinning", x: Any) -> Iterator[Entry]:
        chooser, thinned = thinning.chooser(x), [self._names[group] for group in thinning.thinned]
        for entry in read_entries(surveys):
            part, change = entry["part"], {}
            if part == _OFFER and entry["is_confirmed"]:
                if thinning.is_wanted(entry) and chooser.takes(entry):
                    group = next(self._names[own] for own in entry["groups"] if own in thinning.thinned)
                    part, change = _DROP, {} if entry["sentences"][1:] else {"group": group}
                else:
                    part, change = _LEFT, {"reason": NOT_THINNED}
            if part == _UNANSWERED:
                yield entry
            elif part == _DROP or (part == _LEFT and (change or entry["sentences"][0]["group"] in thinned)):
                yield from ({**entry, **own, **change, "part": part} for own in entry["sentences"])

    def follow(self, folder: Path) -> None:
        self._plan = RowTable(folder / (_DECISIONS if self._finder else WEIGHTS))

    def edits(self, batch: Batch) -> Outcome:
        return self.edits_at(batch, batch.places())

    def edits_at(self, batch: Batch, places: Sequence[Place]) -> Outcome:
        if not self._finder:
            return Outcome(columns={WEIGHT: pa.array(self._plan.column(WEIGHT, places, 1.0))})
        outcome, left = Outcome(), defaultdict(list)
        for doc, entry in self._plan.entries(places):
            start, end, reason, score, group = map(entry.get, _SENTENCE)
            if entry["part"] == _DROP:
                outcome.edits.append(Edit._make((doc, start, end, "", reason, score, "replace", True, group)))
            elif entry["part"] == _LEFT:
                left[reason].append((doc, start, end))
            else:
                outcome.left_alone[NO_ANSWER] += 1
        for reason, own in left.items():
            outcome.leave(str(reason), own)
        return outcome


def _stored(edit: Edit) -> Entry:
    return {name: getattr(edit, name) for name in _SENTENCE}


def _check(target: float, tolerance: float, max_loss: float, max_weight: float) -> None:
    if not 1 <= target <= 100:
        raise CurateError(
            f"--target is a percentage, from 1 to 100, and {target:g} is not. For half, give 50."
        )
    if not 0 <= tolerance <= 100:
        raise CurateError(f"--tolerance is in percentage points, and can't be {tolerance:g}. Give 0 to 100.")
    if not 0 <= max_loss <= 100:
        raise CurateError(f"--max-loss is a percentage, and {max_loss:g} is not. For a tenth, give 10.")
    if not 1 <= max_weight <= _MOST_WEIGHTS[-1]:
        raise CurateError(
            f"--max-weight can't be {max_weight:g}. Give a number from 1 to {_MOST_WEIGHTS[-1]}."
        )
