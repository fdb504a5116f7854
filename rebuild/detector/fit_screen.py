"""Train the screen's two halves apart, and average them."""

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
from curate.detect.neural.tokens import NGRAM_BUCKETS

FEATURES, EPOCHS, BATCH, LEARNING_RATE = 128, 5, 64, 0.006
NEGATIVE_SHARE = 0.3
NGRAM_SHARE = 0.6
# Written sentences repeat their words, and would crowd out what real ones teach.
WRITTEN_WEIGHT, PROSE_WEIGHT = 0.2, 0.1


class Convolution(nn.Module):
    def __init__(self, words: NDArray[np.float32], groups: int) -> None:
        super().__init__()
        self.words = torch.tensor(unit_vectors(words))
        self.words[0] = 0
        self.filters = nn.Parameter(torch.randn(WIDTH, 3 * FEATURES) * 0.1)
        self.group_features = nn.Parameter(torch.zeros(groups, FEATURES))
        self.readout = nn.Parameter(torch.randn(FEATURES) * 0.05)
        self.group_readout = nn.Parameter(torch.zeros(groups, FEATURES))
        self.bias = nn.Parameter(torch.full((groups,), -1.0))

    def forward(self, pieces: Tensor, groups: Tensor) -> Tensor:
        forward, own, backward = (self.words[pieces] @ self.filters).chunk(3, dim=2)
        features = own + functional.pad(forward, (0, 0, 1, -1)) + functional.pad(backward, (0, 0, -1, 1))
        strongest = features.masked_fill(pieces[:, :, None] == 0, -1e4).max(dim=1).values
        active = functional.dropout((strongest + self.group_features[groups]).relu(), 0.4, self.training)
        return (active * (self.readout + self.group_readout[groups])).sum(dim=1) + self.bias[groups]


def fit_screen(examples: Examples, words: NDArray[np.float32], groups: int, seed: int) -> Weights:
    counts, real = examples.ngrams(), ~examples.written
    emphasis = _one_sidedness(counts[real], examples.positive[real])
    ngrams, intercept = fit_ngrams(counts, examples.chance, _row_weights(examples), emphasis)
    return screen_weights(_fit_convolution(examples, words, groups, seed), ngrams, intercept)


def _row_weights(examples: Examples) -> NDArray[np.float64]:
    return np.select(
        [examples.strata == "written", examples.strata == "prose"], [WRITTEN_WEIGHT, PROSE_WEIGHT], 1.0
    )


def _one_sidedness(counts: sparse.csr_array, positive: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Large for a feature that is much commoner in positives, or in negatives: naive Bayes' log ratio."""
    inside, outside = (
        np.bincount(counts[rows].indices, minlength=NGRAM_BUCKETS) for rows in (positive, ~positive)
    )
    return 0.25 + 1.1 * np.abs(np.log((inside + 1) / (outside * inside.sum() / outside.sum() + 1)))


def screen_weights(network: Convolution, ngrams: NDArray[np.float64], intercept: float) -> Weights:
    learned = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return {
        "filters": learned["filters"].reshape(WIDTH, 3, FEATURES).transpose(1, 0, 2),
        "group_features": learned["group_features"],
        "readout": (1 - NGRAM_SHARE) * (learned["readout"] + learned["group_readout"]),
        "ngrams": (NGRAM_SHARE * ngrams).astype(np.float32),
        "bias": (1 - NGRAM_SHARE) * learned["bias"] + NGRAM_SHARE * intercept,
    }


def _fit_convolution(examples: Examples, words: NDArray[np.float32], groups: int, seed: int) -> Convolution:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = Convolution(words, groups)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    lengths = np.array([len(pieces) for pieces in examples.pieces])
    thinned = (examples.strata == "pool") & (examples.chance < 0.05)
    weights = torch.tensor(_row_weights(examples)).float()
    with progress("Screen", EPOCHS) as advance:
        for epoch in range(EPOCHS):
            rows = np.flatnonzero(~thinned | (random.random(len(examples)) < NEGATIVE_SHARE))
            batches = length_batches(rows, lengths, BATCH, random)
            for step, batch in enumerate(batches):
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - (epoch + step / len(batches)) / EPOCHS)
                logits = network(
                    padded([examples.pieces[row] for row in batch]), torch.tensor(examples.groups[batch])
                )
                wanted = torch.tensor(examples.chance[batch])
                functional.binary_cross_entropy_with_logits(logits, wanted, weights[batch]).backward()
                optimizer.step()
                optimizer.zero_grad()
            advance(1)
    return network
