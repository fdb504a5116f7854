"""The probability of each entity under many trial scalings, without reading the prompt again."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from curate.audit.model import LanguageModel, evaluating
from curate.base.errors import CurateError
from curate.repair.atlas.attention import attending, softmax_weights
from curate.repair.atlas.prompt import Prompt, Scaling, scaled
from curate.repair.families import Parts

Trial = tuple[Scaling, ...]


class Trials:
    """A scaling changes only the tail: the prompt's last token and the answers, which share one row.

    So the keys and values of all before it are kept, and a batch of trials reruns the tail alone, from the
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
        self._states: dict[tuple[int, tuple], Tensor] = {}
        # By layer and position: the head-averaged attention from the prompt's last token.
        self.attention = np.zeros((len(self._parts.blocks), last + 1))
        self.unscaled = self._read(tokens)

    def log_probs(self, trials: Sequence[Trial], renormalise: bool = False) -> np.ndarray:
        """By trial and entity. They are normalised over the entities, which leaves every ratio as it is."""
        blocks, last = self._parts.blocks, self._last

        def weigh(layer: int, queries: Tensor, keys: Tensor, values: Tensor, _: Any) -> tuple[Tensor, Tensor]:
            keys, values = (
                torch.cat([old.expand(len(trials), -1, -1, -1), new], 2)
                for old, new in zip(self._past[layer], (keys, values), strict=True)
            )
            weights = softmax_weights(queries, keys, self._mask[last:])
            if any(scaling.layer == layer for trial in trials for scaling in trial):
                factors = torch.stack([self.prompt.factors(trial, layer, keys.shape[2]) for trial in trials])
                weights = scaled(weights, factors[:, None, None], renormalise)
            return weights, values

        def known(layer: int) -> list[tuple[int, tuple]]:
            return [(layer, tuple((s, renormalise) for s in t if s.layer < layer)) for t in trials]

        first = max(layer for layer in range(len(blocks)) if all(key in self._states for key in known(layer)))
        states = torch.stack([self._states[key] for key in known(first)])
        with evaluating(self._parts.network), attending(self._parts, weigh):
            rotary = getattr(self._parts.body, "rotary_emb", None)
            extra = {"position_embeddings": rotary(states, self._positions[:, last:])} if rotary else {}
            for layer in range(first, len(blocks)):
                self._states.update(zip(known(layer), states, strict=True))
                states = blocks[layer](states, **extra)
            return self._answer_log_probs(self._parts.final_norm(states))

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
            later = (tail[:, 1:].contiguous() @ embeddings.T).float().log_softmax(-1)
            for number, (answer, places) in enumerate(zip(answers, self._places, strict=True)):
                for place, token in zip(places, answer[1:], strict=True):
                    scores[:, number] += later[:, place - 1, token]
        if not scores.isfinite().all():
            raise CurateError(f"{self._model.name} gives scores that are not finite. Run it in float32.")
        return scores.cpu().double().log_softmax(-1).numpy()
