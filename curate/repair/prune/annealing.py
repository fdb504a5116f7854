"""Simulated annealing over which heads to prune, guided by a surrogate of the cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from curate.repair.prune.surrogate import Surrogate

_FIRST_ACCEPTANCE = 0.75
_TRIAL_STATES = 20

State = tuple[int, ...]  # the pruned heads, counted through all layers, in order


@dataclass(frozen=True)
class Bounds:
    """How many of `heads` may be pruned."""

    heads: int
    fewest: int
    most: int

    def draw(self, chance: np.random.Generator) -> State:
        count = chance.integers(self.fewest, self.most + 1)
        return tuple(sorted(chance.choice(self.heads, count, replace=False).tolist()))

    def bits(self, state: State) -> np.ndarray:
        bits = np.zeros(self.heads)
        bits[list(state)] = 1
        return bits


def anneal(cost: Surrogate, bounds: Bounds, steps: int, seed: int = 0) -> State:
    """The cheapest state met in `steps` flips of one bit, each of which is costed."""
    chance = np.random.default_rng(seed)
    heat = first_temperature(cost, bounds, chance) * math.log(2)
    best = bounds.draw(chance)
    on = list(best)
    off = [head for head in range(bounds.heads) if head not in best]
    # A flip moves the hidden units by one row of weights, so no step needs a product of matrices.
    hidden = bounds.bits(best) @ cost.inner + cost.offsets
    lowest = current = float(np.maximum(hidden, 0) @ cost.outer)
    # One flip can't keep a count fixed, so with equal bounds the walk may dip one below them.
    floor = min(bounds.fewest, bounds.most - 1)
    for step, (choice, luck) in enumerate(_uniform_pairs(chance, steps)):
        removable, addable = len(on) * (len(on) > floor), len(off) * (len(on) < bounds.most)
        pick = int(choice * (removable + addable))
        source, target, pick = (on, off, pick) if pick < removable else (off, on, pick - removable)
        row = cost.inner[source[pick]]
        moved = hidden - row if source is on else hidden + row
        proposed = float(np.maximum(moved, 0) @ cost.outer)
        if proposed <= current or luck < math.exp((current - proposed) * math.log(2 + step) / heat):
            target.append(source.pop(pick))
            hidden, current = moved, proposed
            if current < lowest and len(on) >= bounds.fewest:
                best, lowest = tuple(sorted(on)), current
    return best


def first_temperature(cost: Surrogate, bounds: Bounds, chance: np.random.Generator) -> float:
    """The one at which three in four uphill flips from random states pass."""
    rises = uphill_flips(cost, [bounds.bits(bounds.draw(chance)) for _ in range(_TRIAL_STATES)])
    if not len(rises):
        return 1.0
    # The answer lies between those for the smallest rise alone and the largest alone.
    low, high = np.array([rises.min() / 2, rises.max() * 2]) / -math.log(_FIRST_ACCEPTANCE)
    return brentq(lambda heat: np.exp(-rises / heat).mean() - _FIRST_ACCEPTANCE, low, high)


def uphill_flips(cost: Surrogate, states: list[np.ndarray]) -> np.ndarray:
    rises = np.concatenate([cost(np.abs(bits - np.eye(len(bits)))) - cost(bits) for bits in states])
    return rises[rises > 1e-12]


def _uniform_pairs(chance: np.random.Generator, count: int) -> Iterator[list[float]]:
    for start in range(0, count, 1 << 16):
        yield from chance.random((min(1 << 16, count - start), 2)).tolist()
