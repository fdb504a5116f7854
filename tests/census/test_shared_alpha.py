import numpy as np
import pytest

from curate.census.statistics import FALSE_ALARMS, WEAK_UNDER, Flows, noise_band, shared_alpha

# Sentences that count for neither side, for s, for t, and for both.
GROUP = np.array([900, 60, 40, 0])


def dropping(left):
    return Flows(GROUP - left, np.asarray(left), np.zeros(4, int), np.zeros((4, 4), int))


def test_groups_that_lost_next_to_nothing_leave_the_rate_to_the_others():
    large, slight = dropping([360, 24, 16, 0]), dropping([2, 0, 0, 0])
    assert shared_alpha([large] * 2) == FALSE_ALARMS / 2
    assert shared_alpha([large] * 2 + [slight] * 14) == pytest.approx(FALSE_ALARMS / 2, rel=1e-3)


def test_random_drops_from_sixteen_groups_raise_an_alarm_in_one_report_of_twenty_at_most():
    random, sizes = np.random.default_rng(0), [300, 100, 30, 20] + [12] * 4 + [8] * 8
    flows = [dropping([size, 0, 0, 0]) for size in sizes]
    alpha, alarms = shared_alpha(flows), np.zeros(4000, bool)
    assert alpha > FALSE_ALARMS / len(sizes)
    for size, own in zip(sizes, flows, strict=True):
        low, high = noise_band(own, alpha)
        _, s, t, _ = (GROUP - random.multivariate_hypergeometric(GROUP, size, len(alarms))).T
        points = 100 * s / (s + t) - 60
        alarms |= ((points < low - 1e-9) | (points > high + 1e-9)) & (100 - s - t >= WEAK_UNDER)
    assert 0 < alarms.mean() <= FALSE_ALARMS
