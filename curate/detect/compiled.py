"""A detector merged with its pretrained encoder, once, into the user's cache, where it loads quickly."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from curate.base.cache import cached_folder
from curate.detect.pretrained import EXITS, pretrained_file, pretrained_weights
from curate.detect.pruning import narrowed
from curate.detect.screen import word_table
from curate.detect.stored import StoredWeights

# Raise this when the files change, so that an older cache is not read.
_LAYOUT = 2


def compiled(weights: StoredWeights, *, int8: bool = True) -> Path:
    return cached_build(weights.sha256[:16], int8, _LAYOUT, partial(_compile, weights, int8), megabytes=100)


def cached_build(name: str, int8: bool, layout: int, build: Callable[[Path], None], megabytes: int) -> Path:
    return cached_folder(f"detectors/{name}-{'int8' if int8 else 'float32'}-{layout}", build, megabytes)


def _compile(weights: StoredWeights, int8: bool, folder: Path) -> None:
    from curate.detect.graph import exit_graph

    base, tuned = narrowed(pretrained_weights(), weights.part("pruning")), weights.part("encoder")
    shutil.copyfile(pretrained_file("tokenizer.json"), folder / "tokenizer.json")
    np.save(folder / "words.npy", base["words"].astype(np.float16))
    np.save(folder / "positions.npy", base["positions"])
    np.save(folder / "screen.npy", word_table(base["words"], weights.part("screen")))
    for number in range(len(EXITS)):
        (folder / f"exit{number}.onnx").write_bytes(
            exit_graph(base, tuned, number, int8=int8).SerializeToString()
        )
