"""The fine-tuned encoder in ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.detect.labels import KINDS
from curate.detect.pretrained import EXITS

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_NO_GPU = (
    "--device cuda needs an NVIDIA GPU and the onnxruntime-gpu package in place of onnxruntime, "
    "and ONNX Runtime finds no GPU here. Leave --device out to use the CPU."
)


def _runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def require_gpu() -> None:
    if PROVIDERS["cuda"] not in _runtime().get_available_providers():
        raise CurateError(_NO_GPU)


class Encoder:
    """One sentence at a time: int8 activations share a scale, so in a batch they would sway each other."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self._folder, self._device = folder, device
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._positions = np.load(folder / "positions.npy")
        # The GPU build falls back on the CPU when it finds no device.
        if device == "cuda" and PROVIDERS[device] not in self._sessions[0].get_providers():
            raise CurateError(_NO_GPU)

    def exits(self, question: Sequence[int], group: int) -> Iterator[NDArray[np.float32]]:
        """The logits at each exit. Layers past the last one asked for are never run."""
        pieces = np.array(question)
        places = pieces.nonzero()[0]
        states = (self._words[pieces[places]] + self._positions[places])[None]
        for session in self._sessions:
            states, logits = session.run(["next_states", "logits"], {"states": states})
            yield logits[group, 0]

    @cached_property
    def _sessions(self) -> list[Any]:
        return [session(self._folder / f"exit{number}.onnx", self._device) for number in range(len(EXITS))]


def session(file: Path, device: str) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The graphs are already as we want them.
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return runtime.InferenceSession(str(file), options, [PROVIDERS[device]])


def flag_logit(logits: NDArray[np.float32]) -> float:
    """The log-odds that the label is one of the dropped kinds."""
    return float(np.logaddexp.reduce(logits[: len(KINDS)]) - np.logaddexp.reduce(logits[len(KINDS) :]))
