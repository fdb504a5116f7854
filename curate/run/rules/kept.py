"""`--keep`: sparing the sentences whose edits a user marked wrong."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from curate.corpus.marks_file import read_marks
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.scan.sentences import split

_DOC = attrgetter("doc")


def kept_sentences(files: Sequence[Path]) -> frozenset[str]:
    return frozenset(mark.text.strip() for file in files for mark in read_marks(file) if mark.wrong)


def spare(batch: Batch, outcome: Outcome, kept: Collection[str], all_or_none: bool = False) -> None:
    """Take the edits of `kept` sentences out of `outcome`, or all those of their documents, and count them."""
    left: list[Edit] = []
    for doc, grouped in groupby(sorted(outcome.edits, key=_DOC), _DOC):
        text, edits, spared = batch.text(doc), [], set()
        spans = split(text)
        for edit in grouped:
            index = bisect_right(spans, edit.start, key=lambda span: span[1])
            if edit.op == "replace" and index < len(spans) and text[slice(*spans[index])] in kept:
                spared.add(index)
            else:
                edits.append(edit)
        outcome.leave("marked to keep", [(doc, *spans[index]) for index in sorted(spared)])
        # A copy with no edit left would only repeat its original.
        if any(edit.op != "copy_row" for edit in edits) and not (spared and all_or_none):
            left += edits
    outcome.edits = left
    outcome.candidates = [
        edit for edit in outcome.candidates if batch.text(edit.doc)[edit.start : edit.end] not in kept
    ]
