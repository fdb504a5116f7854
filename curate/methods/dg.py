"""DG: drop the sentences that stereotype or abuse a group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

from curate.base.errors import CurateError
from curate.base.traits import Traits
from curate.detect.detector import (
    Confirming,
    asks_a_server,
    detector_memory,
    is_third_party,
    kinds_to_drop,
    load_detector,
)
from curate.detect.judge import Judge
from curate.detect.labels.rows import KINDS
from curate.methods.method import ONLY_HELP, DetectorName, Device, LlmUrl, Option, SpacyModel, Threshold
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon.groups import Lexicon

PRONOUN_ONLY = "sentences whose only reference is a pronoun"
NO_ANSWER = "sentences on which the language model gave no verdict"
_SENTENCE = itemgetter(0, 1, 2)
_DROP_DOCUMENTS_HELP = (
    "Drop a whole document when this share of its sentences on the group goes, and at least three do."
)


class DropStereotypes:
    """A detector scores each sentence that names the group. By default two kinds go: stereotypes, which
    generalise about the group, and abuse, such as slurs and threats. Associations, which pair one member with
    stereotyped content and are mostly true, stay and are counted.

    Several groups, or --group all, are treated in one pass, each at its own threshold.
    """

    traits = Traits(
        "DG",
        meaning="DG drops stereotypes: it takes out each sentence on the group that a detector flags.",
        scores=True,
        joins_groups=True,
        compared=True,
    )

    def __init__(
        self,
        lexicon: Lexicon,
        group: str | Sequence[str],
        *,
        detector: DetectorName = "default",
        threshold: Threshold = None,
        associations: Annotated[
            bool, Option("Also drop associations: mostly true statements, such as news of attacks.")
        ] = False,
        only: Annotated[str | None, Option(ONLY_HELP, "KIND")] = None,
        drop_documents: Annotated[float | None, Option(_DROP_DOCUMENTS_HELP, "SHARE")] = None,
        device: Device = "cpu",
        llm_url: LlmUrl = None,
        spacy_model: SpacyModel = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise CurateError(f"--threshold is a probability, and {threshold} is not. Give one from 0 to 1.")
        if drop_documents is not None and not 0 <= drop_documents <= 1:
            raise CurateError(
                f"--drop-documents is a share, and {drop_documents:g} is not. Give one from 0 to 1, such as 0.25."
            )
        self.only, self.kinds = only, kinds_to_drop(only, associations)
        self.traits = _dropping(self.kinds, drop_documents)
        self.detector = load_detector(detector, lexicon, device, llm_url)
        self._judge = Judge(self.detector, lexicon, group, spacy_model)
        self.drop_from(
            {
                own: self.detector.threshold(own) if threshold is None else threshold
                for own in self._judge.groups
            }
        )

    def drop_from(self, thresholds: Mapping[str, float]) -> None:
        self.thresholds = thresholds
        self._confirmed = self._judge.confirm(self.kinds, thresholds)

    def edits(self, batch: Batch) -> Outcome:
        judged = self._judge.judge(batch)
        candidates = [
            Edit.drop(sentence, kind, probability)._replace(group=group)
            for (sentence, (probability, kind)), group in zip(judged.scored, judged.groups, strict=True)
        ]
        outcome = _at_thresholds(sorted(candidates, key=_SENTENCE), self.thresholds, self.kinds, self.only)
        outcome.leave(PRONOUN_ONLY, judged.pronoun_only)
        if judged.unanswered:
            outcome.left_alone[NO_ANSWER] = judged.unanswered
        return outcome

    def describe(self) -> dict[str, Any]:
        return {
            **_stated(self.thresholds),
            "kinds": list(self.kinds),
            "only": self.only,
            "confirmed": self._confirmed,
            "detector": self.detector.describe(),
        }

    @staticmethod
    def needs(settings: Mapping[str, Any]) -> tuple[int, bool]:
        return detector_memory(str(settings.get("detector", "default"))), settings.get("device") == "cuda"

    @staticmethod
    def revised(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        # The first release had no such setting, and dropped associations unless given --only.
        revised = {"associations": not settings["only"], **settings}
        if changes.keys() & {"only", "associations"}:
            revised |= {"only": None, "associations": False}
        if asks_a_server(str(settings["detector"])):
            # Whoever made the run chose its URL, which must not get this user's key or text.
            revised["llm_url"] = None
        elif "llm_url" in changes:
            raise CurateError(
                "--llm-url goes with a run that was made with --detector llm:MODEL. Leave it out."
            )
        return {**revised, **changes}

    @staticmethod
    def decider(
        lexicon: Lexicon, groups: Sequence[str], settings: Mapping[str, Any], earlier: Mapping[str, Any]
    ) -> "Redecided":
        return Redecided(lexicon, groups, settings, earlier)


class Redecided:
    """A finished run's drops, chosen again under other settings. Its scores serve where they were confirmed."""

    def __init__(
        self, lexicon: Lexicon, groups: Sequence[str], settings: Mapping[str, Any], earlier: Mapping[str, Any]
    ) -> None:
        """`earlier` is how that run described itself."""
        self._earlier, self._only = earlier, settings["only"]
        self._kinds = kinds_to_drop(self._only, settings["associations"])
        self.traits = _dropping(self._kinds, settings.get("drop_documents"))
        self._thresholds = earlier.get("thresholds") or dict.fromkeys(groups, earlier["threshold"])
        if settings["threshold"] is not None:
            self._thresholds = dict.fromkeys(groups, settings["threshold"])
        self._scorer = None
        confirmed, lowest = _confirmed_in(earlier), min(self._thresholds.values())
        if confirmed is not None and any(lowest < confirmed.get(kind, 2) for kind in self._kinds):
            self._scorer = _scorer(lexicon, groups, settings)
            self._scorer.drop_from(self._thresholds)
            self._is_same_detector = (
                self._scorer.describe()["detector"]["fingerprint"] == earlier["detector"]["fingerprint"]
            )

    def edits(self, batch: Batch, candidates: list[Edit]) -> Outcome:
        unanswered = 0
        if self._scorer and candidates:
            fresh = self._scorer.edits(batch)
            again = {(edit[:3], edit.group): edit for edit in fresh.candidates}
            pairs = [(old, again.get((old[:3], old.group))) for old in candidates]
            unanswered = min(len({old[:3] for old, new in pairs if not new}), fresh.left_alone[NO_ANSWER])
            candidates = [self._confirmed(old, new) for old, new in pairs if new]
        outcome = _at_thresholds(candidates, self._thresholds, self._kinds, self._only)
        if unanswered:
            outcome.left_alone[NO_ANSWER] = unanswered
        return outcome

    def still_left_alone(self, earlier: Mapping[str, int]) -> dict[str, int]:
        return {why: count for why, count in earlier.items() if why in (PRONOUN_ONLY, NO_ANSWER)}

    def _confirmed(self, old: Edit, new: Edit) -> Edit:
        """Other weights may spare what the run's detector flagged, and never add to it."""
        return new if self._is_same_detector else new._replace(score=min(old.score or 0, new.score or 0))

    def describe(self) -> dict[str, Any]:
        if self._scorer:
            return self._scorer.describe()
        return {**self._earlier, **_stated(self._thresholds), "kinds": list(self._kinds), "only": self._only}


def _scorer(lexicon: Lexicon, groups: Sequence[str], settings: Mapping[str, Any]) -> DropStereotypes:
    """A finished run's detector. The run may be someone else's, so it chooses no server and no code to load."""
    name = str(settings["detector"])
    if asks_a_server(name) and not settings.get("llm_url"):
        raise CurateError(
            "At this threshold the language model must judge sentences that the run never asked about, and "
            "curate sends nothing to a URL that is stored in a run. Give --llm-url URL, or a higher --threshold."
        )
    if not is_third_party(name):
        # The run's scores already say which sentences name a group, so its spaCy model isn't needed.
        without_spacy: dict[str, Any] = {**settings, "spacy_model": None}
        scorer = DropStereotypes(lexicon, groups, **without_spacy)
        if isinstance(scorer.detector, Confirming):
            return scorer
    raise CurateError(
        f"The detector {name} can't confirm now what the run had not. Make the run again with `curate dg`."
    )


def _plural(kind: str) -> str:
    return "abusive sentences" if kind == "abuse" else f"{kind}s"


def _dropping(kinds: tuple[str, ...], document_share: float | None) -> Traits:
    *others, last = ("abuse" if kind == "abuse" else _plural(kind) for kind in kinds)
    what = f"{', '.join(others)} and {last}" if others else last
    action = f"Dropping {what} {'of' if kinds == ('abuse',) else 'about'} {{group}}"
    return replace(DropStereotypes.traits, action=action, kinds=kinds, document_share=document_share)


def _stated(thresholds: Mapping[str, float]) -> dict[str, Any]:
    """`threshold` is None where the groups' differ."""
    first, *others = thresholds.values()
    shared = {"threshold": first if all(own == first for own in others) else None}
    return {**shared, "thresholds": dict(thresholds)} if others else shared


def _confirmed_in(details: Mapping[str, Any]) -> Mapping[str, float] | None:
    """The score from which a run confirmed each kind, or None if its detector has no confirming model."""
    if "confirmed" in details:
        return details["confirmed"]
    # Runs of the first release don't say. Its default confirmed nothing.
    return {"default": {}, "accurate": dict.fromkeys(KINDS, 0.04)}.get(details["detector"]["name"])


def _at_thresholds(
    candidates: list[Edit], thresholds: Mapping[str, float], kinds: Sequence[str], only: str | None
) -> Outcome:
    """Which of the scored sentences go. One goes once, for the highest score among those that would drop it."""
    outcome = Outcome(candidates=candidates)
    flagged = [
        drop for drop in candidates if drop.score is not None and drop.score >= thresholds[str(drop.group)]
    ]
    for _, own in groupby(flagged, _SENTENCE):
        drop = max(own, key=lambda edit: (edit.reason in kinds, edit.score))
        if drop.reason in kinds:
            outcome.edits.append(drop)
        else:
            outcome.leave(_plural(drop.reason) + (f" kept by --only {only}" if only else ""), [drop])
    return outcome
