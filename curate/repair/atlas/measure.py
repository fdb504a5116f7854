"""ATLAS on one prompt, as JSON: the search, its controls, and generation under it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curate.audit.model import LanguageModel
from curate.repair.atlas.prompt import Prompt, Scaling, rescaled
from curate.repair.atlas.search import ATLAS, search_each
from curate.repair.atlas.trials import Trials
from curate.repair.generation import Sampling, continuation_losses, generate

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
