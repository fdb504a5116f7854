"""The goal and the limits as linear constraints, and how far they let the targets go.

A bound p on a share is linear in the counts: (1 - p) s - p t is at least 0, or at most 0.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from curate.base.plans.goal import NEAR
from curate.methods.balance.counts import BYTES, Numbers, by_kind, shares

# By setting, in the units of its option.
Limits = Mapping[str, float]

# Bounds the search, and unlike a time limit gives the same answer on any machine.
_MOST_NODES = 500
_MOST_ROUNDS = 6
# Too little to be a sentence, so a group that has a share can't be left without one.
_SOME = 1e-3


class Constraints(NamedTuple):
    """`matrix @ x <= room`, for the amounts x that are taken."""

    matrix: Numbers
    room: Numbers


class Problem(ABC):
    """Taking x of each variable leaves the counts `start - x @ effects`."""

    is_whole: bool
    # How far inside its bounds a share is aimed, so that rounding leaves it there.
    margin: float

    def __init__(
        self, before: Numbers, start: Numbers, effects: Numbers, targets: Sequence[int], target: float
    ) -> None:
        self.before, self.start, self.effects = before, start, effects
        self.targets, self.target = targets, target
        self.thinned = over_target(start, targets, target)

    @abstractmethod
    def bounds(self, limits: Limits) -> tuple[Numbers, Numbers]:
        """The least and the most that can be taken of each variable."""

    @abstractmethod
    def cheapest(self, limits: Limits, goals: Numbers, known: Numbers) -> Numbers:
        """The least change that takes each thinned group to its goal. `known` is one that does."""

    def left(self, x: Numbers) -> Numbers:
        return self.start - x @ self.effects

    def bytes_lost(self, x: Numbers) -> float:
        return float(self.before[BYTES] - self.start[BYTES] + np.maximum(x, 0) @ self.effects[:, BYTES])

    def reached(self, x: Numbers) -> Numbers:
        """The shares of the thinned groups."""
        return shares(self.left(x))[self.thinned]

    def solve(self, limits: Limits) -> Numbers:
        furthest = self.furthest(limits)
        return self.cheapest(limits, self.reached(furthest), furthest)

    def furthest(self, limits: Limits) -> Numbers:
        """A change that leaves the thinned groups' shares as low as can be, down to the target.

        A share is a ratio, so each round aims along its slope at the last round's result (Dinkelbach).
        The first aims at the target, which is quickest if that is in reach, and may gain nothing if not.
        """
        best = np.zeros(len(self.effects))
        constraints = self.constraints(limits, self.reached(best))
        for later in range(_MOST_ROUNDS if self.thinned else 0):
            left, aims = self.left(best), self.reached(best) if later else self._floors
            sizes = by_kind(left)[1:, self.thinned].sum(axis=0)
            slope = sum(map(self._excess, self.thinned, aims, sizes / sizes.max()))
            x = self.linear(-self.effects @ slope, limits, constraints, best)
            if self.reached(x).sum() < self.reached(best).sum() - NEAR / 100:
                best = x
            elif later:
                break
        return best

    def linear(self, costs: Numbers, limits: Limits, constraints: Constraints, known: Numbers) -> Numbers:
        """`known` stands if the search ends with nothing better."""
        if not len(costs):
            return known
        with _no_stray_output():
            found = milp(
                costs,
                integrality=int(self.is_whole),
                bounds=Bounds(*self.bounds(limits)),
                constraints=LinearConstraint(constraints.matrix, ub=constraints.room),
                # Presolve is slower here, and has called feasible programs infeasible (SciPy issue 18907).
                options={"node_limit": _MOST_NODES, "mip_rel_gap": 1e-7, "presolve": False},
            )
        if found.x is None or found.fun > costs @ known:
            return known
        x: Numbers = found.x.round() if self.is_whole else found.x
        return x

    def constraints(self, limits: Limits, goals: Numbers) -> Constraints:
        """A limit that the forced drops have broken holds where they left it."""
        tolerance = max(limits["tolerance"] / 100 - self.margin, 0)
        before, start = shares(self.before), shares(self.start)
        # Each is a row of factors for the counts that are left, and the least that their sum may be.
        rules: list[tuple[Numbers, float]] = []
        for group, share in enumerate(start):
            least = by_kind(self.before)[0, group] * (1 - max(limits["max_loss"] / 100 - self.margin, 0))
            rules.append((self._row(group, 1, 0, 0), min(least, by_kind(self.start)[0, group])))
            if np.isnan(share):
                continue
            if group in self.thinned:
                low, high = self._floors[0], goals[self.thinned.index(group)]
            else:
                centre = share if group in self.targets or np.isnan(before[group]) else before[group]
                low, high = min(centre - tolerance, share), max(centre + tolerance, share)
                if group in self.targets:
                    high = min(high, max(self.target, share))
            rules += [(self._excess(group, low), 0), (-self._excess(group, high), 0)]
            rules.append((self._row(group, 0, 1, 1), _SOME))
        rows, floors = map(np.array, zip(*rules, strict=True))
        return Constraints(rows @ self.effects.T, rows @ self.start - floors)

    @property
    def _floors(self) -> Numbers:
        return np.full(len(self.thinned), self.target + self.margin)

    def _excess(self, group: int, share: float, size: float = 1) -> Numbers:
        """Factors whose sum is positive where the group is over that share."""
        return self._row(group, 0, 1 - share, -share) / size

    def _row(self, group: int, *factors: float) -> Numbers:
        row = np.zeros(len(self.start))
        by_kind(row)[:, group] = factors
        return row


def over_target(counts: Numbers, groups: Sequence[int], target: float) -> list[int]:
    """Those that can be thinned. With t at 0, a share stays at 100% until nothing is left."""
    return [group for group in groups if by_kind(counts)[2, group] and shares(counts)[group] > target + NEAR]


@contextmanager
def _no_stray_output() -> Iterator[None]:
    """HiGHS now and then prints a line of debugging, which would end up in a corpus that goes to a pipe."""
    with open(os.dup(1), "wb") as original, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 1)
