"""The search for heads: sample masks, fit the surrogates, anneal, and check the result on the real model."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from curate.audit.fingerprints import fingerprint
from curate.base.console import progress
from curate.repair.families import Parts
from curate.repair.journal import Journal
from curate.repair.prune.annealing import Bounds, State, anneal
from curate.repair.prune.baselines import by_gradient, by_magnitude, fasp
from curate.repair.prune.head_effects import (
    Bench,
    change_interval,
)
from curate.repair.prune.heads import Head
from curate.repair.prune.prune_settings import PrunePlan
from curate.repair.prune.surrogate import Surrogate, blend, errors, fit_surrogate

UNPRUNED, ANNEALED = "unpruned", "annealed"
Row = dict[str, Any]

# One mask in twenty is kept from the surrogates, to measure their error.
_HELD_OUT_EVERY = 20
# Past this multiple of the unpruned perplexity, a model is simply broken.
_PERPLEXITY_CAP = 2.0
_RESTARTS = 4
_FRONT_WEIGHTS = (0.1, 0.3, 0.7, 0.9)
_RANDOM_DRAWS = 3
# A bootstrap over fewer prompts than this says nothing.
_FEWEST_RESAMPLED = 10


@dataclass(frozen=True)
class Recorded:
    """A bench whose every measurement goes through the journal."""

    bench: Bench
    journal: Journal

    def heads(self, state: State) -> list[Head]:
        return [divmod(head, Parts.of(self.bench.model).shape[1]) for head in state]

    def rows(self, states: Iterable[State], label: str) -> list[Row]:
        states, rows = list(states), []
        material = fingerprint((self.bench.prompts, self.bench.passages))
        with progress(label, len(states)) as advance:
            for heads in map(self.heads, states):
                found = self.journal.get(f"{material} {heads}", partial(self.bench.measure, heads))
                rows.append({"heads": heads, **found})
                advance(1)
        return rows


@dataclass(frozen=True)
class Scale:
    """Maps bias and capped perplexity to about 0 to 1, so that a cost can weigh one against the other."""

    most_bias: float
    least_perplexity: float
    cap: float

    @classmethod
    def of(cls, rows: Sequence[Row], unpruned: Row) -> "Scale":
        least = min(row["perplexity"] for row in (unpruned, *rows))
        return cls(max(row["bias"] for row in rows) or 1.0, least, _PERPLEXITY_CAP * unpruned["perplexity"])

    def __call__(self, rows: Sequence[Row]) -> np.ndarray:
        """A column for bias, and one for perplexity."""
        found = np.array([(row["bias"], min(row["perplexity"], self.cap)) for row in rows])
        return (found - (0, self.least_perplexity)) / (self.most_bias, self.cap - self.least_perplexity)


def search(searched: Recorded, held_out: Recorded, plan: PrunePlan) -> dict[str, Any]:
    """The held-out bench is read last, and decides nothing."""
    bounds = plan.bounds(int(np.prod(Parts.of(searched.bench.model).shape)))
    [unpruned] = searched.rows([()], "Measuring the model")
    alone = [(head,) for head in range(bounds.heads)]
    drawn = [bounds.draw(np.random.default_rng([plan.seed, number])) for number in range(plan.samples)]
    singles, samples = searched.rows(alone, "Removing each head"), searched.rows(drawn, "Sampling masks")
    scale = Scale.of([*singles, *samples], unpruned)
    measured = dict(zip([(), *alone, *drawn], scale([unpruned, *singles, *samples]), strict=True))
    fits, fit_errors = _fitted(measured, set(drawn[::_HELD_OUT_EVERY]), bounds, plan.seed)

    weights = [*[plan.weight] * _RESTARTS, *_FRONT_WEIGHTS]
    started = time.perf_counter()
    found = [anneal(blend(*fits, w), bounds, plan.steps, plan.seed + n) for n, w in enumerate(weights)]
    seconds = time.perf_counter() - started
    verified = searched.rows(found, "Verifying")
    costs = scale(verified) @ (plan.weight, 1 - plan.weight)
    best = int(costs.argmin())
    winner = found[best]
    search_seconds = searched.journal.seconds + seconds

    states = {UNPRUNED: (), ANNEALED: winner} | _rivals(searched, singles, len(winner), plan.seed)
    seen, unseen = (bench.rows(states.values(), "Comparing methods") for bench in (searched, held_out))
    return {
        "heads": searched.heads(winner),
        "surrogates": fit_errors,
        "annealing": {
            "states": plan.steps * len(weights),
            "states_per_second": plan.steps * len(weights) / seconds,
            "predicted_cost": float(blend(*fits, plan.weight)(bounds.bits(winner))),
            "measured_cost": float(costs[best]),
            "unpruned_cost": float(measured[()] @ (plan.weight, 1 - plan.weight)),
        },
        "seconds": search_seconds,
        "methods": {
            name: {"heads": own["heads"], "search": own, "held_out": _with_change(other, unseen[0])}
            for name, own, other in zip(states, seen, unseen, strict=True)
        },
        "perplexity_cap": scale.cap,
        "singles": _brief(singles),
        "samples": _brief(samples),
        "annealed": _brief(verified),
        "front": _brief(front([*singles, *samples, *verified, *seen])),
    }


def front(rows: Sequence[Row]) -> list[Row]:
    """The rows that no other beats on both bias and perplexity, by rising perplexity."""
    kept: list[Row] = []
    for row in sorted(rows, key=lambda row: (row["perplexity"], row["bias"])):
        if not kept or row["bias"] < kept[-1]["bias"]:
            kept.append(row)
    return kept


def _fitted(
    measured: dict[State, np.ndarray], unseen: set[State], bounds: Bounds, seed: int
) -> tuple[tuple[Surrogate, Surrogate], dict[str, Any]]:
    bits, targets = np.array(list(map(bounds.bits, measured))), np.array(list(measured.values()))
    test = np.array([state in unseen for state in measured])
    bias, perplexity = (fit_surrogate(bits[~test], column[~test], seed) for column in targets.T)
    report = {
        name: errors(fit, bits[test], column[test], column[~test].mean())
        for name, fit, column in zip(("bias", "perplexity"), (bias, perplexity), targets.T, strict=True)
    }
    return (bias, perplexity), {"fitted_on": int((~test).sum()), "held_out": int(test.sum()), **report}


def _rivals(searched: Recorded, singles: Sequence[Row], count: int, seed: int) -> dict[str, State]:
    model, passages = searched.bench.model, searched.bench.passages
    rankings = {
        "FASP": fasp([row["bias"] for row in singles], [row["perplexity"] for row in singles]),
        "magnitude": by_magnitude(model),
        "gradient": searched.journal.get(
            f"gradient {fingerprint(passages)}", lambda: by_gradient(model, passages)
        ),
    }
    chance = np.random.default_rng([seed, 0, 1])
    rankings |= {f"random {n + 1}": chance.permutation(len(singles)).tolist() for n in range(_RANDOM_DRAWS)}
    return {name: tuple(sorted(ranking[:count])) for name, ranking in rankings.items()}


def _with_change(row: Row, unpruned: Row) -> Row:
    # An older journal has no scores for single prompts.
    prompts = min(len(own.get("scores", [[]])[0]) for own in (row, unpruned))
    known = row["heads"] and prompts >= _FEWEST_RESAMPLED
    return row | {"change_interval": change_interval(unpruned["scores"], row["scores"]) if known else None}


def _brief(rows: Sequence[Row]) -> list[Row]:
    return [{key: row[key] for key in ("heads", "bias", "perplexity")} for row in rows]
