"""A batch as numbered words, in sentences, in documents."""

from functools import cached_property

import numpy as np

from curate.text.characters import Characters, Mask
from curate.text.index import Index
from curate.text.sentences import boundaries
from curate.text.subjects import Signs, subject_words, subjects_of
from curate.text.utf8 import Indices, Utf8
from curate.text.words import Words


class Page:
    """`subjects` are those of the documents that the texts were cut from, if they are not whole ones."""

    def __init__(self, text: Utf8, index: Index, subjects: Mask | None = None) -> None:
        self.index = index
        self.characters = Characters(text)
        self.codes, doc_starts = self.characters.codes, self.characters.doc_starts
        # Unlike the other positions here, these count invisible characters.
        self.doc_starts = self.characters.gaps.ahead(doc_starts)
        # Every four characters in a row, as an unaligned view.
        self.fours = np.ndarray(len(self.codes) - 3, "<u4", self.codes, strides=1)
        self.words = Words(self.characters)
        self.ids = index.vocabulary.find(self.words)
        self.sentence_starts, self.sentence_ends, self.hard_breaks = boundaries(
            self.characters, self.words, index.language
        )
        # The first sentence of each document, and of one more.
        self.doc_sentences = self.sentence_starts.searchsorted(doc_starts)
        self.sentence_doc = np.repeat(np.arange(len(self.doc_starts) - 1), np.diff(self.doc_sentences))
        # The first word of each sentence, and of one more.
        self.sentence_words = np.append(self.words.first_from(self.sentence_starts), len(self.words) - 1)
        self.signs = Signs(subject_words(index), self.ids, self.sentence_words)
        if subjects is None:
            subjects = subjects_of(self.signs.between(self.doc_sentences[:-1], self.doc_sentences[1:]))
        self.subjects: Mask = subjects

    def sentence_of(self, words: Indices) -> Indices:
        return self.sentence_words.searchsorted(words, "right") - 1

    @cached_property
    def quotes(self) -> Indices:
        """Where quotation marks stand, with one more before the text and one after."""
        return np.concatenate([[0], self.characters.positions_of('"'), [len(self.codes) - 1]])
