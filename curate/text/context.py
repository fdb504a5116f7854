"""What stands around each of many hits, as arrays, so that a rule is one expression for all of them."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from curate.text.batch import Indices
from curate.text.characters import CAPITAL, DIGIT, NEWLINE, SMALL, SPACE, Characters, Codes, Mask, one_of
from curate.text.index import Index
from curate.text.sentences import boundaries
from curate.text.words import Words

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


class Page:
    """A batch as numbered words, in sentences, in documents."""

    def __init__(self, characters: Characters, index: Index) -> None:
        self.index = index
        self.codes = characters.codes
        # Every four characters in a row, as an unaligned view.
        self.fours = np.ndarray(len(self.codes) - 3, "<u4", self.codes, strides=1)
        self.words = Words(characters)
        self.ids = index.vocabulary.find_all(self.words)
        self.sentence_starts, self.sentence_ends = boundaries(self.words)
        self.sentence_doc = characters.doc_starts.searchsorted(self.sentence_starts, "right") - 1
        # The first word of each sentence, and of one more.
        self.sentence_words = np.append(self.words.first_from(self.sentence_starts), len(self.words) - 1)
        self.doc_lengths = np.diff(self.words.first_from(characters.doc_starts))
        self._memo: dict[object, Any] = {}

    def sentence_of(self, words: Indices) -> Indices:
        return self.sentence_words.searchsorted(words, "right") - 1

    @cached_property
    def quotes(self) -> Indices:
        """Where quotation marks stand, with one more before the text and one after."""
        return np.concatenate([[0], np.flatnonzero(self.codes == ord('"')), [len(self.codes) - 1]])

    def count(self, name: str, starts: Indices, ends: Indices) -> Indices:
        """How many words of a counted class lie in each range of words."""
        positions, ids, _ = self._counted
        positions = positions[self.index.words_of(name).take(ids)]
        return positions.searchsorted(ends) - positions.searchsorted(starts)

    @_remembered
    def by_sentence(self, name: str) -> Indices:
        return np.bincount(self._sentences_with(name), minlength=len(self.sentence_doc))

    @_remembered
    def by_document(self, name: str) -> Indices:
        return np.bincount(self.sentence_doc[self._sentences_with(name)], minlength=len(self.doc_lengths))

    @_remembered
    def _sentences_with(self, name: str) -> Indices:
        _, ids, sentences = self._counted
        return sentences[self.index.words_of(name).take(ids)]

    @cached_property
    def _counted(self) -> tuple[Indices, Indices, Indices]:
        positions = np.flatnonzero(self.index.counted.take(self.ids))
        return positions, self.ids[positions].astype(np.int64), self.sentence_of(positions)


class Context:
    """Some hits. An offset counts words from a hit: -1 is the word before it, 0 its own first, 1 the next.

    Nothing outside a hit's sentence is seen through an offset.
    """

    def __init__(self, page: Page, first: Indices, last: Indices, sentence: Indices, entry: Indices) -> None:
        self.page, self.first, self.last, self.sentence, self.entry = page, first, last, sentence, entry
        self.sentence_first = page.sentence_words[sentence]
        self.sentence_end = page.sentence_words[sentence + 1]
        self.start, self.end = page.words.starts[first], page.words.ends[last]
        self._memo: dict[object, Any] = {}

    def __len__(self) -> int:
        return len(self.first)

    def only(self, which: Indices) -> "Context":
        return Context(
            self.page, self.first[which], self.last[which], self.sentence[which], self.entry[which]
        )

    @_remembered
    def term(self, *traits: str) -> Mask:
        """Whether the hit's term has any of the traits: a form, "kind K", "also SENSE" and so on."""
        return self.page.index.entries_with(*traits)[self.entry]

    @_remembered
    def exists(self, offset: int) -> Mask:
        if offset > 0:
            return self.last + offset < self.sentence_end
        return self.first + offset >= self.sentence_first

    @_remembered
    def position(self, offset: int) -> Indices:
        return (self.last if offset > 0 else self.first) + offset * self.exists(offset)

    @_remembered
    def _ids(self, offset: int) -> Indices:
        return self.page.ids[self.position(offset)].astype(np.int64) * self.exists(offset)

    def word(self, offset: int, *classes: str) -> Mask:
        return self.page.index.words_of(*classes)[self._ids(offset)]

    def near(self, reach: int, *classes: str) -> Mask:
        offsets = [*range(-reach, 0), *range(1, reach + 1)]
        return np.logical_or.reduce([self.word(offset, *classes) for offset in offsets])

    @_remembered
    def letter(self, offset: int, index: int) -> Codes:
        """A character of the word, or of what is around it: 0 is its first, -1 the one before that."""
        return self.page.codes[self.page.words.starts[self.position(offset)] + index] * self.exists(offset)

    @_remembered
    def ending(self, offset: int, index: int) -> Codes:
        """The same from the word's end: -1 is its last character, 0 the one after that."""
        word = self.position(offset) if offset else self.last
        return self.page.codes[self.page.words.ends[word] + index] * self.exists(offset)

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
        return DIGIT[self.letter(offset, 0)]

    def all_capitals(self, offset: int) -> Mask:
        return CAPITAL[self.letter(offset, 0)] & CAPITAL[self.letter(offset, 1)]

    def _runs_on(self, offset: int) -> Mask:
        return self.all_capitals(offset) & ~self.gap(offset, "-(/")

    @cached_property
    def shouted(self) -> Mask:
        """In a run of capitals, or a Headline That Is Capitalised, where case tells nothing."""
        capitals = self.all_capitals(0) & (self._runs_on(-1) | self._runs_on(1))
        headline = np.zeros(len(self), np.bool_)
        for offset in (1, 2):
            headline |= self.word(offset, "auxiliary") & CAPITAL[self.letter(offset, 0)] & self.joined(offset)
        return capitals | (
            headline & (self.first - self.sentence_first <= 1) & (self.letter(0, -1) != ord('"'))
        )

    @_remembered
    def capital(self, offset: int) -> Mask:
        return CAPITAL[self.letter(offset, 0)] & ~self.shouted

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

    def in_sentence(self, name: str) -> Indices:
        """How many other words of the sentence are in a counted class."""
        return self.page.by_sentence(name)[self.sentence] - self.word(0, name)

    def in_document(self, name: str) -> Indices:
        return self.page.by_document(name)[self.page.sentence_doc[self.sentence]]
