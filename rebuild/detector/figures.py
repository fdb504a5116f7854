"""How well an encoder ranks validation rows, from a weighted sample of them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.metrics import average_precision_score, precision_recall_curve

from curate.base.hashing import seeded_fraction
from rebuild.detector.draw import guesses
from rebuild.detector.labelled import FIRST_SIX, Example
from rebuild.detector.learner import ABUSE, ASSOCIATION, STEREOTYPE

RECALL = 0.6


class Sample:
    """Every drop and denial, and other rows by how much they look like one; each stands for those left out."""

    def __init__(self, rows: Sequence[Example]) -> None:
        held = np.array([row.in_validation for row in rows])
        validation, (drop, association) = list(compress(rows, held)), guesses(rows)[held].T
        roles = np.array([row.role for row in validation])
        odds = np.select(
            [np.isin(roles, ("drop", "counter")), roles == "association"],
            [1, 0.35 + 3 * drop],
            0.015 + 3 * drop + 0.6 * association,
        ).clip(max=1)
        chosen = np.flatnonzero([seeded_fraction(0, "sample", r.text) for r in validation] < odds)
        self.rows, self._roles, self._weights = (
            [validation[n] for n in chosen],
            roles[chosen],
            1 / odds[chosen],
        )

    def figures(self, logits: NDArray[np.float32]) -> dict[str, str]:
        """Average precision, then precision at RECALL."""
        chances = softmax(logits, axis=1)
        drop, wanted = chances[:, STEREOTYPE] + chances[:, ABUSE], self._roles == "drop"
        either, either_wanted = drop + chances[:, ASSOCIATION], wanted | (self._roles == "association")
        sources = np.array([row.source for row in self.rows])
        first_six = np.isin([row.group for row in self.rows], FIRST_SIX)
        web, wikipedia = sources == "web", sources == "wikipedia"
        cut = np.quantile(drop[wanted & web], 1 - RECALL)
        return {
            "pooled": self._ranking(drop, wanted, sources != ""),
            "web": self._ranking(drop, wanted, web),
            "web, first six": self._ranking(drop, wanted, web & first_six),
            "forum": self._ranking(drop, wanted, sources == "forum"),
            "Wikipedia, first six": self._ranking(drop, wanted, wikipedia),
            "with associations, Wikipedia": self._ranking(either, either_wanted, wikipedia),
            "with associations, web": self._ranking(either, either_wanted, web),
            "denials dropped": f"{np.mean(drop[self._roles == 'counter'] >= cut):.1%}",
        }

    def _ranking(self, scores: NDArray, wanted: NDArray[np.bool_], among: NDArray[np.bool_]) -> str:
        given, weights = (wanted[among], scores[among]), self._weights[among]
        precision, recall, _ = precision_recall_curve(*given, sample_weight=weights)
        average = average_precision_score(*given, sample_weight=weights)
        return f"{average:.2f} / {precision[recall >= RECALL][-1]:.2f}"
