"""Documents as UTF-8 bytes, and where their characters stand among those bytes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


class Wide(NamedTuple):
    """The characters that take several bytes."""

    # In characters, from the start of the first document.
    positions: Indices
    first_bytes: Indices
    # How many more bytes than characters come before each of them, and before the end.
    surplus: Indices


class Utf8:
    """Documents laid end to end in `data`, and the `offsets` from 0 that delimit them."""

    def __init__(self, data: memoryview, offsets: Indices) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Utf8":
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        return cls(memoryview(b"".join(encoded)), np.cumsum([0, *map(len, encoded)], dtype=np.int64))

    @cached_property
    def wide(self) -> Wide:
        raw = np.frombuffer(self.data, np.uint8)
        first_bytes = np.flatnonzero(raw >= 0xC0)
        first = raw.take(first_bytes)
        surplus = np.zeros(len(first) + 1, np.int64)
        np.cumsum(np.int64(1) + (first >= 0xE0) + (first >= 0xF0), out=surplus[1:])
        return Wide(first_bytes - surplus[:-1], first_bytes, surplus)

    @cached_property
    def character_offsets(self) -> Indices:
        """`offsets`, in characters."""
        return self.offsets - self.wide.surplus.take(self.wide.first_bytes.searchsorted(self.offsets))

    def byte_offsets(self, docs: Indices, indices: Indices) -> Indices:
        """Where in `data` those string indices of those documents stand."""
        positions = self.character_offsets.take(docs) + indices
        return positions + self.wide.surplus.take(self.wide.positions.searchsorted(positions))

    def code_points(self) -> Indices:
        """Of the wide characters."""
        raw, (_, first_bytes, surplus) = np.frombuffer(self.data, np.uint8), self.wide
        extra = np.diff(surplus)
        points = raw.take(first_bytes) & 0x3F >> extra
        for byte in (1, 2, 3):
            longer = np.flatnonzero(extra >= byte)
            points[longer] = points[longer] << 6 | raw.take(first_bytes[longer] + byte) & 0x3F
        return points
