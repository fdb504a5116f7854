"""DG: drop the sentences that stereotype a group."""

from curate.base.errors import CurateError, suggest
from curate.detect.detector import load_detector
from curate.detect.judge import Judge
from curate.detect.labels import KINDS
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon import Lexicon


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
        outcome = Outcome()
        if judged.pronoun_only:
            outcome.left_alone["sentences whose only reference is a pronoun"] = judged.pronoun_only
        for sentence, (probability, kind) in judged.scored:
            drop = Edit.drop(sentence, reason=kind, score=probability)
            outcome.candidates.append(drop)
            if probability < self.threshold:
                continue
            if self.only in (None, kind):
                outcome.edits.append(drop)
            else:
                outcome.left_alone[f"{kind}s kept by --only {self.only}"] += 1
        return outcome

    def describe(self) -> dict[str, object]:
        return {"threshold": self.threshold, "only": self.only, "detector": self.detector.describe()}
