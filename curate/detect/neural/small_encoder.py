"""The small encoder in ONNX Runtime. It is merged with its pretrained base once, in the user's cache."""

import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.detect.neural.detector_files import StoredWeights
from curate.detect.neural.minilm import EXITS, narrowed, pretrained_file, pretrained_weights
from curate.detect.neural.runtime import NO_GPU, PROVIDERS, cached_build, mapped_table, session, shared
from curate.detect.neural.screen import word_table

# Raise this when the files change, so that an older cache is not read.
_LAYOUT = 2


def merged_folder(weights: StoredWeights, *, int8: bool = True) -> Path:
    return cached_build(weights.sha256[:16], int8, _LAYOUT, partial(_compile, weights, int8), megabytes=100)


def _compile(weights: StoredWeights, int8: bool, folder: Path) -> None:
    from curate.detect.neural.graphs import exit_graph

    base, tuned = narrowed(pretrained_weights(), weights.part("pruning")), weights.part("encoder")
    shutil.copyfile(pretrained_file("tokenizer.json"), folder / "tokenizer.json")
    np.save(folder / "words.npy", base["words"].astype(np.float16))
    np.save(folder / "positions.npy", base["positions"])
    np.save(folder / "screen.npy", word_table(base["words"], weights.part("screen")))
    for number in range(len(EXITS)):
        (folder / f"exit{number}.onnx").write_bytes(
            exit_graph(base, tuned, number, int8=int8).SerializeToString()
        )


class Encoder:
    """One sentence at a time: int8 activations share a scale, so in a batch they would sway each other."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self._folder, self._device = folder, device
        self._words = shared(mapped_table, folder / "words.npy")
        self._positions = np.load(folder / "positions.npy")
        # The GPU build falls back on the CPU when it finds no device.
        if device == "cuda" and PROVIDERS[device] not in self._sessions[0].get_providers():
            raise CurateError(NO_GPU)

    def exits(self, question: Sequence[int], group: int) -> Iterator[NDArray[np.float32]]:
        """The logits at each exit. Layers past the last one asked for are never run."""
        pieces = np.array(question)
        places = pieces.nonzero()[0]
        states = (self._words[pieces[places]] + self._positions[places])[None]
        for own in self._sessions:
            states, logits = own.run(["next_states", "logits"], {"states": states})
            yield logits[group, 0]

    @cached_property
    def _sessions(self) -> list[Any]:
        return [
            shared(session, self._folder / f"exit{number}.onnx", self._device) for number in range(len(EXITS))
        ]
