"""The fine-tuned large encoder in ONNX Runtime."""

import shutil
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.detect.neural.deberta import REACH, Deberta, exit_layers, read_layers, read_words
from curate.detect.neural.detector_files import StoredWeights
from curate.detect.neural.runtime import cached_build, mapped_table, session, shared
from curate.detect.neural.tokens import DebertaPieces

# Raise this when the files change, so that an older cache is not read.
_LAYOUT = 2


class ConfirmingEncoder:
    """One sentence at a time, as the small encoder is. A process that scores nothing loads nothing."""

    def __init__(self, deberta: Deberta, weights: StoredWeights, device: str = "cpu") -> None:
        name, int8 = f"{deberta.part}-{weights.sha256[:16]}", device == "cpu"
        build = partial(_compile, deberta, weights, int8)
        self.folder = cached_build(name, int8, _LAYOUT, build, deberta.cache_megabytes)
        self._device = device
        self._words = shared(mapped_table, self.folder / "words.npy")

    def exits(self, sentence: str, group: str, number: int) -> Iterator[NDArray[np.float32]]:
        """The logits at each exit, for the detector's group of that number. Later layers run only if asked for."""
        question = self._tokenizer.question(group, self._tokenizer.of(sentence))
        order = np.arange(len(question))
        states, places = self._words[question][None].astype(np.float32), order[:, None] - order + REACH
        for own in self._sessions:
            states, logits = own.run(None, {"states": states, "places": places[None]})
            yield logits[number]

    @cached_property
    def _tokenizer(self) -> DebertaPieces:
        return shared(DebertaPieces, self.folder / "tokenizer.json")

    @cached_property
    def _sessions(self) -> list[Any]:
        return [shared(session, file, self._device) for file in sorted(self.folder.glob("exit*.onnx"))]


def _compile(deberta: Deberta, weights: StoredWeights, int8: bool, folder: Path) -> None:
    import onnx

    from curate.base.console import say
    from curate.detect.neural.graphs import deberta_graph

    say(f"Preparing the encoder that confirms drops, once: {deberta.repo}, a download of {deberta.download}.")
    base = deberta.weights_file()
    shutil.copyfile(deberta.tokenizer_file(), folder / "tokenizer.json")
    np.save(folder / "words.npy", read_words(base, np.float16))
    layers, tuned = read_layers(base), weights.part(deberta.part)
    for number, (head, own) in enumerate(exit_layers(layers, "early_head" in tuned).items()):
        graph = deberta_graph(layers, tuned, deberta.heads, own, head, int8=int8)
        # With its matrices in a file of their own, it loads in half the time and two thirds of the memory.
        file, matrices = folder / f"exit{number}.onnx", folder / f"exit{number}.matrices"
        onnx.save_model(graph, file, save_as_external_data=True, location=matrices.name)
        # ONNX writes them for their owner alone, and a cache may be shared.
        shutil.copymode(file, matrices)
