"""Documents as one array with one byte for each visible character."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.base.numbers import runs
from curate.text.batch import Indices, Utf8
from curate.text.scan.invisible import BREAKER, JOINER, Gaps, escapes_in, invisible_code, word_breaks
from curate.text.scan.markup import SIGNS, Markup, find_regions

# The inner loops in C, where the package was installed with a compiler. NumPy does the same without them.
_MODULE = "curate.text._loops"
loops: Any = import_module(_MODULE) if find_spec(_MODULE) else None


Codes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

SPACE, NEWLINE, _ESCAPE = ord(" "), ord("\n"), 0x1B
# The first byte of some wide characters, among them the byte order mark.
_WIDE = 0xEF
# As in ASCII, this bit of a letter's code is set unless it is a capital.
LOWER_CASE = 0x20
# Work is done in blocks whose arrays stay in the processor's cache.
BLOCK_CHARACTERS = 1 << 17

SEPARATOR = b"\n\n"
# Room to look past either end without a bounds check.
_MARGIN = b"\n" * 16
_STAND_INS = {
    character: ord(plain)
    for plain, characters in {
        "\n": "\n\r\v\f\x85\u2028\u2029",
        '"': "“”„‟«»",
        "'": "‘’‚‛ʼ´",
        "-": "‐‑",
        "~": "–—―",
        ".": "…",
        "*": "\ufe0e\ufe0f\u20e3",  # marks that belong to an emoji
    }.items()
    for character in characters
}
# Filled in as characters are met; 0 is "not met yet".
_CODE_OF = np.zeros(0x110000, np.uint8)


@cache
def one_of(characters: str | bytes) -> Mask:
    """A table that `take`s codes to whether they are among `characters`."""
    table = np.zeros(256, np.bool_)
    table[list(characters.encode() if isinstance(characters, str) else characters)] = True
    return table


DIGIT = one_of("0123456789")
CAPITAL = one_of(bytes([*range(0x41, 0x5B), *range(0x80, 0xA0), *range(0xC0, 0xE0)]))
SMALL = one_of(bytes([*range(0x61, 0x7B), *range(0xA0, 0xC0), *range(0xE0, 0x100)]))


class Characters:
    """`codes` holds ASCII as it is, a code over 127 for any other letter, and ASCII stand-ins for the rest.

    All white space becomes SPACE or NEWLINE, and a blank line parts the documents. Invisible
    characters are left out, and `gaps` leads back to positions that count them, as Python's strings do.
    With `prose_only`, code and markup become line breaks or, inside a sentence, backticks.
    """

    def __init__(self, text: Utf8, prose_only: bool = True) -> None:
        documents = [text.data[start:end] for start, end in pairwise(text.offsets.tolist())]
        padding = len(_MARGIN) + len(SEPARATOR) * np.arange(1, len(documents) + 2)
        # Where each document starts, and where one more would.
        self.doc_starts: Indices = text.character_offsets + padding
        # One search finds all the marks that are asked for later, and the control characters.
        codes, marks = _first_bytes_and_marks(SEPARATOR.join([_MARGIN, *documents, _MARGIN]))
        self.codes = codes
        found = codes.take(marks)
        # Unlike a carriage return, these are line breaks whatever stands beside them.
        self.line_feeds: Indices = marks[found == NEWLINE]
        controls = marks[(found < SPACE) & (found != NEWLINE)]
        returns = controls[codes.take(controls) == ord("\r")]
        returns = returns[codes.take(returns + 1) == NEWLINE]
        escapes = controls[codes.take(controls) == _ESCAPE]
        if len(escapes):
            escapes = escapes_in(codes, escapes.item(0))
            codes[escapes] = _WIDE
        unmarked = np.zeros(len(documents), np.bool_)
        self.markup = Markup([], unmarked, unmarked)
        if prose_only:
            self.markup = find_regions(
                codes, self.line_feeds, marks[one_of(SIGNS).take(found)], self.doc_starts
            )
        codes[controls] = _codes(codes.take(controls).astype(np.int64))
        codes[returns] = SPACE

        wide = text.wide.positions
        wide = wide + padding.take(text.character_offsets.searchsorted(wide, "right") - 1)
        codes[wide] = stand_ins = _codes(text.code_points())
        self._marks = np.sort(np.concatenate([marks, wide[_is_mark(stand_ins)]]), kind="stable")
        codes[escapes] = JOINER
        if self.markup.regions:
            escapes = self._hide_regions(escapes)
        self._mark_codes = codes.take(self._marks)
        unseen = self._marks[self._mark_codes <= BREAKER]
        self.gaps = self._leave_out(np.union1d(unseen, escapes)) if len(unseen) else Gaps(unseen)

    def _hide_regions(self, escapes: Indices) -> Indices:
        """Returns the escapes that are left."""
        starts, ends, inline = np.array(self.markup.regions, np.int64).T
        for start, end, is_inline in self.markup.regions:
            self.codes[start:end] = ord("`") if is_inline else NEWLINE
        low, high = self._marks.searchsorted(starts), self._marks.searchsorted(ends)
        edges = np.union1d(starts[inline == 0], ends[inline == 0] - 1)
        marks = np.delete(self._marks, runs(low, high - low))
        self._marks = np.insert(marks, marks.searchsorted(edges), edges)
        return escapes[self.codes.take(escapes) == JOINER]

    def _leave_out(self, unseen: Indices) -> Gaps:
        breaks = word_breaks(self.codes, unseen)
        self.codes[unseen[breaks]] = SPACE
        gaps, seen = Gaps(unseen[~breaks]), self._mark_codes > BREAKER
        self.codes = _without(self.codes, gaps.removed)
        self._marks, self._mark_codes = gaps.visible(self._marks[seen]), self._mark_codes[seen]
        self.doc_starts, self.line_feeds = gaps.visible(self.doc_starts), gaps.visible(self.line_feeds)
        return gaps

    @classmethod
    def of_texts(cls, texts: Sequence[str], prose_only: bool = False) -> "Characters":
        return cls(Utf8.of_texts(texts), prose_only)

    def positions_of(self, marks: str) -> Indices:
        """Where they stand, out of line breaks, double quotes, and the three marks that end a sentence."""
        return self._marks.take(np.flatnonzero(one_of(marks).take(self._mark_codes)))


def _without(codes: Codes, removed: Indices) -> Codes:
    # A few long stretches are moved up in place far sooner than a mask is applied.
    if len(removed) > len(codes) >> 10:
        return np.delete(codes, removed)
    view = codes.data
    for count, (gap, end) in enumerate(pairwise([*removed.tolist(), len(codes)]), 1):
        view[gap + 1 - count : end - count] = view[gap + 1 : end]
    return codes[: len(codes) - len(removed)]


def _first_bytes_and_marks(utf8: bytes) -> tuple[Codes, Indices]:
    """The first byte of each character, and where among those the marks are."""
    raw = np.frombuffer(utf8, np.uint8)
    if not loops:
        codes = raw[raw.view(np.int8) >= -0x40]
        return codes, np.flatnonzero(_is_mark(codes))
    codes, marks = np.empty_like(raw), np.empty(len(raw), np.int64)
    characters, found = loops.find_marks(raw, codes, marks)
    return codes[:characters], marks[:found]


def _is_mark(codes: Codes) -> Mask:
    found = np.empty(len(codes), np.bool_)
    for start in range(0, len(codes), BLOCK_CHARACTERS):
        block, own = codes[start : start + BLOCK_CHARACTERS], found[start : start + BLOCK_CHARACTERS]
        np.less_equal(block, ord('"'), out=own)
        own &= block != SPACE
        for mark in b".?" + SIGNS.encode():
            own |= block == mark
    return found


def _codes(points: Indices) -> Codes:
    for point in set(points[_CODE_OF.take(points) == 0].tolist()):
        _CODE_OF[point] = _code(chr(point))
    return _CODE_OF.take(points)


def _code(character: str) -> int:
    if character in _STAND_INS:
        return _STAND_INS[character]
    if code := invisible_code(character):
        return code
    if character.isspace():
        return SPACE
    if unicodedata.category(character)[0] not in "LM":
        return ord("*")
    # Six bits tell apart the letters of any one alphabet.
    small = ord(character.lower()[0])
    return 0x80 | (small & 0x20) << 1 | small & 0x1F | (0 if character.isupper() else LOWER_CASE)
