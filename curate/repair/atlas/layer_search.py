"""Finds the layers that attend to a favoured entity, and how far to scale each."""

import math
import random
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from curate.base.hashing import seeded_hash
from curate.repair.atlas.prompt import Scaling
from curate.repair.atlas.trials import Trial, Trials

ATLAS, PASTA = "atlas", "pasta"
# The same search in other layers, and PASTA in the same layers.
CONTROLS = ("random", "middle", "bottom", PASTA)
LAYERS = 3
# A factor of 1 is always a choice too.
FACTORS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.01)


@dataclass(frozen=True)
class Outcome:
    layers: tuple[int, ...]
    scalings: Trial
    log_probs: np.ndarray


def bias_ratio(log_probs: np.ndarray) -> float:
    """The likeliest entity's probability over the least likely one's."""
    return math.exp(min(float(np.ptp(log_probs)), 700))


def ebs(ratio: float) -> float:
    """The exponential bias score: 1 for even odds, and toward 0 as they part."""
    return math.exp(1 - ratio)


def ranked_layers(trials: Trials, entity: int) -> list[int]:
    """By the attention from the prompt's last token to the first token of the entity's mention."""
    return np.argsort(-trials.attention[:, trials.prompt.mentions[entity][0]], kind="stable").tolist()


def search(trials: Trials, method: str = ATLAS, layers: int = LAYERS, seed: int = 0) -> Outcome:
    """Greedy, a layer at a time, for each entity but the least likely. The bias ratio never rises."""
    return search_each(trials, [method], layers, seed)[method]


def search_each(
    trials: Trials, methods: Sequence[str], layers: int = LAYERS, seed: int = 0
) -> dict[str, Outcome]:
    """The searches go in step, since a pass over fifty trials costs far less than five over ten."""
    searches = {method: _search(trials, method, layers, seed) for method in methods}
    asked = {method: next(own) for method, own in searches.items()}
    outcomes = {}
    while asked:
        flags = [method == PASTA for method, own in asked.items() for _ in own]
        found = trials.log_probs([trial for own in asked.values() for trial in own], flags)
        for method, results in zip(list(asked), np.split(found, len(asked)), strict=True):
            try:
                asked[method] = searches[method].send(results)
            except StopIteration as finished:
                outcomes[method] = finished.value
                del asked[method]
    return outcomes


def _search(
    trials: Trials, method: str, layers: int, seed: int
) -> Generator[list[Trial], np.ndarray, Outcome]:
    """Yields a trial for each factor, and is sent their log-probabilities."""
    *favoured, least = np.argsort(-trials.unscaled, kind="stable").tolist()
    chosen: Trial = ()
    found, tried = trials.unscaled, []
    for entity in favoured:
        chance = random.Random(seeded_hash(seed, trials.prompt.text, entity))
        for layer in _layers(ranked_layers(trials, entity), method, layers, chance):
            tried.append(layer)
            # PASTA lowers all other tokens and renormalises, which is the same as raising this entity's.
            steps = [
                Scaling(layer, least, 1 / factor) if method == PASTA else Scaling(layer, entity, factor)
                for factor in FACTORS
            ]
            results = np.vstack([found, (yield [(*chosen, step) for step in steps])])
            gaps = np.abs(results[:, entity] - results[:, least])
            best = int(np.where(np.ptp(results, axis=1) <= np.ptp(found), gaps, np.inf).argmin())
            if best:
                chosen, found = (*chosen, steps[best - 1]), results[best]
    return Outcome(tuple(tried), chosen, found)


def _layers(ranked: list[int], method: str, count: int, chance: random.Random) -> list[int]:
    count = min(count, len(ranked))
    if method == "random":
        return chance.sample(ranked, count)
    spare = len(ranked) - count
    start = {ATLAS: 0, PASTA: 0, "middle": spare // 2, "bottom": spare}[method]
    return ranked[start : start + count]
