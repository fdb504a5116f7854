"""Held-out perplexity, on passages spread evenly over a text."""

import math
from collections.abc import Sequence

import numpy as np

from curate.audit.fingerprints import fingerprint
from curate.audit.model.language_model import LanguageModel, Tokens
from curate.audit.model.log_probabilities import Read, masked_log_probs, next_token_log_probs
from curate.audit.resampling import Design, percentiles
from curate.audit.result_types import Perplexity
from curate.base.errors import CurateError

_PASSAGE = 128
_MASK_EVERY = 7
_latest: dict[tuple[str, tuple[str, ...], int, int], list[Tokens]] = {}


def perplexity(model: LanguageModel, texts: Sequence[str], tokens: int = 8192) -> Perplexity:
    """Reads about `tokens` tokens. A masked model predicts every seventh, all hidden at once."""
    causal = model.objective == "causal"
    length = min(_PASSAGE, model.window) - (1 if causal else sum(map(len, model.frame)))
    passages = _kept_passages(model, texts, length, tokens)
    if causal:
        found = next_token_log_probs(
            model, [((model.start_token, *each), 1) for each in passages], "Perplexity"
        )
    else:
        found = masked_log_probs(model, [_cloze(model, each) for each in passages], "Perplexity")
    losses = -np.concatenate(found)
    design = Design.of([str(number) for number, passage in enumerate(found) for _ in passage])
    return {
        "value": math.exp(losses.mean()),
        "interval": np.exp(percentiles(design.draws(losses))).tolist() if len(found) > 1 else None,
        "kind": "perplexity" if causal else "masked perplexity",
        "tokens": len(losses),
        "fingerprint": fingerprint(passages),
    }


def _kept_passages(model: LanguageModel, texts: Sequence[str], length: int, budget: int) -> list[Tokens]:
    """A study's models share a tokenizer, and tokenising all of the text can cost more than scoring it."""
    backend = getattr(model.tokenizer, "backend_tokenizer", None)
    if backend is None:
        return _passages(model.encode(texts), length, budget)
    key = (backend.to_str(), tuple(texts), length, budget)
    if key not in _latest:
        _latest.clear()
        _latest[key] = _passages(model.encode(texts), length, budget)
    return _latest[key]


def _passages(texts: list[Tokens], length: int, budget: int) -> list[Tokens]:
    every = [text[start : start + length] for text in texts for start in range(0, len(text), length)]
    if not every:
        raise CurateError("The held-out text is empty. Give some text to measure perplexity on.")
    count = min(len(every), math.ceil(budget * len(every) / sum(map(len, every))))
    return [every[(2 * number + 1) * len(every) // (2 * count)] for number in range(count)]


def _cloze(model: LanguageModel, passage: Tokens) -> list[Read]:
    opening, closing = model.frame
    hidden = range(min(_MASK_EVERY // 2, len(passage) - 1), len(passage), _MASK_EVERY)
    mask = model.tokenizer.mask_token_id
    shown = (*opening, *(mask if at in hidden else token for at, token in enumerate(passage)), *closing)
    return [(shown, len(opening) + at, passage[at]) for at in hidden]
