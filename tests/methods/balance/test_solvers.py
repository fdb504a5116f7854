"""Random small problems, held against an exhaustive search and against the constraints themselves."""

from itertools import product

import numpy as np
import pytest

from curate.methods.balance.counts import by_kind, shares
from curate.methods.balance.thinning import Thinning
from curate.methods.balance.weights import Raking

GROUPS = 4


def pieces(random, amount):
    """Rows of counts for sentences, each with some ties."""
    side = random.choice(3, (amount, GROUPS), p=(0.6, 0.28, 0.12))
    return np.column_stack((side > 0, side == 1, side == 2, np.ones(amount), np.full(amount, 50))).astype(int)


def within(before, after, limits, slack=1e-9):
    moved = np.abs(shares(after) - shares(before))[1:]
    lost = 1 - by_kind(after)[0] / by_kind(before)[0]
    return (
        (moved <= limits["tolerance"] / 100 + slack).all()
        and (lost <= limits["max_loss"] / 100 + slack).all()
        and shares(after)[0] >= min(0.5, shares(before)[0]) - slack
    )


@pytest.mark.parametrize("seed", range(8))
def test_drops_go_as_far_as_any_choice_could_and_are_the_surest_that_do(seed):
    random = np.random.default_rng(seed)
    rows = pieces(random, 60)
    before, offered = rows.sum(axis=0).astype(float), rows[rows[:, GROUPS] == 1][:9]
    scores = random.integers(50, 100, len(offered)) / 100 - 0.001
    offers = [
        {"counts": row.tolist(), "score": score, "groups": [0], "is_confirmed": True}
        for row, score in zip(offered, scores, strict=True)
    ]
    limits = {"tolerance": random.choice([1, 3, 6]), "max_loss": random.choice([10, 40]), "threshold": 0.5}
    problem = Thinning(before, before, offers, [0], 0.5, 0.5)
    chooser = problem.chooser(problem.solve(limits))
    chosen = np.array([chooser.takes(offer) for offer in offers])

    choices = map(np.array, product((0, 1), repeat=len(offered)))
    best = max((x.sum(), x @ scores) for x in choices if within(before, before - x @ offered, limits))
    assert within(before, before - chosen @ offered, limits)
    assert (chosen.sum(), chosen @ scores) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(12))
def test_weights_keep_every_limit_even_at_the_edge_of_what_they_can_reach(seed):
    random = np.random.default_rng(seed)
    documents = np.array([pieces(random, random.integers(1, 5)).sum(axis=0) for _ in range(60)])
    before = documents.sum(axis=0).astype(float)
    entries = [{"counts": row.tolist(), "row": number} for number, row in enumerate(documents)]
    limits = {
        "tolerance": seed % 3 / 2,
        "max_loss": seed % 2 * 10,
        "max_weight": random.choice([1.2, 1.5, 4]),
    }
    problem, weights = Raking(before, entries, [0], 0.5), np.ones(len(documents))
    for entry in problem.weights(problem.solve(limits), entries):
        weights[entry["row"]] = entry["weight"]

    assert within(before, weights @ documents, limits, slack=2e-6)
    assert np.abs(np.log(weights)).max() <= np.log(limits["max_weight"]) + 1e-5
    assert shares(weights @ documents)[0] == pytest.approx(
        problem.reached(problem.furthest(limits)), abs=5e-4
    )
