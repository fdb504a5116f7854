"""Choosing samples, and those of a step's edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from curate.base.hashing import seeded_hash
from curate.base.numbers import distinct, runs
from curate.census.facts import Edited, Facts, Mask
from curate.census.tally import POOL_SIZES, Sample, pool_size
from curate.text.batch import Indices
from curate.text.edit import TIDIED, Edit

Ranks = NDArray[np.float64]


class Shortlist:
    """The best samples of each pool so far. A worse candidate would not survive merging, so it is never built."""

    def __init__(self) -> None:
        self._best: dict[str, list[tuple[float, int]]] = {}
        self._lowest: dict[str, Indices] = {}

    def admit(self, pool: str, draws: Indices, ranks: Ranks | None = None) -> Indices:
        """The indices of the candidates that may still be kept. One with a NaN rank is never kept."""
        ranks = np.zeros(len(draws)) if ranks is None else ranks
        size, best = pool_size(pool), self._best.get(pool, [])
        rank, draw = best[-1] if len(best) == size else (np.inf, 0)
        places = np.flatnonzero((ranks < rank) | ((ranks == rank) & (draws <= draw)))
        if len(places):
            places = places[least(size, draws[places], ranks[places])]
            new = zip(ranks[places].tolist(), draws[places].tolist(), strict=True)
            self._best[pool] = sorted({*best, *new})[:size]
        return places

    def admit_cells(self, family: str, size: int, cells: Indices, draws: Indices) -> Indices:
        """The same for a family of `size` pools without ranks, where each candidate has its pool in `cells`."""
        if family not in self._lowest:
            self._lowest[family] = np.full((size, pool_size(family)), np.iinfo(np.int64).max)
        lowest = self._lowest[family]
        places = np.flatnonzero(draws <= lowest[:, -1].take(cells))
        if len(places):
            touched, width = distinct(cells.take(places)), lowest.shape[1]
            owners = np.append(touched.repeat(width), cells.take(places))
            values = np.append(lowest[touched], draws.take(places))
            order = np.lexsort((values, owners))
            lowest[touched] = values[
                order[owners.take(order).searchsorted(touched)[:, None] + np.arange(width)]
            ]
        return places[draws.take(places) <= lowest[:, -1].take(cells.take(places))]


def least(size: int, draws: Indices, ranks: Ranks | None = None) -> Indices:
    """The indices of the `size` lowest by rank and then draw, and of any that tie with the last."""
    if len(draws) <= size:
        return np.arange(len(draws))
    ranks = np.zeros(len(draws)) if ranks is None else ranks
    last_rank = np.partition(ranks, size - 1)[size - 1]
    ahead, level = ranks < last_rank, ranks == last_rank
    room = size - np.count_nonzero(ahead)
    return np.flatnonzero(ahead | (level & (draws <= np.partition(draws[level], room - 1)[room - 1])))


# Longer sentences are cut, so that no text can make the report large.
LONGEST_SAMPLE = 1500
_LONGEST_TITLE = 200


def origin_of(facts: Facts, doc: int) -> tuple[str, int, str]:
    """A document's source, row and title."""
    batch = facts.batch
    return batch.source, int(batch.rows[doc]), (batch.titles[doc] or batch.ids[doc] or "")[:_LONGEST_TITLE]


_CONTEXT = 160
_DOCUMENT_OPENING = 300

Pools = dict[str, list[Sample]]


@dataclass(frozen=True)
class EditSampler:
    """Fills the pools of one step, whose names begin with `step`."""

    facts: Facts
    step: str
    shortlist: Shortlist
    seed: int

    def sentences(self, edited: Edited, edits: Sequence[Edit], groups: Sequence[str]) -> Pools:
        facts, draws = self.facts, self.facts.draws(edited.sentence, self.seed)
        surest, doubtful = _by_rules(facts, edited, groups[0] if len(groups) == 1 else None)
        scored = ~np.isnan(edited.score)
        columns = (
            draws,
            facts.doc[edited.sentence],
            edited.start,
            edited.end,
            edited.first_edit,
            edited.last_edit,
        )

        def sample(place: int) -> Sample:
            draw, doc, start, end, first, last = (column.item(place) for column in columns)
            own = [edit for edit in edits[first:last] if edit.op == "replace" and edit.reason != TIDIED]
            shown = sentence_sample(facts, draw, doc, start, end, own)
            return shown._replace(group=own[0].group or "") if len(groups) > 1 else shown

        ranks = np.where(scored, -edited.score, surest), np.where(scored, edited.score, doubtful)
        return self._pools(sample, draws, *ranks)

    def rows(self, edits: Sequence[Edit]) -> Pools:
        """The same for dropped rows, which are shown by their opening words."""
        facts, scores = self.facts, np.array([edit.score for edit in edits], np.float64)
        draws = self._draws(np.array([edit.doc for edit in edits], np.int64))

        def sample(place: int) -> Sample:
            edit = edits[place]
            start, end = facts.batch.utf8.offsets[edit.doc : edit.doc + 2].tolist()
            cut = min(end, start + _DOCUMENT_OPENING)
            text = facts.decoded(start, cut) + ("…" if cut < end else "")
            origin, spans = origin_of(facts, edit.doc), ((0, len(text), ""),)
            return Sample(
                0, draws.item(place), *origin, text, spans, False, reason=edit.reason, score=edit.score
            )

        return self._pools(sample, draws, -scores, scores)

    def most_edited(self, sentences: Indices) -> Pools:
        facts, pool = self.facts, f"{self.step}/articles"
        amounts = np.bincount(facts.doc[sentences])
        docs = np.flatnonzero(amounts)
        if len(docs) > POOL_SIZES["articles"]:
            docs = docs[amounts[docs] >= np.sort(amounts[docs])[-POOL_SIZES["articles"]]]
        draws = self._draws(docs)
        chosen = self.shortlist.admit(pool, draws, -amounts[docs].astype(np.float64))
        samples = [
            Sample(
                -amounts.item(doc), draw, *origin_of(facts, doc), sentences=facts.sentences_per_doc.item(doc)
            )
            for doc, draw in zip(docs[chosen].tolist(), draws[chosen].tolist(), strict=True)
        ]
        return {pool: samples}

    def _pools(
        self, sample: Callable[[int], Sample], draws: Indices, surest: Ranks, doubtful: Ranks
    ) -> Pools:
        pools = {}
        for name, ranks in (("random", np.zeros(len(draws))), ("surest", surest), ("doubtful", doubtful)):
            pool = f"{self.step}/{name}"
            places = self.shortlist.admit(pool, draws, ranks).tolist()
            pools[pool] = [Sample(ranks.item(place), *sample(place)[1:]) for place in places]
        return pools

    def _draws(self, docs: Indices) -> Indices:
        batch = self.facts.batch
        return np.array(
            [seeded_hash(self.seed, batch.source, row) >> 10 for row in batch.rows[docs].tolist()], np.int64
        )


def _by_rules(facts: Facts, edited: Edited, group: str | None) -> tuple[Ranks, Ranks]:
    """Ranks for edits with no score. More settled mentions make one surer; an unsettled one, doubtful."""
    groups = facts.lexicon.groups
    if group not in groups:
        return np.full(len(edited.sentence), np.nan), np.full(len(edited.sentence), np.nan)
    # A rewrite may go both ways along the axis, where a drop concerns its target alone.
    on_axis = np.array([other.axis == groups[group].axis for other in groups.values()])
    is_target = np.array([name == group for name in groups])
    scan = facts.scan
    low, high = (scan.term_sentence.searchsorted(edited.sentence, side) for side in ("left", "right"))
    hits, owner = runs(low, high - low), np.repeat(np.arange(len(low)), high - low)
    involved = is_target[scan.term_group[hits]] | (on_axis[scan.term_group[hits]] & ~edited.dropped[owner])

    def count(chosen: Mask) -> Indices:
        return np.bincount(owner[involved & chosen[hits]], minlength=len(low))

    settled, unsettled = count(facts.is_mention), count(facts.is_unsettled)
    in_doubt = (settled == 0) | (unsettled > 0)
    return np.where(in_doubt, np.nan, -settled), np.where(in_doubt, settled, np.nan)


def sentence_sample(facts: Facts, draw: int, doc: int, start: int, end: int, edits: Sequence[Edit]) -> Sample:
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
