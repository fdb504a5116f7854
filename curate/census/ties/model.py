"""A linear model over the features. Its weights are integers, so every machine and batch gives the same answer."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.base.paths import shipped
from curate.census.ties.features import Candidates, Links, links_of
from curate.census.ties.tagged import WordTable
from curate.text.batch import Indices
from curate.text.scan.characters import Mask

MODEL_FILE = shipped("lexicons") / "language" / "ties.npz"
# The features take 4 kB for each candidate, so they are made for so many at a time.
_BLOCK = 4096


class TieModel(NamedTuple):
    table: WordTable
    weights: NDArray[np.int8]
    # The score that a stereotypical attribute must reach, and an anti-stereotypical one. They are set so that
    # both sides keep a like share of their real ties, since a side that kept more would tilt the ratio.
    thresholds: Indices

    def scores(self, links: Links) -> Indices:
        """By candidate, the score of its best link."""
        return np.maximum.reduceat(self.weights.take(links.features).sum(axis=0, dtype=np.int64), links.first)

    def tied(self, candidates: Candidates, sides: NDArray[np.int8]) -> Mask:
        """Whether each attribute is said of its group. `sides` holds +1 for a stereotype, or -1."""
        scores, order = np.zeros(len(sides), np.int64), candidates.hit.argsort(kind="stable")
        for start in range(0, len(order), _BLOCK):
            own = order[start : start + _BLOCK]
            block = candidates._replace(group=candidates.group.take(own), hit=candidates.hit.take(own))
            scores[own] = self.scores(links_of(block, self.table))
        return scores >= np.where(sides > 0, *self.thresholds)

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            words=np.frombuffer(" ".join(self.table.words).encode(), np.uint8),
            classes=np.array([self.table.tags, self.table.clusters], np.uint8),
            weights=self.weights,
            thresholds=self.thresholds,
        )


@cache
def tie_model() -> TieModel:
    with np.load(MODEL_FILE) as stored:
        table = WordTable(stored["words"].tobytes().decode().split(), *stored["classes"].astype(np.int64))
        return TieModel(table, stored["weights"], stored["thresholds"])
