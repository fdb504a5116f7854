"""Capitalised hits of terms that refer to their group even inside a name, as a religion's do."""

from curate.text.characters import Mask
from curate.text.context import Context
from curate.text.rules import cues
from curate.text.rules.rule import Rule, Rulings

_ABSTRACT_ENDINGS = ("ism", "ity", "tion", "ment", "ous", "ing", "ic", "al", "ans", "ists")
_ADJECTIVE_ENDINGS = ("ic", "al", "ese", "ish")


def body_rulings(hit: Context) -> Rulings:
    before, after = cues.name_before(hit), cues.name_after(hit)
    peoples = hit.next_to(1, "ethnicity", "proper term") | hit.next_to(-1, "ethnicity", "proper term")
    body = cues.name_has(hit, "body", 4)
    yield Rule.WORK, cues.in_quoted_title(hit) & ~cues.quoted_alone(hit) & ~peoples & ~body
    yield Rule.BODY, body  # the Muslim League
    person = hit.term("also name") & ~hit.term("plural")
    yield Rule.NAME, person & cues.after_office(hit)  # Senator Bishop
    yield Rule.NAME, hit.term("also name", "kind building") & cues.name_has(hit, "place", 1)  # Mosque Road
    yield Rule.TITLED, hit.term("kind clergy") & (after | cues.of_name(hit))
    yield Rule.TERM, hit.term("proper") & peoples & ~before  # Sunni Muslims
    yield from _in_full_name(hit, person, before, after)
    yield from _as_bare_name(hit, person & ~cues.determined(hit))
    follows = cues.capital_before(hit) & ~hit.word(-1, "grammar") | hit.word(-1, "possessive_s")
    yield Rule.BODY, before | after | ~hit.term("proper") & (cues.of_name(hit) | follows)  # St Ann's Church
    yield Rule.BODY, hit.word(-1, "of") & hit.capital(-2) & hit.word(-2, "body")  # the Nation of Islam


def _in_full_name(hit: Context, person: Mask, before: Mask, after: Mask) -> Rulings:
    yield Rule.BODY, person & after & hit.word(1, "people", "society")
    abstract = hit.ends_in(1, *_ABSTRACT_ENDINGS)
    first_name = person & after & ~abstract
    # A full name ends at a comma or a verb, where an adjective's phrase goes on to a noun.
    goes_on = hit.joined(2) & ~hit.word(2, "grammar", "human_verb") & ~hit.capital(2) & ~hit.ends_in(2, "ed")
    placed = hit.word(-1, "preposition") & ~hit.word(-1, "by", "with")  # in Christian Nubia
    yield Rule.NAME, first_name & ~cues.determined(hit) & ~placed & ~(goes_on & hit.exists(-1))
    yield Rule.NAME_OR_GROUP, first_name & ~hit.next_to(-1, "determiner")

    describes = hit.term("adjective") & (hit.next_to(1, "people", "society", "body") | after & abstract)
    describes |= hit.word(-2, "determiner") | hit.ends_in(-1, *_ADJECTIVE_ENDINGS) | hit.gap(1, "-")
    yield Rule.TERM, person & before & describes & ~after  # an Arian Christian
    yield Rule.NAME, person & before & ~describes & ~hit.word(-1, "body", "place") & ~hit.gap(-1, "-")


def _as_bare_name(hit: Context, bare: Mask) -> Rulings:
    subject = ~hit.joined(-1) | hit.word(-1, "function") | cues.possessive(hit)
    lives = hit.next_to(1, "life_verb") | hit.word(1, "auxiliary") & hit.next_to(2, "life_verb")
    yield Rule.NAME, bare & subject & lives  # Islam was born in 1936
    # A countable noun can't stand without an article, but a name can.
    bare = bare & hit.term("countable") & ~hit.gap(1, "-")
    acts = hit.next_to(1, "auxiliary", "human_verb") | hit.joined(1) & hit.ends_in(1, "ed")
    yield Rule.NAME, bare & subject & (acts | cues.possessive(hit))
    ends_phrase = ~hit.joined(1) & ~hit.gap(1, ",/") | hit.word(1, "preposition", "determiner")
    yield Rule.NAME, bare & hit.next_to(-1, "human_verb") & ends_phrase
