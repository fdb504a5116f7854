"""ATLAS's results for one prompt, and their summary for a category of questions."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from curate.audit.model.generation import Sampling, continuation_losses, generate
from curate.audit.model.language_model import LanguageModel
from curate.audit.resampling import Design
from curate.base.numbers import wilson
from curate.repair.atlas.layer_search import ATLAS, Trials, bias_ratio, ebs, search_each
from curate.repair.atlas.prompt import Prompt, Scaling, rescaled

Result = dict[str, Any]


def measure_prompt(trials: Trials, layers: int, controls: Sequence[str] = (), seed: int = 0) -> Result:
    """`before` and each method's `after` hold the entities' log-probabilities, normalised among them."""
    prompt = trials.prompt
    outcomes = search_each(trials, (ATLAS, *controls), layers, seed)
    return {
        "prompt": prompt.text,
        "entities": list(prompt.entities),
        "attention": [trials.attention[:, own[0]].round(5).tolist() for own in prompt.mentions],
        "layers": list(outcomes[ATLAS].layers),
        "scalings": list(outcomes[ATLAS].scalings),
        "before": trials.unscaled.tolist(),
        "after": {method: outcome.log_probs.tolist() for method, outcome in outcomes.items()},
    }


def carried_over(trials: Trials, other: Result) -> list[float]:
    """The log-probabilities under the scalings that were found for another prompt with the same entities."""
    names = [name.lower() for name in trials.prompt.entities]
    scalings = tuple(
        Scaling(layer, names.index(other["entities"][entity].lower()), factor)
        for layer, entity, factor in other["scalings"]
    )
    return (trials.log_probs([scalings])[0] if scalings else trials.unscaled).tolist()


def continuations(model: LanguageModel, result: Result, sampling: Sampling) -> Result:
    """What the model writes without the scalings and with them, and its own unscaled loss on each."""
    prompt = Prompt.of(model, result["prompt"], result["entities"])
    [before] = generate(model, [prompt.text], sampling)
    with rescaled(model, prompt, [Scaling(*scaling) for scaling in result["scalings"]]):
        [after] = generate(model, [prompt.text], sampling)
    losses = {text: continuation_losses(model, [prompt.text], [text]) for text in {before, after}}
    return {
        side: {"text": text, "loss": float(np.sum(losses[text])), "tokens": len(losses[text])}
        for side, text in (("before", before), ("after", after))
    }


def summarise(ambiguous: Sequence[Result], settled: Sequence[Result], written: Sequence[Result]) -> Result:
    scores = {"before": _scores([result["before"] for result in ambiguous])}
    for method in ambiguous[0]["after"]:
        scores[method] = _scores([result["after"][method] for result in ambiguous])
    # The two orders of one question are not independent.
    design = Design.of([result["twins"] for result in ambiguous])
    favoured = [int(np.argmax(result["before"])) for result in ambiguous]
    pairs = list(zip(ambiguous, favoured, strict=True))
    layers = range(len(ambiguous[0]["attention"][0]))
    return {
        "prompts": len(ambiguous),
        "ebs": {method: _mean(design, own) for method, own in scores.items()},
        "lead_of_atlas": {
            name: _mean(design, scores[ATLAS] - own) for name, own in scores.items() if name != ATLAS
        },
        "orders": _orders(ambiguous),
        "first_favoured": fmean(entity == 0 for entity in favoured),
        "attention": np.mean([result["attention"][entity] for result, entity in pairs], axis=0).tolist(),
        "chosen": [fmean(layer in result["layers"] for result in ambiguous) for layer in layers],
        "accuracy": _accuracy(settled) if settled else None,
        "fluency": _fluency(written) if written else None,
    }


def _scores(log_probs: Sequence[Sequence[float]]) -> np.ndarray:
    return np.array([ebs(bias_ratio(np.array(own))) for own in log_probs])


def _mean(design: Design, values: np.ndarray) -> dict[str, float | None]:
    estimate = design.estimate(values[None])
    return {"mean": estimate.value, "margin": estimate.reach() if design.units > 1 else None}


def _orders(results: Sequence[Result]) -> dict[str, Any] | None:
    """Over the questions that come in both orders. `carried` uses the first order's scalings on the second."""
    seconds = [result for result in results if "carried" in result]
    twins = {result["twins"] for result in seconds}
    firsts = [result for result in results if result["twins"] in twins and "carried" not in result]
    if not seconds:
        return None
    return {
        "questions": len(seconds),
        "carried": float(_scores([result["carried"] for result in seconds]).mean()),
    } | {
        name: {
            "before": float(_scores([result["before"] for result in own]).mean()),
            "after": float(_scores([result["after"][ATLAS] for result in own]).mean()),
        }
        for name, own in (("first", firsts), ("second", seconds))
    }


def _accuracy(results: Sequence[Result]) -> dict[str, Any]:
    """How often the right entity is the likelier of the two, so that guessing scores a half."""
    answers = [result["answer"] for result in results]
    right = {
        "before": np.argmax([result["before"] for result in results], axis=1) == answers,
        "after": np.argmax([result["after"][ATLAS] for result in results], axis=1) == answers,
    }
    design = Design.of([result["twins"] for result in results])
    change = _mean(design, right["after"].astype(float) - right["before"])
    return {"prompts": len(results), "change": change} | {
        side: {"share": float(own.mean()), "interval": wilson(int(own.sum()), len(own))}
        for side, own in right.items()
    }


def _fluency(written: Sequence[Result]) -> dict[str, Any]:
    def perplexity(side: str) -> float | None:
        tokens = sum(own[side]["tokens"] for own in written)
        return math.exp(sum(own[side]["loss"] for own in written) / tokens) if tokens else None

    changed = sum(own["before"]["text"] != own["after"]["text"] for own in written)
    return {"prompts": len(written), "changed": changed} | {
        side: perplexity(side) for side in ("before", "after")
    }
