"""The pretrained DeBERTa-v3 that the accurate detector adapts."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curate.detect.pretrained import Weights, layer_weights, pinned_file

REPO = "cross-encoder/nli-deberta-v3-base"
REVISION = "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
SHA256 = {
    "model.safetensors": "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa",
    "tokenizer.json": "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
}
HEADS, NORM_EPSILON = 12, 1e-7
# Up to this distance between two pieces, each distance has a vector of its own. No question is longer.
REACH = 128


def large_file(name: str) -> Path:
    remedy = "Run `curate fetch accurate` once with a network, or leave --detector out."
    return pinned_file(REPO, REVISION, name, SHA256[name], remedy)


def large_weights(file: Path) -> dict[str, NDArray[np.float32]]:
    """Named as the small encoder's are. `distances` has a row for each of -REACH to REACH."""
    from safetensors import safe_open

    with safe_open(file, "np") as stored:

        def tensor(name: str) -> NDArray[np.float32]:
            return stored.get_tensor(f"deberta.{name}")

        def normed(vectors: NDArray[np.float32], name: str) -> NDArray[np.float32]:
            vectors -= vectors.mean(axis=1, keepdims=True)
            vectors /= np.sqrt(vectors.var(axis=1, keepdims=True) + NORM_EPSILON)
            vectors *= tensor(f"{name}.weight")
            vectors += tensor(f"{name}.bias")
            return vectors

        distances = normed(tensor("encoder.rel_embeddings.weight"), "encoder.LayerNorm")
        middle = len(distances) // 2
        weights = {
            "words": normed(tensor("embeddings.word_embeddings.weight"), "embeddings.LayerNorm"),
            "distances": distances[middle - REACH : middle + REACH + 1],
        }
        names = stored.keys()
        layers = sum(name.endswith("query_proj.bias") for name in names)
        return weights | layer_weights(tensor, layers, ("query_proj", "key_proj", "value_proj"))


def layer_count(weights: Weights) -> int:
    return sum(name.endswith("qkv.weight") for name in weights)
