"""The fine-tuned large encoder in ONNX Runtime."""

import shutil
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.detect.compiled import cached_build
from curate.detect.encoder import session
from curate.detect.large.pretrained import REACH, large_file, large_weights
from curate.detect.large.tokens import LargePieces
from curate.detect.stored import StoredWeights

# Raise this when the files change, so that an older cache is not read.
_LAYOUT = 1


class LargeEncoder:
    """One sentence at a time, as the small encoder is. A process that scores nothing loads nothing."""

    def __init__(self, weights: StoredWeights, device: str = "cpu") -> None:
        name, int8 = f"large-{weights.sha256[:16]}", device == "cpu"
        self.folder = cached_build(name, int8, _LAYOUT, partial(_compile, weights, int8), megabytes=600)
        self._device = device
        self._words = np.asarray(np.load(self.folder / "words.npy", mmap_mode="r"))

    def logits(self, sentence: str, group: str) -> NDArray[np.float32]:
        """A row for each group that the detector knows, of which only `group`'s has a meaning."""
        question = self._tokenizer.question(group, self._tokenizer.of(sentence))
        order = np.arange(len(question))
        inputs = {
            "states": self._words[question][None].astype(np.float32),
            "places": (order[:, None] - order + REACH)[None],
        }
        return self._session.run(None, inputs)[0]

    @cached_property
    def _tokenizer(self) -> LargePieces:
        return LargePieces(self.folder / "tokenizer.json")

    @cached_property
    def _session(self) -> Any:
        return session(self.folder / "large.onnx", self._device)


def _compile(weights: StoredWeights, int8: bool, folder: Path) -> None:
    from curate.base.console import say
    from curate.detect.large.graph import large_graph

    say("Preparing the accurate detector's encoder, once. Its base is a download of 750 MB.")
    base = large_weights(large_file("model.safetensors"))
    shutil.copyfile(large_file("tokenizer.json"), folder / "tokenizer.json")
    np.save(folder / "words.npy", base.pop("words").astype(np.float16))
    graph = large_graph(base, weights.part("large"), int8=int8)
    (folder / "large.onnx").write_bytes(graph.SerializeToString())
