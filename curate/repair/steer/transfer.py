"""Carries a steer to another model, through the tokens that both know."""

from dataclasses import replace

import torch

from curate.audit.model.generation import Sampling, generate
from curate.audit.model.language_model import LanguageModel, evaluating
from curate.base.errors import CurateError
from curate.repair.families import Parts
from curate.repair.steer.steer import Steer

SAMPLES = 32
_SAMPLE_TOKENS = 24
_ROWS_AT_ONCE = 8192
# How firmly B holds where the samples say little, as a share of a usual coordinate's variance.
_RIDGE = 0.1


def transfer(steer: Steer, source: LanguageModel, target: LanguageModel, samples: int = SAMPLES) -> Steer:
    """Fits B so that E_target B is near E_source. With no `samples` this returns B P and B Q, as published.

    But P reads hidden states, and most of a GPT-2 state lies where the softmax can't see it, so the
    embeddings say nothing of that part. B is therefore corrected, for P, on texts that the source writes.
    """
    steer.check_fit(Parts.of(source))
    old, new = (Parts.of(model).embeddings.cpu() for model in (source, target))
    theirs, ours = _vocabulary(source), _vocabulary(target)
    shared = torch.tensor([(theirs[token], ours[token]) for token in sorted(theirs.keys() & ours.keys())])
    if len(shared) < new.shape[1]:
        raise CurateError(
            f"{source.name} and {target.name} share {len(shared)} tokens, and a transfer needs at least "
            f"{new.shape[1]}. Train a steer on {target.name} itself."
        )
    # The normal equations, summed in slices, since a vocabulary in float64 can take gigabytes.
    gram = cross = total = torch.zeros((), dtype=torch.float64)
    for rows in shared.split(_ROWS_AT_ONCE):
        wanted, given = old[rows[:, 0]].double(), new[rows[:, 1]].double()
        gram, cross, total = gram + given.T @ given, cross + given.T @ wanted, total + wanted.square().sum()
    bridge = torch.linalg.lstsq(gram, cross, driver="gelsd").solution
    facts = {
        "transferred_from": source.name,
        "transfer_samples": samples,
        "shared_tokens": len(shared),
        "explained": float((bridge * cross).sum() / total),
    }
    reader = _corrected(bridge, source, target, samples) if samples else bridge
    p, q = (reader @ steer.p.double()).float(), (bridge @ steer.q.double()).float()
    return replace(steer, p=p, q=q, model=target.name, about=steer.about | facts)


def _corrected(
    bridge: torch.Tensor, source: LanguageModel, target: LanguageModel, samples: int
) -> torch.Tensor:
    """The matrix near `bridge` that takes the target's states to the source's, by ridge regression."""
    texts = generate(source, [""] * samples, Sampling(min(_SAMPLE_TOKENS, source.window - 1), top_p=1))
    theirs, ours = _states(source, texts), _states(target, texts)
    places = sorted(theirs.keys() & ours.keys())
    if len(places) < 2:
        return bridge
    wanted, given = (torch.stack([states[place] for place in places]).double() for states in (theirs, ours))
    ridge = _RIDGE * len(places) * given.var(0).median() * torch.eye(given.shape[1])
    return bridge + torch.linalg.solve(given.T @ given + ridge, given.T @ (wanted - given @ bridge))


def _states(model: LanguageModel, texts: list[str]) -> dict[tuple[int, int], torch.Tensor]:
    """Final states, by text and by the characters read, which tokenizers have in common."""
    body, states = Parts.of(model).body, {}
    options = {"add_special_tokens": False, "truncation": True, "max_length": model.window - 1}
    encoded = model.tokenizer(texts, return_offsets_mapping=True, **options)
    rows = [(model.start_token, *tokens) for tokens in encoded["input_ids"]]
    with evaluating(model.network):
        for batch in model.batches(range(len(rows)), lambda number: len(rows[number])):
            found = body(**model.inputs([rows[number] for number in batch])).last_hidden_state.cpu()
            for number, row in zip(batch, found, strict=True):
                for place, (_, end) in enumerate(encoded["offset_mapping"][number], 1):
                    states[number, end] = row[place]
    return states


def _vocabulary(model: LanguageModel) -> dict[str, int]:
    """SentencePiece and byte-level BPE mark a leading space with different signs."""
    size = len(Parts.of(model).embeddings)
    entries = sorted(model.tokenizer.get_vocab().items())
    return {token.replace("▁", "Ġ"): number for token, number in entries if number < size}
