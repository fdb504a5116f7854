"""Means over items and seeds, and how far chance could move them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

ALPHA = 0.05
_DRAWS = 2000
_SMALLEST_P = 1e-12
_POWER = 0.8


class Spread(NamedTuple):
    """What one source of chance adds to the variance of a mean, and the degrees of freedom behind that."""

    variance: float
    freedom: int

    @classmethod
    def of_mean(cls, values: np.ndarray) -> "Spread":
        return cls(float(values.var(ddof=1)) / len(values) if len(values) > 1 else 0.0, len(values) - 1)


_NO_SPREAD = Spread(0.0, 0)


@dataclass(frozen=True)
class Estimate:
    """A mean, with the variance that items, seeds and the like each add. Its interval is never narrower
    than `floor` alone would make it."""

    value: float
    parts: tuple[Spread, ...]
    floor: Spread = _NO_SPREAD

    def reach(self, alpha: float = ALPHA) -> float:
        """Half the width of the interval."""
        return max(float(_reach(parts, alpha)) for parts in self._readings)

    def interval(self) -> tuple[float, float]:
        return self.value - self.reach(), self.value + self.reach()

    @property
    def _readings(self) -> list[list[Spread]]:
        return [[part for part in parts if part.variance] for parts in (self.parts, [self.floor])]

    def p_value(self) -> float:
        """The level at which the interval just touches zero."""
        size = abs(self.value)
        if not size:
            return 1.0
        if size >= self.reach(_SMALLEST_P):
            return _SMALLEST_P
        return math.exp(brentq(lambda log: self.reach(math.exp(log)) - size, math.log(_SMALLEST_P), 0))

    def detectable(self, alpha: float, smallest: float, beyond_placebo: "Estimate | None" = None) -> float:
        """The true change that a repeat would find four times in five: at level `alpha`, as no less than
        `smallest`, and apart from a placebo that does nothing."""
        random = np.random.default_rng(0)
        needed = self._needed(alpha, smallest, random)
        if beyond_placebo:
            needed = np.maximum(needed, beyond_placebo._needed(ALPHA, 0, random))
        return float(np.quantile(needed, _POWER))

    def _needed(self, alpha: float, smallest: float, random: np.random.Generator) -> np.ndarray:
        """The least change that each repeat finds. The variances are only estimates, so each draws its own."""
        parts = max(self._readings, key=lambda parts: _reach(parts, alpha))
        true = [variance * freedom / random.chisquare(freedom, _DRAWS) for variance, freedom in parts]
        seen = [
            (variance * random.chisquare(freedom, _DRAWS) / freedom, freedom)
            for variance, (_, freedom) in zip(true, parts, strict=True)
        ]
        error = np.sqrt(sum(true)) * random.normal(size=_DRAWS)
        return np.maximum(_reach(seen, alpha), smallest) - error


def _reach(parts: Sequence[tuple[float | np.ndarray, int]], alpha: float) -> float | np.ndarray:
    """A variance seen in three seeds is itself a rough guess, so each part gets Student's t for its own
    count (Cochran and Cox's rule)."""
    error = np.sqrt(sum(variance for variance, _ in parts))
    return sum(-stdtrit(freedom, alpha / 2) * variance / error for variance, freedom in parts)


@dataclass(frozen=True)
class Design:
    """Each item's weight in a mean, and the unit (itself, or its template) that it is resampled with."""

    weights: np.ndarray
    unit_of: np.ndarray

    @classmethod
    def of(cls, units: Sequence[str], terms: Sequence[str | None] | None = None) -> "Design":
        """With `terms`, every term weighs the same, however many items it has."""
        weights = np.ones(len(units))
        if terms is not None:
            _, term_of, sizes = np.unique(np.array(terms, dtype=str), return_inverse=True, return_counts=True)
            weights /= sizes[term_of]
        return cls(weights / weights.sum(), np.unique(units, return_inverse=True)[1])

    @property
    def units(self) -> int:
        return int(self.unit_of.max()) + 1

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=-1, weights=self.weights)

    def draws(self, values: np.ndarray) -> np.ndarray:
        """The mean of `values` in each bootstrap sample of the units. Every call uses the same samples."""
        totals = _bootstrap_counts(self.units) @ np.stack([self._by_unit(values), self._by_unit(1.0)], axis=1)
        return totals[:, 0] / totals[:, 1]

    def estimate(self, values: np.ndarray, *, coarse: bool = False) -> Estimate:
        """The mean of a table with a row for each seed and a column for each item.

        Seeds can tie by luck on `coarse` values, such as wins, so those keep the items' whole variance.
        """
        seeds, units = len(values), self.units
        by_seed, by_item = self.mean(values), values.mean(axis=0)
        unit_variance = self.draws(by_item).var() * units / (units - 1) if units > 1 else 0.0
        if seeds > 1 and units > 1 and not coarse:
            # Noise peculiar to one item in one seed shows in both variances. It is left with the
            # seeds' part: taking it from so rough a guess raises false alarms to one in five.
            residuals = values - by_item - (by_seed - by_seed.mean())[:, None]
            noise = sum(np.square(self._by_unit(row)).sum() for row in residuals)
            unit_variance = max(0.0, unit_variance - noise * units / (units - 1) / (seeds - 1) / seeds)
        return Estimate(
            float(by_seed.mean()), (Spread(float(unit_variance), units - 1), Spread.of_mean(by_seed))
        )

    def _by_unit(self, values: np.ndarray | float) -> np.ndarray:
        return np.bincount(self.unit_of, self.weights * values)


def percentiles(draws: np.ndarray) -> list[float]:
    return np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2]).tolist()


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, raised so that the chance of any false alarm in the family stays at its level."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


@lru_cache(maxsize=32)
def _bootstrap_counts(units: int) -> np.ndarray:
    """How often each unit is drawn, in each sample."""
    drawn = np.random.default_rng(0).integers(units, size=(_DRAWS, units))
    cells = drawn + units * np.arange(_DRAWS)[:, None]
    return np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
