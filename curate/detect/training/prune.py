"""Choose the word pieces and units that sway the encoder's verdicts least, from the gradient of each."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from curate.base.console import progress
from curate.detect.pretrained import Weights
from curate.detect.tokens import Pieces
from curate.detect.training.examples import Examples, hardness
from curate.detect.training.fit_encoder import BATCH, TRAINING_PIECES, length_batches, padded
from curate.detect.training.network import Network, flag_logit

ROWS = 8_000
# The share of running text that goes unread, and the share of each layer's feed-forward units that stay.
UNREAD_SHARE, UNIT_SHARE = 0.42, 0.5
# A piece that was seen less often is always read: it could be a slur, or a user's own word.
LEAST_SEEN = 10
# This tells who did a thing from who suffered it, however little the encoder has made of that so far.
ALWAYS_READ = "by"


def choose_pruning(network: Network, examples: Examples, tokenizer: Pieces, seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    # Like the sentences that pass the screen.
    odds = (hardness(examples) + 0.3 * examples.chance + 0.003) * np.where(examples.written, 0.2, 1)
    rows = np.argsort(random.exponential(1 / odds))[:ROWS]
    lengths = np.array([len(question) for question in examples.questions])
    seen, sway, unit_sway = np.zeros(len(network.words)), np.zeros(len(network.words)), []
    batches = length_batches(rows, lengths, BATCH, random)
    with progress("Pruning", len(batches)) as advance:
        for batch in batches:
            pieces = padded([examples.questions[row][:TRAINING_PIECES] for row in batch])
            by_piece, by_unit = _sways(network, pieces, torch.tensor(examples.groups[batch]))
            for row, own in zip(batch, by_piece, strict=True):
                first = lengths[row] - len(examples.pieces[row]) - 1
                sentence = examples.pieces[row][: TRAINING_PIECES - first]
                np.add.at(seen, sentence, 1)
                np.add.at(sway, sentence, own[first : first + len(sentence)])
            unit_sway.append(by_unit)
            advance(1)
    sway[tokenizer.of(ALWAYS_READ)] = np.inf
    ranked = np.argsort(-np.sum(unit_sway, axis=0), axis=1)
    units = np.sort(ranked[:, : int(UNIT_SHARE * ranked.shape[1])], axis=1)
    return {"unread": _weakest(seen, sway).astype(np.float32), "units": units.astype(np.float32)}


def _sways(network: Network, pieces: Tensor, groups: Tensor) -> tuple[NDArray, NDArray]:
    """How far the verdicts would move without each piece of each sentence, and without each unit of each layer."""
    present, active = (pieces != 0).float().requires_grad_(), []
    hooks = [
        layer.down.register_forward_pre_hook(lambda _, given: active.extend(given))
        for layer in network.layers
    ]
    logits = flag_logit(network.read(pieces, torch.arange(pieces.shape[1]), present, groups))
    for hook in hooks:
        hook.remove()
    # A verdict that is sure can bear more.
    doubt = (logits.sigmoid() * (-logits).sigmoid()).sqrt().detach()
    by_piece, *gradients = torch.autograd.grad((logits * doubt).sum(), [present, *active])
    by_unit = [
        (own.detach().float() * gradient).view(*pieces.shape, -1).sum(1).square().sum(0)
        for own, gradient in zip(active, gradients, strict=True)
    ]
    return by_piece.abs().numpy(), torch.stack(by_unit).numpy()


def _weakest(seen: NDArray[np.float64], sway: NDArray[np.float64]) -> NDArray[np.bool_]:
    common = np.flatnonzero(seen >= LEAST_SEEN)
    ordered = common[np.argsort(sway[common] / seen[common])]
    unread = np.zeros(len(seen), np.bool_)
    unread[ordered[np.cumsum(seen[ordered]) <= UNREAD_SHARE * seen.sum()]] = True
    return unread
