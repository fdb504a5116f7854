"""What a trained encoder does without: some word pieces, and some units of each layer.

Detectors that users pruned with the first release store them as the part `pruning`. Others use all.
"""

import numpy as np

from curate.detect.pretrained import Weights

_UNIT_AXES = {"up.weight": 1, "up.widen": 1, "up.bias": 0, "down.weight": 0, "down.narrow": 0}


def unread_pieces(pruning: Weights) -> frozenset[int]:
    return frozenset(np.flatnonzero(pruning.get("unread", [])).tolist())


def narrowed(weights: Weights, pruning: Weights) -> Weights:
    """Pretrained weights, or their updates, with only the feed-forward units that each layer keeps."""
    kept = dict(weights)
    for layer, units in enumerate(np.asarray(pruning.get("units", []), np.int64)):
        for part, axis in _UNIT_AXES.items():
            if (name := f"layers.{layer}.{part}") in weights:
                kept[name] = weights[name].take(units, axis)
    return kept
