"""What a piece of text adds to the report's counts, as one row of numbers.

A row has a column for each group's sentences, then for each group's s, then for each group's t. Its last two
count all sentences, and bytes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.census.facts import Facts
from curate.text.batch import Indices

Numbers = NDArray[np.float64]
SENTENCES, BYTES = -2, -1


def width(groups: int) -> int:
    return 3 * groups + 2


def by_kind(row: NDArray[Any]) -> NDArray[Any]:
    """A view of it as three rows: the groups' sentences, their s and their t."""
    return row[:SENTENCES].reshape(3, -1)


def shares(row: Numbers) -> Numbers:
    """Each group's stereotype share, or NaN."""
    _, s, t = by_kind(row)
    return np.divide(s, s + t, out=np.full(len(s), np.nan), where=s + t > 0)


def of_documents(facts: Facts) -> Indices:
    rows = _summed(facts, facts.doc, len(facts.batch))
    rows[:, BYTES] = np.diff(facts.batch.utf8.offsets)
    return rows


def of_sentences(facts: Facts, sentences: Indices) -> Indices:
    owner = np.full(len(facts), len(sentences))
    owner[sentences] = np.arange(len(sentences))
    rows = _summed(facts, owner, len(sentences) + 1)[:-1]
    rows[:, BYTES] = bytes_dropped(facts, sentences)
    return rows


def bytes_dropped(facts: Facts, sentences: Indices) -> Indices:
    """A dropped sentence takes a space with it."""
    starts, ends = facts.scan.byte_spans(sentences)
    return ends - starts + 1


def _summed(facts: Facts, owner: Indices, owners: int) -> Indices:
    groups = len(facts.lexicon.groups)
    rows = np.zeros((owners, width(groups)), np.int64)
    for kind, (group, sentence) in enumerate(
        (facts.mentions.nonzero(), facts.stereotype, facts.anti_stereotype)
    ):
        np.add.at(rows, (owner[sentence], kind * groups + group), 1)
    rows[:, SENTENCES] = np.bincount(owner, minlength=owners)
    return rows
