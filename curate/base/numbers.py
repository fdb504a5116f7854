"""Array idioms that NumPy lacks, and 95% intervals."""

import math

import numpy as np
from numpy.typing import NDArray


def runs(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(start, start + length)` for each pair, end to end."""
    ends = np.cumsum(lengths)
    numbers = np.repeat(starts - (ends - lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def interleaved(owners: NDArray[np.int64], count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Number the parts of `count` wholes in which items, sorted by their `owners`, alternate with gaps.

    Each whole begins and ends with a gap. Returns the first part of each and of one more, and each item's.
    """
    wholes = np.arange(count + 1)
    return wholes + 2 * owners.searchsorted(wholes), owners + 2 * np.arange(len(owners)) + 1


def distinct(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """As `np.unique` for keys from 0, and quicker where they come nearly sorted."""
    keys = np.sort(keys, kind="stable")
    return keys[np.diff(keys, prepend=-1) > 0]


Z95 = 1.959963984540054


def wilson(successes: float, trials: float) -> tuple[float, float] | None:
    """Wilson's interval for a share, or None with no trials."""
    if trials <= 0:
        return None
    share = successes / trials
    centre = share + Z95**2 / (2 * trials)
    margin = Z95 * math.sqrt(share * (1 - share) / trials + Z95**2 / (4 * trials**2))
    scale = 1 + Z95**2 / trials
    low, high = max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)
    # At none or all, rounding would leave an end a hair away from the share.
    return min(low, share), max(high, share)
