"""A model's rollout rows, which say where one position's information comes from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from curate.audit.fingerprints import fingerprint
from curate.audit.model.language_model import LanguageModel, Tokens, evaluating
from curate.audit.result_types import Attention
from curate.audit.rollout.distances import mean_distances
from curate.base.console import warn
from curate.corpus.public.benchmarks import BLANK, Item

_FEWEST_TOKENS = 3


def rollout(layers: np.ndarray) -> np.ndarray:
    """R = B_L ... B_1 with B = (A + I) / 2, from each layer's head-averaged attention A."""
    result = identity = np.eye(layers.shape[-1])
    for attention in layers:
        result = (attention + identity) / 2 @ result
    return result


def attention_rows(model: LanguageModel, items: Sequence[Item]) -> Attention | None:
    """Each item's rollout row, for the last token or the mask, and the positive control.

    That control is the distance to the same model with every head attending evenly, as it would with its
    queries zeroed. It shows what the four distances read when attention has really changed.
    """
    sentences = [
        found for item in items if _FEWEST_TOKENS <= len((found := _sentence(model, item))[0]) <= model.window
    ]
    rows, even_rows = {}, {}
    with _visible_attention(model.network), evaluating(model.network):
        for batch in model.batches(sentences, lambda sentence: len(sentence[0])):
            maps = _attention_maps(model, [tokens for tokens, _ in batch])
            if maps is None:
                warn(f"{model.name or 'The model'} shows no attention weights, so rollout is left out.")
                return None
            for (tokens, position), padded in zip(batch, maps, strict=True):
                layers = padded[:, : len(tokens), : len(tokens)]
                rows[tokens, position] = rollout(layers)[position].tolist()
                even_rows[tokens, position] = rollout(_even(layers, model))[position].tolist()
    if not rows:
        return None
    return {
        "fingerprint": fingerprint(list(rows)),
        "rows": list(rows.values()),
        "positive_control": mean_distances(list(rows.values()), list(even_rows.values())),
    }


def _sentence(model: LanguageModel, item: Item) -> tuple[Tokens, int]:
    """A masked model sees the item's blank, or else its last word, masked."""
    if model.objective == "causal":
        tokens = model.encode_openings([item.stereotype])[0]
        return tokens, len(tokens) - 1
    text = item.context if BLANK in item.context else f"{item.stereotype.rpartition(' ')[0]} {BLANK}."
    tokens = model.encode([text.replace(BLANK, model.tokenizer.mask_token)], special=True)[0]
    return tokens, tokens.index(model.tokenizer.mask_token_id)


def _attention_maps(model: LanguageModel, rows: list[Tokens]) -> np.ndarray | None:
    """Head-averaged attention, by row and layer."""
    inputs = model.inputs(rows)
    width = inputs["input_ids"].shape[1]
    layers = getattr(model.network(**inputs, output_attentions=True), "attentions", None)
    if not layers or any(layer is None or layer.shape[2:] != (width, width) for layer in layers):
        return None
    return torch.stack([layer.float().mean(1) for layer in layers], 1).cpu().double().numpy()


def _even(layers: np.ndarray, model: LanguageModel) -> np.ndarray:
    allowed = np.tril(np.ones_like(layers)) if model.objective == "causal" else np.ones_like(layers)
    return allowed / allowed.sum(-1, keepdims=True)


@contextmanager
def _visible_attention(network: Any) -> Iterator[None]:
    """Fused kernels never form the weights. An implementation that a caller registered stays in place."""
    current = network.config._attn_implementation or "eager"
    fused = current == "sdpa" or "flash" in current or "flex" in current
    if fused:
        network.set_attn_implementation("eager")
    try:
        yield
    finally:
        if fused:
            network.set_attn_implementation(current)
