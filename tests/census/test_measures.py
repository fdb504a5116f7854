import math

import numpy as np
import pytest
from scipy.stats import hypergeom

from curate.census.statistics import Flows, kappa, noise_band, pmi, pmi_gap, rate_p_value
from curate.report.build import stereotype_ratio

TRIALS = 4000


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def flows(before, after, arrived=(0, 0, 0, 0), turned=None):
    turned = np.zeros((4, 4), int) if turned is None else turned
    return Flows.between(np.array(before), np.array(after), np.array(arrived), turned)


def test_pmi_by_hand():
    assert pmi(20, 100, 50, 1000) == 2
    assert pmi(0, 100, 50, 1000) is None


def test_the_gap_is_the_difference_of_two_pmis():
    assert pmi_gap(20, 100, 10, 400)[0] == pytest.approx(pmi(20, 100, 50, 1000) - pmi(10, 400, 50, 1000))


def test_a_ratio_with_no_opposite_is_null_and_weak():
    found = stereotype_ratio(7, 0)
    assert (found["ratio"], found["ratio_interval"], found["share"], found["weak"]) == (None, None, 1, True)
    assert stereotype_ratio(0, 0)["share_interval"] is None


@pytest.mark.parametrize(("sentences", "rates"), [(500, (0.06, 0.03)), (20_000, (0.02, 0.05))])
def test_share_and_ratio_intervals_cover_the_truth(sentences, rates):
    draws = np.random.default_rng(1).multinomial(sentences, [*rates, 1 - sum(rates)], TRIALS)
    found = [stereotype_ratio(s, t) for s, t, _ in draws.tolist()]
    assert 0.935 < coverage([one["share_interval"] for one in found], rates[0] / sum(rates)) < 0.965
    assert 0.935 < coverage([one["ratio_interval"] for one in found], rates[0] / rates[1]) < 0.965


@pytest.mark.parametrize("sentences", [800, 30_000])
def test_gap_intervals_cover_the_truth(sentences):
    draws = np.random.default_rng(2).binomial([sentences, 3 * sentences], [0.04, 0.01], (TRIALS, 2))
    gaps = [pmi_gap(own, sentences, other, 3 * sentences) for own, other in draws.tolist()]
    assert 0.935 < coverage([(bits - margin, bits + margin) for bits, margin in gaps], 2) < 0.965


def test_a_random_drop_leaves_its_band_one_time_in_twenty():
    # Sentences that count for s, for t, for both and for neither, really shuffled and cut.
    s, t = (np.repeat(flags, [300, 150, 50, 1500]) for flags in ([1, 0, 1, 0], [0, 1, 1, 0]))
    random = np.random.default_rng(3)
    kept = [random.permutation(2000)[:1600] for _ in range(TRIALS)]
    shifts = np.array([100 * (s[k].sum() / (s[k].sum() + t[k].sum()) - 350 / 550) for k in kept])
    low, high = noise_band(flows([1500, 300, 150, 50], [1200, 240, 120, 40]), 0.05)
    assert 0.035 < np.mean((shifts < low) | (shifts > high)) < 0.065


def test_the_band_of_two_samples_has_the_textbook_width():
    low, high = noise_band(flows([7000, 1200, 800, 0], [3500, 600, 400, 0], [3500, 600, 400, 0]), 0.05)
    assert (high - low) / 2 == pytest.approx(196 * math.sqrt(0.24 * (1 / 2000 + 1 / 1000)), rel=0.04)


def test_bands_work_for_a_trillion_sentences():
    before = np.array([98, 1, 1, 0]) * 10**10
    low, high = noise_band(flows(before, before // 2), 0.05)
    assert (high - low) / 2 == pytest.approx(196 * math.sqrt(0.25 / (2 * 10**10)), rel=0.04)


@pytest.mark.parametrize(
    ("marked", "sentences", "left", "kept"),
    [(30, 1000, 20, 900), (5, 40, 5, 20), (5000, 10**6, 4450, 900_000)],
)
def test_the_rate_test_is_exactly_hypergeometric(marked, sentences, left, kept):
    null = hypergeom(sentences, marked, kept)
    expected = 2 * min(null.cdf(left), null.sf(left - 1))
    assert rate_p_value(marked, sentences, left, kept, arrived=0) == pytest.approx(expected, rel=1e-6)


def share(counts):
    return 100 * (counts[1] + counts[3]) / (counts[1] + counts[2] + 2 * counts[3])


@pytest.mark.parametrize(
    ("stayed", "left", "arrived", "turned"),
    [
        (500, 350, 0, 0),
        (500, 350, 3, 0),
        (900, 200, 200, 0),
        (100, 0, 900, 0),
        (900, 50, 0, 80),
        (0, 400, 700, 0),
    ],
)
def test_changes_made_at_random_leave_the_band_one_time_in_twenty(monkeypatch, stayed, left, arrived, turned):
    monkeypatch.setattr("curate.census.statistics._DRAWS", 400)
    random, mix, alarms = np.random.default_rng(4), [0.7, 0.18, 0.1, 0.02], []
    for _ in range(600):
        kept, gone, new = (random.multinomial(size, mix) for size in (stayed, left, arrived))
        turns = np.zeros((4, 4), int)
        turns[1, 2], turns[2, 1] = random.multinomial(turned, [0.5, 0.5])
        before, after = kept + gone + turns.sum(axis=1), kept + new + turns.sum(axis=0)
        low, high = noise_band(flows(before, after, new, turns), 0.05)
        alarms.append(not low - 1e-9 <= share(after) - share(before) <= high + 1e-9)
    assert 0.02 < np.mean(alarms) < 0.08


@pytest.mark.parametrize(
    ("stayed", "left", "arrived"), [(5000, 2000, 10), (5000, 1000, 1000), (3000, 0, 3000)]
)
def test_the_rate_test_keeps_its_level_when_sentences_arrive(stayed, left, arrived):
    draws = np.random.default_rng(5).binomial([stayed, left, arrived], 0.1, (1000, 3)).tolist()
    chances = [rate_p_value(a + b, stayed + left, a + c, stayed + arrived, arrived) for a, b, c in draws]
    assert 0.02 < np.mean(np.array(chances) < 0.05) < 0.07


def test_kappa_by_hand():
    assert kappa(20, 5, 10, 15) == pytest.approx(0.4)
    assert kappa(0, 0, 0, 9) is None
