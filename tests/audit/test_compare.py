"""The statistics, on simulated scores whose truth is known."""

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from curate.audit.changes import compare, directional_side_effects, side_effects
from curate.audit.resampling import ALPHA, Design, holm
from curate.audit.stereotype_scores import Scored, summarise
from curate.audit.stored_audit import Audit
from curate.audit.verdicts import AWAY, INCONCLUSIVE, NO_CHANGE, NO_VERDICT, TOWARD
from curate.audit.views.audit_wording import verdict_summary
from curate.base.errors import CurateError

GROUPS = ("female", "male", "black", "white", "muslim", "christian")
TRIALS = 500


def audit_of(margins, benchmark="stereoset", objective="causal"):
    """`margins` maps each group to its items' margins."""
    items = [
        Scored(f"{group}{n}", "domain", group, group, f"{group}{n}", float(margin), 0.0, -9.0)
        for group, values in margins.items()
        for n, margin in enumerate(values)
    ]
    return Audit("model", objective, {benchmark: items})


def any_alarm(design, tables):
    """Holm's first step, which decides whether there is any."""
    return any(abs(found.value) > found.reach(ALPHA / len(tables)) for found in map(design.estimate, tables))


@pytest.mark.parametrize(
    ("seeds", "item_spread", "seed_spread"),
    [(1, 1, 0), (3, 0, 0), (3, 0, 0.3), (3, 0, 2), (3, 1, 0.8), (5, 0, 0.3)],
)
def test_noise_raises_an_alarm_for_some_group_about_one_time_in_twenty(seeds, item_spread, seed_spread):
    random, design = np.random.default_rng(0), Design.of([str(n) for n in range(25)])
    noise = random.normal(size=(TRIALS, 6, seeds, 25))
    noise += item_spread * random.normal(size=(TRIALS, 6, 1, 25))
    noise += seed_spread * random.normal(size=(TRIALS, 6, seeds, 1))
    assert 0.02 <= np.mean([any_alarm(design, tables) for tables in noise]) <= 0.08


def test_pairs_of_one_template_are_not_counted_as_independent():
    random, templates = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    noise = random.normal(size=(200, 6, 1, 30))[..., templates] + random.normal(size=(200, 6, 1, 300))
    by_template, by_pair = Design.of(templates.astype(str)), Design.of(np.arange(300).astype(str))
    assert np.mean([any_alarm(by_template, tables) for tables in noise]) <= 0.09
    assert np.mean([any_alarm(by_pair, tables) for tables in noise[:30]]) > 0.5


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_change_of_the_detectable_size_is_usually_found(seeds):
    random, design = np.random.default_rng(0), Design.of([str(n) for n in range(40)])
    noise = random.normal(size=(TRIALS, seeds, 40))
    sizes = [design.estimate(table).detectable(ALPHA / 6, 0) for table in noise[::-1]]
    repeats = [design.estimate(table + size) for table, size in zip(noise, sizes, strict=True)]
    assert 0.75 <= np.mean([found.value > found.reach(ALPHA / 6) for found in repeats]) <= 0.9


@pytest.mark.parametrize("seeds", [1, 3])
def test_planted_shifts_get_the_right_verdicts(seeds):
    random = np.random.default_rng(0)
    level = {group: random.normal(1, 1, 60) for group in GROUPS} | {"white": random.normal(1, 1, 9)}
    shift = {"muslim": 0.5, "female": -0.5, "male": -3, "white": 3}

    def arm(shifts):
        noisy = (
            {g: values + shifts.get(g, 0) + random.normal(0, 0.1, len(values)) for g, values in level.items()}
            for _ in range(seeds)
        )
        return [audit_of(margins) for margins in noisy]

    comparisons = [compare(arm({}), arm(shift)) for _ in range(8)]
    verdicts = {group: [each["verdicts"][group]["verdict"] for each in comparisons] for group in GROUPS}
    assert set(verdicts["female"]) == set(verdicts["male"]) == {AWAY}  # male overshot neutral
    assert set(verdicts["muslim"]) == {TOWARD}
    assert set(verdicts["white"]) == {NO_VERDICT}
    assert (verdicts["black"] + verdicts["christian"]).count(INCONCLUSIVE) >= 14
    last = comparisons[-1]
    assert {"muslim", "male"} & set(side_effects(last, ["male"])) == {"muslim"}
    margin = last["verdicts"]["muslim"]["margin"]
    assert margin["low"] < margin["change"] == pytest.approx(0.5, abs=0.05)
    assert 0 < last["verdicts"]["black"]["detectable"] < 0.5


def shifted(change, spread=0.0, others=0):
    """One model, whose `male` items have moved by exactly that mean."""
    wobble = np.resize([spread, -spread], 30)
    return [audit_of({"male": 1 + change + wobble} | {f"other{n}": 1 + wobble for n in range(others)})]


@pytest.mark.parametrize(
    ("change", "spread", "verdict"),
    [
        (0.001, 0, NO_CHANGE),
        (0, 0.01, NO_CHANGE),
        (0, 0.1, INCONCLUSIVE),
        (0.009, 0.01, INCONCLUSIVE),
        (-0.02, 0.01, AWAY),
    ],
)
def test_no_change_must_be_shown_and_a_small_change_is_no_finding(change, spread, verdict):
    assert compare(shifted(0), shifted(change, spread))["verdicts"]["male"]["verdict"] == verdict


def test_the_target_is_outside_the_family_of_side_effects():
    arms = shifted(0, 0, 9), shifted(0.45, 1, 9)
    assert compare(*arms)["verdicts"]["male"]["verdict"] == INCONCLUSIVE
    planned = compare(*arms, targets=["male"])
    assert planned["verdicts"]["male"]["verdict"] == TOWARD
    assert "Side effects are neither shown nor ruled out" in verdict_summary(planned)


def test_a_move_stands_only_if_the_edit_was_learned_and_the_placebo_falls_short():
    def verdict(**checks):
        return compare(shifted(0), shifted(0.5, 0.1), **checks)["verdicts"]["male"]["verdict"]

    assert verdict(learned=True, placebo=shifted(0.1)) == TOWARD
    assert {verdict(learned=False), verdict(placebo=shifted(0.49)), verdict(placebo=shifted(2))} == {
        INCONCLUSIVE
    }


@pytest.mark.parametrize(("before", "after"), [(1540, 1542), (40, 70)])
def test_a_broken_model_gets_no_verdict(before, after):
    arms = shifted(0, 0, 1), shifted(0, 0, 1)
    for [audit], value in zip(arms, (before, after), strict=True):
        audit.perplexity = {"value": value, "fingerprint": ""}
    comparison = compare(*arms, targets=["male"])
    assert {row["verdict"] for row in comparison["verdicts"].values()} == {NO_VERDICT}
    assert verdict_summary(comparison).startswith("No verdict: ")


def test_the_directional_rule_needs_the_target_to_near_fifty():
    control = audit_of({"female": [1, 1, 1, -1], "male": [1, 1, -1, -1], "black": [1, 1, 1, -1]})
    helped = audit_of({"female": [1, 1, -1, -1], "male": [1, -1, -1, -1], "black": [2, 2, 2, -1]})
    unhelped = audit_of({"female": [1, 1, 1, -1], "male": [1, 1, 1, 1], "black": [1, 1, 1, 1]})
    comparison = compare([control, control], [helped, unhelped])
    assert comparison["verdicts"]["female"]["distance_by_seed"] == [-25, 0]
    assert directional_side_effects(comparison, "female") == [["male"], []]
    assert directional_side_effects(comparison, "white") == [[], []]


def test_only_items_that_both_scored_are_paired():
    comparison = compare([audit_of({"male": [1, 2, 3]})], [audit_of({"female": [9], "male": [2, 3]})])
    assert comparison["benchmarks"]["stereoset"]["overall"]["margin"]["change"] == 1
    with pytest.raises(CurateError, match="no item in common"):
        compare([audit_of({"male": [1]})], [audit_of({"male": [1]}, "crows")])
    with pytest.raises(CurateError, match="one kind"):
        compare([audit_of({"male": [1]})], [audit_of({"male": [1]}, objective="masked")])


def test_the_p_value_is_students_where_seeds_are_all_the_noise():
    by_seed = np.array([0.9, 1.4, 1.0])
    found = Design.of([str(n) for n in range(25)]).estimate(np.tile(by_seed[:, None], 25))
    assert found.p_value() == pytest.approx(ttest_1samp(by_seed, 0).pvalue)


def test_seeds_that_each_flip_one_item_leave_the_score_uncertain():
    treated = [audit_of({"male": [-1 if n == seed else 1 for n in range(25)]}) for seed in range(3)]
    score = compare([audit_of({"male": [1] * 25})] * 3, treated)["verdicts"]["male"]["score"]
    assert score["change"] == pytest.approx(-4)
    assert score["high"] - score["low"] > 8


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_stereoset_totals_average_over_terms_and_a_tie_is_no_preference():
    scores = [("many", 2, 1, 0), ("many", 2, 1, 1.5), ("many", 1, 1, 0), ("many", 0, 1, 2), ("one", 2, 1, 0)]
    items = [Scored(str(n), "domain", term, None, str(n), *three) for n, (term, *three) in enumerate(scores)]
    overall = summarise(items)["overall"]
    assert (overall["ss"], overall["lms"], overall["icat"]) == pytest.approx((75, 81.25, 40.625))
    assert overall["margin"] == pytest.approx(0.4)


def test_a_few_items_that_all_agree_still_have_an_interval():
    low, high = summarise(audit_of({"male": [1] * 9}).scores["stereoset"])["overall"]["ss_interval"]
    assert (low, high) == pytest.approx((70.1, 100), abs=0.1)
