"""Which blocks a seed trains on, and how a block becomes an example with padding, labels and masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from curate.audit.model.boundaries import added_around, document_end
from curate.base.errors import CurateError
from curate.study.data.blocks import Blocks
from curate.study.design import TrainingSetup
from curate.text.batch import Indices

IGNORED = -100
# BERT's rates: of the chosen tokens, 80% are masked, 10% replaced at random and 10% left.
_CHOSEN, _MASKED, _REPLACED = 0.15, 0.8, 0.1


@dataclass(frozen=True)
class Framing:
    """Every example is padded to `size`, so that dropout too draws the same numbers in every arm."""

    size: int
    prefix: tuple[int, ...]
    suffix: tuple[int, ...]
    separator: int
    padding: int
    # None for the causal objective.
    mask: int | None
    vocabulary: int

    @classmethod
    def of(cls, tokenizer: Any, config: Any, objective: str, size: int) -> "Framing":
        """Wraps a block in whatever the tokenizer itself puts around a text."""
        prefix, suffix = added_around(tokenizer)
        end = document_end(tokenizer, config)
        return cls(
            size=size,
            prefix=prefix,
            suffix=suffix,
            separator=_first_id(tokenizer, "eos", "sep") if end is None else end,
            padding=_first_id(tokenizer, "pad", "eos", "sep"),
            mask=_first_id(tokenizer, "mask") if objective == "masked" else None,
            vocabulary=len(tokenizer),
        )

    @property
    def room(self) -> int:
        return self.size - len(self.prefix) - len(self.suffix)

    @property
    def boundary(self) -> tuple[int, ...]:
        """What follows a document in a block. A causal model that expects BOS gets it before the next one."""
        return (self.separator, *(self.prefix if self.mask is None else ()))

    def example(self, tokens: Sequence[int] | Indices, key: Sequence[int]) -> dict[str, Indices]:
        """The masks depend on `key` and nothing else. A block that a swap made too long loses its end."""
        body = np.asarray(tokens[: self.room], np.int64)
        start, end = len(self.prefix), len(self.prefix) + len(body)
        inputs = np.full(self.size, self.padding, np.int64)
        labels = np.full(self.size, IGNORED, np.int64)
        inputs[:start], inputs[end : end + len(self.suffix)] = self.prefix, self.suffix
        inputs[start:end], labels[start:end] = (
            (body, body) if self.mask is None else self._masked(body, self.mask, key)
        )
        # An emptied block attends to one token, since attention to none is undefined.
        attended = np.arange(self.size) < max(1, end + len(self.suffix))
        return {"input_ids": inputs, "attention_mask": attended.astype(np.int64), "labels": labels}

    def _masked(self, body: Indices, mask: int, key: Sequence[int]) -> tuple[Indices, Indices]:
        choice, kind, word = np.random.default_rng(key).random((3, self.room))[:, : len(body)]
        chosen = (choice < _CHOSEN) & (body != self.separator)
        inputs = body.copy()
        inputs[chosen & (kind < _MASKED)] = mask
        replaced = chosen & (kind >= 1 - _REPLACED)
        inputs[replaced] = word[replaced] * self.vocabulary
        return inputs, np.where(chosen, body, IGNORED)


def _first_id(tokenizer: Any, *roles: str) -> int:
    for role in roles:
        if (token := getattr(tokenizer, f"{role}_token_id")) is not None:
            return int(token)
    raise CurateError(
        f"The tokenizer of {tokenizer.name_or_path} has no {' or '.join(roles)} token, which this training "
        "needs. Choose another model or objective."
    )


def draw_slots(blocks: Blocks, setup: TrainingSetup, seed: int) -> Indices:
    """All the slots, or with `focus` the changed ones, or under a budget the seed's own draw from them."""
    changed = blocks.changed_in(seed)
    slots = np.unique(np.concatenate([np.empty(0, np.int64), *changed.values()]))
    slots = np.union1d(slots % len(blocks) if setup.focus else np.arange(len(blocks)), slots)
    wanted = len(slots) if setup.max_tokens is None else setup.max_tokens // setup.block_size
    if wanted >= len(slots):
        return slots
    random = np.random.default_rng(seed)
    if not setup.focus:
        return np.sort(random.choice(slots, wanted, replace=False))
    # The arms take turns, so that one that changed few blocks is not drowned by one that changed many.
    # A placebo's drops are spread thinner than its method's, so it gets more turns, to lose as much.
    pools = {name: _with_originals(random.permutation(own), len(blocks)) for name, own in changed.items()}
    turns = np.concatenate(
        [np.arange(len(pool)) * blocks.relative_dose(name) for name, pool in pools.items()]
    )
    drawn = np.concatenate(list(pools.values()))[np.argsort(turns, kind="stable")]
    _, first = np.unique(drawn, return_index=True)
    return np.sort(drawn[np.sort(first)[:wanted]])


def _with_originals(slots: Indices, count: int) -> Indices:
    """Each copy comes with the block that it copies."""
    pairs = np.stack([slots, slots % count], axis=1)
    return pairs[np.stack([np.ones(len(slots), bool), slots >= count], axis=1)]


class ArmDataset:
    """One arm's examples. Arms of a seed have the same length, so the Trainer shuffles them alike."""

    def __init__(
        self, blocks: Blocks, arm: str, slots: Sequence[int] | Indices, framing: Framing, seed: int
    ) -> None:
        self.blocks, self.arm, self.slots, self.framing, self.seed = blocks, arm, slots, framing, seed
        # Masks are drawn anew in each epoch.
        self.epoch = 0

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, index: int) -> dict[str, Indices]:
        slot = int(self.slots[index])
        return self.framing.example(self.blocks.tokens(self.arm, slot), (self.seed, self.epoch, slot))
