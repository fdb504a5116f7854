"""One pass of either encoder over some rows, to learn them or to answer them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from curate.base.console import say
from curate.detect.finetune.fit import TRAINING_PIECES, length_batches, padded
from curate.detect.finetune.networks import DebertaNetwork, Tunable
from curate.detect.finetune.rounded import round_frozen
from curate.detect.labels.rows import LABELS
from curate.detect.neural.minilm import Weights
from curate.detect.neural.tokens import Pieces
from rebuild.detector.labelled import GROUPS, Example
from rebuild.detector.stages import Arrays, stage

STEREOTYPE, ASSOCIATION, ABUSE = map(LABELS.index, ("stereotype", "association", "abuse"))
# Forum rows hold half of the positives, and are unlike most text that is curated.
SOURCE_WEIGHTS = {"forum": 0.6}
# These were labelled before abuse had a label of its own.
WITHOUT_ABUSE = ("wikipedia", "template", "prose")
WARM_UP = 0.05


class Learner:
    """The network is built when a stage first needs it."""

    def __init__(self, name: str, build: Callable[[], Tunable], tokenizer: Pieces, batch: int) -> None:
        self.name, self._build, self._tokenizer, self._batch = name, build, tokenizer, batch

    def learn(
        self, start: Weights, rows: Sequence[Example], rate: float, seed: int
    ) -> tuple[Weights, NDArray]:
        """The new weights, and the logits that each row got just before it was learned."""
        lesson = [(row.text, row.group, row.source, row.shares) for row in rows]
        result = dict(
            stage(self.name, (start, lesson, rate, seed), lambda: self._learn(start, rows, rate, seed))
        )
        return result, result.pop("answers")

    def answer(self, weights: Weights, rows: Sequence[Example]) -> NDArray[np.float32]:
        """The last exit's logits."""
        asked = [(row.text, row.group) for row in rows]
        return stage(f"{self.name}-answers", (weights, asked), lambda: self._answer(weights, rows))["answers"]

    def features(self, weights: Weights, rows: Sequence[Example]) -> NDArray[np.float32]:
        """What the confirming encoder's heads read, by exit and then by row."""
        asked = [(row.text, row.group) for row in rows]
        return stage(f"{self.name}-features", (weights, asked), lambda: self._features(weights, rows))["all"]

    @cached_property
    def _network(self) -> Tunable:
        network = self._build()
        round_frozen(network)
        return network

    def _batches(self, rows: Sequence[Example], seed: int) -> list[tuple[NDArray, Tensor, Tensor]]:
        questions = [
            self._tokenizer.question(r.group, self._tokenizer.of(r.text))[:TRAINING_PIECES] for r in rows
        ]
        lengths = np.array([np.count_nonzero(question) for question in questions])
        groups = torch.tensor([GROUPS.index(row.group) for row in rows])
        batches = length_batches(np.arange(len(rows)), lengths, self._batch, np.random.default_rng(seed))
        return [(batch, padded([questions[n] for n in batch]), groups[batch]) for batch in batches]

    def _answer(self, weights: Weights, rows: Sequence[Example]) -> Arrays:
        network, answers = self._network.eval(), np.zeros((len(rows), len(LABELS)), np.float32)
        network.load(weights)
        with torch.no_grad():
            for batch, pieces, groups in self._batches(rows, 0):
                answers[batch] = network(pieces, groups)[:, -1].numpy()
        return {"answers": answers}

    def _features(self, weights: Weights, rows: Sequence[Example]) -> Arrays:
        network = cast(DebertaNetwork, self._network.eval())
        network.load(weights)
        found = np.zeros((len(network.exit_weights), len(rows), len(network.head)), np.float32)
        with torch.no_grad():
            for batch, pieces, _ in self._batches(rows, 0):
                found[:, batch] = torch.stack(list(network.features(pieces))).numpy()
        return {"all": found}

    def _learn(self, start: Weights, rows: Sequence[Example], rate: float, seed: int) -> Arrays:
        network, answers = self._network.train(), np.zeros((len(rows), len(LABELS)), np.float32)
        network.load(start)
        torch.manual_seed(seed)
        optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
        batches, losses = self._batches(rows, seed), []
        for step, (batch, pieces, groups) in enumerate(batches):
            done = (step + 0.5) / len(batches)
            optimizer.param_groups[0]["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            logits = network(pieces, groups)
            loss = _loss(logits, [rows[n] for n in batch]) @ torch.tensor(network.exit_weights)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            answers[batch] = logits[:, -1].detach().numpy()
            losses.append(loss.item())
            if step % 100 == 99:
                say(
                    f"The {self.name} encoder: {done:.0%} of {len(rows):,} rows, loss {np.mean(losses[-100:]):.3f}"
                )
        return {"answers": answers} | {name: own.numpy().copy() for name, own in network.state_dict().items()}


def _loss(logits: Tensor, rows: Sequence[Example]) -> Tensor:
    """For each exit: which label, with both dropped kinds as one; whether to drop; and which of the two kinds."""
    shares = torch.tensor([row.shares for row in rows])[:, None].expand_as(logits)
    kinds, others = [STEREOTYPE, ABUSE], [n for n in range(len(LABELS)) if n not in (STEREOTYPE, ABUSE)]
    logs, chance = logits.log_softmax(-1), shares[..., kinds].sum(-1)
    drop, keep = logs[..., kinds].logsumexp(-1), logs[..., others].logsumexp(-1)
    which = -chance * drop - (shares * logs)[..., others].sum(-1)
    whether = functional.binary_cross_entropy_with_logits(drop - keep, chance, reduction="none")
    kind = -(shares[..., kinds] * logits[..., kinds].log_softmax(-1)).sum(-1)
    told_apart = torch.tensor([row.source not in WITHOUT_ABUSE for row in rows])[:, None]
    weights = torch.tensor([SOURCE_WEIGHTS.get(row.source, 1.0) for row in rows])[:, None]
    return (weights * (which + whether + 0.6 * kind * told_apart)).mean(0) / 2
