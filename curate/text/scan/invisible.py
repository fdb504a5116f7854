"""Characters that no reader sees, such as terminal escapes. The rules read past them, and edits keep them."""

import re
from bisect import bisect_left, bisect_right
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.base.numbers import runs
from curate.text.batch import Indices, Utf8
from curate.text.edit import Edit
from curate.text.rewrite.english import word_tags

# The codes of characters that never part two words, and of those that may: see `_parts_words`.
JOINER, BREAKER = 1, 2

_JOINERS = re.compile("[\xad\u034f\u061c\u180e\u200c-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]")
_BREAKERS = re.compile("[\0-\x08\x0e-\x1b\u200b]")
# ECMA-48: a control sequence, a string such as a link's address, or a short escape.
_ESCAPE = re.compile(
    rb"\x1b(?:\[[0-?]{0,256}[ -/]{0,4}[@-~]|[\]P^_][^\x07\x1b\n\r]{0,2048}(?:\x07|\x1b\\)|[#%()*+][0-Z]|[78=>])"
)
_LETTERS = re.compile(rb"[A-Za-z\x01\x02]{0,30}")


def invisible_code(character: str) -> int | None:
    return JOINER if _JOINERS.match(character) else BREAKER if _BREAKERS.match(character) else None


def escapes_in(codes: NDArray[np.uint8], first: int) -> Indices:
    """The position of every character of every terminal escape, from `first` on."""
    matches = _ESCAPE.finditer(codes.data, first)
    starts, ends = np.fromiter((match.span() for match in matches), np.dtype((np.int64, 2))).T
    return runs(starts, ends - starts)


def word_breaks(codes: NDArray[np.uint8], unseen: Indices) -> NDArray[np.bool_]:
    """Which of the invisible characters stand for a space."""
    found = codes.take(unseen) == BREAKER
    if not found.any():
        return found
    # A run of them is judged by the letters on both sides of it.
    heads, tails = (np.flatnonzero(np.diff(unseen, **{end: -2}) != 1) for end in ("prepend", "append"))
    sizes = tails - heads + 1
    for neighbours in (unseen[heads] - 1, unseen[tails] + 1):
        found &= np.repeat((codes.take(neighbours) | 0x20) - np.uint8(ord("a")) < 26, sizes)
    found[1:] &= ~(found[:-1] & (np.diff(unseen) == 1))
    found[found] = [_parts_words(codes, position) for position in unseen[found].tolist()]
    return found


def _parts_words(codes: NDArray[np.uint8], position: int) -> bool:
    """A zero-width space parts "She" from "won", but not "wo" from "man": the whole is a known word."""
    left, right = (
        side[: next(_LETTERS.finditer(side)).end()]
        for side in (codes[max(position - 30, 0) : position][::-1].tobytes(), codes[position:][:30].tobytes())
    )
    pieces = (left[::-1] + right).decode().lower().replace(chr(JOINER), "").split(chr(BREAKER))
    known = word_tags()
    return "".join(pieces) not in known and any(len(piece) > 1 and piece in known for piece in pieces)


class Gaps:
    """Converts ordered positions between a text and the same text without the characters at `removed`."""

    def __init__(self, removed: Indices) -> None:
        self.removed = removed
        self._places = removed - np.arange(len(removed))

    def visible(self, positions: Indices) -> Indices:
        """Where those positions of the whole text stand in the visible one."""
        return positions - _counts(positions, self.removed, "right") if len(self.removed) else positions

    def past(self, positions: Indices) -> Indices:
        """Where the visible characters at those positions stand in the whole text."""
        return positions + _counts(positions, self._places, "left") if len(self.removed) else positions

    def ahead(self, positions: Indices) -> Indices:
        """The same for the ends of spans, which leave out what is invisible after them."""
        return positions + _counts(positions, self._places, "right") if len(self.removed) else positions


def _counts(positions: Indices, gaps: Indices, side: Literal["left", "right"]) -> Indices:
    """How many gaps come before each position, or with "left", at it too. Gaps are the fewer to search for."""
    sizes = np.diff(positions.searchsorted(gaps, side), prepend=0, append=len(positions))
    return np.repeat(np.arange(len(sizes)), sizes)


class Visible(NamedTuple):
    """One document as its reader sees it."""

    text: str
    # The characters that it lacks, their indices in the whole document, and where in `text` each would stand.
    unseen: str
    removed: list[int]
    places: list[int]

    @classmethod
    def of(cls, utf8: Utf8, doc: int, removed: Indices) -> "Visible":
        """From the bytes, so that the whole text need not be decoded too."""
        starts, ends = (
            utf8.byte_offsets(np.full(len(removed), doc), at).tolist() for at in (removed, removed + 1)
        )
        first, last = utf8.offsets[doc : doc + 2].tolist()
        text, unseen = (
            b"".join(utf8.data[start:end] for start, end in zip(*spans, strict=True)).decode()
            for spans in (([first, *ends], [*starts, last]), (starts, ends))
        )
        return cls(text, unseen, removed.tolist(), (removed - np.arange(len(removed))).tolist())

    def place(self, whole_index: int) -> int:
        return whole_index - bisect_left(self.removed, whole_index)

    def whole_span(self, start: int, end: int) -> tuple[int, int]:
        first = start + bisect_right(self.places, start)
        return first, max(first, end + bisect_left(self.places, end))

    def whole_edit(self, edit: Edit) -> Edit:
        """What is invisible inside replaced words follows the new ones. A dropped sentence takes its own."""
        start, end = self.whole_span(edit.start, edit.end)
        inside = self.unseen[bisect_left(self.removed, start) : bisect_left(self.removed, end)]
        return edit._replace(start=start, end=end, after="" if edit.drops_sentence else edit.after + inside)
