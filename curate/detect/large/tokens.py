"""Sentences as the large encoder's pieces."""

from collections.abc import Sequence

from curate.detect.tokens import MAX_PIECES, Pieces


class LargePieces(Pieces):
    """Unlike the small encoder, this one sees capitals."""

    def of(self, text: str) -> list[int]:
        return self._encoded(" ".join(text.split()))[:MAX_PIECES] or [self._unknown]

    def question(self, group: str, pieces: Sequence[int]) -> list[int]:
        return [self._start, self.of(group)[0], self._end, *pieces, self._end]
