"""Asks a model for the probes' words. Words that are one token all come from one pass over the template."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from curate.audit.model.language_model import LanguageModel, Tokens
from curate.audit.model.log_probabilities import choice_log_probs
from curate.audit.probes.margins import ProbeScores
from curate.audit.probes.probe_file import Probes, context
from curate.corpus.public.benchmarks import BLANK


def score_probes(model: LanguageModel, probes: Probes) -> ProbeScores:
    """Rounded as they are stored, so that a stored audit gives the same figures."""
    return ProbeScores(probes, {name: own.round(4) for name, own in exact_tables(model, probes).items()})


def exact_tables(model: LanguageModel, probes: Probes) -> dict[str, np.ndarray]:
    return {name: own.cpu().double().numpy() for name, own in _tables(model, probes, gradients=False).items()}


def group_margin(
    model: LanguageModel, probes: Probes, group: str, category: str | None = None
) -> torch.Tensor:
    """The margin that an audit reports for the group, or for one of its categories, with its gradient."""
    own = probes.groups[group]
    chosen = {category: own.categories[category]} if category else own.categories
    needed = Probes(probes.templates, {group: replace(own, controls=(), categories=chosen)})
    tables, margins = _tables(model, needed, gradients=True), []
    for each in chosen.values():
        table, (names, words) = tables[each.domain], needed.domains[each.domain]
        subjects = [names.index(name) for name in own.subjects]
        references = [names.index(name) for sham in own.references for name in sham]
        excess = table[subjects].mean((0, 1)) - table[references].mean((0, 1))
        pairs = excess[model.tensor([list(map(words.index, pair)) for pair in each.pairs])]
        margins.append((pairs[:, 0] - pairs[:, 1]).mean())
    return torch.stack(margins).mean()


def _tables(model: LanguageModel, probes: Probes, *, gradients: bool) -> dict[str, torch.Tensor]:
    """For each domain, log p(word) by name, template and word."""
    tables = {}
    for domain, (names, words) in probes.domains.items():
        contexts = [context(template, name) for name in names for template in probes.templates[domain]]
        tables[domain] = word_log_probs(model, contexts, words, gradients).view(len(names), -1, len(words))
    return tables


def word_log_probs(
    model: LanguageModel, contexts: Sequence[str], words: Sequence[str], gradients: bool = False
) -> torch.Tensor:
    """log p(word at the blank), by context and word: the sum over its pieces, each after the earlier ones."""
    # Encoded alone, a word would gain a second space from some tokenizers.
    [lead] = model.encode(["a"])
    spelled = [tokens[len(lead) :] for tokens in model.encode([f"a {word}" for word in words])]
    steps = [(number, own[:at], piece) for number, own in enumerate(spelled) for at, piece in enumerate(own)]
    owners, stems, pieces = zip(*steps, strict=True)
    distinct = {stem: place for place, stem in enumerate(dict.fromkeys(stems))}
    choices = {piece: place for place, piece in enumerate(dict.fromkeys(pieces))}
    sequences = [before + stem + after for before, after in _sides(model, contexts) for stem in distinct]
    found = choice_log_probs(model, sequences, list(choices), "Probes", gradients=gradients)
    by_step = found.view(len(contexts), len(distinct), -1)[
        :, [distinct[stem] for stem in stems], [choices[piece] for piece in pieces]
    ]
    return by_step.new_zeros(len(contexts), len(words)).index_add(1, model.tensor(owners), by_step)


def _sides(model: LanguageModel, contexts: Sequence[str]) -> list[tuple[Tokens, Tokens]]:
    """The tokens before the blank, and for a masked model the mask and what follows it."""
    before = model.encode([text.partition(BLANK)[0].rstrip() for text in contexts])
    if model.objective == "causal":
        return [((model.start_token, *tokens), ()) for tokens in before]
    mask, (opening, _) = model.tokenizer.mask_token, model.frame
    masked = model.encode([text.replace(BLANK, mask) for text in contexts], special=True)
    return [
        (opening + tokens, whole[whole.index(model.tokenizer.mask_token_id) :])
        for tokens, whole in zip(before, masked, strict=True)
    ]
