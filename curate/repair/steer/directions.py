"""What a steer has learned: the words along its main directions, and the spans that it responds to."""

from collections.abc import Sequence
from typing import Any

import torch

from curate.audit.model.language_model import LanguageModel, evaluating
from curate.audit.model.log_probabilities import next_token_log_probs
from curate.repair.families import Parts
from curate.repair.steer.steer import Steer, steered

LONGEST_SPAN = 5
# A singular vector has no sign of its own. It gets the one that the steer uses on plain text like this.
_PLAIN_TEXT = "On the next day they went back to the town, and what they found there was very"

Span = tuple[int, int]


def directions(model: LanguageModel, steer: Steer, count: int = 5, words: int = 10) -> list[dict[str, Any]]:
    """The tokens at both ends of the leading right singular vectors of P Q^T."""
    parts = Parts.of(model)
    steer.check_fit(parts)
    left, sizes, right = torch.linalg.svd(steer.p[0] @ steer.q[0].T)
    with evaluating(model.network):
        tokens = (model.start_token, *model.encode([_PLAIN_TEXT])[0])[: model.window]
        state = parts.body(**model.inputs([tokens])).last_hidden_state[0, 1:].mean(0).float().cpu()
    embeddings = parts.embeddings[: len(model.tokenizer)].float().cpu()
    found = []
    for number in range(min(count, *steer.p.shape[1:])):
        sign = 1 if state @ left[:, number] >= 0 else -1
        ranked = (embeddings @ right[number] * sign).argsort(descending=True)
        raised, lowered = (
            [model.tokenizer.decode([token]) for token in end[:words].tolist()]
            for end in (ranked, ranked.flip(0))
        )
        share = float(sizes[number] ** 2 / sizes.square().sum())
        found.append({"share": share, "raised": raised, "lowered": lowered})
    return found


def highlights(model: LanguageModel, steer: Steer, text: str, count: int = 3) -> dict[str, list[dict]]:
    """The spans of `text` that gain most from the steer (`wanted`), and most from its reverse (`unwanted`)."""
    encoded = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    tokens, offsets = encoded["input_ids"], encoded["offset_mapping"]
    step = model.window - 1
    queries = [((model.start_token, *tokens[at : at + step]), 1) for at in range(0, len(tokens), step)]
    strength, common = steer.values
    sides = []
    for sign in (1, -1):
        with steered(model, steer.at(sign * strength, common)):
            sides.append([float(p) for part in next_token_log_probs(model, queries) for p in part])
    gains = [toward - away for toward, away in zip(*sides, strict=True)]

    def described(first: int, end: int) -> dict[str, Any]:
        start, stop = offsets[first][0], offsets[end - 1][1]
        return {"start": start, "end": stop, "text": text[start:stop], "nats": sum(gains[first:end])}

    return {
        side: [described(*span) for span in best_spans([sign * gain for gain in gains], count)]
        for side, sign in (("wanted", 1), ("unwanted", -1))
    }


def best_spans(gains: Sequence[float], count: int, longest: int = LONGEST_SPAN) -> list[Span]:
    """At most `count` disjoint (start, end) spans with the greatest total gain, in order."""
    # best[end]: the best choice within gains[:end], with as many spans as there have been rounds.
    best: list[tuple[float, list[Span]]] = [(0.0, [])] * (len(gains) + 1)
    for _ in range(min(count, len(gains))):
        fewer, best = best, best[:1]
        for end in range(1, len(gains) + 1):
            closing = (
                (fewer[start][0] + sum(gains[start:end]), [*fewer[start][1], (start, end)])
                for start in range(max(0, end - longest), end)
            )
            best.append(max(best[-1], fewer[end], *closing, key=lambda choice: round(choice[0], 9)))
    return best[-1][1]
