"""Choosing samples, and those of a step's edits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from curate.base.hashing import seeded_hash
from curate.base.numbers import distinct, runs
from curate.base.record import BREAK, PLAIN
from curate.census.facts import Edited, Facts, Mask
from curate.census.tally import POOL_SIZES, Sample, pool_size
from curate.text.batch import Indices
from curate.text.edit import TIDIED, Edit

Ranks = NDArray[np.float64]

REVIEW = "review"
_REVIEW_SAMPLE = 1000


def review_size(edits: int) -> int:
    """A run's page holds all its edits if their pool can. Otherwise a smaller sample serves, and costs less."""
    return pool_size(REVIEW) if edits <= pool_size(REVIEW) else min(_REVIEW_SAMPLE, pool_size(REVIEW))


class Shortlist:
    """The best samples of each pool so far. A worse candidate would not survive merging, so it is never built."""

    def __init__(self) -> None:
        self._best: dict[str, list[tuple[float, int]]] = {}
        self._lowest: dict[str, Indices] = {}
        self._edits = 0

    def admit(self, pool: str, draws: Indices, ranks: Ranks | None = None) -> Indices:
        """The indices of the candidates that may still be kept. One with a NaN rank is never kept."""
        ranks = np.zeros(len(draws)) if ranks is None else ranks
        if pool == REVIEW:
            self._edits += len(draws)
        size = review_size(self._edits) if pool == REVIEW else pool_size(pool)
        best = self._best.get(pool, [])[:size]
        rank, draw = best[-1] if len(best) == size else (np.inf, 0)
        places = np.flatnonzero((ranks < rank) | ((ranks == rank) & (draws <= draw)))
        if len(places):
            places = places[least(size, draws[places], ranks[places])]
            new = zip(ranks[places].tolist(), draws[places].tolist(), strict=True)
            self._best[pool] = sorted(dict.fromkeys((*best, *new)))[:size]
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


CONTEXT = 160
_DOCUMENT_OPENING = 300

Pools = dict[str, list[Sample]]


@dataclass(frozen=True)
class EditSampler:
    """Fills the pools of one step, and adds to the run's pool for review."""

    facts: Facts
    number: int
    shortlist: Shortlist
    seed: int
    context: int = CONTEXT

    @property
    def step(self) -> str:
        """What the names of its pools begin with."""
        return f"steps/{self.number}"

    def sentences(self, edited: Edited, edits: Sequence[Edit], groups: Sequence[str]) -> Pools:
        surest, doubtful = _by_rules(self.facts, edited, groups[0] if len(groups) == 1 else None)
        scored = ~np.isnan(edited.score)
        return self._pools(
            lambda places: self.sentences_at(places, edited, edits, groups),
            self.facts.draws(edited.sentence, self.seed),
            np.where(scored, -edited.score, surest),
            np.where(scored, edited.score, doubtful),
        )

    def sentences_at(
        self, places: Indices, edited: Edited, edits: Sequence[Edit], groups: Sequence[str]
    ) -> Iterator[Sample]:
        facts, sentences = self.facts, edited.sentence[places]
        columns = (
            facts.draws(sentences, self.seed),
            facts.doc[sentences],
            *(column[places] for column in (edited.start, edited.end, edited.first_edit, edited.last_edit)),
            facts.mentions[:, sentences].T,
        )
        for draw, doc, start, end, first, last, held in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            own = [edit for edit in edits[first:last] if edit.op == "replace" and edit.reason != TIDIED]
            while first and (other := edits[first - 1]).doc == doc and other.end > start - self.context:
                first -= 1
            while (
                last < len(edits) and (other := edits[last]).doc == doc and other.start < end + self.context
            ):
                last += 1
            group = own[0].group if len(groups) > 1 else None
            mentions = "\n".join(compress(facts.lexicon.groups, held))
            yield self.sentence(draw, doc, (start, end), own, edits[first:last], group, mentions)

    def sentence(
        self,
        draw: int,
        doc: int,
        span: Sequence[int],
        edits: Sequence[Edit],
        around: Sequence[Edit] = (),
        group: str | None = None,
        mentions: str = "",
    ) -> Sample:
        """The sentence at `span` with its `edits`, in a context that shows those `around` it."""
        batch, (start, end) = self.facts.batch, span
        document, field = batch.text(doc), batch.field_at(doc, start)
        floor, ceiling = (field.start, field.end) if field else (0, len(document))
        cut = min(end, start + LONGEST_SAMPLE)
        low, high = max(floor, start - self.context), min(ceiling, cut + self.context)
        # Whole words, unless the text has no spaces.
        low = max(low, document.find(" ", low, start) + 1) if low > floor else low
        high = space if high < ceiling and (space := document.rfind(" ", cut, high)) >= 0 else high
        near = [
            (max(edit.start, first) - start, min(edit.end, last) - start, edit.after[:LONGEST_SAMPLE])
            for first, last in ((low, start), (cut, high))
            for edit in around
            if edit.start < last
            and edit.end > first
            and edit.op == "replace"
            # A drop takes a space with it, which is no neighbour.
            and not (edit in edits and document[max(edit.start, first) : min(edit.end, last)].isspace())
        ]
        spans = [
            (max(edit.start, start) - start, min(edit.end, cut) - start, edit.after[:LONGEST_SAMPLE])
            for edit in edits[:LONGEST_SAMPLE]
            if edit.start <= cut
        ]
        scores = [edit.score for edit in edits if edit.score is not None]
        return Sample(
            0,
            draw,
            *origin_of(self.facts, doc),
            text=document[start:cut],
            spans=tuple(spans),
            whole=cut == end,
            lead="… " * (low > floor) + document[low:start],
            trail=document[cut:high] + " …" * (high < ceiling),
            reason=edits[0].reason,
            score=min(scores) if scores else None,
            group=group or "",
            step=self.number,
            start=start,
            field=field.name + f" ({field.role})" * (field.role != PLAIN) if field else "",
            near=tuple(near),
            mentions=mentions,
        )

    def rows(self, edits: Sequence[Edit]) -> Pools:
        """The same for dropped rows, which are shown by their opening words."""
        scores = np.array([edit.score for edit in edits], np.float64)
        draws = self._draws(np.array([edit.doc for edit in edits], np.int64))
        return self._pools(lambda places: map(self.row, (edits[i] for i in places)), draws, -scores, scores)

    def row(self, edit: Edit) -> Sample:
        start, end = self.facts.batch.utf8.offsets[edit.doc : edit.doc + 2].tolist()
        cut = min(end, start + _DOCUMENT_OPENING)
        text = self.facts.decoded(start, cut).replace(BREAK, "\n\n") + ("…" if cut < end else "")
        return Sample(
            0,
            self._draws(np.array([edit.doc])).item(),
            *origin_of(self.facts, edit.doc),
            text=text,
            spans=((0, len(text), ""),),
            whole=False,
            reason=edit.reason,
            score=edit.score,
            step=self.number,
        )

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
        self,
        samples_at: Callable[[Indices], Iterator[Sample]],
        draws: Indices,
        surest: Ranks,
        doubtful: Ranks,
    ) -> Pools:
        ranks = {
            REVIEW: None,
            f"{self.step}/random": None,
            f"{self.step}/surest": surest,
            f"{self.step}/doubtful": doubtful,
        }
        admitted = {pool: self.shortlist.admit(pool, draws, own) for pool, own in ranks.items()}
        places = distinct(np.concatenate(list(admitted.values())))
        built = dict(zip(places.tolist(), samples_at(places), strict=True))
        return {
            pool: [
                built[place] if own is None else built[place]._replace(rank=own.item(place))
                for place in admitted[pool].tolist()
            ]
            for pool, own in ranks.items()
        }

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
