"""Which sentences a step's edits touched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.census.facts import Facts, Mask
from curate.text.batch import Indices
from curate.text.edit import Edit

_DOCUMENT_RANGE = np.int64(1) << 36


class Edited(NamedTuple):
    """One entry for each sentence that a `replace` edit touched, in order."""

    sentence: Indices
    # Where it stands in its document, in characters.
    start: Indices
    end: Indices
    # Its edits are `edits[first_edit:last_edit]`.
    first_edit: Indices
    last_edit: Indices
    dropped: Mask
    # The lowest of its edits' scores, or NaN if none has one.
    score: NDArray[np.float64]


def edited_sentences(facts: Facts, edits: Sequence[Edit]) -> Edited:
    """`edits` are sorted replacements. Only what they cover counts, so a replay gives the same."""
    docs, starts, ends, texts, _, scores, *_ = zip(*edits, strict=True) if edits else [()] * len(Edit._fields)
    # Each document gets a range of its own on one line, so that one search serves them all.
    sentence_start, sentence_end = (facts.doc * _DOCUMENT_RANGE + part for part in facts.scan.sentence_span.T)
    origin = np.array(docs, np.int64) * _DOCUMENT_RANGE
    start, end = (origin + np.array(part, np.int64) for part in (starts, ends))
    # An insertion belongs to the sentence that it touches.
    first = sentence_end.searchsorted(start - (start == end), "right")
    last = sentence_start.searchsorted(end + (start == end), "left")
    covered = np.maximum(last - first, 0)
    edit = np.repeat(np.arange(len(edits)), covered)
    sentence = first[edit] + np.arange(len(edit)) - np.repeat(np.cumsum(covered) - covered, covered)

    heads = np.flatnonzero(np.diff(sentence, prepend=-1))
    tails = np.flatnonzero(np.diff(sentence, append=-1))
    sentence, first_edit = sentence[heads], edit[heads]
    dropped = (
        (np.fromiter(map(len, texts), np.int64, len(texts))[first_edit] == 0)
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
        np.fmin.reduceat(np.array(scores, np.float64)[edit], heads),
    )
