"""A batch's sentences, and every hit of a group's term or an attribute."""

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Batch, Indices, Sentence
from curate.text.mentions.rule import Rule
from curate.text.scan.characters import Mask
from curate.text.scan.word_tables import Index

_VERDICTS = np.array([rule.verdict for rule in Rule], np.int8)


class Terms(NamedTuple):
    sentence: Indices
    span: Indices
    entry: Indices
    rule: NDArray[np.int8]


class Attributes(NamedTuple):
    sentence: Indices
    span: Indices
    id: Indices
    negated: Mask


class Hits:
    """Arrays in the order of the text. A document's part of them never depends on the rest of its batch.

    A `span` is a (start, end) row of indices into the document.
    """

    def __init__(
        self, batch: Batch, index: Index, docs: Indices, spans: Indices, terms: Terms, attributes: Attributes
    ) -> None:
        # The batch remembers its scan. A copy shares its decoded texts without making a cycle.
        self._texts = copy.copy(batch)
        self._texts.memo = {}
        self.index, self.terms, self.attributes = index, terms, attributes
        self.sentence_doc, self.sentence_span = docs, spans
        self.term_sentence, self.term_span, self.term_entry, self.term_rule = terms
        self.attribute_sentence, self.attribute_span, self.attribute_id, self.attribute_negated = attributes
        self.term_group: Indices = index.entry_group.take(terms.entry)
        self.term_is_pronoun: Mask = index.entries_with("pronoun").take(terms.entry)
        self.term_verdict: NDArray[np.int8] = _VERDICTS.take(terms.rule)

    def sentence(self, i: int) -> Sentence:
        doc = self.sentence_doc.item(i)
        return Sentence(
            doc, self.sentence_span.item(i, 0), self.sentence_span.item(i, 1), self._texts.text(doc)
        )

    def sentences(self, which: Indices) -> list[Sentence]:
        docs, (starts, ends) = self.sentence_doc[which].tolist(), self.sentence_span[which].T.tolist()
        return list(map(Sentence, docs, starts, ends, map(self._texts.text, docs)))

    def byte_spans(self, sentences: Indices) -> tuple[Indices, Indices]:
        """Where those sentences start and end in the batch's UTF-8."""
        docs, spans = self.sentence_doc.take(sentences), self.sentence_span.take(sentences, axis=0)
        return self._texts.utf8.byte_offsets(docs, spans[:, 0]), self._texts.utf8.byte_offsets(
            docs, spans[:, 1]
        )

    @cached_property
    def sentence_bytes(self) -> Indices:
        starts, ends = self.byte_spans(np.arange(len(self.sentence_doc)))
        return ends - starts
