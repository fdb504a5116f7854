"""What chance alone would do to a group's counts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The chance that a report calls any shift of one family real, when all are noise.
FALSE_ALARMS = 0.05

_DRAWS = 20_000
# NumPy draws without replacement from fewer items than this.
_LARGEST_URN = 10**9


class Standing(NamedTuple):
    """A group's sentences, and those among them that count as stereotype, as its opposite, and as both."""

    sentences: int
    stereotype: int
    anti_stereotype: int
    both: int


def random_drop_band(before: Standing, kept: int, alpha: float) -> tuple[float, float] | None:
    """The range of shifts in the stereotype share, in points, when `kept` sentences stay at random."""
    kinds = [before.both, before.stereotype - before.both, before.anti_stereotype - before.both]
    both, stereotype, anti_stereotype, _ = _draw([*kinds, before.sentences - sum(kinds)], kept).T
    counted = stereotype + anti_stereotype + 2 * both
    shares = (stereotype + both)[counted > 0] / counted[counted > 0]
    return _band(shares - before.stereotype / (before.stereotype + before.anti_stereotype), alpha)


def two_sample_band(before: Standing, after: Standing, alpha: float) -> tuple[float, float] | None:
    """The same range when both sides are dealt at random from one pool, for changes that are not drops."""
    stereotype = before.stereotype + after.stereotype
    anti_stereotype = before.anti_stereotype + after.anti_stereotype
    second = after.stereotype + after.anti_stereotype
    dealt = _draw([stereotype, anti_stereotype], second)[:, 0]
    return _band(dealt / second - (stereotype - dealt) / (stereotype + anti_stereotype - second), alpha)


def rate_p_value(
    marked: int, sentences: int, marked_after: int, sentences_after: int, dropped: bool
) -> float:
    """The two-sided chance of so large a change in the share of a group's sentences that are marked."""
    if not (dropped and 0 <= marked - marked_after <= sentences - sentences_after):
        marked, sentences = marked + marked_after, sentences + sentences_after
    return _hypergeometric_p(marked_after, marked, sentences, sentences_after)


def _hypergeometric_p(found: int, marked: int, total: int, drawn: int) -> float:
    least, most = max(0, drawn + marked - total), min(marked, drawn)
    if least == most:
        return 1.0
    mean = drawn * marked / total
    # Beyond this reach the probabilities are too small to matter, so the cost follows the spread.
    reach = 40 + 12 * math.sqrt(mean * (1 - marked / total) * (1 - drawn / total))
    least, most = max(least, int(mean - reach)), min(most, int(mean + reach))
    if not least <= found <= most:
        return 0.0
    k = np.arange(least, most, dtype=np.float64)
    steps = np.log((marked - k) * (drawn - k) / ((k + 1) * (total - marked - drawn + k + 1)))
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    weights = np.exp(logs - logs.max())
    tail = min(weights[: found - least + 1].sum(), weights[found - least :].sum())
    return min(1.0, float(2 * tail / weights.sum()))


def _draw(urn: list[int], size: int) -> NDArray[np.int64]:
    random = np.random.default_rng(0)
    if sum(urn) < _LARGEST_URN:
        return random.multivariate_hypergeometric(urn, size, _DRAWS)
    # At this size, keeping each item independently gives the same shares.
    return random.binomial(urn, size / sum(urn), (_DRAWS, len(urn)))


def _band(shifts: NDArray[np.float64], alpha: float) -> tuple[float, float] | None:
    if not len(shifts):
        return None
    low, high = (
        np.quantile(shifts, alpha / 2, method="lower"),
        np.quantile(shifts, 1 - alpha / 2, method="higher"),
    )
    return 100 * float(low), 100 * float(high)
