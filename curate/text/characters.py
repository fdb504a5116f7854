"""Documents as one array with one byte for each character, so that positions are Python string indices."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Batch, Indices

Codes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

SPACE, NEWLINE = ord(" "), ord("\n")
# As in ASCII, this bit of a letter's code is set unless it is a capital.
LOWER_CASE = 0x20

_SEPARATOR = b"\n\n"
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
        "a": "\xad",  # a soft hyphen is inside a word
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

    All white space becomes SPACE or NEWLINE, and a blank line parts the documents.
    """

    def __init__(self, documents: Sequence[bytes | memoryview]) -> None:
        raw = np.frombuffer(_SEPARATOR.join([_MARGIN, *documents, _MARGIN]), np.uint8)
        # Control characters wrap around to join the lead bytes of UTF-8.
        unusual = np.flatnonzero(raw - np.uint8(0x20) >= 0xA0)
        points, extra_bytes = _code_points(raw, unusual)
        self._extra_bytes = np.concatenate([[0], np.cumsum(extra_bytes)])
        self._unusual = unusual - self._extra_bytes[:-1]
        self.codes: Codes = raw[raw.view(np.int8) >= -0x40]
        self.codes[self._unusual] = _codes(points)
        self.codes[self._unusual[(points == ord("\r")) & (raw.take(unusual + 1, mode="clip") == NEWLINE)]] = (
            SPACE
        )
        sizes = np.fromiter(map(len, [_MARGIN, *documents]), np.int64)
        self._doc_bytes = np.cumsum(sizes + len(_SEPARATOR))
        # Where each document starts, and where one more would.
        self.doc_starts: Indices = self._doc_bytes - self._extra_bytes[unusual.searchsorted(self._doc_bytes)]

    @classmethod
    def of_batch(cls, batch: Batch) -> "Characters":
        data, offsets = batch.utf8
        return cls([data[start:end] for start, end in pairwise(offsets.tolist())])

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Characters":
        return cls([text.encode("utf-8", "surrogatepass") for text in texts])

    def byte_offsets(self, positions: Indices, docs: Indices) -> Indices:
        """Positions in `codes`, as offsets into the documents' UTF-8 laid end to end."""
        padding = self._doc_bytes[0] + len(_SEPARATOR) * docs
        return positions + self._extra_bytes[self._unusual.searchsorted(positions)] - padding


def _code_points(raw: Codes, leads: Indices) -> tuple[Indices, Indices]:
    """The characters that begin at `leads`, and how many more bytes each has."""
    first = raw[leads].astype(np.int64)
    extra = (first >= 0xC0).astype(np.int64) + (first >= 0xE0) + (first >= 0xF0)
    points = first & (0x3F >> extra)
    for byte in (1, 2, 3):
        longer = np.flatnonzero(extra >= byte)
        points[longer] = points[longer] << 6 | raw[leads[longer] + byte] & 0x3F
    return points, extra


def _codes(points: Indices) -> Codes:
    for point in set(points[_CODE_OF[points] == 0].tolist()):
        _CODE_OF[point] = _code(chr(point))
    return _CODE_OF[points]


def _code(character: str) -> int:
    if character in _STAND_INS:
        return _STAND_INS[character]
    if character.isspace():
        return SPACE
    if unicodedata.category(character)[0] not in "LM":
        return ord("*")
    # Six bits tell apart the letters of any one alphabet.
    small = ord(character.lower()[0])
    return 0x80 | (small & 0x20) << 1 | small & 0x1F | (0 if character.isupper() else LOWER_CASE)
