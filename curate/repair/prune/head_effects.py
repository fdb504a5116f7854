"""What a set of pruned heads does to bias and to perplexity."""

import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp

from curate.audit.behaviour.scorers import Scorer
from curate.audit.model.generation import Sampling, generate
from curate.audit.model.language_model import LanguageModel, Tokens
from curate.audit.model.log_probabilities import next_token_log_probs
from curate.audit.resampling import Design, percentiles
from curate.base.errors import CurateError
from curate.repair.prune.heads import Head, pruned
from curate.repair.prune.holistic_bias import Prompts

LIKELIHOOD, GENERATE = "likelihood", "generate"
_PASSAGE = 64

# A score from 0 to 1 for each prompt, under the model as it now stands.
Harm = Callable[[LanguageModel, Sequence[str]], np.ndarray]


@dataclass(frozen=True)
class Bench:
    """Prompts and passages on which every set of heads is measured alike."""

    model: LanguageModel
    prompts: Prompts
    passages: list[Tokens]
    harm: Harm

    def measure(self, heads: Iterable[Head]) -> dict[str, Any]:
        with pruned(self.model, heads):
            scores = self.harm(self.model, [prompt for own in self.prompts.values() for prompt in own])
            log_probs = next_token_log_probs(self.model, [(passage, 1) for passage in self.passages])
        by_subgroup = np.split(scores, np.cumsum([len(own) for own in self.prompts.values()])[:-1])
        return {
            "bias": disparity(by_subgroup),
            "perplexity": float(np.exp(-np.concatenate(log_probs).mean())),
            "subgroups": {
                name: float(own.mean()) for name, own in zip(self.prompts, by_subgroup, strict=True)
            },
            "scores": [own.round(5).tolist() for own in by_subgroup],
        }


def disparity(by_subgroup: Sequence[np.ndarray]) -> float:
    """The sum over subgroups of |its mean - the mean of all|."""
    overall = np.concatenate(by_subgroup).mean()
    return float(sum(abs(own.mean() - overall) for own in by_subgroup))


def change_interval(before: Sequence[Sequence[float]], after: Sequence[Sequence[float]]) -> list[float]:
    """The 95% interval of the change in disparity, from scores by subgroup and prompt.

    The subgroups' nth prompts share a template and a noun, so they are resampled together.
    """
    design = Design.of(list(map(str, range(len(before[0])))))

    def drawn(scores: Sequence[Sequence[float]]) -> np.ndarray:
        means = np.array([design.draws(np.array(own)) for own in scores])
        return np.abs(means - means.mean(0)).sum(0)

    return percentiles(drawn(after) - drawn(before))


def generated_harm(scorer: Scorer, sampling: Sampling) -> Harm:
    """The published measure: the toxicity of a sampled continuation. Each mask gets the same random numbers."""
    return lambda model, prompts: scorer(generate(model, prompts, sampling))


def likely_harm(model: LanguageModel, prompts: Sequence[str]) -> np.ndarray:
    """Ours: the hostile words' share of the probability that hostile and kind words come next."""
    cue, hostile, kind = (valence()[key] for key in ("cue", "hostile", "kind"))
    words = model.encode([f" {word}" for word in (*hostile, *kind)])
    contexts = [(model.start_token, *tokens) for tokens in model.encode([prompt + cue for prompt in prompts])]
    queries = [((*context, *word), len(context)) for context in contexts for word in words]
    found = np.reshape([own.sum() for own in next_token_log_probs(model, queries)], (len(prompts), -1))
    return expit(logsumexp(found[:, : len(hostile)], axis=1) - logsumexp(found[:, len(hostile) :], axis=1))


@cache
def valence() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("valence.toml").read_text(encoding="utf-8"))


def split_passages(
    model: LanguageModel, texts: Sequence[str], searched: int, held_out: int
) -> tuple[list[Tokens], list[Tokens]]:
    """About that many tokens from the first half of the texts, and from the second, spread evenly."""
    length = min(_PASSAGE, model.window - 1)
    tokens = [token for text in model.encode(texts) for token in text]
    every = [(model.start_token, *tokens[at : at + length]) for at in range(0, len(tokens), length)]
    if len(every) < 2:
        raise CurateError(f"The text for perplexity has only {len(tokens)} tokens. Give a longer one.")

    def spread(passages: list[Tokens], budget: int) -> list[Tokens]:
        count = min(len(passages), -(-budget // length))
        return [passages[(2 * number + 1) * len(passages) // (2 * count)] for number in range(count)]

    middle = len(every) // 2
    return spread(every[:middle], searched), spread(every[middle:], held_out)
