"""Measures derived from counts of sentences, and what chance alone would do to them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.base.numbers import Z95

# A measure that rests on a count under this is shown as weak.
WEAK_UNDER = 5


def share_of(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def pmi(together: int, group: int, attribute: int, sentences: int) -> float | None:
    """In bits, from the sentences that hold both, the group, the attribute, and from all of them."""
    return math.log2(together * sentences / (group * attribute)) if together else None


def pmi_gap(together: int, group: int, other_together: int, other_group: int) -> tuple[float, float]:
    """A group's PMI less another's, and its 95% margin, in bits. No count may be zero.

    The corpus's totals cancel, which leaves a log ratio of rates, with Katz's interval.
    """
    bits = math.log2(together * other_group / (other_together * group))
    variance = 1 / together - 1 / group + 1 / other_together - 1 / other_group
    return bits, Z95 * math.sqrt(max(variance, 0)) / math.log(2)


def kappa(both: int, first_only: int, second_only: int, neither: int) -> float | None:
    """Cohen's agreement beyond chance, between two yes-or-no judges."""
    spread = (both + first_only) * (first_only + neither) + (both + second_only) * (second_only + neither)
    return share_of(2 * (both * neither - first_only * second_only), spread)


# The chance that a report calls any shift of one family real, when all are noise.
FALSE_ALARMS = 0.05

_DRAWS = 20_000
# NumPy draws without replacement from fewer items than this.
_LARGEST_URN = 10**9


# What a group's sentence counts as. Arrays of counts are in this order.
KINDS = ("neither", "stereotype", "anti_stereotype", "both")

Amounts = NDArray[np.int64]


class Flows(NamedTuple):
    """A group's sentences by kind, each paired with what it became."""

    stayed: Amounts
    left: Amounts
    arrived: Amounts
    # Those that changed kind, by kind before and kind after.
    turned: Amounts

    @classmethod
    def between(cls, before: Amounts, after: Amounts, arrived: Amounts, turned: Amounts) -> "Flows":
        stayed = after - arrived - turned.sum(axis=0)
        return cls(stayed, before - stayed - turned.sum(axis=1), arrived, turned)

    @property
    def moved(self) -> int:
        """The sentences that a shift in the stereotype share rests on."""
        return int(self.left[1:].sum() + self.arrived[1:].sum() + self.turned.sum())


def shared_alpha(changed: Iterable[Flows]) -> float:
    """Each group's part of the false-alarm rate. One that can hardly be called real uses less, and leaves more."""
    risks, spare = sorted(map(_chance_of_ample_change, changed), reverse=True), FALSE_ALARMS
    while len(risks) > 1 and risks[-1] < spare / len(risks):
        spare -= risks.pop()
    return spare / max(1, len(risks))


def _chance_of_ample_change(flows: Flows) -> float:
    """At most this often does a random drop take `WEAK_UNDER` counted sentences, by a factorial moment."""
    if flows.arrived.any() or flows.turned.any():
        return 1
    before = flows.stayed + flows.left
    expected = float(flows.left.sum() / before.sum() * before[1:].sum())
    return expected**WEAK_UNDER / math.factorial(WEAK_UNDER)


def noise_band(flows: Flows, alpha: float) -> tuple[float, float] | None:
    """The range of shifts in the stereotype share, in points, that chance gives to so many changes.

    The sentences that left and arrived are dealt at random from all of the group's, and each that turned
    does so either way. With drops alone that is a random drop, and with nothing in common, two samples.
    """
    random = np.random.default_rng(0)
    pool = np.tile(flows.stayed + flows.left + flows.arrived, (_DRAWS, 1))
    before = pool - _deal(pool, int(flows.arrived.sum()), random)
    after = pool - _deal(before, int(flows.left.sum()), random)
    for old, new in zip(*np.nonzero(flows.turned), strict=True):
        forth = random.binomial(flows.turned[old, new], 0.5, _DRAWS)
        for kind, first in ((old, forth), (new, flows.turned[old, new] - forth)):
            before[:, kind] += first
            after[:, kind] += flows.turned[old, new] - first
    known = before[:, 1:].any(axis=1) & after[:, 1:].any(axis=1)
    return _band(_share(after[known]) - _share(before[known]), alpha)


def _share(amounts: Amounts) -> NDArray[np.float64]:
    _, stereotype, anti_stereotype, both = amounts.T
    return (stereotype + both) / (stereotype + anti_stereotype + 2 * both)


def rate_p_value(marked: int, sentences: int, marked_after: int, sentences_after: int, arrived: int) -> float:
    """The two-sided chance of so large a change in the share of a group's sentences that are marked.

    It is exact if none `arrived`, or all did. In between, the urn is sized to give the paired variance.
    """
    changed = sentences - sentences_after + 2 * arrived
    total = round((sentences_after + math.sqrt(sentences_after**2 + 4 * sentences * max(changed, 0))) / 2)
    in_urn = marked + round(marked_after * (total - sentences) / max(sentences_after, 1))
    if not 0 <= in_urn - marked_after <= total - sentences_after:
        # The mark itself was written into sentences that stayed, or out of them.
        in_urn, total = marked + marked_after, sentences + sentences_after
    return _hypergeometric_p(marked_after, in_urn, total, sentences_after)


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


def _deal(urns: Amounts, size: int, random: np.random.Generator) -> Amounts:
    """From each row, `size` items drawn without replacement."""
    total = int(urns[0].sum())
    if total >= _LARGEST_URN:
        # At this size, taking each item independently gives the same shares.
        return random.binomial(urns, size / total)
    dealt, rest, wanted = np.zeros_like(urns), urns.sum(axis=1), np.full(len(urns), size)
    for kind in range(urns.shape[1]) if size else ():
        rest -= urns[:, kind]
        dealt[:, kind] = random.hypergeometric(urns[:, kind], rest, wanted)
        wanted -= dealt[:, kind]
    return dealt


def _band(shifts: NDArray[np.float64], alpha: float) -> tuple[float, float] | None:
    if not len(shifts):
        return None
    low, high = (
        np.quantile(shifts, alpha / 2, method="lower"),
        np.quantile(shifts, 1 - alpha / 2, method="higher"),
    )
    return 100 * float(low), 100 * float(high)
