"""Capitalised hits: in the name of a person, place, body or work, or just at the start of a sentence."""

import re
from functools import cache

import numpy as np

from curate.text.characters import CAPITAL, Mask, one_of
from curate.text.context import Context
from curate.text.language import english
from curate.text.rules.rule import Rule, Rulings

_QUOTE = ord('"')
_LONGEST_TITLE = 100
_DESCRIBING = ("grammar", "modifier", "ethnicity", "proper term")


def opens_clause(hit: Context) -> Mask:
    """Where any word would have a capital."""
    return ~hit.exists(-1) | hit.gap(-1, "\"':(.!?~[*")


def name_before(hit: Context) -> Mask:
    initial = hit.gap(-1, ".") & hit.capital(-1) & (hit.letter(-1, 1) == ord("."))
    # The first word of a sentence has its capital for nothing.
    ordinary = ~hit.exists(-2) & (hit.word(-1, "human_verb", "degree") | ends_in(hit, -1, "ed", "ing", "ly"))
    return initial | (hit.joined(-1) & hit.capital(-1) & ~hit.word(-1, *_DESCRIBING) & ~ordinary)


def name_after(hit: Context) -> Mask:
    return (
        hit.joined(1)
        & hit.capital(1)
        & (~hit.word(1, "grammar") | hit.word(1, "numeral") & hit.word(2, "of"))
    )


def after_office(hit: Context) -> Mask:
    return hit.word(-1, "office") & hit.capital(-1) & hit.gap(-1, " .")


def possessive(hit: Context) -> Mask:
    return hit.gap(1, "'")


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


@cache
def _title_pattern() -> re.Pattern[bytes]:
    minor = "|".join(english().classes["minor"])
    word = rf"(?:[A-Z0-9\x80-\xff][^ ]*+|(?:{minor})\b)"
    return re.compile(rf"{word}(?: (?:{word}|[^\w ]\S*+))*+".encode())


def quoted_alone(hit: Context) -> Mask:
    after = hit.ending(0, 0)
    closed = (after == _QUOTE) | (one_of(",.!?")[after] & (hit.ending(0, 1) == _QUOTE))
    return (hit.letter(0, -1) == _QUOTE) & closed


def ends_in(hit: Context, offset: int, *suffixes: str) -> Mask:
    """Whether a word of six letters or more has one of the suffixes."""
    words, position = hit.page.words, hit.position(offset)
    found = np.zeros(len(hit), np.bool_)
    for suffix in suffixes:
        letters = [hit.ending(offset, i - len(suffix)) == ord(letter) for i, letter in enumerate(suffix)]
        found |= np.logical_and.reduce(letters)
    return found & (words.ends[position] - words.starts[position] >= 6)


def _name_has(hit: Context, name: str, direction: int, reach: int) -> Mask:
    """Whether the capitalised words that run on from the hit hold one of the class."""
    found, running = np.zeros(len(hit), np.bool_), np.ones(len(hit), np.bool_)
    for offset in range(direction, direction * (reach + 1), direction):
        linking = hit.word(offset, "possessive_s") if direction > 0 else hit.word(offset, "minor")
        running &= hit.gap(offset, " -'") & (hit.capital(offset) | linking)
        found |= running & hit.word(offset, name)
    return found


def _of_name(hit: Context) -> Mask:
    return hit.next_to(1, "of") & (hit.capital(2) | (hit.word(2, "article") & hit.capital(3)))


def _determined(hit: Context) -> Mask:
    """After an article or the like, where a bare surname can't stand."""
    described = hit.next_to(-1, "modifier", "ethnicity") | hit.is_number(-1) & hit.joined(-1)
    owned = hit.word(-1, "possessive_s") & hit.gap(-2, "'")
    return hit.next_to(-1, "determiner", "becoming") | described | owned


def pronoun_rulings(hit: Context) -> Rulings:
    yield Rule.TITLED, hit.next_to(1, "honorific") & hit.capital(1)
    yield Rule.WORK, in_quoted_title(hit)
    inside = ~opens_clause(hit)
    yield Rule.NAME, inside & hit.joined(-1) & hit.capital(-1) & (name_before(hit) | hit.capital(1))


def proper_rulings(hit: Context) -> Rulings:
    """For groups whose terms refer to them even inside a name, as a religion's do."""
    before, after = name_before(hit), name_after(hit)
    peoples = hit.next_to(1, "ethnicity", "proper term") | hit.next_to(-1, "ethnicity", "proper term")
    body = _name_has(hit, "body", 1, 4)
    yield Rule.WORK, in_quoted_title(hit) & ~quoted_alone(hit) & ~peoples & ~body
    yield Rule.BODY, body
    person = hit.term("also name") & ~hit.term("plural")
    yield Rule.NAME, person & after_office(hit)
    yield Rule.NAME, hit.term("also name", "kind building") & _name_has(hit, "place", 1, 1)
    yield Rule.TITLED, hit.term("kind clergy") & (after | _of_name(hit))
    yield Rule.TERM, hit.term("proper") & peoples & ~before
    yield from _person_or_group(hit, person, before, after)
    follows_name = hit.capital(-1) & hit.joined(-1) & ~hit.word(-1, "grammar") | hit.word(-1, "possessive_s")
    named = before | after | ~hit.term("proper") & (_of_name(hit) | follows_name)
    yield Rule.BODY, named | (hit.word(-1, "of") & hit.capital(-2) & hit.word(-2, "body"))


def _person_or_group(hit: Context, person: Mask, before: Mask, after: Mask) -> Rulings:
    adjective = hit.term("adjective")
    yield Rule.BODY, person & after & hit.word(1, "people", "society")
    bare = person & ~_determined(hit)
    # A full name ends at a comma or a verb, where an adjective's phrase goes on to a noun.
    goes_on = hit.joined(2) & ~hit.word(2, "grammar", "human_verb") & ~hit.capital(2) & ~ends_in(hit, 2, "ed")
    abstract = ends_in(hit, 1, "ism", "ity", "tion", "ment", "ous", "ing", "ic", "al", "ans", "ists")
    placed = hit.word(-1, "preposition") & ~hit.word(-1, "by", "with")
    yield Rule.NAME, bare & after & ~abstract & ~placed & ~(goes_on & hit.exists(-1))
    yield Rule.NAME_OR_GROUP, person & after & ~abstract & ~hit.next_to(-1, "determiner")
    describes = adjective & (hit.next_to(1, "people", "society", "body") | after & abstract)
    describes |= hit.word(-2, "determiner") | ends_in(hit, -1, "ic", "al", "ese", "ish") | hit.gap(1, "-")
    yield Rule.TERM, person & before & describes & ~after
    yield Rule.NAME, person & before & ~describes & ~hit.word(-1, "body", "place") & ~hit.gap(-1, "-")
    acts = (
        hit.next_to(1, "auxiliary", "human_verb") | (hit.joined(1) & ends_in(hit, 1, "ed")) | possessive(hit)
    )
    subject = ~hit.joined(-1) | hit.word(-1, "function")
    yield Rule.NAME, bare & (subject | possessive(hit)) & _lives(hit)
    ends_phrase = ~hit.joined(1) | hit.word(1, "grammar") & ~hit.word(1, "conjunction")
    yield (
        Rule.NAME,
        bare & hit.term("countable") & ends_phrase & hit.next_to(-1, "human_verb") & ~hit.gap(1, ",-/"),
    )
    yield Rule.NAME, bare & hit.term("countable") & acts & (subject | possessive(hit)) & ~hit.gap(1, "-")


def _lives(hit: Context) -> Mask:
    return hit.next_to(1, "life_verb") | hit.word(1, "auxiliary") & hit.next_to(2, "life_verb")


def common_rulings(hit: Context) -> Rulings:
    """For terms that in a name are mostly just part of the name."""
    before, after = name_before(hit), name_after(hit)
    yield Rule.WORK, in_quoted_title(hit)
    rank, plural = hit.term("kind rank"), hit.term("plural")
    courtesy = hit.term("kind title") & ~rank & hit.gap(1, " .") & CAPITAL[hit.letter(1, 0)]
    yield Rule.NAME, courtesy & hit.word(1, "territory", "topic country bearers")
    yield Rule.COURTESY, courtesy

    body = _name_has(hit, "body", 1, 4) | _name_has(hit, "body", -1, 3)
    owner = plural & possessive(hit) & ~rank
    owns_name = hit.capital(1) | (hit.word(1, "possessive_s") & hit.capital(2) & hit.gap(2, " "))
    yield Rule.NAME, owner & before & ~owns_name & hit.word(-2, "article")
    yield Rule.BODY, owner & (before | owns_name)
    yield Rule.TERM, owner
    yield Rule.BODY, body & hit.term("kind person") & (plural | hit.term("adjective"))
    yield Rule.NAME, _name_has(hit, "place", 1, 3) | (hit.next_to(-1, "place_prefix") & hit.capital(-1))

    surname = hit.term("also name") & ~plural
    yield (
        Rule.NAME,
        surname & (after_office(hit) | (before & ~_of_name(hit) & ~after) | hit.word(1, "junior")),
    )
    titled = rank | hit.term("kind kinship", "kind role", "kind compound", "kind title")
    yield Rule.TITLED, titled & ~plural & (after | _of_name(hit))
    yield Rule.TITLED, rank & plural & _of_name(hit)
    yield (
        Rule.TITLED,
        before & ~plural & (hit.term("kind rank", "kind role", "kind compound") | after_office(hit)),
    )
    yield Rule.TERM, hit.term("adjective") & ~before & (hit.term("proper") | opens_clause(hit))
    yield Rule.NAME, before | (after & ~hit.word(1, "people", "ethnicity"))

    inside = ~opens_clause(hit)
    yield Rule.NAME, hit.term("also name") & ~_determined(hit) & (inside | ~plural)
    yield Rule.NAME, inside & hit.term("also word") & ~hit.next_to(-1, "article")
    yield Rule.NAME, inside & plural & hit.term("kind rank", "kind compound") & hit.next_to(-1, "article")
    yield Rule.NAME, inside & hit.joined(-1) & hit.capital(-1) & hit.exists(-2) & hit.term("kind person")
    linked = hit.next_to(1, "minor") & hit.capital(2) | hit.next_to(-1, "minor") & hit.capital(
        -2
    ) & hit.joined(-2)
    yield Rule.WORK, inside & linked & ~rank & hit.exists(-3) | inside & _of_name(hit) & ~rank
    yield Rule.NAME, inside & rank & possessive(hit) & owns_name
    yield (
        Rule.NAME,
        hit.is_number(-1) & hit.joined(-1) & rank | hit.gap(1, "'") & ~hit.word(1, "possessive_s") & ~plural,
    )
    yield Rule.TERM, inside & hit.term("also word")
