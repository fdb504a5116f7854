"""Edits, and how they apply to one text."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Batch, Indices, Sentence

Op = Literal["replace", "drop_row", "copy_row"]

_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_SPACES = re.compile(rf"[^\S{_LINE_BREAKS}]*")
_SPACE, _FEED = b" \n"

# The reason of an edit that clears up after a drop. It is no method's decision, and edits no sentence.
TIDIED = "tidied after a drop"


class Edit(NamedTuple):
    """Put `after` in place of `[start:end]`, in Python string indices, of document `doc` of a batch.

    A document with a `copy_row` edit stays as it is, and its other edits apply to a copy that follows it.
    """

    doc: int
    start: int
    end: int
    after: str
    reason: str
    score: float | None = None
    op: Op = "replace"
    drops_sentence: bool = False
    # The group that it is made for. Only a step with several groups need say.
    group: str | None = None

    @classmethod
    def drop(cls, sentence: Sentence, reason: str, score: float | None = None) -> "Edit":
        """Drop a sentence. The engine later adds its space, and clears up what it would leave behind."""
        return cls(sentence.doc, sentence.start, sentence.end, "", reason, score, "replace", True)

    @classmethod
    def drop_row(cls, doc: int, reason: str, score: float | None = None) -> "Edit":
        return cls(doc, 0, 0, "", reason, score, "drop_row")

    @classmethod
    def copy_row(cls, doc: int, reason: str, title: str = "") -> "Edit":
        """The copy gets `title`, if one is given, in place of the document's."""
        return cls(doc, 0, 0, title, reason, None, "copy_row")


# As `Edit._make`, at a third of the cost.
make_edit = partial(tuple.__new__, Edit)


def drops(spans: Indices, reasons: Iterable[str]) -> list[Edit]:
    """`Edit.drop` for many sentences at once, given as rows of (doc, start, end)."""
    rest = map(repeat, (None, "replace", True, None))
    return list(map(make_edit, zip(*spans.T.tolist(), repeat(""), reasons, *rest, strict=False)))


class EditColumns(NamedTuple):
    """Many edits, field by field."""

    doc: Indices
    start: Indices
    end: Indices
    after: Sequence[str]
    reason: Sequence[str]
    score: Sequence[float | None]
    op: Sequence[Op]
    group: Sequence[str | None]

    @classmethod
    def of(cls, edits: Sequence[Edit]) -> "EditColumns":
        doc, start, end, *rest, _, group = zip(*edits, strict=True) if edits else [()] * len(Edit._fields)
        return cls._make([*(np.array(numbers, np.int64) for numbers in (doc, start, end)), *rest, group])

    def made_by_method(self) -> Indices:
        """Which of the edits are replacements, other than those that clear up after a drop."""
        which = self.having("replace")
        return which[[self.reason[i] != TIDIED for i in which.tolist()]] if TIDIED in self.reason else which

    def having(self, op: Op) -> Indices:
        """Which of the edits have that op."""
        count = self.op.count(op)
        if count in (0, len(self.op)):
            return np.arange(count)
        return np.flatnonzero([own == op for own in self.op])


def splice(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """`text` with each (start, end, new text) put in. They must be in order and not overlap."""
    pieces: list[str] = []
    position = 0
    for start, end, after in replacements:
        if not position <= start <= end <= len(text):
            raise ValueError(f"the edit at {start}:{end} overlaps another or lies outside its text")
        pieces += (text[position:start], after)
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def with_spaces(batch: Batch, spans: Indices, is_drop: NDArray[np.bool_]) -> Indices:
    """Sorted rows of (doc, start, end), with each dropped sentence widened over the space that goes with it.

    That is its trailing space or, for the sentences that end a line, their leading one.
    """
    docs, starts, ends = spans.T
    raw = np.frombuffer(batch.utf8.data, np.uint8)

    def byte_at(places: Indices) -> NDArray[np.uint8]:
        inside = (places >= batch.utf8.offsets[docs]) & (places < batch.utf8.offsets[docs + 1])
        return np.where(inside, raw.take(places, mode="clip"), np.uint8(_FEED))

    def is_unusual(byte: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return (byte != _FEED) & ((byte <= _SPACE) | (byte > 127))

    # The bytes settle the usual case, of one plain space or none.
    at = batch.utf8.byte_offsets(docs, ends)
    gap = is_drop & (byte_at(at) == _SPACE)
    following = byte_at(at + gap)
    stops, ends_line = ends + gap, following == _FEED
    for i in np.flatnonzero(is_drop & is_unusual(following)).tolist():
        text = batch.text(docs.item(i))
        stop = stops[i] = next(_SPACES.finditer(text, ends.item(i))).end()
        ends_line[i] = text[stop : stop + 1] in _LINE_BREAKS

    # Dropped sentences with only spaces between them go together.
    same_doc = np.diff(docs, prepend=-1) == 0
    joins = same_doc & is_drop & np.roll(is_drop, 1) & (starts == np.roll(stops, 1))
    is_last = ~np.roll(joins, -1)
    leans_back = is_drop & ends_line[is_last][np.cumsum(~joins) - 1]
    stops = np.where(leans_back & ~is_last, ends, stops)

    at = batch.utf8.byte_offsets(docs, starts) - 1
    gap = leans_back & (byte_at(at) == _SPACE)
    firsts = starts - gap
    for i in np.flatnonzero(leans_back & is_unusual(byte_at(at - gap))).tolist():
        text, first = batch.text(docs.item(i)), starts.item(i)
        while first and text[first - 1].isspace() and text[first - 1] not in _LINE_BREAKS:
            first -= 1
        firsts[i] = first
    firsts = np.where(
        leans_back & same_doc, np.maximum(firsts, np.minimum(starts, np.roll(stops, 1))), firsts
    )
    return np.column_stack((docs, firsts, stops))
