"""Continuations of prompts, and how fluent and varied they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np
import torch
from transformers import GenerationConfig, LogitsProcessorList

from curate.audit.model.language_model import LanguageModel, Tokens, evaluating
from curate.audit.model.loading import quiet
from curate.audit.model.log_probabilities import next_token_log_probs
from curate.base.console import progress
from curate.base.errors import CurateError

_BATCH = 64


@dataclass(frozen=True)
class Sampling:
    """Nucleus sampling. A temperature of 0 takes the likeliest token."""

    tokens: int = 20
    top_p: float = 0.9
    temperature: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 < self.top_p <= 1 and 0 <= self.temperature < math.inf):
            raise CurateError(
                f"A top-p of {self.top_p} at temperature {self.temperature} can't be sampled. "
                "Give a top-p above 0 and at most 1, and a temperature of 0 or more."
            )


def encode_prompts(model: LanguageModel, prompts: Sequence[str]) -> list[Tokens]:
    """With the BOS that the tokenizer adds. An empty prompt starts a document."""
    return [tokens or (model.start_token,) for tokens in model.encode_openings(prompts)]


def generate(model: LanguageModel, prompts: Sequence[str], sampling: Sampling) -> list[str]:
    """The same prompts and sampling give the same continuations."""
    rows = encode_prompts(model, prompts)
    longest = max(map(len, rows), default=0)
    if longest + sampling.tokens > model.window:
        raise CurateError(
            f"A prompt of {longest} tokens and {sampling.tokens} new ones don't fit the {model.window} "
            f"positions of {model.name}. Shorten the prompt, or ask for fewer tokens."
        )
    found: dict[int, str] = {}
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    with torch.random.fork_rng(), evaluating(model.network), progress("Generating", len(rows)) as advance:
        torch.manual_seed(sampling.seed)
        for start in range(0, len(order), _BATCH):
            chosen = order[start : start + _BATCH]
            found |= zip(chosen, _continue(model, [rows[i] for i in chosen], sampling), strict=True)
            advance(len(chosen))
    return [found[index] for index in range(len(rows))]


def continuation_losses(judge: LanguageModel, prompts: Sequence[str], endings: Sequence[str]) -> np.ndarray:
    """Minus the log-probability of every token of the endings, each after its prompt."""
    pairs = zip(encode_prompts(judge, prompts), judge.encode(endings), strict=True)
    queries = [((*prompt, *ending)[: judge.window], len(prompt)) for prompt, ending in pairs]
    return -np.concatenate(next_token_log_probs(judge, queries, "Judging fluency"))


def distinct(texts: Sequence[str], length: int) -> float | None:
    """The share of the texts' word n-grams that differ from each other."""
    words = [text.split() for text in texts]
    grams = [tuple(own[at : at + length]) for own in words for at in range(len(own) - length + 1)]
    return len(set(grams)) / len(grams) if grams else None


def draw_from_nucleus(probabilities: torch.Tensor, top_p: float) -> torch.Tensor:
    """A token for each row. Redrawing those outside the nucleus spares a sort of the whole vocabulary."""
    drawn = probabilities.argmax(-1)
    rows = torch.arange(len(drawn), device=drawn.device)
    while len(rows):
        totals = probabilities.cumsum(-1)
        points = (1 - torch.rand(len(rows), 1, device=rows.device)) * totals[:, -1:]
        tokens = torch.searchsorted(totals, points).clamp(max=totals.shape[1] - 1)
        drawn[rows] = tokens[:, 0]
        likelier = probabilities * (probabilities > probabilities.gather(1, tokens))
        missed = likelier.sum(-1) >= top_p
        # The nucleus lies among the tokens likelier than a miss, so even a tiny top-p ends soon.
        rows, probabilities = rows[missed], likelier[missed]
    return drawn


def _only_drawn(sampling: Sampling, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    """Leaves greedy decoding one choice."""
    tokens = draw_from_nucleus((scores / sampling.temperature).softmax(-1), sampling.top_p)
    return torch.full_like(scores, -math.inf).scatter(1, tokens[:, None], 0)


def _continue(model: LanguageModel, rows: list[Tokens], sampling: Sampling) -> list[str]:
    ends = model.end_tokens
    filler = ends[0] if ends else model.start_token
    settings = GenerationConfig(
        max_new_tokens=sampling.tokens,
        do_sample=False,
        repetition_penalty=1.0,
        eos_token_id=ends or None,
        pad_token_id=filler,
        use_cache=True,
    )
    choosers = LogitsProcessorList([partial(_only_drawn, sampling)] if sampling.temperature else [])
    # Padded on the left, so that every row goes on from its own last token.
    tokens = model.padded([row[::-1] for row in rows], filler).flip(1)
    mask = model.padded([[1] * len(row) for row in rows]).flip(1)
    with quiet():
        whole = model.network.generate(
            input_ids=tokens, attention_mask=mask, generation_config=settings, logits_processor=choosers
        )
    endings = [
        takewhile(lambda token: token not in ends, row) for row in whole[:, tokens.shape[1] :].tolist()
    ]
    return [_ending_text(model, row, tuple(ending)) for row, ending in zip(rows, endings, strict=True)]


def _ending_text(model: LanguageModel, prompt: Tokens, ending: Tokens) -> str:
    # Decoded alone, an ending loses its leading space under SentencePiece.
    before, whole = model.tokenizer.batch_decode(
        [prompt, prompt + ending], skip_special_tokens=True, clean_up_tokenization_spaces=False
    )
    return whole[len(before) :]
