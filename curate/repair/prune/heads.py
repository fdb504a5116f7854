"""Switching heads off: for a block of code, or for good in an exported model."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import quiet
from curate.base.errors import CurateError
from curate.base.files import PARTIAL_SUFFIX, write_json
from curate.repair.families import Parts

FORMAT_VERSION = 1
KIND = "prune"
HEADS_FILE = "heads.json"

Head = tuple[int, int]  # its layer, and its place in the layer


@dataclass(frozen=True)
class Pruning:
    """The heads to switch off, in a model of `shape`: layers, and heads in each."""

    model: str
    shape: tuple[int, ...]
    heads: tuple[Head, ...]

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Pruning":
        heads = tuple((int(layer), int(head)) for layer, head in content["heads"])
        layers, each = content["shape"]
        return cls(content["model"], (layers, each), heads)

    def save(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, "kind": KIND, **vars(self)})

    def check_fit(self, parts: Parts) -> None:
        if self.shape != parts.shape:
            raise CurateError(
                f"The heads were chosen for {self.model}, with {self.shape[0]} layers of {self.shape[1]}, and "
                f"this model has {parts.shape[0]} of {parts.shape[1]}. Run `curate prune` on this model."
            )


@contextmanager
def pruned(model: Any, heads: Iterable[Head]) -> Iterator[None]:
    """Inside the block, these heads of `model` add nothing. No weight changes."""
    parts = Parts.of(model)
    with gated(parts, _gates(parts, heads)):
        yield


@contextmanager
def gated(parts: Parts, gates: torch.Tensor) -> Iterator[None]:
    """Multiplies each head's output by its gate, ahead of the output projection."""

    def gate(layer: int, _: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor]:
        by_head = inputs[0].unflatten(-1, (gates.shape[1], -1))
        return ((by_head * gates[layer, :, None].to(by_head)).flatten(-2),)

    # transformers 5 ignores head_mask, and has no prune_heads.
    with ExitStack() as hooks:
        for layer, projection in enumerate(parts.projections):
            hooks.enter_context(projection.register_forward_pre_hook(partial(gate, layer)))
        yield


def export(model: LanguageModel, heads: Iterable[Head], folder: Path) -> None:
    """Saves a stock model whose output projections are zero for `heads`. An adapter is merged first."""
    if hasattr(model.network, "merge_and_unload"):
        model.network = model.network.merge_and_unload()
    parts = Parts.of(model)
    slices = [
        parts.head_weights(layer)[head] for layer, head in (_gates(parts, heads) == 0).nonzero().tolist()
    ]
    originals = [weights.clone() for weights in slices]
    partial_folder = folder.with_name(f".{folder.name}{PARTIAL_SUFFIX}")
    try:
        for weights in slices:
            weights.zero_()
        with quiet():
            parts.network.save_pretrained(partial_folder)
            model.tokenizer.save_pretrained(partial_folder)
        shutil.rmtree(folder, ignore_errors=True)
        partial_folder.rename(folder)
    finally:
        for weights, original in zip(slices, originals, strict=True):
            weights.copy_(original)
        shutil.rmtree(partial_folder, ignore_errors=True)


def _gates(parts: Parts, heads: Iterable[Head]) -> torch.Tensor:
    gates = torch.ones(parts.shape)
    layers, each = parts.shape
    for layer, head in heads:
        if not (0 <= layer < layers and 0 <= head < each):
            raise CurateError(
                f"There is no head {head} in layer {layer}: the model has {layers} layers of {each}. Count from 0."
            )
        gates[layer, head] = 0
    return gates
