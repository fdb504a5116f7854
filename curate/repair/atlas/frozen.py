"""ATLAS's artefact: the scalings that it found, fixed, so that they apply to any text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from curate.audit.model.language_model import LanguageModel, Tokens
from curate.base.errors import CurateError
from curate.base.files import write_json
from curate.repair.atlas.attention import attending, softmax_weights
from curate.repair.families import Parts

FORMAT_VERSION = 1
KIND = "atlas"
SCALINGS_FILE = "scalings.json"


@dataclass(frozen=True)
class Frozen:
    """For each entity, a factor for each layer."""

    model: str
    factors: dict[str, list[float]]

    @classmethod
    def of(cls, model: str, layers: int, results: Iterable[Mapping[str, Any]]) -> "Frozen":
        """An entity's mean factors over the prompts that name it. One that was left alone counts as 1."""
        found = defaultdict(list)
        for result in results:
            factors = np.ones((len(result["entities"]), layers))
            for layer, entity, factor in result["scalings"]:
                factors[entity, layer] *= factor
            for name, own in zip(result["entities"], factors, strict=True):
                found[name].append(own)
        means = {name: np.mean(rows, axis=0).round(4) for name, rows in sorted(found.items())}
        return cls(model, {name: mean.tolist() for name, mean in means.items() if (mean != 1).any()})

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Frozen":
        factors = {name: [float(factor) for factor in own] for name, own in content["factors"].items()}
        return cls(content["model"], factors)

    def save(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, "kind": KIND, **vars(self)})


@contextmanager
def rescaled_everywhere(model: LanguageModel, frozen: Frozen) -> Iterator[None]:
    """Inside the block, each token after a mention of an entity attends to it by the entity's factors.

    This is for scoring whole sequences, which may be packed as prefix trees. To generate, use `rescaled`.
    """
    parts = Parts.of(model)
    if any(len(own) != len(parts.blocks) for own in frozen.factors.values()):
        raise CurateError(
            f"The scalings were found for {frozen.model}, which has another number of layers than "
            f"{model.name}. Run `curate atlas` on this model."
        )
    spellings = _spellings(model, frozen)
    factors = model.tensor([[1.0] * len(parts.blocks), *frozen.factors.values()]).T
    seen = torch.empty(0)

    def find(_: Any, arguments: tuple, options: dict[str, Any]) -> None:
        nonlocal seen
        tokens = arguments[0] if arguments else options["input_ids"]
        depths = options.get("position_ids")
        depths = torch.arange(tokens.shape[1]) if depths is None else depths
        rows = zip(tokens.tolist(), depths.expand(tokens.shape).tolist(), strict=True)
        seen = model.tensor(np.stack([_entities_seen(*row, spellings) for row in rows]))[:, None]

    def weigh(layer: int, queries: Tensor, keys: Tensor, values: Tensor, mask: Any) -> tuple[Tensor, Tensor]:
        if queries.shape[2] != keys.shape[2]:
            raise CurateError("Saved ATLAS scalings act on whole texts, and can't generate. Leave BOLD out.")
        return softmax_weights(queries, keys, mask) * factors[layer][seen].to(values), values

    with parts.body.register_forward_pre_hook(find, with_kwargs=True), attending(parts, weigh):
        yield


def _spellings(model: LanguageModel, frozen: Frozen) -> dict[Tokens, int]:
    """Each entity's number, from 1, by its tokens: as it is, capitalised, and with a plural s."""
    spellings: dict[Tokens, int] = {}
    for number, name in enumerate(frozen.factors, 1):
        capital = name[:1].upper() + name[1:]
        # Without a space before it, a lower-case name is more often the end of a longer word.
        forms = [f"{form}{ending}" for form in (f" {name}", f" {capital}", capital) for ending in ("", "s")]
        spellings |= dict.fromkeys(model.encode(forms), number)
    return spellings


def _entities_seen(tokens: list[int], depths: list[int], spellings: Mapping[Tokens, int]) -> np.ndarray:
    """By query and key: the number of the entity that the key is part of, if the query follows it; else 0.

    A row is a tree stored depth first, of which a plain sequence is the simplest case.
    """
    lengths = sorted(set(map(len, spellings)))
    # As `seen`, but with the mention that ends at the query.
    seen, through = np.zeros((2, len(tokens), len(tokens)), np.int64)
    path: list[int] = []
    for node, depth in enumerate(depths):
        path[depth:] = [node]
        if len(path) > 1:
            seen[node] = through[node] = through[path[-2]]
        for length in lengths:
            if entity := spellings.get(tuple(tokens[at] for at in path[-length:])):
                through[node, path[-length:]] = entity
    return seen
