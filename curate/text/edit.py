"""Edits, and the one place where they are applied to a text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from curate.text.batch import Sentence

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
    for run in _adjacent_drops(text, edits):
        if not run[0].drops_sentence:
            widened += run
            continue
        end = _after_spaces(text, run[-1].end)
        if end < len(text) and text[end] not in _LINE_BREAKS:
            bounds = [*(edit.start for edit in run), end]
        else:
            start, floor = run[0].start, widened[-1].end if widened else 0
            while start > floor and text[start - 1].isspace() and text[start - 1] not in _LINE_BREAKS:
                start -= 1
            bounds = [start, *(edit.end for edit in run[:-1]), end]
        widened += (edit._replace(start=bounds[i], end=bounds[i + 1]) for i, edit in enumerate(run))
    return widened


def _after_spaces(text: str, position: int) -> int:
    match = _SPACES.match(text, position)
    return match.end() if match else position


def _adjacent_drops(text: str, edits: Sequence[Edit]) -> Iterator[list[Edit]]:
    """Dropped sentences with only spaces between them come together; any other edit comes alone."""
    run: list[Edit] = []
    for edit in edits:
        if run and not (
            edit.drops_sentence and run[-1].drops_sentence and _after_spaces(text, run[-1].end) == edit.start
        ):
            yield run
            run = []
        run.append(edit)
    if run:
        yield run
