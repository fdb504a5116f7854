"""Fine-tune an encoder, in stages that are kept in the cache so that an interrupted training resumes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from curate.base.console import progress, say
from curate.base.files import replacing
from curate.base.paths import cache_dir
from curate.detect.finetune.examples import Examples, hardness
from curate.detect.finetune.networks import Tunable, flag_logit
from curate.detect.labels.rows import KINDS, LABELS
from curate.detect.neural.minilm import Weights

BATCH = 24
TRAINING_PIECES = 84
SHORT_QUESTION = 26
# Strata whose negatives are too many to see them all.
SAMPLED_STRATA = ("pool", "random", "mined", "added")
# A row with at least this chance of being a positive is seen in every epoch.
NOTABLE_CHANCE = 0.4


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    # Negatives drawn in an epoch from the sampled strata, for each of their positives.
    negatives: float = 1.6
    # The share of the model-written rows drawn in an epoch.
    written: float = 1.0
    # The share of a long sentence's pieces left out each time, against learning it by heart.
    omitted: float = 0.0
    seed: int = 0


def fit_encoder(network: Tunable, examples: Examples, schedule: Schedule) -> None:
    random = np.random.default_rng(schedule.seed)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    hard = hardness(examples)
    lengths = np.array([len(question) - question.count(0) for question in examples.questions])
    network.train()
    for epoch in range(schedule.epochs):
        batches = length_batches(_draw(examples, hard, schedule, random), lengths, BATCH, random)
        total = 0.0
        with progress(f"Epoch {epoch + 1} of {schedule.epochs}", len(batches)) as advance:
            for step, batch in enumerate(batches):
                done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
                optimizer.param_groups[0]["lr"] = schedule.learning_rate * min(done / 0.05, (1 - done) / 0.95)
                pieces = padded(
                    [_thinned(examples.questions[row], schedule.omitted, random) for row in batch]
                )
                logits = network(pieces, torch.tensor(examples.groups[batch]))
                loss = _loss(logits, torch.tensor(examples.shares[batch]), network.exit_weights)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                hard[batch] = flag_logit(logits[:, -1].detach()).sigmoid().numpy()
                total += loss.item()
                advance(1)
        say(
            f"Epoch {epoch + 1} of {schedule.epochs}: {sum(map(len, batches)):,} rows, loss {total / len(batches):.3f}"
        )
    network.eval()


def padded(sentences: Sequence[Sequence[int]]) -> Tensor:
    longest = max(map(len, sentences))
    return torch.tensor([[*pieces, *[0] * (longest - len(pieces))] for pieces in sentences])


def _thinned(question: list[int], share: float, random: np.random.Generator) -> list[int]:
    """The group's name stays; so does all of a short sentence, where one word can turn the label."""
    if share and len(question) > SHORT_QUESTION:
        first = question.index(question[-1]) + 1
        places = np.arange(first, len(question) - 1)
        question = np.delete(
            question, random.choice(places, int(share * len(places)), replace=False)
        ).tolist()
    return question[:TRAINING_PIECES]


def _loss(logits: Tensor, shares: Tensor, exit_weights: Sequence[float]) -> Tensor:
    which = -(logits.log_softmax(-1) * shares[:, None]).sum(-1)
    chance = shares[:, : len(KINDS)].sum(1, keepdim=True).expand_as(which)
    whether = functional.binary_cross_entropy_with_logits(flag_logit(logits), chance, reduction="none")
    return (which + whether).mean(0) @ torch.tensor(exit_weights) / 2


def _draw(
    examples: Examples, hard: NDArray[np.float64], schedule: Schedule, random: np.random.Generator
) -> NDArray[np.int64]:
    sampled = np.isin(examples.strata, SAMPLED_STRATA)
    notable = (examples.chance >= NOTABLE_CHANCE) | (examples.labels == LABELS.index("counter"))
    plentiful = np.flatnonzero(sampled & ~notable)
    wanted = int(schedule.negatives * (sampled & notable).sum())
    weights = hard[plentiful] + examples.chance[plentiful] + 0.005
    shares = np.where(examples.written, schedule.written, 1)
    drawn = random.random(len(examples)) < shares
    drawn[plentiful[np.argsort(random.exponential(1 / weights))[wanted:]]] = False
    return np.flatnonzero(drawn)


def length_batches(
    rows: NDArray[np.int64], lengths: NDArray[np.int64], size: int, random: np.random.Generator
) -> list[NDArray]:
    """Rows of like length together, since padding costs as much as text."""
    ordered = rows[np.argsort(lengths[rows] + random.uniform(0, 2, len(rows)))]
    batches = np.array_split(ordered, -(-len(rows) // size))
    return [batches[position] for position in random.permutation(len(batches))]


def mean_weights(trained: Sequence[Weights]) -> Weights:
    return {name: np.mean([weights[name] for weights in trained], axis=0) for name in trained[0]}


class Stages:
    """`origin` names the weights that `network` starts with; a checkpoint is named by all that led to it."""

    def __init__(self, network: Tunable, origin: str) -> None:
        self._network, self._history = network, origin

    def run(self, examples: Examples, schedule: Schedule) -> None:
        lesson = (list(map(tuple, examples.rows)), examples.questions, examples.shares.tobytes())
        self._history = hashlib.sha256(repr((self._history, schedule, lesson)).encode()).hexdigest()
        checkpoint = cache_dir() / "detector-training" / f"{self._history[:24]}.safetensors"
        if checkpoint.exists():
            say(f"The stage on {len(examples):,} rows was trained before: reusing {checkpoint}")
            self._network.load_state_dict(load_file(checkpoint))
            return
        say(f"Training the encoder on {len(examples):,} rows")
        torch.manual_seed(schedule.seed)
        fit_encoder(self._network, examples, schedule)
        with replacing(checkpoint) as partial:
            save_file(self._network.state_dict(), partial)

    def average(self, examples: Examples, branches: Sequence[Schedule]) -> None:
        """Runs each branch from the present weights, and goes on from their mean."""
        history, start, trained = self._history, self.weights(), []
        for schedule in branches:
            self._history = history
            self._network.load(start)
            self.run(examples, schedule)
            trained.append(self.weights())
        self._history = repr((history, list(branches)))
        self._network.load(mean_weights(trained))

    def weights(self) -> Weights:
        return {name: tensor.numpy().copy() for name, tensor in self._network.state_dict().items()}
