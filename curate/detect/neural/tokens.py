"""Sentences as the word pieces that the screen and the encoders read."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

MAX_PIECES = 120
# Up to this length a sentence is read whole, since any of its words may turn it.
WHOLE_PIECES = 16
NGRAM_BUCKETS = 1 << 18
_REMEMBERED_WORDS = 100_000
# Training text has straight quotes.
_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Pieces(ABC):
    """What both encoders' tokenizers share."""

    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._start, self._unknown, self._end = self._tokenizer.encode("[UNK]").ids

    @abstractmethod
    def of(self, text: str) -> list[int]:
        """Never empty."""

    @abstractmethod
    def question(self, group: str, pieces: Sequence[int]) -> list[int]:
        """The encoder's input: the group's name, then the sentence."""

    def _encoded(self, text: str) -> list[int]:
        # A tokenizer refuses lone surrogates.
        plain = text.translate(_QUOTES).encode(errors="replace").decode()
        return self._tokenizer.encode(plain, add_special_tokens=False).ids


class WordPieces(Pieces):
    """BERT's tokenizer never looks across a space, so each word is cut up once and remembered."""

    def __init__(self, file: Path, unread: Collection[int] = ()) -> None:
        super().__init__(file)
        self._unread = unread
        self._words: dict[str, list[int]] = {}

    def of(self, text: str) -> list[int]:
        if len(self._words) > _REMEMBERED_WORDS:
            self._words.clear()
        pieces: list[int] = []
        for word in text.lower().split():
            pieces += self._words.get(word) or self._cut(word)
        return pieces[:MAX_PIECES] or [self._unknown]

    def question(self, group: str, pieces: Sequence[int]) -> list[int]:
        """An unread piece becomes 0. The encoder passes over it, and the others keep their places."""
        if len(pieces) > WHOLE_PIECES:
            pieces = [0 if piece in self._unread else piece for piece in pieces]
        return [self._start, *self.of(group), self._end, *pieces, self._end]

    def _cut(self, word: str) -> list[int]:
        # Looking a plain word up whole is ten times as quick as encoding it.
        whole = self._tokenizer.token_to_id(word) if word.isascii() and word.isalpha() else None
        self._words[word] = self._encoded(word) if whole is None else [whole]
        return self._words[word]


def flatten(sentences: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """All the pieces in one array, and `len + 1` offsets that delimit the sentences."""
    offsets = np.cumsum([0, *map(len, sentences)])
    return np.fromiter(chain.from_iterable(sentences), np.int64, offsets[-1]), offsets


def ngram_buckets(
    pieces: NDArray[np.int64], offsets: NDArray[np.int64], group: int | NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each piece, three hashed features: itself, itself with the piece before, and itself for one group."""
    before = np.roll(pieces, 1)
    before[offsets[:-1]] = 1
    keys = np.stack([pieces, pieces + (before << 16), pieces + ((group + 1) << 32)], axis=1).astype(np.uint64)
    mixed = keys * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(40)) % np.uint64(NGRAM_BUCKETS)).astype(np.int64)


class DebertaPieces(Pieces):
    """Unlike the small encoder, this one sees capitals."""

    def of(self, text: str) -> list[int]:
        return self._encoded(" ".join(text.split()))[:MAX_PIECES] or [self._unknown]

    def question(self, group: str, pieces: Sequence[int]) -> list[int]:
        return [self._start, self.of(group)[0], self._end, *pieces, self._end]
