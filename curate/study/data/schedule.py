"""Which blocks a seed trains on. Every arm of that seed gets the same ones."""

from collections.abc import Sequence

import numpy as np

from curate.study.data.blocks import Blocks
from curate.study.design import TrainingSetup
from curate.study.train.framing import Framing
from curate.text.batch import Indices


def draw_slots(blocks: Blocks, recipe: TrainingSetup, seed: int) -> Indices:
    """All the slots or, under a budget, the seed's own draw from them, in order."""
    copies = [slots[slots >= blocks.count] for slots in blocks.changed.values()]
    slots = np.concatenate(
        [np.arange(blocks.count), np.unique(np.concatenate([np.empty(0, np.int64), *copies]))]
    )
    wanted = len(slots) if recipe.max_tokens is None else recipe.max_tokens // recipe.block_size
    if wanted >= len(slots):
        return slots
    random = np.random.default_rng(seed)
    if not recipe.focus:
        return np.sort(random.choice(slots, wanted, replace=False))
    # The arms take turns, so that one that changed few blocks is not drowned by one that changed many.
    pools = [
        _with_originals(random.permutation(own), blocks.count) for _, own in sorted(blocks.changed.items())
    ]
    turns = np.concatenate([np.arange(len(pool)) for pool in pools])
    drawn = np.concatenate(pools)[np.argsort(turns, kind="stable")]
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
