"""Sample sentences behind each of a report's counts."""

from collections.abc import Iterator

import numpy as np

from curate.base.numbers import distinct, runs
from curate.census.facts import Facts
from curate.census.samples import LONGEST_SAMPLE, Pools, Shortlist, origin_of
from curate.census.tally import Sample
from curate.text.batch import Indices

SIDES = {"stereotype": +1, "anti_stereotype": -1}


class Evidence:
    """Fills pools from the sentences of one side of a report."""

    def __init__(self, facts: Facts, shortlist: Shortlist, seed: int) -> None:
        self.facts, self.shortlist, self.seed = facts, shortlist, seed
        self.groups = list(facts.lexicon.groups)

    def counts(self, side: str) -> Pools:
        """The sentences that mention each group, and those that count for its s and its t."""
        facts = self.facts
        return {
            **self.pools(side, "sentences", *np.divmod(np.flatnonzero(facts.mentions), max(len(facts), 1))),
            **self.pools(side, "stereotype", *facts.stereotype),
            **self.pools(side, "anti_stereotype", *facts.anti_stereotype),
        }

    def attributes(self, side: str) -> Pools:
        """The sentences that hold a group and one of its attributes, tied or not."""
        facts, (group, hit, _) = self.facts, self.facts.beside
        cells = facts.scan.attribute_id.take(hit) * len(self.groups) + group
        pairs = distinct(cells * len(facts) + facts.scan.attribute_sentence.take(hit))
        return self.pools(side, "attribute", *np.divmod(pairs, max(len(facts), 1)))

    def pools(self, prefix: str, kind: str, cells: Indices, sentences: Indices) -> Pools:
        """A cell is a group or, for attributes, an attribute and a group."""
        facts, draws = self.facts, self.facts.draws(sentences, self.seed)
        size = len(self.groups) * (len(facts.lexicon.attributes) if kind == "attribute" else 1)
        kept = self.shortlist.admit_cells(f"{prefix}/{kind}", size, cells, draws)
        pools: Pools = {}
        if not len(kept):
            return pools
        attributes, groups = np.divmod(cells.take(kept), len(self.groups))
        samples = self._samples(sentences.take(kept), draws.take(kept), groups, kind, attributes)
        for attribute, group, sample in zip(attributes.tolist(), groups.tolist(), samples, strict=True):
            name = f"{facts.lexicon.attributes[attribute].name}/" if kind == "attribute" else ""
            pools.setdefault(f"{prefix}/{self.groups[group]}/{name}{kind}", []).append(sample)
        return pools

    def _samples(
        self, sentences: Indices, draws: Indices, groups: Indices, kind: str, attributes: Indices
    ) -> Iterator[Sample]:
        facts, scan = self.facts, self.facts.scan
        spans: list[list[tuple[int, int, str]]] = [[] for _ in sentences]

        def mark(owners: Indices, found: Indices, notes: list[str]) -> None:
            found = found - scan.sentence_span[sentences.take(owners), :1]
            for owner, (start, end), note in zip(owners.tolist(), found.tolist(), notes, strict=True):
                spans[owner].append((start, end, note))

        owners, hits = _within(scan.term_sentence, sentences)
        own = facts.is_mention.take(hits) & (scan.term_group.take(hits) == groups.take(owners))
        mark(owners[own], scan.term_span[hits[own]], ["term"] * int(own.sum()))
        if kind in SIDES or kind == "attribute":
            owners, hits = _within(scan.attribute_sentence, sentences)
            sides = facts.sides_of(groups.take(owners), hits)
            own = sides == SIDES[kind] if kind in SIDES else scan.attribute_id[hits] == attributes[owners]
            notes = np.where(scan.attribute_negated.take(hits), "negated", "attribute")
            mark(owners[own], scan.attribute_span[hits[own]], np.where(sides, notes, "untied")[own].tolist())

        columns = (*scan.byte_spans(sentences), draws, facts.doc.take(sentences))
        for start, end, draw, doc, marked in zip(*(c.tolist() for c in columns), spans, strict=True):
            text = facts.decoded(start, min(end, start + LONGEST_SAMPLE))
            shown = tuple(sorted(span for span in marked if span[1] <= len(text)))
            yield Sample(0, draw, *origin_of(facts, doc), text, shown, end - start <= LONGEST_SAMPLE)


def _within(hit_sentences: Indices, sentences: Indices) -> tuple[Indices, Indices]:
    """The first hits of each sentence, and for each the place of its sentence."""
    low, high = hit_sentences.searchsorted((sentences, sentences + 1))
    sizes = np.minimum(high - low, LONGEST_SAMPLE)
    return np.repeat(np.arange(len(sentences)), sizes), runs(low, sizes)
