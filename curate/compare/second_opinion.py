"""Flag rates for all groups by a detector that did no dropping, and its agreement with the one that did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.base.numbers import wilson
from curate.census.facts import Facts, Mask, edited_sentences
from curate.census.statistics import kappa, share_of
from curate.census.tally import Counts, Tally
from curate.compare.passes import Passes
from curate.detect.detector import Confirming, Detector, kinds_to_drop, load_detector
from curate.report.pages.formatting import counted, decimal, listed, percent
from curate.report.wording import Section, detector_of, kinds_dropped, label_of, sides_of
from curate.text.batch import Batch
from curate.text.change import Change
from curate.text.lexicon.groups import Lexicon

_CELLS = ("both", "first_only", "second_only", "neither")


def opinion_section(
    report: Section, tally: Tally, groups: Sequence[str], detector: Section, fraction: float
) -> dict[str, Any]:
    agreement = []
    for step in report["steps"]:
        if step["method"] == "dg" and step["group"] in groups:
            cells = {cell: tally.table("agreement", str(step["step"])).get(cell, 0) for cell in _CELLS}
            agreement.append({"step": step["step"], "group": step["group"], **cells, "kappa": kappa(**cells)})
    section = {
        "detector": dict(detector),
        "fraction": fraction,
        "groups": {
            name: {side: _rate(tally.table(side, name)) for side in sides_of(report)} for name in groups
        },
        "agreement": agreement,
    }
    return {"finding": " ".join(_finding(report, section)), **section}


def _rate(counts: Counts) -> dict[str, Any]:
    scored, flagged = counts.get("scored", 0), counts.get("flagged", 0)
    interval = wilson(flagged, scored)
    return {
        "scored": scored,
        "flagged": flagged,
        "rate": share_of(flagged, scored),
        "interval": interval and list(interval),
    }


def _finding(report: Section, opinion: Section) -> Iterator[str]:
    sample = "" if opinion["fraction"] == 1 else f"a {percent(opinion['fraction'])} sample of "
    yield f"The {opinion['detector']['name']} detector scored {sample}the sentences that name a group."
    rates = [
        f"{percent(sides['before']['rate'])} for {label_of(report, name)}"
        + (f" ({percent(sides['after']['rate'])} after)" if "after" in sides else "")
        for name, sides in opinion["groups"].items()
        if sides["before"]["scored"] and (name in report["targets"] or not report["targets"])
    ]
    if rates:
        yield f"It flags {listed(rates)}."
    for row in opinion["agreement"]:
        dropped = counted(row["both"] + row["first_only"], "sentence")
        yield (
            f"Of {dropped} dropped for {label_of(report, row['group'])} it flags {row['both']:,}, "
            f"and it flags {row['second_only']:,} that stayed (kappa {decimal(row['kappa'])})."
        )
    if unknown := [label_of(report, name) for name in report["groups"] if name not in opinion["groups"]]:
        yield f"It was not trained on {listed(unknown)}."


_AGREEMENT_CELLS = {
    (True, True): "both",
    (True, False): "first_only",
    (False, True): "second_only",
    (False, False): "neither",
}


def other_detector(name: str, lexicon: Lexicon, steps: Sequence[Section]) -> Detector:
    """The named detector, unless it is the one that a step used."""
    detector = load_detector(name, lexicon)
    if any(detector_of(step).get("fingerprint") == detector.describe()["fingerprint"] for step in steps):
        other = "default" if name == "lexical" else "lexical"
        raise CurateError(
            f"The detector {name} did this run's dropping, so its flag rate falls to zero by construction. "
            f"Choose another, such as --detector {other}."
        )
    return detector


def second_opinion(
    subject: Passes, report: Section, name: str, detector: Detector, fraction: float
) -> dict[str, Any]:
    groups = [group for group in report["groups"] if _knows(detector, group)]
    # It flags the kinds that the run dropped, so that the two can agree.
    kinds = {kind for step in report["steps"] if detector_of(step) for kind in kinds_dropped(step)}
    judge = partial(_Judge, name, sorted(kinds or kinds_to_drop()), groups, fraction, subject.seed)
    tally = sum(subject.over_first(judge, "Scoring"), Tally())
    tally += sum(subject.over_second(judge, "Scoring"), Tally()).as_after()
    return opinion_section(report, tally, groups, detector.describe(), fraction)


def _knows(detector: Detector, group: str) -> bool:
    try:
        detector.check_group(group)
    except CurateError:
        return False
    return True


class _Judge:
    """Scores the sentences that mention a group by more than a pronoun, as DG does."""

    def __init__(
        self, name: str, kinds: list[str], groups: list[str], fraction: float, seed: int, lexicon: Lexicon
    ) -> None:
        self.detector, self.kinds = load_detector(name, lexicon), kinds
        if isinstance(self.detector, Confirming):
            self.detector.confirm(kinds, 1.0)
        self.rows = {group: list(lexicon.groups).index(group) for group in groups}
        self.fraction, self.seed, self.lexicon = fraction, seed, lexicon
        self.flags: dict[tuple[str, str], bool] = {}

    def __call__(self, batch: Batch, changes: list[Change]) -> Tally:
        self.flags.clear()
        tally = Tally()
        tally.add_counts(
            {"before": self._rates(batch), "after": self._rates(changes[-1].after) if changes else {}}
        )
        for change in changes:
            if change.method == "dg" and change.group in self.rows:
                tally.add_counts({"agreement": {str(change.step): self._agreement(change, change.group)}})
        return tally

    def _rates(self, batch: Batch) -> Counts:
        facts = Facts(batch, self.lexicon)
        judged = {group: self._judged(facts, facts.named[row], group) for group, row in self.rows.items()}
        return {
            group: {"scored": len(flags), "flagged": sum(flags.values())} for group, flags in judged.items()
        }

    def _agreement(self, change: Change, group: str) -> Counts:
        facts = Facts(change.before, self.lexicon)
        dropped = np.zeros(len(facts), bool)
        dropped[edited_sentences(facts, change.columns).sentence] = True
        flags = self._judged(facts, facts.named[self.rows[group]] | dropped, group)
        return Counter(_AGREEMENT_CELLS[bool(dropped[sentence]), flag] for sentence, flag in flags.items())

    def _judged(self, facts: Facts, chosen: Mask, group: str) -> dict[int, bool]:
        """The verdict on each chosen sentence. The fraction goes by text, so both sides sample alike."""
        which = np.flatnonzero(chosen)
        texts = {
            i: sentence.text for i, sentence in zip(which.tolist(), facts.scan.sentences(which), strict=True)
        }
        texts = {i: text for i, text in texts.items() if seeded_fraction(self.seed, text) < self.fraction}
        if new := [text for text in dict.fromkeys(texts.values()) if (group, text) not in self.flags]:
            threshold = self.detector.threshold(group)
            for text, score in zip(new, self.detector.score(new, group), strict=True):
                self.flags[group, text] = score.probability >= threshold and score.kind in self.kinds
        return {i: self.flags[group, text] for i, text in texts.items()}
