"""The training loss on a passage, the step that Adam takes on it, and the model a little way along that step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch

from curate.audit.model.language_model import LanguageModel, Tokens

# In tokens. A longer sentence is cut.
_LONGEST, _LONGEST_CONTEXT = 96, 16
_BATCH_TOKENS = 256
_MASK_EVERY = 5
# The root mean square of a finite difference's step: well above float32's rounding, and still linear.
_NUDGE = 1e-5
# A sample misses rare words that training would meet, so no second moment counts as less than this share of
# its tensor's mean.
_LEAST_MOMENT = 0.01

Direction = list[torch.Tensor]  # one for each trainable parameter


class Example(NamedTuple):
    """What a model is fed, and the (position, token) pairs that its loss is summed over."""

    tokens: Tokens
    reads: list[tuple[int, int]]


def examples_of(model: LanguageModel, context: str, text: str) -> list[Example]:
    """Between them, they score each token of `text` once."""
    if not text:
        return []
    # Tokenizers join white space to the word that follows.
    opening = context.rstrip()
    lead, body = model.encode([opening, context[len(opening) :] + text])
    lead = lead[-_LONGEST_CONTEXT:]
    body = body[: min(_LONGEST, model.window - len(lead) - 2)]
    if model.objective == "causal":
        fed = (model.start_token, *lead, *body[:-1])
        return [Example(fed, list(enumerate(body, len(lead))))] if body else []
    (first, last), mask, found = model.frame, model.tokenizer.mask_token_id, []
    for offset in range(min(_MASK_EVERY, len(body))):
        hidden = range(offset, len(body), _MASK_EVERY)
        shown = (mask if at in hidden else token for at, token in enumerate(body))
        reads = [(len(first) + len(lead) + at, body[at]) for at in hidden]
        found.append(Example((*first, *lead, *shown, *last), reads))
    return found


def scored_tokens(examples: Sequence[Example]) -> int:
    return sum(len(example.reads) for example in examples)


def losses(model: LanguageModel, examples: Sequence[Example]) -> torch.Tensor:
    found = torch.zeros(len(examples), dtype=torch.float64)
    for batch in _batches(examples):
        found[batch] = _losses(model, [examples[place] for place in batch], gradients=False).cpu()
    return found


def _batches(examples: Sequence[Example]) -> Iterator[list[int]]:
    """The places of examples of about one length, so that little is padding."""
    batch: list[int] = []
    for place in sorted(range(len(examples)), key=lambda place: len(examples[place].tokens)):
        batch.append(place)
        if len(batch) * len(examples[place].tokens) >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch


def _losses(model: LanguageModel, batch: Sequence[Example], *, gradients: bool) -> torch.Tensor:
    reads = [(row, *read) for row, example in enumerate(batch) for read in example.reads]
    rows, _, wanted = model.tensor(reads).unbind(1)
    inputs = model.inputs([example.tokens for example in batch])
    logits = model.logits_at(inputs, [read[:2] for read in reads], gradients=gradients)
    each = model.checked(torch.nn.functional.cross_entropy(logits, wanted, reduction="none")).cpu().double()
    return each.new_zeros(len(batch)).index_add(0, rows.cpu(), each)


class Weights:
    """A model's trainable parameters, and the second moments of the gradients that have been taken so far."""

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self._parameters = [own for own in model.network.parameters() if own.requires_grad]
        self._original = [own.detach().clone() for own in self._parameters]
        self._squares = self.zeros()
        self._tokens = 0

    def zeros(self) -> Direction:
        return [torch.zeros_like(own) for own in self._original]

    def gradient(self, value: torch.Tensor) -> Direction:
        return list(torch.autograd.grad(value, self._parameters, materialize_grads=True))

    def descend(self, total: Direction, examples: Sequence[Example], weight: float) -> None:
        """Take `weight` times the gradient of the examples' loss from `total`."""
        for batch in _batches(examples):
            gradient = self.gradient(
                _losses(self.model, [examples[at] for at in batch], gradients=True).sum()
            )
            for own, part, squares in zip(gradient, total, self._squares, strict=True):
                part.sub_(own, alpha=weight)
                squares.addcmul_(own, own)
        self._tokens += scored_tokens(examples)

    def as_adam(self, direction: Direction) -> Direction:
        """Divided, in place, by the root of each weight's second moment for one token."""
        for part, squares in zip(direction, self._squares, strict=True):
            moments = squares.clamp(min=_LEAST_MOMENT * squares.mean()).div_(self._tokens)
            # Adam never moves a weight that gets no gradient, such as an absent word's embedding.
            part.div_(moments.sqrt_()).masked_fill_(squares == 0, 0)
        return direction

    @contextmanager
    def nudged(self, direction: Direction) -> Iterator[float]:
        """Inside the block the weights have moved by a small multiple of `direction`, which is yielded."""
        norm = float(torch.nn.utils.get_total_norm(direction))
        step = _NUDGE * sum(part.numel() for part in direction) ** 0.5 / (norm or 1)
        try:
            for parameter, part in zip(self._parameters, direction, strict=True):
                parameter.detach().add_(part, alpha=step)
            yield step
        finally:
            for parameter, original in zip(self._parameters, self._original, strict=True):
                parameter.detach().copy_(original)
