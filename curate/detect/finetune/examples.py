"""Labelled rows as arrays, and the n-gram model that tells hard negatives from easy ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from curate.base.hashing import seeded_fraction
from curate.detect.labels.rows import HARMFUL, LABELS, Row
from curate.detect.neural.tokens import NGRAM_BUCKETS, Pieces, flatten, ngram_buckets

POSITIVE_WEIGHT = 3


class Examples:
    def __init__(self, rows: Sequence[Row], groups: Sequence[str], tokenizer: Pieces) -> None:
        self.rows = rows
        self.pieces = [tokenizer.of(row.text) for row in rows]
        self.questions = [tokenizer.question(r.group, p) for r, p in zip(rows, self.pieces, strict=True)]
        self.groups = np.array([groups.index(row.group) for row in rows])
        self.labels = np.array([LABELS.index(row.label) for row in rows])
        self.positive = np.array([row.positive for row in rows])
        self.harmful = np.array([row.label in HARMFUL for row in rows])

    def __len__(self) -> int:
        return len(self.rows)

    def ngrams(self) -> sparse.csr_array:
        """Counts of hashed features over the square root of the sentence's length."""
        pieces, offsets = flatten(self.pieces)
        lengths = np.diff(offsets)
        buckets = ngram_buckets(pieces, offsets, np.repeat(self.groups, lengths))
        each = buckets.shape[1]
        values = np.repeat(lengths**-0.5, lengths * each)
        columns, starts = buckets.ravel().astype(np.int32), (offsets * each).astype(np.int32)
        matrix = sparse.csr_array((values, columns, starts), shape=(len(self), NGRAM_BUCKETS))
        matrix.sum_duplicates()
        return matrix


def fit_ngrams(
    counts: sparse.csr_array,
    chance: NDArray[np.float32],
    row_weights: NDArray[np.float64] | float = 1.0,
    emphasis: NDArray[np.float64] | float = 1.0,
) -> tuple[NDArray[np.float64], float]:
    """Weights and intercept. Scaling a feature by its rarity and `emphasis` lets it earn a large weight."""
    seen = np.bincount(counts.indices, minlength=NGRAM_BUCKETS)
    scale = np.log(len(chance) / (1 + seen)) * (seen > 1) / 8 * emphasis
    # A doubtful row counts on both sides, by its chance of each.
    sides = np.stack([1 - chance, POSITIVE_WEIGHT * chance]) * row_weights
    side, row = np.nonzero(sides > 1e-6)
    model = LogisticRegression(C=1.0, solver="liblinear", dual=True, random_state=0)
    model.fit(counts[row] @ sparse.diags_array(scale), side, sample_weight=sides[side, row])
    return model.coef_[0] * scale, float(model.intercept_[0])


def hardness(examples: Examples, folds: int = 3) -> NDArray[np.float64]:
    """How likely a positive each row looks to an n-gram model that never saw its article."""
    counts = examples.ngrams()
    fold = np.array([int(seeded_fraction(0, "fold", r.title or r.text) * folds) for r in examples.rows])
    logits = np.zeros(len(examples))
    for held in (fold == number for number in range(folds)):
        if len(set(examples.positive[~held])) == 2:
            weights, intercept = fit_ngrams(counts[~held], examples.positive[~held].astype(np.float32))
            logits[held] = counts[held] @ weights + intercept
    return 1 / (1 + np.exp(-logits))
