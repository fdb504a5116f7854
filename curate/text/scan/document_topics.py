"""What a document is about, which is all that a rule knows of the text beyond a hit's own line."""

from functools import lru_cache

import numpy as np

from curate.text.batch import Indices
from curate.text.lexicon.word_classes import TOPIC_PARTS
from curate.text.scan.characters import Mask
from curate.text.scan.word_tables import Index
from curate.text.scan.words import Ids, looked_up

# The column of `subjects_of` that follows those of the topics.
RACE = -1
# A document is about race with this many words on it, if they are twice as many as its words for colours.
_RACE_WORDS = 4
# A sign of a topic scores 2 and a hint 1. A document is on the topic at this score, and this much a word.
_DOCUMENT_SCORE = 8
_DOCUMENT_DENSITY = 0.025


class SubjectWords:
    """Tables with a row for each word number and a column for each topic."""

    def __init__(self, index: Index) -> None:
        topics = index.language.topics
        self.parts: dict[str, Mask] = {
            part: np.stack([index.words_of(f"topic {topic} {part}") for topic in topics], axis=1)
            for part in TOPIC_PARTS
        }
        self.any_part: Mask = np.logical_or.reduce(list(self.parts.values()))
        scores = 2 * self.parts["signs"] + self.parts["hints"]
        # Two more columns count words for race and for colours.
        self.weights = np.column_stack([scores, index.words_of("race"), index.words_of("colour")]).astype(
            np.int8
        )
        self.is_listed: Mask = self.any_part.any(axis=1) | self.weights.any(axis=1)
        # Here a row is a list of cues: the topics that it names.
        self.cued: Mask = index.is_cue[:, [index.vocabulary.spelling[topic][0] for topic in topics]]
        # Here a row is an entry: the topics that give its term another sense.
        self.senses: Mask = np.stack([index.entries_with(f"also {topic}") for topic in topics], axis=1)


subject_words = lru_cache(maxsize=4)(SubjectWords)


class Signs:
    """The words that hint at subjects, to be summed over any runs of sentences. Such sums add."""

    def __init__(self, words: SubjectWords, ids: Ids, sentence_words: Indices) -> None:
        """`sentence_words` is the first word of each sentence, and of one more."""
        positions = np.flatnonzero(looked_up(words.is_listed, ids))
        self._words, self._ids, self._sentence_words = words, ids.take(positions), sentence_words
        self._sentences = sentence_words.searchsorted(positions, "right") - 1
        self._running = np.zeros((len(positions) + 1, words.weights.shape[1]), np.int32)
        np.cumsum(words.weights.take(self._ids, axis=0), axis=0, out=self._running[1:])

    def topics_by_sentence(self) -> Mask:
        """Whether it holds any word of each topic."""
        listed = self._words.any_part.take(self._ids, axis=0)
        signs, topics = np.divmod(np.flatnonzero(listed), listed.shape[1])
        found = np.zeros((len(self._sentence_words), listed.shape[1]), np.bool_)
        found[self._sentences.take(signs), topics] = True
        return found

    def between(self, firsts: Indices, ends: Indices) -> Indices:
        """A row for each run of sentences: the sums of its signs, then its number of words."""
        low, high = (self._running.take(self._sentences.searchsorted(at), axis=0) for at in (firsts, ends))
        return np.column_stack([high - low, self._sentence_words[ends] - self._sentence_words[firsts]])


def subjects_of(sums: Indices) -> Mask:
    """By document and subject, whether it is about that."""
    scores, race, colour, words = sums[:, :-3], sums[:, -3], sums[:, -2], sums[:, -1:]
    on_topic = (scores >= _DOCUMENT_SCORE) & (scores >= _DOCUMENT_DENSITY * words)
    return np.column_stack([on_topic, (race >= _RACE_WORDS) & (race >= 2 * colour)])
