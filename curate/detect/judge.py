"""Find a batch's sentences that mention a group, and have a detector score them."""

from typing import NamedTuple

import numpy as np

from curate.detect.detector import UNANSWERED, Detector, Score
from curate.text.batch import Batch, Sentence
from curate.text.lexicon.groups import Lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.scan.scanner import NOT_MENTION, scan

# The encoder reads about this many characters. A longer sentence is read in windows around its mentions.
WINDOW = 480


class Judged(NamedTuple):
    scored: list[tuple[Sentence, Score]]
    # Sentences whose only reference is a pronoun. They are about one person, and are not scored.
    pronoun_only: int
    # Sentences on which the detector gave no verdict.
    unanswered: int


class Judge:
    """spaCy settles doubtful hits only for a detector that can't, or when `spacy_model` asks for it."""

    def __init__(
        self, detector: Detector, lexicon: Lexicon, group: str, spacy_model: str | None = None
    ) -> None:
        self.detector, self.lexicon, self.group = detector, lexicon, lexicon.group(group).name
        detector.check_group(self.group)
        self._finder = None
        if spacy_model or not detector.settles_mentions:
            self._finder = MentionFinder(lexicon, spacy_model=spacy_model)
            self._finder.prepare()

    def judge(self, batch: Batch) -> Judged:
        mentions, pronoun_only = self._parsed(batch, self._finder) if self._finder else self._by_rules(batch)
        excerpts = [_excerpts(sentence, starts) for sentence, starts in mentions]
        scores = iter(self.detector.score([text for own in excerpts for text in own], self.group))
        each = [[next(scores) for _ in own] for own in excerpts]
        scored = [
            (sentence, max(own))
            for (sentence, _), own in zip(mentions, each, strict=True)
            if UNANSWERED not in own
        ]
        return Judged(scored, pronoun_only, len(mentions) - len(scored))

    def _by_rules(self, batch: Batch) -> tuple[list[tuple[Sentence, list[int]]], int]:
        found = scan(batch, self.lexicon)
        own = (found.term_group == list(self.lexicon.groups).index(self.group)) & (
            found.term_verdict != NOT_MENTION
        )
        named = own & ~found.term_is_pronoun
        starts: dict[int, list[int]] = {}
        for number, start in zip(
            found.term_sentence[named].tolist(), found.term_span[named, 0].tolist(), strict=True
        ):
            starts.setdefault(number, []).append(start)
        mentions = [(found.sentence(number), places) for number, places in starts.items()]
        return mentions, len(np.unique(found.term_sentence[own])) - len(starts)

    def _parsed(self, batch: Batch, finder: MentionFinder) -> tuple[list[tuple[Sentence, list[int]]], int]:
        every = [
            (sentence, [mention.start for mention in mentions if not mention.is_pronoun])
            for sentence, mentions in finder.by_sentence(batch, self.group)
        ]
        named = [(sentence, starts) for sentence, starts in every if starts]
        return named, len(every) - len(named)


def _excerpts(sentence: Sentence, mention_starts: list[int]) -> list[str]:
    if sentence.end - sentence.start <= WINDOW:
        return [sentence.text]
    excerpts, covered = [], -1
    for mention in mention_starts:
        if mention > covered:
            start = max(sentence.start, min(mention - WINDOW // 3, sentence.end - WINDOW))
            end = start + WINDOW
            excerpts.append(sentence.document[start:end])
            covered = end if end == sentence.end else end - WINDOW // 4
    return excerpts
