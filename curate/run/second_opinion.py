"""Flag rates for all groups by a detector that did no dropping, and its agreement with the one that did."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.census.edited import edited_sentences
from curate.census.facts import Facts, Mask
from curate.census.tally import Counts, Tally
from curate.detect.detector import load_detector
from curate.detect.score import Confirming, Detector, kinds_to_drop
from curate.report.opinion import opinion_section
from curate.report.wording import Section, detector_of, kinds_dropped
from curate.run.subject import Subject
from curate.text.batch import Batch
from curate.text.change import Change
from curate.text.lexicon import Lexicon

_CELLS = {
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
    subject: Subject, report: Section, name: str, detector: Detector, fraction: float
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
        return Counter(_CELLS[bool(dropped[sentence]), flag] for sentence, flag in flags.items())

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
