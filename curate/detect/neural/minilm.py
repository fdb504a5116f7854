"""The pretrained MiniLM that the small encoder adapts.

Detectors that users pruned with the first release store them as the part `pruning`. Others use all.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.base.paths import cache_dir

Weights = Mapping[str, NDArray[np.float32]]

REPO = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
SHA256 = {
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
}
WIDTH, HEADS, LAYERS, NORM_EPSILON = 384, 12, 6, 1e-12
# The layers after which the encoder gives a verdict.
EXITS = (2, 4, 6)

_PARTS = {
    "mix": ("attention.output.dense",),
    "mix_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "down_norm": ("output.LayerNorm",),
}


def pretrained_file(name: str) -> Path:
    return pinned_file(REPO, REVISION, name, SHA256[name], "models")


def pinned_file(repo: str, revision: str, name: str, sha256: str, fetched_as: str) -> Path:
    """The file in the cache, fetched on first use, and again if it no longer has its hash."""
    from curate.base.fetching.hub import hub_file

    for again in (False, True):
        try:
            path = hub_file(
                f"{name} of the model {repo}", repo, name, revision, "model", force_download=again
            )
        except CurateError as error:
            raise CurateError(
                f"{error} Or run `curate fetch {fetched_as}` on a machine with a network, and copy its "
                f"{cache_dir()} here. --detector lexical needs no model."
            ) from error
        if file_sha256(path) == sha256:
            return path
    raise CurateError(f"{name} of the model {repo} does not have the pinned sha256. Check HF_ENDPOINT.")


def pretrained_weights() -> dict[str, NDArray[np.float32]]:
    """The weights under short names."""
    from safetensors.numpy import load_file

    stored = load_file(pretrained_file("model.safetensors"))
    weights = {
        "words": stored["embeddings.word_embeddings.weight"],
        "positions": stored["embeddings.position_embeddings.weight"]
        + stored["embeddings.token_type_embeddings.weight"][0],
        "norm.weight": stored["embeddings.LayerNorm.weight"],
        "norm.bias": stored["embeddings.LayerNorm.bias"],
    }
    return weights | layer_weights(stored.__getitem__, LAYERS, ("query", "key", "value"))


def layer_weights(
    tensor: Callable[[str], NDArray[np.float32]], layers: int, projections: Sequence[str]
) -> dict[str, NDArray[np.float32]]:
    """Matrices are (inputs, outputs). `projections` name the query, key and value, which become one."""
    parts_of = {"qkv": [f"attention.self.{name}" for name in projections], **_PARTS}
    weights = {}
    for layer in range(layers):
        for short, parts in parts_of.items():
            for kind in ("weight", "bias"):
                joined = np.concatenate([tensor(f"encoder.layer.{layer}.{part}.{kind}") for part in parts])
                weights[f"layers.{layer}.{short}.{kind}"] = np.ascontiguousarray(joined.T)
    return weights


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
