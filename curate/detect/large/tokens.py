"""Sentences as the large encoder's pieces."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from curate.detect.tokens import MAX_PIECES, plain_text


class LargePieces:
    """Unlike the small encoder, this one sees capitals."""

    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._start, self._unknown, self._end = self._tokenizer.encode("[UNK]").ids

    def of(self, text: str) -> list[int]:
        """Never empty."""
        pieces = self._tokenizer.encode(plain_text(" ".join(text.split())), add_special_tokens=False).ids
        return pieces[:MAX_PIECES] or [self._unknown]

    def question(self, group: str, pieces: Sequence[int]) -> list[int]:
        return [self._start, self.of(group)[0], self._end, *pieces, self._end]
