"""Sentence boundaries, found for a whole batch at once."""

from functools import cache

import numpy as np

from curate.text.batch import Indices
from curate.text.characters import CAPITAL, DIGIT, NEWLINE, SMALL, SPACE, Characters, Codes, Mask, one_of
from curate.text.language import english
from curate.text.words import Vocabulary, Words

_STOP = ord(".")
_CLOSER = one_of("\"')]")
_OPENER = one_of("\"'([")
_SPACE = one_of(" ")
_BLANK = one_of(" \n")
_GOES_ON = one_of(",;:.)]!?")
_MID_SENTENCE = SMALL | CAPITAL | DIGIT | one_of(",;")
# Prose that was wrapped to fit a page has lines of about these lengths.
_WRAPPED_WIDTHS = (50, 120)


def split(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. Together they hold all of the text but white space."""
    characters = Characters.of_texts([text])
    starts, ends = (positions - characters.doc_starts[0] for positions in boundaries(Words(characters)))
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def boundaries(words: Words) -> tuple[Indices, Indices]:
    """Where sentences start and end in `words.codes`."""
    codes = words.codes
    marks = np.flatnonzero((codes == _STOP) | (codes == NEWLINE) | (codes == ord("?")) | (codes == ord("!")))
    is_newline = codes[marks] == NEWLINE
    cuts = np.concatenate([_line_ends(words, marks[is_newline]), _sentence_ends(words, marks[~is_newline])])
    cuts.sort(kind="stable")
    return _trimmed(codes, cuts[:-1], cuts[1:])


@cache
def _word_classes() -> tuple[Vocabulary, dict[str, Mask]]:
    classes = english().sentences
    vocabulary = Vocabulary(word for words in classes.values() for word in words)
    return vocabulary, {name: vocabulary.table(words) for name, words in classes.items()}


def _classes(words: Words, which: Indices, touching: Mask) -> dict[str, Mask]:
    vocabulary, tables = _word_classes()
    ids = (vocabulary.find(words.keys(which)) * touching).astype(np.int64)
    return {name: table.take(ids) for name, table in tables.items()}


def _past(codes: Codes, positions: Indices, kind: Mask, most: int) -> Indices:
    for _ in range(most):
        positions = positions + kind.take(codes.take(positions))
    return positions


def _line_ends(words: Words, newlines: Indices) -> Indices:
    """Every line break ends a sentence, but those of wrapped prose."""
    codes = words.codes
    widths = np.diff(newlines, prepend=0)
    full = np.flatnonzero((widths >= _WRAPPED_WIDTHS[0]) & (widths <= _WRAPPED_WIDTHS[1]))
    breaks = newlines[full]
    ends = breaks - (codes[breaks - 1] == SPACE)
    last_word = words.first_from(ends) - 1
    dangling = _classes(words, last_word, words.ends[last_word] == ends)["dangling"]
    dangling &= SMALL[codes[words.starts[last_word]]]
    following = codes[_past(codes, breaks + 1, _SPACE, 4)]
    wrapped = _MID_SENTENCE[codes[ends - 1]] & (SMALL[following] | (dangling & ~_BLANK[following]))
    return np.delete(newlines, full[wrapped])


def _past_footnotes(codes: Codes, positions: Indices) -> Indices:
    """A "[12]" after a full stop belongs to the sentence before it."""
    noted = np.flatnonzero(codes[positions] == ord("["))
    for _ in range(5):
        closing = _past(codes, positions[noted] + 1, DIGIT, 3)
        closed = (codes[positions[noted]] == ord("[")) & (codes[closing] == ord("]"))
        noted = noted[closed]
        positions[noted] = closing[closed] + 1
    return positions


def _sentence_ends(words: Words, marks: Indices) -> Indices:
    """Of the full stops, question marks and exclamation marks, where those that end a sentence do so."""
    codes = words.codes
    ends = _past_footnotes(codes, _past(codes, marks + 1, _CLOSER, 3))
    spaced = codes[ends] == SPACE
    # A space is often lost between sentences: "ended.The next".
    possible = np.flatnonzero(spaced | (CAPITAL[codes[marks + 1]] & SMALL[codes[marks - 1]]))
    marks, ends, spaced = marks[possible], ends[possible], spaced[possible]
    is_stop, bare = codes[marks] == _STOP, ends == marks + 1

    word = words.first_from(marks) - 1
    touching = words.ends[word] == marks
    before = _classes(words, word, touching & is_stop)
    word_start = words.starts[word]
    length, initial, lead_in = marks - word_start, codes[word_start], codes[word_start - 1]

    resumes = _past(codes, ends, _SPACE, 3)
    next_start = _past(codes, resumes, _OPENER, 2)
    following = codes[next_start]
    # Past a footnote this is no word's start, and so of no class.
    after = _classes(words, word + 1, words.starts[word + 1] == next_start)
    opens = after["opener"] & CAPITAL[following] & (codes[words.ends[word + 1]] != _STOP)

    stopped_word = touching & is_stop
    letter = stopped_word & (length == 1) & ~DIGIT[initial] & (lead_in != ord("'"))
    dotted = stopped_word & (length <= 2) & (lead_in == _STOP) & ~DIGIT[initial]
    numbering = before["numbering_abbreviation"] & DIGIT[following]
    abbreviated = letter | dotted | numbering | before["abbreviation"]
    # "e.g." and "i.e." lead on; "a.m." is too rare at the end to tell from them.
    joining = before["joining_abbreviation"] | (dotted & letter & SMALL[initial] & ~before["time_ending"])
    list_number = stopped_word & DIGIT[initial] & (length <= 2) & (lead_in == NEWLINE)
    aside = ~is_stop & ((codes[marks - 1] == ord("(")) | (codes[resumes] == ord("(")))
    # Lower case begins a sentence only in text that is written without capitals.
    uncased = touching & bare & SMALL[initial] & after["opener"]
    plausible = np.where(SMALL[following], uncased, ~_GOES_ON[following]) & ~aside & ~list_number
    return ends[plausible & ~joining & (opens | (spaced & ~abbreviated))]


def _trimmed(codes: Codes, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """The spans without their outer white space, less those that hold nothing else."""
    starts = starts + _BLANK[codes[starts]]
    filled = starts < ends
    starts, ends = starts[filled], ends[filled]
    for index in np.flatnonzero(_BLANK[codes[starts]] | _BLANK[codes[ends - 1]]).tolist():
        text = codes[starts[index] : ends[index]].tobytes().lstrip()
        starts[index] = ends[index] - len(text)
        ends[index] = starts[index] + len(text.rstrip())
    filled = starts < ends
    return starts[filled], ends[filled]
