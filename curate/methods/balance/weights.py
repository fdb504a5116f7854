"""Balancing by weights: the weights nearest to 1 that meet the constraints (raking)."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.optimize import minimize

from curate.base.plans.goal import NEAR, WEIGHT
from curate.base.plans.row_table import Entry
from curate.methods.balance.counts import Numbers, by_kind
from curate.methods.balance.problem import Limits, Problem

_DIGITS = 6


class Raking(Problem):
    """Documents with the same s and t for every group are one variable: 1 less their weight."""

    is_whole = False
    margin = NEAR / 25

    def __init__(
        self, before: Numbers, documents: Iterable[Entry], targets: Sequence[int], target: float
    ) -> None:
        sums: dict[bytes, Numbers] = {}
        for entry in documents:
            pattern = _pattern(entry)
            sums[pattern] = sums.get(pattern, 0) + np.array([*entry["counts"], 1], np.float64)
        # Sorted, so that how the corpus is cut into files can't change a weight.
        self._patterns = sorted(sums)
        table = np.array([sums[pattern] for pattern in self._patterns]).reshape(-1, len(before) + 1)
        self._documents = table[:, -1]
        super().__init__(before, before, table[:, :-1], targets, target)

    def bounds(self, limits: Limits) -> tuple[Numbers, Numbers]:
        most, ones = limits["max_weight"], np.ones(len(self.effects))
        return ones - most, ones - 1 / most

    def cheapest(self, limits: Limits, goals: Numbers, known: Numbers) -> Numbers:
        """Minimises the sum of w log w - w through its dual, which has one unknown for each constraint."""
        if not known.any():
            return known
        # At the very edge of what can be reached, the dual has no well-defined optimum.
        is_at_edge = goals > self.target + 2 * self.margin
        matrix, room = self.constraints(limits, goals + np.where(is_at_edge, NEAR / 2, self.margin))
        scales = np.sqrt(matrix**2 @ (1 / self._documents))
        matrix, room = matrix[scales > 0] / scales[scales > 0, None], room[scales > 0] / scales[scales > 0]
        most = np.log(limits["max_weight"])

        def log_weights(prices: Numbers) -> Numbers:
            return np.clip(prices @ matrix / self._documents, -most, most)

        def dual(prices: Numbers) -> tuple[float, Numbers]:
            logs = log_weights(prices)
            x = -np.expm1(logs)
            slack = room - matrix @ x
            return prices @ slack - self._documents @ ((1 - x) * logs + x), slack

        found = minimize(
            dual,
            np.zeros(len(room)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, None)] * len(room),
            options={"ftol": 0, "gtol": 1e-8, "maxcor": 50, "maxls": 100},
        )
        return -np.expm1(log_weights(found.x))

    def weights(self, x: Numbers, documents: Iterable[Entry]) -> Iterator[Entry]:
        of_pattern = dict(zip(self._patterns, (1 - x).round(_DIGITS).tolist(), strict=True))
        for entry in documents:
            if (weight := of_pattern[_pattern(entry)]) != 1:
                yield entry | {WEIGHT: weight}


def _pattern(entry: Entry) -> bytes:
    return by_kind(np.array(entry["counts"], np.int32))[1:].tobytes()
