"""The two sizes of pretrained DeBERTa-v3 that confirm drops."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from safetensors import safe_open

from curate.detect.neural.minilm import Weights, layer_weights, pinned_file

DEBERTA_EPSILON = 1e-7
# Up to this distance between two pieces, each distance has a vector of its own. No question is longer.
REACH = 128
_WORDS_AT_ONCE = 8192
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
    # What `curate fetch` calls it.
    fetched_as: str = "models"

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision}"

    def tokenizer_file(self) -> Path:
        return self._file("tokenizer.json", _TOKENIZER_SHA256)

    def weights_file(self) -> Path:
        return self._file("model.safetensors", self.sha256)

    def weights(self) -> dict[str, NDArray[np.float32]]:
        file = self.weights_file()
        return read_layers(file) | {"words": read_words(file, np.float32)}

    def _file(self, name: str, sha256: str) -> Path:
        return pinned_file(self.repo, self.revision, name, sha256, self.fetched_as)


DEBERTA_BASE = Deberta(
    "large",
    "cross-encoder/nli-deberta-v3-base",
    "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa",
    heads=12,
    download="750 MB",
    cache_megabytes=1100,
)
DEBERTA_LARGE = Deberta(
    "larger",
    "cross-encoder/nli-deberta-v3-large",
    "bab4bc7178836f731dcfd18c06ca9def0a137712",
    "01cb91b046c0c88c538c06c6d2a8ab8b11f9b9c5f9c2ef0c8e20c4086710063c",
    heads=16,
    download="1.7 GB",
    cache_megabytes=2400,
    fetched_as="accurate",
)


def _tensor(file: Path, name: str, rows: slice = slice(None)) -> NDArray[np.float32]:
    """The file is opened anew each time, since all that was read of a mapped file counts as memory."""
    with safe_open(file, "np") as stored:
        return stored.get_slice(f"deberta.{name}")[rows]


def _normed(file: Path, vectors: NDArray[np.float32], name: str) -> NDArray[np.float32]:
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    vectors /= np.sqrt(vectors.var(axis=1, keepdims=True) + DEBERTA_EPSILON)
    return vectors * _tensor(file, f"{name}.weight") + _tensor(file, f"{name}.bias")


def read_words(file: Path, dtype: DTypeLike) -> NDArray[Any]:
    name = "embeddings.word_embeddings.weight"
    with safe_open(file, "np") as stored:
        words = np.empty(stored.get_slice(f"deberta.{name}").get_shape(), dtype)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        rows = slice(start, min(start + _WORDS_AT_ONCE, len(words)))
        words[rows] = _normed(file, _tensor(file, name, rows), "embeddings.LayerNorm")
    return words


def read_layers(file: Path) -> dict[str, NDArray[np.float32]]:
    """Named as the small encoder's are. `distances` has a row for each of -REACH to REACH."""
    with safe_open(file, "np") as stored:
        names = stored.keys()
    layers = sum(name.endswith("query_proj.bias") for name in names)
    distances = _normed(file, _tensor(file, "encoder.rel_embeddings.weight"), "encoder.LayerNorm")
    middle = len(distances) // 2
    weights = layer_weights(partial(_tensor, file), layers, ("query_proj", "key_proj", "value_proj"))
    return weights | {"distances": distances[middle - REACH : middle + REACH + 1]}


def layer_count(weights: Weights) -> int:
    return sum(name.endswith("qkv.weight") for name in weights)


def exit_layers(base: Weights, early: bool) -> dict[str, range]:
    """Each head, and the layers between the one before and itself."""
    layers = layer_count(base)
    middle = layers * 7 // 12
    return {"early_head": range(middle), "head": range(middle, layers)} if early else {"head": range(layers)}


def distance_projections(base: Weights, layer: str, heads: int) -> NDArray[np.float32]:
    """The distances' queries and keys, each as (head, width, distance). They are never tuned."""
    projected = base["distances"] @ base[f"{layer}.qkv.weight"] + base[f"{layer}.qkv.bias"]
    return projected.reshape(len(projected), 3, heads, -1).transpose(1, 2, 3, 0)[:2]
