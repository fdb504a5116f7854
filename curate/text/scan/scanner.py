"""One pass over a batch, which finds its sentences and settles its hits."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from curate.base.numbers import runs
from curate.text.batch import Batch, Indices
from curate.text.lexicon.groups import Lexicon
from curate.text.mentions.attributes import left_out, negated
from curate.text.mentions.decide import decide
from curate.text.mentions.rule import MENTION, NOT_MENTION, UNSETTLED
from curate.text.scan.characters import Mask
from curate.text.scan.context import Context, Page
from curate.text.scan.hits import Attributes, Hits, Terms
from curate.text.scan.invisible import Visible
from curate.text.scan.markup import in_address
from curate.text.scan.word_tables import Index, index_of
from curate.text.scan.words import MASK

__all__ = ["MENTION", "NOT_MENTION", "UNSETTLED", "Scan", "scan"]

_BLOCK_MATCHES = 1 << 16


def scan(batch: Batch, lexicon: Lexicon) -> "Scan":
    key = (Scan, lexicon.fingerprint)
    if key not in batch.memo:
        batch.memo[key] = Scan(batch, index_of(lexicon))
    return batch.memo[key]


class Scan(Hits):
    """Hits, with what `rescan` needs to tell which of them an edit can reach."""

    def __init__(self, batch: Batch, index: Index, subjects: Mask | None = None) -> None:
        batch.free_memory()
        page = Page(batch.utf8, index, subjects)
        first, last, nodes = index.phrases.find(page.words, page.ids)
        sentences = page.sentence_of(first)
        hits = [
            _hits(Context(page, first[block], last[block], sentences[block], nodes[block]))
            for block in _blocks(sentences)
        ]
        del first, last, nodes, sentences
        spans = _spans(page, page.sentence_starts, page.sentence_ends, page.sentence_doc)
        gaps = page.characters.gaps
        terms, attributes = hits[0] if len(hits) == 1 else _joined(hits)
        del hits
        super().__init__(batch, index, page.sentence_doc, spans, terms, attributes)
        self.signs, self.subjects, self.doc_sentences = page.signs, page.subjects, page.doc_sentences
        # These count characters through the whole batch, with room between its documents.
        self.doc_starts, self.invisible = page.doc_starts, gaps.removed
        self.sentence_starts, self.sentence_ends = (
            gaps.past(page.sentence_starts),
            gaps.ahead(page.sentence_ends),
        )
        self.hard_breaks = gaps.past(page.hard_breaks)
        regions, self.marked, self.reaching = page.characters.markup
        self.region_edges: Indices = np.array([region[:2] for region in regions], np.int64).reshape(-1)

    def is_prose(self, doc: int, position: int) -> bool:
        """Whether that character lies outside all code, markup and addresses."""
        if self.region_edges.searchsorted(self.doc_starts.item(doc) + position, "right") % 2:
            return False
        return not in_address(self._texts.text(doc), position)

    @cached_property
    def _invisible_bounds(self) -> dict[int, slice]:
        bounds = self.invisible.searchsorted(self.doc_starts)
        return {doc: slice(*bounds[doc : doc + 2]) for doc in np.flatnonzero(np.diff(bounds)).tolist()}

    def visible(self, doc: int) -> Visible | None:
        """The document without its invisible characters, if it has any."""
        if doc not in self._texts.visible and (own := self._invisible_bounds.get(doc)):
            removed = self.invisible[own] - self.doc_starts[doc]
            self._texts.visible[doc] = Visible.of(self._texts.utf8, doc, removed)
        return self._texts.visible.get(doc)


def _blocks(sentences: Indices) -> list[slice]:
    """The matches, cut between sentences, since the rules take about a kilobyte for each."""
    cuts = np.unique(sentences.searchsorted(sentences[_BLOCK_MATCHES::_BLOCK_MATCHES]))
    return [slice(*ends) for ends in pairwise([0, *cuts[cuts > 0].tolist(), len(sentences)])]


def _hits(matches: Context) -> tuple[Terms, Attributes]:
    in_sentence = matches.last < matches.sentence_end
    return _terms(matches, in_sentence), _attributes(matches, in_sentence)


def _joined(hits: list[tuple[Terms, Attributes]]) -> tuple[Terms, Attributes]:
    terms, attributes = (map(np.concatenate, zip(*own, strict=True)) for own in zip(*hits, strict=True))
    return Terms._make(terms), Attributes._make(attributes)


def _spans(page: Page, starts: Indices, ends: Indices, docs: Indices) -> Indices:
    origins, gaps = page.doc_starts.take(docs), page.characters.gaps
    return np.stack([gaps.past(starts) - origins, gaps.ahead(ends) - origins], axis=1)


def _hit_spans(hits: Context) -> Indices:
    return _spans(hits.page, hits.start, hits.end, hits.page.sentence_doc.take(hits.sentence))


def _terms(matches: Context, in_sentence: Mask) -> Terms:
    """A hit for each group that lists a matched word."""
    index = matches.page.index
    listed = np.diff(index.first_entry).take(matches.entry)
    unmasked = matches.where(index.is_masked.take(matches.entry), _lacks_mask)
    found = _outermost(matches, in_sentence & (listed > 0) & ~unmasked)
    counts = listed.take(found)
    hits = matches.only(np.repeat(found, counts))
    hits.entry = index.entry_at.take(runs(index.first_entry.take(matches.entry.take(found)), counts))
    exclusions = matches.only(np.flatnonzero(in_sentence & index.is_exclusion.take(matches.entry)))
    return Terms(hits.sentence, _hit_spans(hits), hits.entry, decide(hits, _excluded(hits, exclusions)))


def _lacks_mask(matches: Context) -> Mask:
    """The words of "w*men" are also those of "w men"."""
    return ~MASK.take(matches.page.codes.take(matches.page.words.ends[matches.first]))


def _excluded(terms: Context, found: Context) -> Mask:
    """Whether each hit begins inside one of the phrases `found` that its own group rules out."""
    index, codes = terms.page.index, terms.page.codes
    low = terms.first.searchsorted(found.first)
    counts = terms.first.searchsorted(found.last, "right") - low
    hits, nodes, starts = runs(low, counts), found.entry.repeat(counts), found.start.repeat(counts)
    groups = index.entry_group.take(terms.entry.take(hits))
    holds = index.always_excludes[nodes, groups]
    for i in np.flatnonzero(~holds).tolist():
        spellings = index.exact_exclusions.get((nodes.item(i), groups.item(i)), ())
        start = starts.item(i)
        holds[i] = any(all(codes.item(start + at) == mark for at, mark in marks) for marks in spellings)
    excluded = np.zeros(len(terms), np.bool_)
    excluded[hits[holds]] = True
    return excluded


def _attributes(matches: Context, in_sentence: Mask) -> Attributes:
    ids = matches.page.index.attribute_at.take(matches.entry)
    found = _outermost(matches, in_sentence & (ids >= 0))
    hits = matches.only(found)
    kept = np.flatnonzero(~left_out(hits))
    return Attributes(hits.sentence[kept], _hit_spans(hits)[kept], ids[found[kept]], negated(hits)[kept])


def _outermost(matches: Context, wanted: Mask) -> Indices:
    """The wanted matches, less those that begin inside another."""
    which = np.flatnonzero(wanted)
    reached = np.maximum.accumulate(np.concatenate([[-1], matches.last[which]]))[:-1]
    return which[matches.first[which] > reached]
