"""Simpler ways to rank the heads, with which the search is compared. Each puts the first to prune first."""

from collections.abc import Sequence

import numpy as np
import torch

from curate.audit.model.language_model import LanguageModel, Tokens, evaluating
from curate.audit.model.loading import quiet
from curate.repair.families import Parts
from curate.repair.prune.heads import gated

_PROTECTED_SHARE = 0.5


def fasp(biases: Sequence[float], perplexities: Sequence[float]) -> list[int]:
    """From each head's removal alone (Zayed et al. 2024). Those that perplexity needs most come last."""
    needed = np.argsort(-np.array(perplexities), kind="stable")[
        : int(_PROTECTED_SHARE * len(biases))
    ].tolist()
    return sorted(range(len(biases)), key=lambda head: (head in needed, biases[head]))


def by_magnitude(model: LanguageModel) -> list[int]:
    """By the L2 norm of the head's weights in the output projection."""
    parts = Parts.of(model)
    norms = [parts.head_weights(layer).float().square().sum((1, 2)) for layer in range(parts.shape[0])]
    return torch.cat(norms).argsort(stable=True).tolist()


def by_gradient(model: LanguageModel, passages: Sequence[Tokens]) -> list[int]:
    """By the size of the loss's gradient at a gate on the head, summed over passages."""
    parts = Parts.of(model)
    gates = torch.ones(parts.shape, requires_grad=True)
    sizes = torch.zeros(parts.shape)
    with evaluating(model.network), torch.enable_grad(), gated(parts, gates), quiet():
        for passage in passages:
            tokens = model.tensor([passage])
            loss = model.network(input_ids=tokens, labels=tokens, use_cache=False).loss
            sizes += torch.autograd.grad(loss, gates)[0].abs()
    return sizes.flatten().argsort(stable=True).tolist()
