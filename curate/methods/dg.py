"""DG: drop the sentences that stereotype a group."""

from curate.base.errors import CurateError, suggest
from curate.detect.detector import load_detector
from curate.detect.judge import Judge
from curate.detect.labels import KINDS
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon import Lexicon

KEPT_BY_ONLY = "kept by --only"


class DropStereotypes:
    def __init__(
        self,
        lexicon: Lexicon,
        group: str,
        *,
        detector: str = "default",
        threshold: float | None = None,
        only: str | None = None,
        device: str = "cpu",
        spacy_model: str | None = None,
    ) -> None:
        self.group = lexicon.group(group).name
        if only is not None and only not in KINDS:
            raise CurateError(f"--only can't be {only!r}. {suggest(only, KINDS)}")
        if threshold is not None and not 0 <= threshold <= 1:
            raise CurateError(f"--threshold is a probability, and {threshold} is not. Give one from 0 to 1.")
        self.only = only
        self.detector = load_detector(detector, lexicon, device)
        self._judge = Judge(self.detector, lexicon, self.group, spacy_model)
        self.threshold = self.detector.threshold(self.group) if threshold is None else threshold

    def edits(self, batch: Batch) -> Outcome:
        judged = self._judge.judge(batch)
        candidates = [
            Edit.drop(sentence, kind, probability) for sentence, (probability, kind) in judged.scored
        ]
        outcome = at_threshold(candidates, self.threshold, self.only)
        if judged.pronoun_only:
            outcome.left_alone["sentences whose only reference is a pronoun"] = judged.pronoun_only
        return outcome

    def describe(self) -> dict[str, object]:
        return {"threshold": self.threshold, "only": self.only, "detector": self.detector.describe()}


def at_threshold(candidates: list[Edit], threshold: float, only: str | None) -> Outcome:
    """Which of the scored sentences go."""
    outcome = Outcome(candidates=candidates)
    for drop in candidates:
        if drop.score is None or drop.score < threshold:
            continue
        if only in (None, drop.reason):
            outcome.edits.append(drop)
        else:
            outcome.left_alone[f"{drop.reason}s {KEPT_BY_ONLY} {only}"] += 1
    return outcome
