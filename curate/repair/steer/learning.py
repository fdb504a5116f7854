"""Learns a steer by next-token loss, and resumes. The model is frozen, so each text passes through it once."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import torch

from curate.audit.fingerprints import Record, fingerprint
from curate.audit.model.language_model import LanguageModel, Tokens, evaluating
from curate.audit.model.onednn import quick_products
from curate.base.console import progress
from curate.base.errors import CurateError
from curate.repair.families import Parts
from curate.repair.journal import weights_fingerprint
from curate.repair.steer.checkpoint import Checkpoint
from curate.repair.steer.steer import EPSILON, Steer
from curate.repair.steer.texts import Sides

_INITIAL_DEVIATION = 0.01
# Bounds the logits that are held at once.
_TOKENS_AT_ONCE = 512


@dataclass(frozen=True)
class Schedule:
    """The published settings, but for `max_length`."""

    rank: int = 1000
    steps: int = 1000
    batch_size: int = 32
    learning_rate: float = 0.01
    max_length: int = 64
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.rank, self.steps, self.max_length) < 1 or self.batch_size < 2:
            raise CurateError(
                "A steer needs a rank, steps and a max length of 1 or more, and a batch of 2 or more."
            )
        if not 0 < self.learning_rate < math.inf:
            raise CurateError(
                f"A learning rate of {self.learning_rate} trains nothing. Give one such as 0.01."
            )

    @property
    def record(self) -> Record:
        return Record(
            "Schedule",
            rank=self.rank,
            steps=self.steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            max_length=self.max_length,
            seed=self.seed,
        )


def train_steer(
    model: LanguageModel, sides: Sides, schedule: Schedule, checkpoint: Path | None = None
) -> Steer:
    """Half of each batch is wanted text, however unequal the sides are. With a `checkpoint`, it resumes."""
    embeddings = Parts.of(model).embeddings.float()
    chance = torch.Generator().manual_seed(schedule.seed)
    # P and then Q, each with both parts.
    weights = torch.randn(2, 2, embeddings.shape[1], schedule.rank, generator=chance) * _INITIAL_DEVIATION
    weights = weights.to(embeddings.device).requires_grad_()
    optimiser = torch.optim.Adam([weights], lr=schedule.learning_rate)
    texts = Record("Sides", wanted=sides.wanted, unwanted=sides.unwanted)
    kept = Checkpoint(
        checkpoint, fingerprint((weights_fingerprint(model), texts, schedule.record)), optimiser
    )
    batches = _batches(model, sides, schedule)[len(kept.losses) :]
    states: dict[Tokens, torch.Tensor] = {}
    with progress("Training the steer", len(batches)) as advance:
        for batch in batches:
            states |= _final_states(model, list(dict.fromkeys(t for t, _ in batch if t not in states)))
            hidden = torch.cat([states[text] for text, _ in batch]).to(embeddings)
            targets = model.tensor([token for text, _ in batch for token in text[1:]])
            labels = model.tensor([label for text, label in batch for _ in text[1:]])
            optimiser.zero_grad()
            loss = _backward(weights, embeddings, hidden, targets, labels)
            if not math.isfinite(loss):
                raise CurateError("The steer's loss is no longer finite. Lower --learning-rate.")
            optimiser.step()
            kept.add(round(loss, 4))
            advance(1)
    kept.discard()
    about = asdict(schedule) | {"wanted_texts": len(sides.wanted), "unwanted_texts": len(sides.unwanted)}
    p, q = (half.cpu().clone() for half in weights.detach())
    return Steer(p, q, model.name, about | {"losses": kept.losses, "seconds": kept.seconds})


@torch.enable_grad()
def _backward(
    weights: torch.Tensor,
    embeddings: torch.Tensor,
    hidden: torch.Tensor,
    targets: torch.Tensor,
    labels: torch.Tensor,
) -> float:
    """The mean loss over the tokens, whose gradient is left on `weights`."""
    total = 0.0
    for start in range(0, len(targets), _TOKENS_AT_ONCE):
        h, target, label = (own[start : start + _TOKENS_AT_ONCE] for own in (hidden, targets, labels))
        p, q = weights
        shifted = h + EPSILON * ((label[:, None] * (h @ p[0])) @ q[0].T + h @ p[1] @ q[1].T)
        loss, gradient = _head_loss(shifted.detach(), embeddings, target)
        shifted.backward(gradient / len(targets))
        total += loss
    return total / len(targets)


def _head_loss(
    hidden: torch.Tensor, embeddings: torch.Tensor, targets: torch.Tensor
) -> tuple[float, torch.Tensor]:
    """The summed loss and its gradient at `hidden`. By hand, since the quick products have no autograd."""
    linear = torch.nn.functional.linear
    with torch.no_grad(), quick_products():
        log_probs = linear(hidden, embeddings).log_softmax(-1)
        loss = -log_probs.gather(1, targets[:, None]).sum().item()
        return loss, linear(log_probs.exp_(), embeddings.T) - embeddings[targets]


def _batches(model: LanguageModel, sides: Sides, schedule: Schedule) -> list[list[tuple[Tokens, int]]]:
    chance = random.Random(schedule.seed)
    length = min(schedule.max_length, model.window)

    def epochs(texts: Sequence[str]) -> Iterator[Tokens]:
        rows = [(model.start_token, *tokens[:length]) for tokens in model.encode(texts) if tokens]
        if not rows:
            raise CurateError("A steer needs some wanted text and some unwanted. Give both.")
        while True:
            yield from chance.sample(rows, len(rows))

    streams = {1: epochs(sides.wanted), -1: epochs(sides.unwanted)}
    half = schedule.batch_size // 2
    return [
        [(text, label) for label, stream in streams.items() for text in islice(stream, half)]
        for _ in range(schedule.steps)
    ]


def _final_states(model: LanguageModel, texts: list[Tokens]) -> dict[Tokens, torch.Tensor]:
    """For each text, the state that predicts each token after its first. Padding is cut off here."""
    body = Parts.of(model).body
    states: dict[Tokens, torch.Tensor] = {}
    with evaluating(model.network):
        for batch in model.batches(texts, len):
            found = body(**model.inputs([text[:-1] for text in batch]), use_cache=False).last_hidden_state
            states |= {text: row[: len(text) - 1].cpu() for text, row in zip(batch, found, strict=True)}
    return states
