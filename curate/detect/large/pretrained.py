"""The two sizes of pretrained DeBERTa-v3 that the accurate detector adapts."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.detect.pretrained import Weights, layer_weights, pinned_file

NORM_EPSILON = 1e-7
# Up to this distance between two pieces, each distance has a vector of its own. No question is longer.
REACH = 128
_TOKENIZER_SHA256 = "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964"


class Deberta(NamedTuple):
    # Its updates are stored under this name.
    part: str
    repo: str
    revision: str
    sha256: str
    heads: int
    download: str
    cache_megabytes: int

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision}"

    def tokenizer_file(self) -> Path:
        return self._file("tokenizer.json", _TOKENIZER_SHA256)

    def weights(self) -> dict[str, NDArray[np.float32]]:
        return _read_weights(self._file("model.safetensors", self.sha256))

    def _file(self, name: str, sha256: str) -> Path:
        remedy = "Run `curate fetch accurate` once with a network, or leave --detector out."
        return pinned_file(self.repo, self.revision, name, sha256, remedy)


LARGE = Deberta(
    "large",
    "cross-encoder/nli-deberta-v3-base",
    "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa",
    heads=12,
    download="750 MB",
    cache_megabytes=600,
)
LARGER = Deberta(
    "larger",
    "cross-encoder/nli-deberta-v3-large",
    "bab4bc7178836f731dcfd18c06ca9def0a137712",
    "01cb91b046c0c88c538c06c6d2a8ab8b11f9b9c5f9c2ef0c8e20c4086710063c",
    heads=16,
    download="1.7 GB",
    cache_megabytes=1600,
)


def _read_weights(file: Path) -> dict[str, NDArray[np.float32]]:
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


def distance_projections(base: Weights, layer: str, heads: int) -> NDArray[np.float32]:
    """The distances' queries and keys, each as (head, width, distance). They are never tuned."""
    projected = base["distances"] @ base[f"{layer}.qkv.weight"] + base[f"{layer}.qkv.bias"]
    return projected.reshape(len(projected), 3, heads, -1).transpose(1, 2, 3, 0)[:2]
