"""The cheap first look: a three-piece convolution over pretrained word vectors, plus hashed n-grams."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from curate.detect.neural.minilm import Weights
from curate.detect.neural.tokens import flatten, ngram_buckets

# Sentences looked at together: few enough for their features to stay in the processor's cache.
_BLOCK = 64


def unit_vectors(words: NDArray[np.float32]) -> NDArray[np.float32]:
    centred = words - words.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def word_table(words: NDArray[np.float32], weights: Weights) -> NDArray[np.float32]:
    """What each piece adds to the features of the piece after it, of itself, and of the piece before it."""
    return unit_vectors(words) @ weights["filters"]


def outputs(weights: Weights) -> list[str]:
    """The prefixes of each output's weights: for any kind and, from format 4 on, for the harmful kinds."""
    return [prefix for prefix in ("", "harmful_") if f"{prefix}ngrams" in weights]


class Screen:
    def __init__(self, table: NDArray[np.float32], weights: Weights) -> None:
        self._table, self._weights, self._outputs = table, weights, outputs(weights)

    def logits(self, sentences: Sequence[Sequence[int]], group: int) -> NDArray[np.float64]:
        """A row for each sentence, and a column for each of `outputs`."""
        blocks = (sentences[start : start + _BLOCK] for start in range(0, len(sentences), _BLOCK))
        return np.concatenate(
            [np.zeros((0, len(self._outputs))), *(self._block(block, group) for block in blocks)]
        )

    def _block(self, sentences: Sequence[Sequence[int]], group: int) -> NDArray[np.float64]:
        pieces, offsets = flatten(sentences)
        starts, weights = offsets[:-1], self._weights
        forward, own, backward = self._table.take(pieces, axis=1)
        forward[offsets[1:] - 1] = backward[starts] = 0
        own[1:] += forward[:-1]
        own[:-1] += backward[1:]
        # Three times as quick as `np.maximum.reduceat`.
        strongest = np.array([own[start:end].max(axis=0) for start, end in pairwise(offsets.tolist())])
        strongest += weights["group_features"][group]
        active, buckets = np.maximum(strongest, 0), ngram_buckets(pieces, offsets, group)
        columns = []
        for prefix in self._outputs:
            # No matrix product: BLAS rounds differently for different numbers of rows.
            convolved = (active * weights[f"{prefix}readout"][group]).sum(axis=1)
            ngrams = np.add.reduceat(weights[f"{prefix}ngrams"][buckets].sum(axis=1), starts)
            columns.append(convolved + ngrams / np.sqrt(np.diff(offsets)) + weights[f"{prefix}bias"][group])
        return np.column_stack(columns)
