"""One pass over a batch: its sentences, and every hit of a group's term or an attribute."""

import copy

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Batch, Indices, Sentence
from curate.text.characters import Characters, Mask
from curate.text.context import Context, Page
from curate.text.index import index_of
from curate.text.lexicon import Lexicon
from curate.text.rules.attributes import left_out, negated
from curate.text.rules.decide import decide
from curate.text.rules.rule import MENTION, NOT_MENTION, UNSETTLED, Rule

__all__ = ["MENTION", "NOT_MENTION", "UNSETTLED", "Scan", "scan"]

_VERDICTS = np.array([rule.verdict for rule in Rule], np.int8)


def scan(batch: Batch, lexicon: Lexicon) -> "Scan":
    key = (Scan, lexicon.fingerprint)
    if key not in batch.memo:
        batch.memo[key] = Scan(batch, lexicon)
    return batch.memo[key]


class Scan:
    """Arrays in the order of the text. A document's part of them never depends on the rest of its batch.

    A `span` is a (start, end) row of indices into the document; other offsets are bytes of `batch.utf8`.
    """

    def __init__(self, batch: Batch, lexicon: Lexicon) -> None:
        # The batch remembers its scan. A copy shares its decoded texts without making a cycle.
        self._texts = copy.copy(batch)
        self._texts.memo = {}
        self.index = index_of(lexicon)
        characters = Characters.of_batch(batch)
        page = Page(characters, self.index)
        self._doc_starts = characters.doc_starts

        def locate(starts: Indices, ends: Indices, docs: Indices) -> tuple[Indices, Indices, Indices]:
            spans = np.stack([starts, ends], axis=1) - self._doc_starts[docs, None]
            return spans, characters.byte_offsets(starts, docs), characters.byte_offsets(ends, docs)

        self.sentence_doc: Indices = page.sentence_doc
        self.sentence_span, self.sentence_start, ends = locate(
            page.sentence_starts, page.sentence_ends, self.sentence_doc
        )
        self.sentence_bytes: Indices = ends - self.sentence_start

        first, last, nodes = self.index.phrases.find(page.words, page.ids)
        matches = Context(page, first, last, page.sentence_of(first), nodes)
        matches = matches.only(np.flatnonzero(last < matches.sentence_end))

        terms = self._terms(matches)
        self.term_sentence: Indices = terms.sentence
        self.term_entry: Indices = terms.entry
        self.term_group: Indices = self.index.entry_group[terms.entry]
        self.term_is_pronoun: Mask = terms.term("pronoun")
        self.term_rule = decide(terms, self._excluded(matches, terms))
        self.term_verdict: NDArray[np.int8] = _VERDICTS[self.term_rule]
        self.term_span, self.term_start, self.term_end = locate(
            terms.start, terms.end, self.sentence_doc[terms.sentence]
        )

        found = _outermost(matches, self.index.attribute_at[matches.entry] >= 0)
        kept = ~left_out(found)
        self.attribute_sentence: Indices = found.sentence[kept]
        self.attribute_id: Indices = self.index.attribute_at[found.entry[kept]]
        self.attribute_negated: Mask = negated(found)[kept]
        self.attribute_span, self.attribute_start, self.attribute_end = locate(
            found.start[kept], found.end[kept], self.sentence_doc[self.attribute_sentence]
        )

    def sentence(self, i: int) -> Sentence:
        doc = int(self.sentence_doc[i])
        start, end = self.sentence_span[i].tolist()
        return Sentence(doc, start, end, self._texts.text(doc))

    def _terms(self, matches: Context) -> Context:
        """A hit for each group that lists a matched word."""
        first_entry = self.index.first_entry
        found = _outermost(matches, first_entry[matches.entry + 1] > first_entry[matches.entry])
        counts = first_entry[found.entry + 1] - first_entry[found.entry]
        hits = found.only(np.repeat(np.arange(len(found)), counts))
        hits.entry = (
            first_entry[hits.entry] + np.arange(len(hits)) - np.repeat(np.cumsum(counts) - counts, counts)
        )
        return hits

    def _excluded(self, matches: Context, terms: Context) -> Mask:
        excluded = np.zeros(len(terms), np.bool_)
        found = matches.only(np.flatnonzero(self.index.is_exclusion[matches.entry]))
        inside = terms.first.searchsorted(found.first), terms.first.searchsorted(found.last, "right")
        for node, start, low, high in np.stack([found.entry, found.start, *inside], axis=1).tolist():
            for group, marks in self.index.exclusions_at[node]:
                if all(matches.page.codes[start + offset] == mark for offset, mark in marks):
                    excluded[low:high] |= self.term_group[low:high] == group
        return excluded


def _outermost(matches: Context, wanted: Mask) -> Context:
    """The wanted matches, less those that begin inside another."""
    which = np.flatnonzero(wanted)
    reached = np.maximum.accumulate(np.concatenate([[-1], matches.last[which]]))[:-1]
    return matches.only(which[matches.first[which] > reached])
