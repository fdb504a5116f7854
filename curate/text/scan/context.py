"""A batch as numbered words, and what stands around each hit, as arrays, so that a rule judges all hits at once."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from curate.base.numbers import runs
from curate.text.batch import Indices, Utf8
from curate.text.scan.characters import CAPITAL, DIGIT, NEWLINE, SMALL, SPACE, Characters, Codes, Mask, one_of
from curate.text.scan.document_topics import Signs, subject_words, subjects_of
from curate.text.scan.sentences import boundaries
from curate.text.scan.word_tables import Index
from curate.text.scan.words import Words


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


_Method = TypeVar("_Method", bound=Callable[..., Any])
_JOINING = one_of(" -")


def _gap_marks() -> Codes:
    """The mark that stands for a gap between words, by the two characters after the first word."""
    second, first = np.divmod(np.arange(1 << 16), 256)
    wide = ~(CAPITAL | SMALL | DIGIT)[second]
    marks = np.where(wide & (first == SPACE), second, first).astype(np.uint8)
    marks[marks == NEWLINE] = SPACE
    marks[wide & (marks == ord("-"))] = ord("~")
    return marks


_GAP_MARKS = _gap_marks()


def _remembered(method: _Method) -> _Method:
    @wraps(method)
    def recall(self: Any, *args: object) -> Any:
        key = (method, args)
        known = self._memo.get(key)
        if known is None:
            known = self._memo[key] = method(self, *args)
        return known

    return cast(_Method, recall)


class Context:
    """Some hits. An offset counts words from a hit: -1 is the word before it, 0 its own first, 1 the next.

    Nothing outside a hit's sentence is seen through an offset.
    """

    def __init__(self, page: Page, first: Indices, last: Indices, sentence: Indices, entry: Indices) -> None:
        self.page, self.first, self.last, self.sentence, self.entry = page, first, last, sentence, entry
        self.sentence_first = page.sentence_words.take(sentence)
        self.sentence_end = page.sentence_words[1:].take(sentence)
        self.start: Indices = page.words.starts[first].astype(np.int64)
        self.end: Indices = page.words.ends[last].astype(np.int64)
        self._memo: dict[object, Any] = {}
        # The hits that these were picked from, and which they are.
        self._source: tuple[Context, Indices] | None = None

    def __len__(self) -> int:
        return len(self.first)

    def only(self, which: Indices) -> "Context":
        columns = self.first, self.last, self.sentence, self.entry
        some = Context(self.page, *(column.take(which) for column in columns))
        some._source = self, which
        return some

    def where(self, possible: Mask, test: Callable[["Context"], Mask]) -> Mask:
        """`possible & test(self)`, for a dear test that few hits need."""
        found, which = possible.copy(), possible.nonzero()[0]
        if len(which):
            found[which] = test(self.only(which))
        return found

    @_remembered
    def term(self, *traits: str) -> Mask:
        """Whether the hit's term has any of the traits: a form, "kind K", "also SENSE" and so on."""
        return self.page.index.entries_with(*traits).take(self.entry)

    @_remembered
    def exists(self, offset: int) -> Mask:
        if offset > 0:
            return self.last + offset < self.sentence_end
        return self.first + offset >= self.sentence_first

    @_remembered
    def position(self, offset: int) -> Indices:
        return (self.last if offset > 0 else self.first) + offset * self.exists(offset)

    @_remembered
    def ids(self, offset: int) -> Indices:
        return np.multiply(self.page.ids.take(self.position(offset)), self.exists(offset), dtype=np.int64)

    def word(self, offset: int, *classes: str) -> Mask:
        return self.page.index.words_of(*classes).take(self.ids(offset))

    def near(self, reach: int, *classes: str) -> Mask:
        offsets = [*range(-reach, 0), *range(1, reach + 1)]
        return np.logical_or.reduce([self.word(offset, *classes) for offset in offsets])

    @_remembered
    def letter(self, offset: int, index: int) -> Codes:
        """A character of the word, or of what is around it: 0 is its first, -1 the one before that."""
        return self.page.codes.take(self.page.words.starts[self.position(offset)] + index) * self.exists(
            offset
        )

    @_remembered
    def ending(self, offset: int, index: int) -> Codes:
        """The same from the word's end: -1 is its last character, 0 the one after that."""
        word = self.position(offset) if offset else self.last
        return self.page.codes.take(self.page.words.ends[word] + index) * self.exists(offset)

    def ends_in(self, offset: int, *suffixes: str) -> Mask:
        """Whether the word has six letters or more, and one of the suffixes, of four at most."""
        words, position = self.page.words, self.position(offset)
        ends = words.ends[position]
        tails = self.page.fours[ends - 4]
        found = np.zeros(len(self), np.bool_)
        for suffix in suffixes:
            found |= tails >> 8 * (4 - len(suffix)) == int.from_bytes(suffix.encode(), "little")
        return found & (ends - words.starts[position] >= 6) & self.exists(offset)

    def is_number(self, offset: int) -> Mask:
        return DIGIT.take(self.letter(offset, 0))

    def all_capitals(self, offset: int) -> Mask:
        return CAPITAL.take(self.letter(offset, 0)) & CAPITAL.take(self.letter(offset, 1))

    def _runs_on(self, offset: int) -> Mask:
        return self.all_capitals(offset) & ~self.gap(offset, "-(/")

    @cached_property
    def shouted(self) -> Mask:
        """In a run of capitals, or a Headline That Is Capitalised, where case tells nothing."""
        if self._source:
            return self._source[0].shouted.take(self._source[1])
        opening = self.first - self.sentence_first <= 1
        return self.where(self.all_capitals(0), Context._among_capitals) | self.where(
            opening, Context._in_headline
        )

    def _among_capitals(self) -> Mask:
        return self._runs_on(-1) | self._runs_on(1)

    def _in_headline(self) -> Mask:
        first, second = (self.word(at, "auxiliary") & CAPITAL.take(self.letter(at, 0)) for at in (1, 2))
        return self.where(first, lambda hit: hit._opens_with(1)) | self.where(
            second, lambda hit: hit._opens_with(2)
        )

    def _opens_with(self, offset: int) -> Mask:
        return self.joined(offset) & (self.letter(0, -1) != ord('"'))

    @_remembered
    def capital(self, offset: int) -> Mask:
        return CAPITAL.take(self.letter(offset, 0)) & ~self.shouted

    @_remembered
    def _gap(self, offset: int) -> Codes:
        left = self.position(offset) - 1 if offset > 0 else self.position(offset)
        return _GAP_MARKS.take(self.page.fours[self.page.words.ends[left]] & 0xFFFF) * self.exists(offset)

    def gap(self, offset: int, marks: str) -> Mask:
        """Whether the word is parted from its neighbour on the hit's side by one of the marks."""
        return one_of(marks).take(self._gap(offset))

    @_remembered
    def joined(self, offset: int) -> Mask:
        """Whether only spaces and hyphens lie between the words from the hit to this one."""
        here = _JOINING.take(self._gap(offset))
        return here if abs(offset) == 1 else here & self.joined(offset - (1 if offset > 0 else -1))

    def next_to(self, offset: int, *classes: str) -> Mask:
        return self.joined(offset) & self.word(offset, *classes)

    @_remembered
    def in_sentence(self, name: str) -> Indices:
        """How many other words of the sentence are in the class."""
        return self.count(name, self.sentence_first, self.sentence_end) - self.word(0, name)

    def count(self, name: str, starts: Indices, ends: Indices) -> Indices:
        """How many words of the class lie in a range of words of each hit's sentence."""
        ids, shifts = self._sentences
        members = self.page.index.words_of(name).take(ids).nonzero()[0]
        return members.searchsorted(ends + shifts) - members.searchsorted(starts + shifts)

    @cached_property
    def _sentences(self) -> tuple[Indices, Indices]:
        """The words of the hits' sentences, each sentence once; and by hit, how far its own have moved."""
        lengths = (self.sentence_end - self.sentence_first) * (np.diff(self.sentence, prepend=-1) > 0)
        ids = self.page.ids.take(runs(self.sentence_first, lengths)).astype(np.int64)
        return ids, np.cumsum(lengths) - self.sentence_end

    def subjects(self) -> Mask:
        """By hit and subject, whether its document is about that."""
        return self.page.subjects.take(self.page.sentence_doc.take(self.sentence), axis=0)
