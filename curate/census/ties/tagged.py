"""Some sentences of a batch as arrays of words, each with a tag."""

from collections.abc import Sequence

import numpy as np

from curate.text.batch import Batch, Indices
from curate.text.scan.characters import CAPITAL, DIGIT, Characters, Mask
from curate.text.scan.hits import Hits
from curate.text.scan.words import Vocabulary, Words

# Each tag has one role. "edge" is outside the sentence, and "personal" is an adjective for people alone.
ROLES = {
    "modifier": "edge a the determiner adjective personal adverb number degree not auxiliary",
    "thing": "noun nouns unknown gerund trait pursuit",
    "person": "person people relative",
    "name": "name",
    "verb": "verb participle infinitive say have",
    "copula": "be become",
    "preposition": "of as by to for with among in against preposition",
    "conjunction": "and but who that",
    "pronoun": "possessive her subject object reflexive s",
}
TAGS = [tag for tags in ROLES.values() for tag in tags.split()]
_ROLE_OF = np.array([role for role, tags in enumerate(ROLES.values()) for _ in tags.split()])


def tags_among(tags: str) -> Mask:
    """By tag, whether it is one of these."""
    return np.isin(TAGS, tags.split())


# With a capital, these are part of a name.
_OPEN = tags_among(f"{ROLES['thing']} adjective personal verb participle infinitive")
# What follows a word. The odd ones end a phrase.
SPACE, COMMA, HYPHEN, APOSTROPHE, QUOTE, STOP = range(6)
_MARK_OF = np.full(256, STOP)
_MARK_OF[list(b" \n,-'\"")] = SPACE, SPACE, COMMA, HYPHEN, APOSTROPHE, QUOTE


class WordTable:
    """The words that the model knows, each with a tag and a cluster of like meaning."""

    def __init__(self, words: Sequence[str], tags: Indices, clusters: Indices) -> None:
        self.words, self.tags, self.clusters = words, tags, clusters
        self.vocabulary = Vocabulary(words)
        # By the vocabulary's number: the word's place from 1, its tag, and its cluster from 1.
        self.rows = np.zeros((3, len(self.vocabulary)), np.int64)
        self.rows[1, 0] = TAGS.index("unknown")
        numbers = [self.vocabulary.spelling[word][0] for word in words]
        self.rows[:, numbers] = np.arange(1, len(words) + 1), tags, clusters + 1


class Tagged:
    """`sentences` are read apart from their documents, so nothing around them can change a tie."""

    def __init__(self, batch: Batch, scan: Hits, sentences: Indices, table: WordTable) -> None:
        spans = scan.sentence_span.take(sentences, axis=0)
        characters = Characters(Batch(batch.slices(scan.sentence_doc.take(sentences), *spans.T)).utf8)
        self._sentences, self._words, self._gaps = sentences, Words(characters), characters.gaps
        self._bounds = self._words.first_from(characters.doc_starts)
        self._shifts = self._gaps.ahead(characters.doc_starts)[:-1] - spans[:, 0]

        self.word, self.tag, self.cluster = table.rows.take(table.vocabulary.find(self._words), axis=1)
        codes, ends, openers = characters.codes, self._words.ends, self._bounds[:-1]
        initials = codes.take(self._words.starts)
        self.capital: Mask = CAPITAL[initials]
        self.capital[openers] &= self.word.take(openers) == 0
        self.tag[self.capital & _OPEN.take(self.tag)] = TAGS.index("name")
        self.tag[DIGIT.take(initials)] = TAGS.index("number")
        self.role: Indices = _ROLE_OF.take(self.tag)
        mark = _MARK_OF.take(codes.take(ends))
        # Past a space, a letter looks like a stop, and is none.
        self.mark: Indices = np.where(mark == SPACE, _MARK_OF.take(codes.take(ends + 1)) % STOP, mark)
        self._pairs = np.ndarray(len(codes) - 1, "<u2", codes, strides=1)

    def __len__(self) -> int:
        return len(self.word)

    def endings(self, words: Indices) -> Indices:
        """Their last two letters, as one number."""
        return self._pairs[self._words.ends.take(words) - 2].astype(np.int64)

    def words_of(self, sentences: Indices, spans: Indices) -> Indices:
        """Four rows: each span's first word and its last; its sentence's first, and the one past its last."""
        own = self._sentences.searchsorted(sentences)
        positions = spans.T + self._shifts.take(own)
        first, end = self._words.first_from(positions - self._gaps.removed.searchsorted(positions))
        return np.stack([first, end - 1, self._bounds.take(own), self._bounds.take(own + 1)])
