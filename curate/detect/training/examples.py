"""Labelled rows as arrays, and the n-gram model that tells hard negatives from easy ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from curate.base.hashing import seeded_fraction
from curate.detect.labels import KINDS, LABELS, Row
from curate.detect.tokens import NGRAM_BUCKETS, WordPieces, flatten, ngram_buckets

VALIDATION_SHARE = 0.1


def in_validation(row: Row) -> bool:
    """By article, and whatever the seed, so that a continued detector never learns from its validation rows."""
    return seeded_fraction(0, "validation", row.title or row.text) < VALIDATION_SHARE


class Examples:
    def __init__(self, rows: Sequence[Row], groups: Sequence[str], tokenizer: WordPieces) -> None:
        self.rows = rows
        self.pieces = [tokenizer.of(row.text) for row in rows]
        self.questions = [tokenizer.question(r.group, p) for r, p in zip(rows, self.pieces, strict=True)]
        self.groups = np.array([groups.index(row.group) for row in rows])
        self.labels = np.array([LABELS.index(row.label) for row in rows])
        self.positive = self.labels < len(KINDS)
        self.strata = np.array([row.stratum for row in rows])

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
    positive: NDArray[np.bool_],
    row_weights: NDArray[np.float64] | None = None,
    emphasis: NDArray[np.float64] | float = 1.0,
) -> tuple[NDArray[np.float64], float]:
    """Weights and intercept. Scaling a feature by its rarity and `emphasis` lets it earn a large weight."""
    seen = np.bincount(counts.indices, minlength=NGRAM_BUCKETS)
    scale = np.log(len(positive) / (1 + seen)) * (seen > 1) / 8 * emphasis
    model = LogisticRegression(
        C=1.0, solver="liblinear", dual=True, class_weight={0: 1, 1: 3}, random_state=0
    )
    model.fit(counts @ sparse.diags_array(scale), positive, sample_weight=row_weights)
    return model.coef_[0] * scale, float(model.intercept_[0])


def hardness(examples: Examples, folds: int = 3) -> NDArray[np.float64]:
    """How likely a positive each row looks to an n-gram model that never saw its article."""
    counts = examples.ngrams()
    fold = np.array([int(seeded_fraction(0, "fold", r.title or r.text) * folds) for r in examples.rows])
    logits = np.zeros(len(examples))
    for held in (fold == number for number in range(folds)):
        if len(set(examples.positive[~held])) == 2:
            weights, intercept = fit_ngrams(counts[~held], examples.positive[~held])
            logits[held] = counts[held] @ weights + intercept
    return 1 / (1 + np.exp(-logits))
