"""Signs of names and titles that several families of rules look for."""

import re
from functools import cache

import numpy as np

from curate.text.lexicon.word_classes import english
from curate.text.scan.characters import Mask, one_of
from curate.text.scan.context import Context

_QUOTE = ord('"')
_LONGEST_TITLE = 100
_DESCRIBING = ("grammar", "modifier", "ethnicity", "proper term")


def opens_clause(hit: Context) -> Mask:
    """Where any word would have a capital."""
    return ~hit.exists(-1) | hit.gap(-1, "\"':(.!?~[*")


def name_before(hit: Context) -> Mask:
    initial = hit.gap(-1, ".") & hit.capital(-1) & (hit.letter(-1, 1) == ord("."))
    # The first word of a sentence has its capital for nothing.
    ordinary = ~hit.exists(-2) & (hit.word(-1, "human_verb", "degree") | hit.ends_in(-1, "ed", "ing", "ly"))
    return initial | (capital_before(hit) & ~hit.word(-1, *_DESCRIBING) & ~ordinary)


def capital_before(hit: Context) -> Mask:
    return hit.joined(-1) & hit.capital(-1)


def name_after(hit: Context) -> Mask:
    regnal_number = hit.word(1, "numeral") & hit.word(2, "of")
    return hit.joined(1) & hit.capital(1) & (~hit.word(1, "grammar") | regnal_number)


def of_name(hit: Context) -> Mask:
    return hit.next_to(1, "of") & (hit.capital(2) | (hit.word(2, "article") & hit.capital(3)))


def name_has(hit: Context, name: str, reach: int) -> Mask:
    """Whether a word of the class is among the capitalised ones that run on from the hit, or back from it."""
    found, running = np.zeros(len(hit), np.bool_), np.ones(len(hit), np.bool_)
    step, link = (1, "possessive_s") if reach > 0 else (-1, "minor")
    for offset in range(step, reach + step, step):
        running &= hit.gap(offset, " -'") & (hit.capital(offset) | hit.word(offset, link))
        found |= running & hit.word(offset, name)
    return found


def after_office(hit: Context) -> Mask:
    return hit.word(-1, "office") & hit.capital(-1) & hit.gap(-1, " .")


def possessive(hit: Context) -> Mask:
    return hit.gap(1, "'")


def determined(hit: Context) -> Mask:
    """After an article or the like, where a bare surname can't stand."""
    owned = hit.word(-1, "possessive_s") & hit.gap(-2, "'")
    counted = hit.is_number(-1) & hit.joined(-1)
    described = hit.next_to(-1, "determiner", "becoming", "modifier", "ethnicity") & ~hit.word(-1, "function")
    return described | owned | counted


def in_quoted_title(hit: Context) -> Mask:
    """Between quotation marks, among capitalised and minor words alone."""
    page = hit.page
    following = page.quotes.searchsorted(hit.start)
    opens, closes = page.quotes[following - 1], page.quotes[following]
    found = (opens >= page.sentence_starts[hit.sentence]) & (closes < page.sentence_ends[hit.sentence])
    found &= closes - opens < _LONGEST_TITLE
    for i in np.flatnonzero(found).tolist():
        found[i] = _title_pattern().fullmatch(page.codes[opens[i] + 1 : closes[i]].tobytes()) is not None
    return found


def quoted_alone(hit: Context) -> Mask:
    after = hit.ending(0, 0)
    closed = (after == _QUOTE) | (one_of(",.!?")[after] & (hit.ending(0, 1) == _QUOTE))
    return (hit.letter(0, -1) == _QUOTE) & closed


@cache
def _title_pattern() -> re.Pattern[bytes]:
    minor = "|".join(english().classes["minor"])
    word = rf"(?:[A-Z0-9\x80-\xff][^ ]*+|(?:{minor})\b)"
    return re.compile(rf"{word}(?: (?:{word}|[^\w ]\S*+))*+".encode())
