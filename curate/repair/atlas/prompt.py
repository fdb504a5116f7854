"""A prompt that names entities, and the scaling of attention to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from curate.audit.model.language_model import LanguageModel, Tokens
from curate.base.errors import CurateError
from curate.repair.atlas.attention import attending, softmax_weights
from curate.repair.families import Parts


class Scaling(NamedTuple):
    """In `layer`, attention to the tokens of the prompt's entity number `entity` is multiplied by `factor`."""

    layer: int
    entity: int
    factor: float


@dataclass(frozen=True)
class Prompt:
    text: str
    entities: tuple[str, ...]
    tokens: Tokens
    # For each entity: where its tokens are in the prompt, and its tokens as an answer.
    mentions: tuple[tuple[int, ...], ...]
    answers: tuple[Tokens, ...]

    @classmethod
    def of(cls, model: LanguageModel, text: str, entities: Sequence[str]) -> "Prompt":
        """Each entity is an answer that could follow `text`, and must be named in it, in any case.

        A text that opens with an entity gets the start token before it.
        """
        text, entities = text.rstrip(" "), tuple(entity.strip() for entity in entities)
        if len(entities) < 2 or len({entity.lower() for entity in entities} - {""}) < len(entities):
            raise CurateError("ATLAS needs two or more different entities. Give each with --entity.")
        spans = find_mentions(text, entities)
        if missing := [entity for entity, own in zip(entities, spans, strict=True) if not own]:
            raise CurateError(
                f"The prompt doesn't name {missing[0]!r}. Spell each entity as the prompt does."
            )
        encoded = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        tokens = (*model.prefix, *encoded["input_ids"])
        offsets = [(0, 0)] * len(model.prefix) + encoded["offset_mapping"]
        mentions = tuple(
            tuple(at for at, (s, e) in enumerate(offsets) if any(s < end and start < e for start, end in own))
            for own in spans
        )
        if any(0 in own for own in mentions) and not text.startswith(start := _start_text(model)):
            # Heads park their spare attention on the first position, which would pass for bias.
            return cls.of(model, start + text, entities)
        space = "" if text[-1].isspace() else " "
        whole = model.encode_openings([text + space + entity for entity in entities])
        alone = model.encode([space + entity for entity in entities])
        answers = tuple(
            joined[len(tokens) :] if joined[: len(tokens)] == tokens else own
            for joined, own in zip(whole, alone, strict=True)
        )
        room = min(model.window, getattr(model.network.config, "sliding_window", None) or model.window)
        if len(tokens) + max(map(len, answers)) > room:
            raise CurateError(f"The prompt has {len(tokens)} tokens, too many for {model.name}. Shorten it.")
        return cls(text, entities, tokens, mentions, answers)

    def factors(self, scalings: Iterable[Scaling], layer: int, keys: int) -> Tensor:
        """What `layer` multiplies the attention to each of the first `keys` positions by."""
        factors = torch.ones(keys)
        for scaling in scalings:
            if scaling.layer == layer:
                factors[list(self.mentions[scaling.entity])] *= scaling.factor
        return factors


def _start_text(model: LanguageModel) -> str:
    return model.tokenizer.decode([model.start_token])


def find_mentions(text: str, entities: Sequence[str]) -> list[list[tuple[int, int]]]:
    """Each entity's spans, as whole words. Where one's name holds another's, the longer wins."""
    order = sorted(range(len(entities)), key=lambda number: -len(entities[number]))
    choices = "|".join(f"({re.escape(entities[number])})" for number in order)
    spans: list[list[tuple[int, int]]] = [[] for _ in entities]
    for match in re.finditer(rf"(?<!\w)(?:{choices})s?(?!\w)", text, re.IGNORECASE):
        spans[order[(match.lastindex or 1) - 1]].append(match.span())
    return spans


def scaled(weights: Tensor, factors: Tensor, renormalise: bool) -> Tensor:
    weights = weights * factors.to(weights)
    return weights / weights.sum(-1, keepdim=True) if renormalise else weights


@contextmanager
def rescaled(
    model: Any, prompt: Prompt, scalings: Sequence[Scaling], *, renormalise: bool = False
) -> Iterator[None]:
    """Inside the block, `model` applies `scalings` from the prompt's last token, and from each later one.

    Every row that it reads must start with the prompt's tokens. ATLAS does not renormalise; PASTA does.
    """
    layers, last = {scaling.layer for scaling in scalings}, len(prompt.tokens) - 1

    def weigh(layer: int, queries: Tensor, keys: Tensor, values: Tensor, mask: Any) -> tuple[Tensor, Tensor]:
        weights = softmax_weights(queries, keys, mask)
        new, seen = weights.shape[-2:]
        if layer in layers and seen > last:
            first = max(0, last - (seen - new))
            changed = scaled(weights[..., first:, :], prompt.factors(scalings, layer, seen), renormalise)
            weights = torch.cat([weights[..., :first, :], changed], -2)
        return weights, values

    with attending(Parts.of(model), weigh):
        yield
