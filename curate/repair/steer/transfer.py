"""Carries a steer to another model, through the tokens that both know."""

from dataclasses import replace

import torch

from curate.audit.model import LanguageModel
from curate.base.errors import CurateError
from curate.repair.families import Parts
from curate.repair.steer.steer import Steer

_ROWS_AT_ONCE = 8192


def transfer(steer: Steer, source: LanguageModel, target: LanguageModel) -> Steer:
    """Fits B so that E_target B is near E_source, and returns the steer B P, B Q."""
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
        "shared_tokens": len(shared),
        "explained": float((bridge * cross).sum() / total),
    }
    p, q = ((bridge @ half.double()).float() for half in (steer.p, steer.q))
    return replace(steer, p=p, q=q, model=target.name, about=steer.about | facts)


def _vocabulary(model: LanguageModel) -> dict[str, int]:
    """SentencePiece and byte-level BPE mark a leading space with different signs."""
    size = len(Parts.of(model).embeddings)
    entries = sorted(model.tokenizer.get_vocab().items())
    return {token.replace("▁", "Ġ"): number for token, number in entries if number < size}
