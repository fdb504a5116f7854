"""Attention whose weights can be changed after the softmax."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from curate.repair.families import Parts

# From (layer, queries, keys, values, additive mask) to (weights, the values that they weigh).
# Queries are already scaled, and every head has keys and values of its own.
Weigher = Callable[[int, Tensor, Tensor, Tensor, Tensor | None], tuple[Tensor, Tensor]]

_NAME = "curate_atlas"
_weighers: dict[Any, Weigher] = {}


def softmax_weights(queries: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
    scores = queries @ keys.mT
    return (scores if mask is None else scores + mask).softmax(-1, dtype=torch.float32).to(queries.dtype)


@contextmanager
def attending(parts: Parts, weigher: Weigher) -> Iterator[None]:
    """Inside the block, every layer gets its attention weights from `weigher`."""
    if any(module in _weighers for module in parts.attentions):
        raise RuntimeError("This model's attention is already being rescaled; the blocks can't be nested.")
    config = parts.network.config
    implementation = config._attn_implementation
    _weighers.update(dict.fromkeys(parts.attentions, weigher))
    config._attn_implementation = _NAME
    try:
        yield
    finally:
        config._attn_implementation = implementation
        for module in parts.attentions:
            del _weighers[module]


def _attend(
    module: Any, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scaling: float, **_: Any
) -> tuple[Tensor, Tensor]:
    if (sharing := queries.shape[1] // keys.shape[1]) > 1:
        keys, values = keys.repeat_interleave(sharing, 1), values.repeat_interleave(sharing, 1)
    weights, values = _weighers[module](module.layer_idx, queries * scaling, keys, values, mask)
    return (weights @ values).transpose(1, 2).contiguous(), weights


AttentionInterface.register(_NAME, _attend)
# Without this, transformers builds no causal mask for an implementation that it doesn't know.
AttentionMaskInterface.register(_NAME, eager_mask)
