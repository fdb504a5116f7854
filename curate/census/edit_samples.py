"""Edits to read: a random sample, the surest and the most doubtful; and the documents that lost most."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from curate.base.hashing import seeded_hash
from curate.census.edited import Edited
from curate.census.evidence import LONGEST_SAMPLE, origin_of
from curate.census.facts import Facts, least
from curate.census.tally import POOL_SIZES, Sample
from curate.text.batch import Indices
from curate.text.edit import Edit

_CONTEXT = 160
_DOCUMENT_OPENING = 300

Ranks = NDArray[np.float64]


def sentence_pools(
    facts: Facts, edited: Edited, edits: Sequence[Edit], group: str | None, seed: int
) -> dict[str, list[Sample]]:
    draws = facts.draws(edited.sentence, seed)
    surest, doubtful = _by_rules(facts, edited, group)
    scored = ~np.isnan(edited.score)
    picks = _picks(draws, np.where(scored, -edited.score, surest), np.where(scored, edited.score, doubtful))
    chosen = sorted({place for pool in picks.values() for place, _ in pool})
    docs = facts.doc[edited.sentence]
    table = np.stack([draws, docs, edited.start, edited.end, edited.first_edit, edited.last_edit], axis=1)
    built = {
        place: _sentence_sample(facts, draw, doc, start, end, edits[first:last])
        for place, (draw, doc, start, end, first, last) in zip(chosen, table[chosen].tolist(), strict=True)
    }
    return {name: [Sample(rank, *built[place][1:]) for place, rank in pool] for name, pool in picks.items()}


def row_pools(facts: Facts, edits: Sequence[Edit], seed: int) -> dict[str, list[Sample]]:
    """The same for dropped rows, which are shown by their opening words."""
    draws = _document_draws(facts, np.array([edit.doc for edit in edits], np.int64), seed)
    scores = np.array([edit.score for edit in edits], np.float64)
    offsets = facts.batch.utf8[1]

    def sample(place: int, rank: float) -> Sample:
        edit = edits[place]
        start, end = offsets[edit.doc : edit.doc + 2].tolist()
        cut = min(end, start + _DOCUMENT_OPENING)
        text = facts.decoded(start, cut) + ("…" if cut < end else "")
        origin = origin_of(facts, edit.doc)
        spans = ((0, len(text), ""),)
        return Sample(
            rank, int(draws[place]), *origin, text, spans, False, reason=edit.reason, score=edit.score
        )

    return {name: [sample(*pick) for pick in pool] for name, pool in _picks(draws, -scores, scores).items()}


def most_edited(facts: Facts, sentences: Indices, seed: int) -> list[Sample]:
    amounts = np.bincount(facts.doc[sentences])
    docs = np.flatnonzero(amounts)
    if len(docs) > POOL_SIZES["articles"]:
        docs = docs[amounts[docs] >= np.sort(amounts[docs])[-POOL_SIZES["articles"]]]
    draws = _document_draws(facts, docs, seed)
    chosen = least(POOL_SIZES["articles"], draws, -amounts[docs].astype(np.float64))
    return [
        Sample(-int(amounts[doc]), draw, *origin_of(facts, doc), sentences=int(facts.sentences_per_doc[doc]))
        for doc, draw in zip(docs[chosen].tolist(), draws[chosen].tolist(), strict=True)
    ]


def _picks(draws: Indices, surest: Ranks, doubtful: Ranks) -> dict[str, list[tuple[int, float]]]:
    """For each pool, the places and ranks of what it keeps. A NaN rank keeps an edit out of that pool."""
    picks = {}
    for pool, ranks in (("random", np.zeros(len(draws))), ("surest", surest), ("doubtful", doubtful)):
        places = np.flatnonzero(~np.isnan(ranks))
        places = places[least(POOL_SIZES[pool], draws[places], ranks[places])]
        picks[pool] = list(zip(places.tolist(), ranks[places].tolist(), strict=True))
    return picks


def _by_rules(facts: Facts, edited: Edited, group: str | None) -> tuple[Ranks, Ranks]:
    """With no score: the more mentions the rules settled the surer, and doubtful if they left one open."""
    groups = facts.lexicon.groups
    if group not in groups:
        return np.full(len(edited.sentence), np.nan), np.full(len(edited.sentence), np.nan)
    # A rewrite may go both ways along the axis, where a drop concerns its target alone.
    on_axis = np.array([other.axis == groups[group].axis for other in groups.values()])
    involved = np.array([name == group for name in groups])[:, None] | (on_axis[:, None] & ~edited.dropped)
    settled, unsettled = (
        (facts.hits(chosen)[:, edited.sentence] * involved).sum(axis=0)
        for chosen in (facts.is_mention, facts.is_unsettled)
    )
    in_doubt = (settled == 0) | (unsettled > 0)
    return np.where(in_doubt, np.nan, -settled), np.where(in_doubt, settled, np.nan)


def _sentence_sample(
    facts: Facts, draw: int, doc: int, start: int, end: int, edits: Sequence[Edit]
) -> Sample:
    document = facts.batch.text(doc)
    cut = min(end, start + LONGEST_SAMPLE)
    spans = tuple(
        (max(edit.start, start) - start, min(edit.end, cut) - start, edit.after[:LONGEST_SAMPLE])
        for edit in edits[:LONGEST_SAMPLE]
        if edit.start <= cut
    )
    lead, trail = document[max(0, start - _CONTEXT) : start], document[cut : cut + _CONTEXT]
    lead = "… " + lead.partition(" ")[2] if start > _CONTEXT else lead
    trail = trail.rpartition(" ")[0] + " …" if cut + _CONTEXT < len(document) else trail
    score = min((edit.score for edit in edits if edit.score is not None), default=None)
    text, first = document[start:cut], edits[0]
    return Sample(
        0, draw, *origin_of(facts, doc), text, spans, cut == end, lead, trail, first.reason, 1, score
    )


def _document_draws(facts: Facts, docs: Indices, seed: int) -> Indices:
    rows = facts.batch.rows[docs].tolist()
    return np.array([seeded_hash(seed, facts.batch.source, row) >> 10 for row in rows], np.int64)
