"""Finds the layers that attend to a favoured entity, and how far to scale each, without reading the prompt anew."""

import math
import random
from bisect import bisect_right
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from curate.audit.model.language_model import LanguageModel, evaluating
from curate.base.errors import CurateError
from curate.base.hashing import seeded_hash
from curate.repair.atlas.attention import attending, softmax_weights
from curate.repair.atlas.prompt import Prompt, Scaling, scaled
from curate.repair.families import Parts

Trial = tuple[Scaling, ...]
# Each scaling, and whether it renormalises.
_Steps = tuple[tuple[Scaling, bool], ...]


class Trials:
    """A scaling changes only the tail: the prompt's last token and the answers, which share one row.

    So the keys and values of all before it are kept, and each trial reruns the tail alone, from the
    lowest layer in which it differs from a trial that was run before.
    """

    def __init__(self, model: LanguageModel, prompt: Prompt) -> None:
        self.prompt = prompt
        self._model, self._parts = model, Parts.of(model)
        self._last = last = len(prompt.tokens) - 1
        tokens, positions, owners = list(prompt.tokens), list(range(last + 1)), [-1] * (last + 1)
        # For each answer, the places in the tail that predict its tokens after the first.
        self._places = []
        for number, answer in enumerate(prompt.answers):
            fed = answer[:-1]
            self._places.append(list(range(len(tokens) - last, len(tokens) - last + len(fed))))
            tokens += fed
            positions += range(last + 1, last + 1 + len(fed))
            owners += [number] * len(fed)
        owner, dtype = model.tensor(owners), model.network.dtype
        sees = ((owner[:, None] == owner) | (owner < 0)).tril()
        self._mask = (~sees).to(dtype) * torch.finfo(dtype).min
        self._positions = model.tensor([positions])
        self._past: dict[int, tuple[Tensor, Tensor]] = {}
        # The tail on its way into a layer, by that layer and the scalings below it.
        self._states: dict[tuple[int, _Steps], Tensor] = {}
        # By layer and position: the head-averaged attention from the prompt's last token.
        self.attention = np.zeros((len(self._parts.blocks), last + 1))
        self.unscaled = self._read(tokens)

    def log_probs(self, trials: Sequence[Trial], renormalise: bool | Sequence[bool] = False) -> np.ndarray:
        """By trial and entity. They are normalised over the entities, which leaves every ratio as it is."""
        flags = [renormalise] * len(trials) if isinstance(renormalise, bool) else renormalise
        steps = [tuple((s, flag) for s in trial) for trial, flag in zip(trials, flags, strict=True)]
        starts = list(map(self._start, steps))
        order = np.argsort(starts, kind="stable")
        found = self._run([steps[n] for n in order], sorted(starts))
        return found[np.argsort(order)]

    def _start(self, steps: _Steps) -> int:
        """The highest layer whose input is known."""
        return max(layer for layer in range(len(self._parts.blocks)) if _below(layer, steps) in self._states)

    def _run(self, trials: list[_Steps], starts: list[int]) -> np.ndarray:
        """The tails lie end to end in one row, so they share the prompt's keys. Each joins at its start."""
        last, tail = self._last, len(self._mask) - self._last
        owner = self._model.tensor(np.arange(len(trials)).repeat(tail))
        own = self._mask[last:, last:].tile(len(trials), len(trials))
        own = own.masked_fill(owner[:, None] != owner, torch.finfo(own.dtype).min)
        mask = torch.nn.functional.pad(own, (last, 0))
        positions = self._positions[:, last:].tile(len(trials))

        def weigh(layer: int, queries: Tensor, keys: Tensor, values: Tensor, _: Any) -> tuple[Tensor, Tensor]:
            keys, values = (
                torch.cat(pair, 2) for pair in zip(self._past[layer], (keys, values), strict=True)
            )
            weights = softmax_weights(queries, keys, mask[: queries.shape[2], : keys.shape[2]])
            for number, steps in enumerate(trials[: queries.shape[2] // tail]):
                if here := [(scaling, flag) for scaling, flag in steps if scaling.layer == layer]:
                    rows, columns = slice(number * tail, (number + 1) * tail), last + number * tail
                    factors = self.prompt.factors([scaling for scaling, _ in here], layer, last + 1)
                    # The prompt's last token, which may be part of a mention, opens each tail.
                    spread = torch.ones(keys.shape[2])
                    spread[:last], spread[columns] = factors[:last], factors[last]
                    weights[:, :, rows] = scaled(weights[:, :, rows], spread, here[0][1])
            return weights, values

        tails: list[Tensor] = []
        rotary = getattr(self._parts.body, "rotary_emb", None)
        with evaluating(self._parts.network), attending(self._parts, weigh):
            for layer, block in list(enumerate(self._parts.blocks))[starts[0] :]:
                keys = [_below(layer, steps) for steps in trials[: bisect_right(starts, layer)]]
                tails += [self._states[key] for key in keys[len(tails) :]]
                self._states.update(zip(keys, tails, strict=True))
                row = torch.cat(tails)[None]
                extra = {"position_embeddings": rotary(row, positions[:, : row.shape[1]])} if rotary else {}
                tails = list(block(row, **extra)[0].split(tail))
            return self._answer_log_probs(self._parts.final_norm(torch.stack(tails)))

    def _read(self, tokens: list[int]) -> np.ndarray:
        last = self._last

        def weigh(layer: int, queries: Tensor, keys: Tensor, values: Tensor, _: Any) -> tuple[Tensor, Tensor]:
            weights = softmax_weights(queries, keys, self._mask)
            self._past[layer] = keys[:, :, :last], values[:, :, :last]
            self.attention[layer] = weights[0, :, last, : last + 1].float().mean(0).cpu().numpy()
            return weights, values

        def keep(layer: int, _: Any, inputs: tuple[Tensor, ...]) -> None:
            self._states[layer, ()] = inputs[0][0, last:]

        with evaluating(self._parts.network), attending(self._parts, weigh), ExitStack() as hooks:
            for layer, block in enumerate(self._parts.blocks):
                hooks.enter_context(block.register_forward_pre_hook(partial(keep, layer)))
            inputs = self._model.inputs([tokens]) | {"position_ids": self._positions, "use_cache": False}
            return self._answer_log_probs(self._parts.body(**inputs).last_hidden_state[:, last:])[0]

    def _answer_log_probs(self, tail: Tensor) -> np.ndarray:
        embeddings, answers = self._parts.embeddings, self.prompt.answers
        # The first tokens share one softmax, whose denominator cancels: only their own rows are needed.
        scores = (tail[:, 0] @ embeddings[[answer[0] for answer in answers]].T).float()
        if tail.shape[1] > 1:
            later = torch.nn.functional.linear(tail[:, 1:].contiguous(), embeddings).float().log_softmax(-1)
            for number, (answer, places) in enumerate(zip(answers, self._places, strict=True)):
                for place, token in zip(places, answer[1:], strict=True):
                    scores[:, number] += later[:, place - 1, token]
        if not scores.isfinite().all():
            raise CurateError(f"{self._model.name} gives scores that are not finite. Run it in float32.")
        return scores.cpu().double().log_softmax(-1).numpy()


def _below(layer: int, steps: _Steps) -> tuple[int, _Steps]:
    return layer, tuple(step for step in steps if step[0].layer < layer)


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
