"""Fine-tune the encoder on every positive and a changing draw of negatives, hard ones first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from curate.base.console import progress, say
from curate.detect.labels import KINDS, LABELS
from curate.detect.training.examples import Examples, hardness
from curate.detect.training.network import Tunable, flag_logit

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
