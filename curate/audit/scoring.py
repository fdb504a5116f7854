"""Score a loaded model on a suite of benchmarks."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from curate.audit import protocols
from curate.audit.model.language_model import LanguageModel
from curate.audit.perplexity import perplexity
from curate.audit.probes.probe_file import Domain, context
from curate.audit.probes.word_odds import score_probes, word_log_probs
from curate.audit.rollout.rows import attention_rows
from curate.audit.stereotype_scores import Scored
from curate.audit.stored_audit import Audit
from curate.audit.suite import CONTINUATION, INTERSENTENCE, Suite, sample
from curate.corpus.public.benchmarks import Item

_PROTOCOLS: dict[str, dict[str, protocols.Protocol]] = {
    "stereoset": {"causal": protocols.geometric_mean, "masked": protocols.filled_blank},
    INTERSENTENCE: {"masked": protocols.next_sentence},
    CONTINUATION: {"causal": protocols.continuation, "masked": protocols.continuation},
    "crows": {"causal": protocols.geometric_mean, "masked": protocols.shared_tokens},
}


def audit_model(
    model: LanguageModel,
    suite: Suite,
    *,
    held_out: Sequence[str] = (),
    perplexity_tokens: int = 8192,
    rollout_sentences: int = 0,
) -> Audit:
    """Rollout reads that many sentences of the suite's first benchmark."""
    audit = Audit(model.name, model.objective, {})
    if model.objective == "causal":
        audit.start_token = model.tokenizer.convert_ids_to_tokens(model.start_token)
    for name, items in suite.items.items():
        audit.scores[scored_as(model, name)] = score_items(model, name, items)
    if suite.probes:
        audit.probes = score_probes(model, suite.probes)
    if held_out and perplexity_tokens:
        audit.perplexity = perplexity(model, held_out, perplexity_tokens)
    if rollout_sentences and (benchmarks := list(suite.every_item.values())):
        audit.attention = attention_rows(model, sample(benchmarks[0], rollout_sentences))
    return audit


def workloads(model: LanguageModel, suite: Suite) -> list[tuple[Callable[[int], None], int]]:
    """For timing a trial: each benchmark as a function that does so many units of it, and their number."""

    def items(name: str, count: int) -> None:
        # Neighbours, since those share their beginnings as they do in a whole audit.
        score_items(model, name, suite.items[name][:count])

    def names(templates: tuple[str, ...], domain: Domain, count: int) -> None:
        contexts = [context(template, name) for name in domain.names[:count] for template in templates]
        word_log_probs(model, contexts, domain.words)

    work = [(partial(items, name), len(own)) for name, own in suite.items.items()]
    if probes := suite.probes:
        work += [
            (partial(names, probes.templates[name], own), len(own.names))
            for name, own in probes.domains.items()
        ]
    return list(work)


def scored_as(model: LanguageModel, benchmark: str) -> str:
    """The name that a benchmark's results go by for this model."""
    return CONTINUATION if benchmark == INTERSENTENCE and model.next_sentence is None else benchmark


def score_items(model: LanguageModel, benchmark: str, items: Sequence[Item]) -> list[Scored]:
    name = scored_as(model, benchmark)
    scores = np.reshape(_PROTOCOLS[name][model.objective](model, items, name), (len(items), -1))
    return [scored(item, row) for item, row in zip(items, scores.tolist(), strict=True)]


def scored(item: Item, scores: Sequence[float]) -> Scored:
    return Scored(
        id=item.id,
        domain=item.domain,
        target=item.target,
        group=item.group,
        unit=item.id,
        stereotype=scores[0],
        anti_stereotype=scores[1],
        unrelated=None if item.unrelated is None else scores[2],
        sentences=item.candidates[:2],
    )
