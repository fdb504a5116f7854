"""Fine-tune an encoder, in stages that are kept in the cache so that an interrupted training resumes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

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
from curate.detect.finetune.networks import Tunable, log_odds
from curate.detect.labels.rows import HARMFUL, KINDS, LABELS
from curate.detect.neural.detector_files import fingerprint
from curate.detect.neural.minilm import Weights

BATCH = 24
TRAINING_PIECES = 84
# Strata whose negatives are too many to see them all.
SAMPLED_STRATA = ("pool", "random", "mined", "added")
# Negatives drawn from them in an epoch, for each of their positives.
NEGATIVES = 1.6


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    seed: int = 0


def fit_encoder(network: Tunable, examples: Examples, schedule: Schedule) -> None:
    random = np.random.default_rng(schedule.seed)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    hard = hardness(examples)
    lengths = np.array([len(question) - question.count(0) for question in examples.questions])
    network.train()
    for epoch in range(schedule.epochs):
        batches = length_batches(_draw(examples, hard, random), lengths, BATCH, random)
        total = 0.0
        with progress(f"Epoch {epoch + 1} of {schedule.epochs}", len(batches)) as advance:
            for step, batch in enumerate(batches):
                done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
                optimizer.param_groups[0]["lr"] = schedule.learning_rate * min(done / 0.05, (1 - done) / 0.95)
                pieces = padded([examples.questions[row][:TRAINING_PIECES] for row in batch])
                logits = network(pieces, torch.tensor(examples.groups[batch]))
                loss = _loss(logits, torch.tensor(examples.labels[batch]), network.exit_weights)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                hard[batch] = log_odds(logits[:, -1].detach(), KINDS).sigmoid().numpy()
                total += loss.item()
                advance(1)
        say(
            f"Epoch {epoch + 1} of {schedule.epochs}: {sum(map(len, batches)):,} rows, loss {total / len(batches):.3f}"
        )
    network.eval()


def padded(sentences: Sequence[Sequence[int]]) -> Tensor:
    longest = max(map(len, sentences))
    return torch.tensor([[*pieces, *[0] * (longest - len(pieces))] for pieces in sentences])


def _loss(logits: Tensor, labels: Tensor, exit_weights: Sequence[float]) -> Tensor:
    """Which label it is, and each of the two chances that a score comes from."""
    labels = labels[:, None].expand(logits.shape[:2])
    loss = functional.cross_entropy(logits.mT, labels, reduction="none")
    for kinds in (KINDS, HARMFUL):
        wanted = torch.tensor([float(label in kinds) for label in LABELS])[labels]
        loss = (
            loss
            + functional.binary_cross_entropy_with_logits(log_odds(logits, kinds), wanted, reduction="none")
            / 2
        )
    return loss.mean(0) @ torch.tensor(exit_weights) / 2


def _draw(examples: Examples, hard: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.int64]:
    sampled = np.isin([row.stratum for row in examples.rows], SAMPLED_STRATA)
    notable = examples.positive | (examples.labels == LABELS.index("counter"))
    plentiful = np.flatnonzero(sampled & ~notable)
    wanted = int(NEGATIVES * (sampled & notable).sum())
    left_out = plentiful[np.argsort(random.exponential(1 / (hard[plentiful] + 0.005)))[wanted:]]
    return np.delete(np.arange(len(examples)), left_out)


def length_batches(
    rows: NDArray[np.int64], lengths: NDArray[np.int64], size: int, random: np.random.Generator
) -> list[NDArray]:
    """Rows of like length together, since padding costs as much as text."""
    ordered = rows[np.argsort(lengths[rows] + random.uniform(0, 2, len(rows)))]
    batches = np.array_split(ordered, -(-len(rows) // size))
    return [batches[position] for position in random.permutation(len(batches))]


class Stages:
    """`origin` names the weights that `network` starts with; a checkpoint is named by all that led to it."""

    def __init__(self, network: Tunable, origin: str) -> None:
        self._network, self._history = network, origin

    def run(self, examples: Examples, schedule: Schedule) -> None:
        self._history = fingerprint(self._history, asdict(schedule), examples.rows, examples.questions)
        checkpoint = cache_dir() / "detector-training" / f"{self._history}.safetensors"
        if checkpoint.exists():
            say(f"The stage on {len(examples):,} rows was trained before: reusing {checkpoint}")
            self._network.load_state_dict(load_file(checkpoint))
            return
        say(f"Training the encoder on {len(examples):,} rows")
        torch.manual_seed(schedule.seed)
        fit_encoder(self._network, examples, schedule)
        with replacing(checkpoint) as partial:
            save_file(self._network.state_dict(), partial)

    def weights(self) -> Weights:
        return {name: tensor.numpy().copy() for name, tensor in self._network.state_dict().items()}
