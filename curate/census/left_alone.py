"""Samples of what a step left alone, in a pool for each reason."""

import numpy as np

from curate.census.facts import DOCUMENT_RANGE
from curate.census.samples import EditSampler, Pools
from curate.text.change import Outcome
from curate.text.edit import Edit


def left_alone_pool(step: str, reason: str) -> str:
    return f"{step}/{reason}/left_alone"


def left_alone_samples(sampler: EditSampler, outcome: Outcome) -> Pools:
    """Each place is shown in the sentence that holds or follows it, and so a document by its first."""
    facts, pools = sampler.facts, Pools()
    if not outcome.spared:
        return pools
    spans = facts.scan.sentence_span
    ends, docs = facts.doc * DOCUMENT_RANGE + spans[:, 1], np.append(facts.doc, -1)
    for reason, parts in outcome.spared.items():
        places = np.concatenate(parts)
        holders = ends.searchsorted(places[:, 0] * DOCUMENT_RANGE + places[:, 1], "right")
        held = docs[holders] == places[:, 0]
        sentences, firsts = np.unique(holders[held], return_index=True)
        places, pool = places[held][firsts], left_alone_pool(sampler.step, reason)
        draws, pools[pool] = facts.draws(sentences, sampler.seed), []
        for chosen in sampler.shortlist.admit(pool, draws).tolist():
            (doc, first, last), (start, end) = places[chosen].tolist(), spans[sentences[chosen]].tolist()
            place = Edit(doc, first, max(last, start), "", reason)
            pools[pool].append(sampler.sentence(draws.item(chosen), doc, (start, end), [place]))
    return pools
