"""Balancing by drops: how many associations of each kind go, and then which."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from curate.base.plans.row_table import Entry
from curate.methods.balance.counts import BYTES, SENTENCES, Numbers
from curate.methods.balance.problem import Limits, Problem, over_target

_BANDS = 100
_SIZES_IN_A_DOUBLING = 16
# A sentence costs 1, and its doubt up to 1 more. Length only decides within a band of scores.
_COST_OF_A_BYTE = 1e-6


class Kind(NamedTuple):
    """Offers that are alike. Within a pattern, kinds sort from the first to go to the last."""

    is_confirmed: bool
    pattern: tuple[int, ...]
    doubt: float
    size: int

    @classmethod
    def of(cls, offer: Entry) -> "Kind":
        size = round(_SIZES_IN_A_DOUBLING * math.log2(max(offer["counts"][BYTES], 1)))
        return cls(offer["is_confirmed"], tuple(offer["counts"][:BYTES]), round(1 - offer["score"], 4), size)

    def coarse(self) -> "Kind":
        band = math.floor(self.doubt * _BANDS) / _BANDS
        return self._replace(doubt=band, size=self.size // _SIZES_IN_A_DOUBLING)


class Thinning(Problem):
    """Offers of one pattern, band of scores and rough length are one variable: how many of them go."""

    is_whole = True
    margin = 0

    def __init__(
        self,
        before: Numbers,
        start: Numbers,
        offers: Iterable[Entry],
        targets: Sequence[int],
        target: float,
        threshold: float,
    ) -> None:
        """Under a lower `threshold` than this, the offers that are not confirmed could go too."""
        self.thinned, self._threshold = over_target(start, targets, target), threshold
        self._kinds: Counter[Kind] = Counter()
        amounts: Counter[Kind] = Counter()
        sizes: Counter[Kind] = Counter()
        for offer in filter(self.is_wanted, offers):
            kind = Kind.of(offer)
            self._kinds[kind] += 1
            amounts[kind.coarse()] += 1
            sizes[kind.coarse()] += offer["counts"][BYTES]
        self._variables = sorted(amounts)
        self._amounts = np.array([amounts[own] for own in self._variables], np.float64)
        rows = [[*own.pattern, sizes[own] / amounts[own]] for own in self._variables]
        effects = np.array(rows, np.float64).reshape(-1, len(start))
        doubts = np.array([own.doubt for own in self._variables])
        self._costs = effects[:, SENTENCES] + doubts + _COST_OF_A_BYTE * effects[:, BYTES]
        super().__init__(before, start, effects, targets, target)

    def is_wanted(self, entry: Entry) -> bool:
        return any(group in self.thinned for group in entry["groups"])

    def bounds(self, limits: Limits) -> tuple[Numbers, Numbers]:
        may_go = [own.is_confirmed or limits["threshold"] < self._threshold for own in self._variables]
        return np.zeros(len(may_go)), self._amounts * may_go

    def cheapest(self, limits: Limits, goals: Numbers, known: Numbers) -> Numbers:
        # Scaled up, so that a byte's cost is more than the solver's tolerance.
        return self.linear(1000 * self._costs, limits, self.constraints(limits, goals), known)

    def chooser(self, x: Numbers) -> "Chooser":
        """Each pattern's surest offers go and, of those that are as sure, the shortest."""
        left: Counter[object] = Counter()
        for variable, amount in zip(self._variables, x.tolist(), strict=True):
            left[variable[:2]] += int(amount)
        turns = {}
        for kind, amount in sorted(self._kinds.items()):
            if taken := min(amount, left[kind[:2]]):
                left[kind[:2]] -= taken
                turns[kind] = _spread(taken, amount)
        return Chooser(turns)


class Chooser(NamedTuple):
    turns: dict[Kind, Iterator[bool]]

    def takes(self, offer: Entry) -> bool:
        """To be asked once of each wanted offer, in the corpus's order."""
        kind = Kind.of(offer)
        return kind in self.turns and next(self.turns[kind])


def _spread(taken: int, amount: int) -> Iterator[bool]:
    """Evenly, so that the start of the corpus is not thinned more than its end."""
    return ((place + 1) * taken // amount > place * taken // amount for place in range(amount))
