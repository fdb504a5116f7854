"""Sentence boundaries, found for a whole batch at once."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from curate.text.batch import Batch, Indices
from curate.text.lexicon.word_classes import Language, english
from curate.text.scan.characters import CAPITAL, DIGIT, NEWLINE, SMALL, SPACE, Characters, Codes, Mask, one_of
from curate.text.scan.words import Vocabulary, Words

_STOP = ord(".")
_CLOSER = one_of("\"')]")
_OPENER = one_of("\"'([")
_SPACE = one_of(" ")
_BLANK = one_of(" \n")
_GOES_ON = one_of(",;:.)]!?")
_MAY_FOLLOW = _SPACE | _CLOSER | CAPITAL | one_of("[")
_MID_SENTENCE = SMALL | CAPITAL | DIGIT | one_of(",;")
# Prose that was wrapped to fit a page has lines of about these lengths.
_WRAPPED_WIDTHS = (50, 120)


class Boundaries(NamedTuple):
    """Positions in the characters' codes."""

    starts: Indices
    ends: Indices
    # The line feeds that end a sentence however the next line begins.
    hard_breaks: Indices


def split(text: str, prose_only: bool = True) -> list[tuple[int, int]]:
    """The start and end of each sentence. They hold all but white space, what is invisible, and what is not prose."""
    return _spans(Characters.of_texts([text], prose_only))[0]


def split_batch(batch: Batch) -> list[list[tuple[int, int]]]:
    """The same for each document."""
    return _spans(Characters(batch.utf8))


def _spans(characters: Characters) -> list[list[tuple[int, int]]]:
    starts, ends, _ = boundaries(characters, Words(characters), english())
    bounds, gaps = starts.searchsorted(characters.doc_starts), characters.gaps
    origins = gaps.ahead(characters.doc_starts)[:-1].repeat(np.diff(bounds))
    spans = list(
        zip((gaps.past(starts) - origins).tolist(), (gaps.ahead(ends) - origins).tolist(), strict=True)
    )
    return [spans[first:end] for first, end in pairwise(bounds.tolist())]


def boundaries(characters: Characters, words: Words, language: Language) -> Boundaries:
    line_ends, soft_breaks = _line_ends(words, language, characters.positions_of("\n"))
    marks = characters.positions_of(".?!")
    plain, doubtful = _plain_stops(words, language, marks)
    cuts = np.concatenate([line_ends, plain + 1, _sentence_ends(words, language, doubtful)])
    cuts.sort(kind="stable")
    feeds = characters.line_feeds
    places = feeds[:-1].searchsorted(soft_breaks)
    hard_breaks = np.delete(feeds, places[feeds[places] == soft_breaks])
    return Boundaries(*_trimmed(words.codes, cuts[:-1], cuts[1:]), hard_breaks)


@lru_cache(maxsize=4)
def _word_classes(language: Language) -> tuple[Vocabulary, dict[str, Mask]]:
    classes = language.sentences
    vocabulary = Vocabulary(word for words in classes.values() for word in words)
    tables = {name: vocabulary.table(words) for name, words in classes.items()}
    return vocabulary, tables | {"shortened": tables["abbreviation"] | tables["joining_abbreviation"]}


def _classes(words: Words, language: Language, which: Indices, touching: Mask) -> dict[str, Mask]:
    vocabulary, tables = _word_classes(language)
    ids = (vocabulary.find(words, which) * touching).astype(np.int64)
    return {name: table.take(ids) for name, table in tables.items()}


def _past(codes: Codes, positions: Indices, kind: Mask, most: int) -> Indices:
    for _ in range(most):
        positions = positions + kind.take(codes.take(positions))
    return positions


def _line_ends(words: Words, language: Language, newlines: Indices) -> tuple[Indices, Indices]:
    """Every line break ends a sentence, but those of wrapped prose. Also the breaks that might be such."""
    codes = words.codes
    widths = np.diff(newlines, prepend=0)
    full = np.flatnonzero((widths >= _WRAPPED_WIDTHS[0]) & (widths <= _WRAPPED_WIDTHS[1]))
    ends = newlines[full] - (codes[newlines[full] - 1] == SPACE)
    unfinished = _MID_SENTENCE.take(codes[ends - 1])
    soft, ends = full[unfinished], ends[unfinished]
    last_word = words.first_from(ends) - 1
    dangling = _classes(words, language, last_word, words.ends[last_word] == ends)["dangling"]
    dangling &= SMALL.take(codes[words.starts[last_word]])
    following = codes[_past(codes, newlines[soft] + 1, _SPACE, 4)]
    wrapped = SMALL.take(following) | (dangling & ~_BLANK.take(following))
    return np.delete(newlines, soft[wrapped]), newlines[soft]


def _plain_stops(words: Words, language: Language, marks: Indices) -> tuple[Indices, Indices]:
    """Sorts out most marks cheaply: those that surely end a sentence there, and those left in doubt."""
    codes = words.codes
    following = codes[1:].take(marks)
    # A line break makes its own cut.
    marks = marks.take(np.flatnonzero(_MAY_FOLLOW.take(following)))
    word = words.first_from(marks) - 1
    plain = (codes[1:].take(marks) == SPACE) & CAPITAL.take(codes[2:].take(marks))
    plain &= (words.ends[word] == marks) & (marks - words.starts[word] > 2)
    vocabulary, tables = _word_classes(language)
    plain &= ~tables["shortened"].take(vocabulary.find(words, word))
    return marks.take(np.flatnonzero(plain)), marks.take(np.flatnonzero(~plain))


def _past_footnotes(codes: Codes, positions: Indices) -> Indices:
    """A "[12]" after a full stop belongs to the sentence before it."""
    noted = np.flatnonzero(codes[positions] == ord("["))
    for _ in range(5):
        closing = _past(codes, positions[noted] + 1, DIGIT, 3)
        closed = (codes[positions[noted]] == ord("[")) & (codes[closing] == ord("]"))
        noted = noted[closed]
        positions[noted] = closing[closed] + 1
    return positions


def _sentence_ends(words: Words, language: Language, marks: Indices) -> Indices:
    """Of the full stops, question marks and exclamation marks, where those that end a sentence do so."""
    codes = words.codes
    ends = _past_footnotes(codes, _past(codes, marks + 1, _CLOSER, 3))
    spaced = codes[ends] == SPACE
    # A space is often lost between sentences: "ended.The next".
    possible = np.flatnonzero(spaced | (CAPITAL.take(codes[marks + 1]) & SMALL.take(codes[marks - 1])))
    marks, ends, spaced = marks[possible], ends[possible], spaced[possible]
    is_stop, bare = codes[marks] == _STOP, ends == marks + 1

    word = words.first_from(marks) - 1
    touching = words.ends[word] == marks
    before = _classes(words, language, word, touching & is_stop)
    word_start = words.starts[word]
    length, initial, lead_in = marks - word_start, codes[word_start], codes[word_start - 1]

    resumes = _past(codes, ends, _SPACE, 3)
    next_start = _past(codes, resumes, _OPENER, 2)
    following = codes[next_start]
    # Past a footnote this is no word's start, and so of no class.
    after = _classes(words, language, word + 1, words.starts[word + 1] == next_start)
    opens = after["opener"] & CAPITAL.take(following) & (codes[words.ends[word + 1]] != _STOP)

    stopped_word = touching & is_stop
    letter = stopped_word & (length == 1) & ~DIGIT.take(initial) & (lead_in != ord("'"))
    dotted = stopped_word & (length <= 2) & (lead_in == _STOP) & ~DIGIT.take(initial)
    numbering = before["numbering_abbreviation"] & DIGIT.take(following)
    abbreviated = letter | dotted | numbering | before["abbreviation"]
    # "e.g." and "i.e." lead on; "a.m." is too rare at the end to tell from them.
    joining = before["joining_abbreviation"] | (
        dotted & letter & SMALL.take(initial) & ~before["time_ending"]
    )
    list_number = stopped_word & DIGIT.take(initial) & (length <= 2) & (lead_in == NEWLINE)
    aside = ~is_stop & ((codes[marks - 1] == ord("(")) | (codes[resumes] == ord("(")))
    # Lower case begins a sentence only in text that is written without capitals.
    uncased = touching & bare & SMALL.take(initial) & after["opener"]
    plausible = np.where(SMALL.take(following), uncased, ~_GOES_ON.take(following)) & ~aside & ~list_number
    return ends[plausible & ~joining & (opens | (spaced & ~abbreviated))]


def _trimmed(codes: Codes, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """The spans without their outer white space, less those that hold nothing else."""
    starts = starts + (codes.take(starts) <= SPACE)
    ends = ends - (codes.take(ends - 1) <= SPACE)
    filled = np.flatnonzero(starts < ends)
    starts, ends = starts.take(filled), ends.take(filled)
    for index in np.flatnonzero((codes.take(starts) <= SPACE) | (codes.take(ends - 1) <= SPACE)).tolist():
        text = codes[starts[index] : ends[index]].tobytes().lstrip()
        starts[index] = ends[index] - len(text)
        ends[index] = starts[index] + len(text.rstrip())
    filled = np.flatnonzero(starts < ends)
    return starts.take(filled), ends.take(filled)
