"""Edits, and how they apply to one text."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from curate.text.batch import Indices, Sentence

Op = Literal["replace", "drop_row", "copy_row"]

_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_SPACES = re.compile(rf"[^\S{_LINE_BREAKS}]*")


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
        """Drop a sentence. `with_spaces` later adds the space that goes with it."""
        return cls(sentence.doc, sentence.start, sentence.end, "", reason, score, "replace", True)

    @classmethod
    def drop_row(cls, doc: int, reason: str, score: float | None = None) -> "Edit":
        return cls(doc, 0, 0, "", reason, score, "drop_row")

    @classmethod
    def copy_row(cls, doc: int, reason: str) -> "Edit":
        return cls(doc, 0, 0, "", reason, None, "copy_row")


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


def with_spaces(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """One document's sorted edits, each dropped sentence widened over the space that goes with it.

    That is its trailing space or, for the sentences that end a line, their leading one.
    """
    widened: list[Edit] = []
    place = 0
    while place < len(edits):
        first = place
        place += 1
        if not edits[first].drops_sentence:
            widened.append(edits[first])
            continue
        # Dropped sentences with only spaces between them go together.
        end = _after_spaces(text, edits[first].end)
        while place < len(edits) and edits[place].start == end and edits[place].drops_sentence:
            end = _after_spaces(text, edits[place].end)
            place += 1
        start, ends_line = edits[first].start, end == len(text) or text[end] in _LINE_BREAKS
        if ends_line:
            floor = widened[-1].end if widened else 0
            while start > floor and text[start - 1].isspace() and text[start - 1] not in _LINE_BREAKS:
                start -= 1
        for index in range(first, place):
            edit = edits[index]
            stop = end if index + 1 == place else edit.end if ends_line else edits[index + 1].start
            widened.append(Edit(edit.doc, start, stop, *edit[3:]))
            start = stop
    return widened


def _after_spaces(text: str, position: int) -> int:
    match = _SPACES.match(text, position)
    return match.end() if match else position
