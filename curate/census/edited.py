"""Which sentences a step's edits touched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from curate.base.arrays import runs
from curate.census.facts import Facts, Mask
from curate.text.batch import Indices
from curate.text.edit import EditColumns

_DOCUMENT_RANGE = np.int64(1) << 36


class Edited(NamedTuple):
    """One entry for each sentence that a `replace` edit touched, in order."""

    sentence: Indices
    # Where it stands in its document, in characters.
    start: Indices
    end: Indices
    # Its edits are the replacements among `edits[first_edit:last_edit]`.
    first_edit: Indices
    last_edit: Indices
    dropped: Mask
    # The lowest of its edits' scores, or NaN if none has one.
    score: NDArray[np.float64]


def edited_sentences(facts: Facts, edits: EditColumns) -> Edited:
    """Only what the replacements cover counts, so a replay gives the same."""
    which = edits.having("replace")
    # Each document gets a range of its own on one line, so that one search serves them all.
    sentence_start, sentence_end = (facts.doc * _DOCUMENT_RANGE + part for part in facts.scan.sentence_span.T)
    start, end = (edits.doc * _DOCUMENT_RANGE + part for part in (edits.start, edits.end))
    # An insertion belongs to the sentence that it touches.
    first = sentence_end.searchsorted(start - (start == end), "right")
    last = sentence_start.searchsorted(end + (start == end), "left")
    covered = np.maximum(last - first, 0)[which]
    edit, sentence = np.repeat(which, covered), runs(first[which], covered)

    heads = np.flatnonzero(np.diff(sentence, prepend=-1))
    tails = np.flatnonzero(np.diff(sentence, append=-1))
    sentence, first_edit = sentence[heads], edit[heads]
    dropped = (
        (np.fromiter(map(len, edits.after), np.int64, len(start))[first_edit] == 0)
        & (start[first_edit] <= sentence_start[sentence])
        & (end[first_edit] >= sentence_end[sentence])
    )
    span = facts.scan.sentence_span[sentence]
    return Edited(
        sentence,
        span[:, 0],
        span[:, 1],
        first_edit,
        edit[tails] + 1,
        dropped,
        np.fmin.reduceat(_numbers(edits.score)[edit], heads),
    )


def _numbers(scores: Sequence[float | None]) -> NDArray[np.float64]:
    """With NaN for None, which NumPy is slow to convert."""
    return pa.array(scores, pa.float64()).to_numpy(zero_copy_only=False)
