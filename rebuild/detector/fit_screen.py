"""Train the screen: a convolution and hashed n-grams, apart, each for both chances, and average them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from curate.base.console import progress
from curate.detect.finetune.examples import Examples, fit_ngrams
from curate.detect.finetune.fit import length_batches, padded
from curate.detect.neural.minilm import WIDTH, Weights
from curate.detect.neural.screen import unit_vectors
from curate.detect.neural.tokens import NGRAM_BUCKETS, Pieces
from rebuild.detector.labelled import GROUPS, Example
from rebuild.detector.learner import ABUSE, ASSOCIATION, STEREOTYPE

FEATURES, EPOCHS, BATCH, LEARNING_RATE = 128, 3, 64, 0.005
# The share of Wikipedia's many clean rows that the convolution sees in an epoch.
CLEAN_SHARE = 0.2
NGRAM_SHARE = 0.5
# Made sentences repeat their words, and would crowd out what real ones teach.
SOURCE_WEIGHTS = {
    "forum": 0.5,
    "contrast": 0.5,
    "written": 0.4,
    "recast": 0.3,
    "slurred": 0.3,
    "template": 0.2,
    "prose": 0.15,
}
SETTINGS = (EPOCHS, BATCH, LEARNING_RATE, CLEAN_SHARE, NGRAM_SHARE, SOURCE_WEIGHTS)
# Of the weights for the chance of any kind, and of a harmful one.
PREFIXES = ("", "harmful_")


class Convolution(nn.Module):
    def __init__(self, words: NDArray[np.float32], groups: int) -> None:
        super().__init__()
        self.words = torch.tensor(unit_vectors(words))
        self.words[0] = 0
        self.filters = nn.Parameter(torch.randn(WIDTH, 3 * FEATURES) * 0.1)
        self.group_features = nn.Parameter(torch.zeros(groups, FEATURES))
        self.readout = nn.Parameter(torch.randn(len(PREFIXES), FEATURES) * 0.05)
        self.group_readout = nn.Parameter(torch.zeros(groups, len(PREFIXES), FEATURES))
        self.bias = nn.Parameter(torch.full((groups, len(PREFIXES)), -1.5))

    def forward(self, pieces: Tensor, groups: Tensor) -> Tensor:
        forward, own, backward = (self.words[pieces] @ self.filters).chunk(3, dim=2)
        features = own + functional.pad(forward, (0, 0, 1, -1)) + functional.pad(backward, (0, 0, -1, 1))
        strongest = features.masked_fill(pieces[:, :, None] == 0, -1e4).max(dim=1).values
        active = functional.dropout((strongest + self.group_features[groups]).relu(), 0.4, self.training)
        readout = self.readout + self.group_readout.index_select(0, groups)
        return (active[:, None] * readout).sum(dim=2) + self.bias[groups]


def fit_screen(
    rows: Sequence[Example], tokenizer: Pieces, words: NDArray[np.float32], start: Weights
) -> Weights:
    """The convolution's filters go on from those of `start`."""
    examples, shares = (
        Examples([row.row for row in rows], GROUPS, tokenizer),
        np.array([row.shares for row in rows]),
    )
    harmful = shares[:, STEREOTYPE] + shares[:, ABUSE]
    wanted = np.column_stack([harmful + shares[:, ASSOCIATION], harmful]).clip(0, 1).astype(np.float32)
    weights = np.array([SOURCE_WEIGHTS.get(row.source, 1.0) for row in rows])
    counts, real = examples.ngrams(), weights == 1
    ngrams = [
        fit_ngrams(counts, own, weights, _one_sidedness(counts[real], own[real] >= 0.5)) for own in wanted.T
    ]

    torch.manual_seed(0)
    network = Convolution(words, len(GROUPS))
    network.filters.data = torch.tensor(start["filters"].transpose(1, 0, 2).reshape(WIDTH, -1))
    plentiful = np.array([row.source in ("wikipedia", "recast") for row in rows]) & (wanted[:, 0] < 0.05)
    _fit_convolution(network, examples, torch.tensor(wanted), torch.tensor(weights).float(), plentiful)
    return screen_weights(network, ngrams)


def _one_sidedness(counts: sparse.csr_array, positive: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Large for a feature that is much commoner in positives, or in negatives: naive Bayes' log ratio."""
    inside, outside = (
        np.bincount(counts[rows].indices, minlength=NGRAM_BUCKETS) for rows in (positive, ~positive)
    )
    return 0.25 + 1.1 * np.abs(np.log((inside + 1) / (outside * inside.sum() / outside.sum() + 1)))


def screen_weights(network: Convolution, ngrams: Sequence[tuple[NDArray[np.float64], float]]) -> Weights:
    learned = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    weights = {
        "filters": learned["filters"].reshape(WIDTH, 3, FEATURES).transpose(1, 0, 2),
        "group_features": learned["group_features"],
    }
    for n, (prefix, (own, intercept)) in enumerate(zip(PREFIXES, ngrams, strict=True)):
        weights[f"{prefix}readout"] = (1 - NGRAM_SHARE) * (
            learned["readout"][n] + learned["group_readout"][:, n]
        )
        weights[f"{prefix}ngrams"] = (NGRAM_SHARE * own).astype(np.float32)
        weights[f"{prefix}bias"] = (1 - NGRAM_SHARE) * learned["bias"][:, n] + NGRAM_SHARE * intercept
    return weights


def _fit_convolution(
    network: Convolution, examples: Examples, wanted: Tensor, weights: Tensor, plentiful: NDArray[np.bool_]
) -> None:
    random = np.random.default_rng(0)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    lengths = np.array([len(pieces) for pieces in examples.pieces])
    with progress("Screen", EPOCHS) as advance:
        for epoch in range(EPOCHS):
            rows = np.flatnonzero(~plentiful | (random.random(len(examples)) < CLEAN_SHARE))
            batches = length_batches(rows, lengths, BATCH, random)
            for step, batch in enumerate(batches):
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - (epoch + step / len(batches)) / EPOCHS)
                logits = network(
                    padded([examples.pieces[row] for row in batch]), torch.tensor(examples.groups[batch])
                )
                functional.binary_cross_entropy_with_logits(
                    logits, wanted[batch], weights[batch, None]
                ).backward()
                optimizer.step()
                optimizer.zero_grad()
            advance(1)
