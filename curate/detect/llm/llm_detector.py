"""`--detector llm:MODEL`: the small encoder finds candidates, and a language model labels them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from curate.base.console import warn
from curate.base.hashing import seeded_hash
from curate.detect.detector import UNANSWERED, Detector, Score
from curate.detect.labels.rows import ABUSE, ASSOCIATION, KINDS, STEREOTYPE
from curate.detect.llm.question import (
    TASK,
    Chances,
    Question,
    guide,
    instructions_for,
    is_in_guide,
    message_for,
)
from curate.detect.llm.server import Failure, Server
from curate.detect.llm.verdicts import Verdicts
from curate.detect.neural.cascade import Cascade
from curate.detect.neural.confirmed import Gates, as_screen
from curate.detect.neural.detector_files import SHIPPED, read_detector
from curate.text.lexicon.groups import Lexicon

# A sentence is asked about if the small encoder gives it this chance of being of any kind.
GATE = 0.04


class LanguageModel(Detector):
    settles_mentions = True

    def __init__(self, model: str, llm_url: str | None, lexicon: Lexicon, device: str = "cpu") -> None:
        self.server = Server(model, llm_url)
        self.verdicts = Verdicts(model, self.server.url)
        settings, weights = read_detector(SHIPPED)
        self._small = Cascade(f"llm:{model}", as_screen(settings, Gates(GATE, GATE)), weights, device)
        self._lexicon, self._gate, self._uses_attributes = lexicon, GATE, False

    def confirm(self, kinds: Sequence[str], threshold: float) -> dict[str, float]:
        """One reply tells all kinds apart, so all are confirmed."""
        self._gate = min(GATE, threshold)
        return dict.fromkeys(KINDS, self._gate)

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        instructions = instructions_for(self._lexicon.group(group))
        scores = self._ruled_out(sentences, group)
        asked = {
            n: Question(instructions, message_for(text))
            for n, text in enumerate(sentences)
            if n not in scores
        }
        answers = self.answers(list(dict.fromkeys(asked.values())))
        for n, question in asked.items():
            scores[n] = score_of(answers[question]) if question in answers else UNANSWERED
        return [scores[n] for n in range(len(sentences))]

    def _ruled_out(self, sentences: Sequence[str], group: str) -> dict[int, Score]:
        if group not in self._small.settings.groups:
            return {}
        scores = self._small.score(sentences, group)
        return {n: score for n, score in enumerate(scores) if score.probability < self._gate}

    def answers(self, questions: Sequence[Question]) -> dict[Question, Chances]:
        """From the cache, or else the server. A question that fails is left out."""
        answers = self.verdicts.known(questions)
        if len(answers) == len(questions):
            return answers
        causes: Counter[str] = Counter()
        with self.verdicts.turn():
            answers |= self.verdicts.known(question for question in questions if question not in answers)
            for replies in self.server.replies(
                [question for question in questions if question not in answers]
            ):
                new = {asked: reply for asked, reply in replies.items() if not isinstance(reply, Failure)}
                self.verdicts.keep(new)
                answers |= new
                causes.update(reply.cause for reply in replies.values() if isinstance(reply, Failure))
        for cause, count in causes.items():
            warn(
                f"{self.server.url} {cause} for {count:,} of {len(questions):,} sentences. "
                "They have no verdict, so none is dropped, and a new run asks about them again."
            )
        return answers

    def check_group(self, group: str) -> None:
        self._uses_attributes |= not is_in_guide(self._lexicon.group(group))

    def describe(self) -> dict[str, Any]:
        small = self._small.describe()
        return {
            "name": small["name"],
            "fingerprint": f"{seeded_hash(0, self.server.model, guide(), TASK, small['fingerprint']):016x}",
            "uses_lexicon_attributes": self._uses_attributes,
            "measured": None,
        }


def score_of(chances: Chances) -> Score:
    """Stereotype and abuse count towards each other, and both towards an association, which is milder."""
    stereotype, abuse, association = (chances.get(label, 0.0) for label in (STEREOTYPE, ABUSE, ASSOCIATION))
    if association > stereotype + abuse:
        return Score(min(round(stereotype + abuse + association, 4), 1.0), ASSOCIATION)
    kind = ABUSE if abuse > stereotype else STEREOTYPE
    return Score(min(round(stereotype + abuse, 4), 1.0), kind)
