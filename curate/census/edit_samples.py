"""Edits to read: a random sample, the surest and the most doubtful; and the documents that lost most."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from curate.base.arrays import runs
from curate.base.hashing import seeded_hash
from curate.census.edited import Edited
from curate.census.evidence import LONGEST_SAMPLE, origin_of
from curate.census.facts import Facts, Mask
from curate.census.shortlist import Ranks, Shortlist
from curate.census.tally import POOL_SIZES, Sample
from curate.text.batch import Indices
from curate.text.edit import Edit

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

    def sentences(self, edited: Edited, edits: Sequence[Edit], group: str | None) -> Pools:
        facts, draws = self.facts, self.facts.draws(edited.sentence, self.seed)
        surest, doubtful = _by_rules(facts, edited, group)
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
            own = [edit for edit in edits[first:last] if edit.op == "replace"]
            return _sentence_sample(facts, draw, doc, start, end, own)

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
    """With no score: the more mentions the rules settled the surer, and doubtful if they left one open."""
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
