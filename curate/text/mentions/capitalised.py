"""Capitalised hits: most are just part of a name, but a religion's terms refer to it even there."""

from collections.abc import Callable

import numpy as np

from curate.text.mentions import cues
from curate.text.mentions.rule import Rule, Rulings
from curate.text.scan.characters import CAPITAL, SMALL, Mask
from curate.text.scan.context import Context


def pronoun_rulings(hit: Context) -> Rulings:
    yield Rule.TITLED, hit.next_to(1, "honorific") & hit.capital(1)  # Her Majesty
    yield Rule.WORK, cues.in_quoted_title(hit)
    yield Rule.NAME, cues.capital_before(hit) & (cues.name_before(hit) | hit.capital(1))  # Zheng He
    yield Rule.NAME, hit.gap(1, "-") & (hit.is_number(1) | hit.capital(1))  # He-3
    yield Rule.TITLED, hit.gap(-1, " ") & SMALL.take(hit.letter(-1, 0))  # in His name


def noun_rulings(hit: Context) -> Rulings:
    before, after = cues.name_before(hit), cues.name_after(hit)
    yield Rule.WORK, cues.in_quoted_title(hit)
    courtesy = (
        hit.term("kind title") & ~hit.term("kind rank") & hit.gap(1, " .") & CAPITAL.take(hit.letter(1, 0))
    )
    yield Rule.NAME, courtesy & hit.word(1, "territory", "topic country bearers")  # Miss Venezuela
    yield Rule.COURTESY, courtesy
    yield from _bodies_and_places(hit, before)
    yield from _titles(hit, before, after)
    yield Rule.TERM, hit.term("adjective") & after & ~before & (hit.term("proper") | cues.opens_clause(hit))
    yield Rule.NAME, before | (after & ~hit.word(1, "people", "ethnicity"))
    yield from _alone(hit)


def _owns_name(hit: Context) -> Mask:
    return hit.capital(1) | (hit.word(1, "possessive_s") & hit.capital(2) & hit.gap(2, " "))


def _bodies_and_places(hit: Context, before: Mask) -> Rulings:
    plural = hit.term("plural")
    owner = plural & cues.possessive(hit) & ~hit.term("kind rank")
    yield Rule.NAME, owner & before & ~_owns_name(hit) & hit.word(-2, "article")  # the Beach Boys' style
    yield Rule.BODY, owner & (before | _owns_name(hit))  # the Women's Institute
    yield Rule.TERM, owner
    body = cues.name_has(hit, "body", 4) | cues.name_has(hit, "body", -3) | hit.next_to(-1, "for")
    yield Rule.BODY, body & hit.term("kind person") & (plural | hit.term("adjective"))
    yield Rule.NAME, cues.name_has(hit, "place", 3)  # King George Street
    yield Rule.NAME, cues.of_name(hit) & hit.next_to(3, "place") & hit.capital(2) & hit.capital(3)
    yield Rule.NAME, hit.next_to(-1, "place_prefix") & hit.capital(-1)  # Fort Prince George


def _titles(hit: Context, before: Mask, after: Mask) -> Rulings:
    plural, of_name = hit.term("plural"), cues.of_name(hit)
    ends_name = cues.after_office(hit) | (before & ~of_name & ~after) | hit.word(1, "junior")
    yield Rule.NAME, hit.term("also name") & ~plural & ends_name  # Stephen King
    office = hit.term("kind rank", "kind role", "kind compound")
    yield Rule.TITLED, (office | hit.term("kind kinship", "kind title")) & ~plural & (after | of_name)
    yield Rule.TITLED, hit.term("kind rank") & of_name  # the Dukes of Burgundy
    yield Rule.TITLED, before & ~plural & (office | cues.after_office(hit))  # the Vice Chairman


def _alone(hit: Context) -> Rulings:
    """With no name touching it, a capital in mid-sentence is the only sign of one."""
    inside, plural, rank = ~cues.opens_clause(hit), hit.term("plural"), hit.term("kind rank")
    article = hit.next_to(-1, "article")
    yield Rule.NAME, hit.term("also name") & ~cues.determined(hit) & (inside | ~plural)  # King said
    yield Rule.NAME, inside & hit.term("also word") & ~article
    yield Rule.NAME, inside & plural & article & hit.term("kind rank", "kind compound")  # the Cowboys
    yield Rule.NAME, inside & plural & hit.term("kind kinship")  # Allsopp & Sons
    described = cues.capital_before(hit) & (hit.exists(-2) | hit.word(-1, "proper term") & ~plural)
    yield Rule.NAME, described & hit.term("kind person", "kind kinship")  # the novel Little Women
    leads = hit.next_to(1, "minor") & hit.capital(2)
    trails = hit.word(-1, "minor") & hit.capital(-2) & hit.joined(-2)
    yield Rule.WORK, inside & ~rank & ((leads | trails) & hit.exists(-3) | cues.of_name(hit))
    yield Rule.NAME, inside & rank & cues.possessive(hit) & _owns_name(hit)  # the Queen's Own
    yield Rule.NAME, rank & hit.is_number(-1) & hit.joined(-1)  # 2 Kings
    yield (
        Rule.NAME,
        cues.possessive(hit) & ~hit.word(1, "possessive_s") & SMALL.take(hit.ending(0, 1)),
    )  # Man'yō
    yield Rule.TITLED, inside & article & hit.term("kind kinship")  # the Father and the Son
    yield Rule.TERM, inside & hit.term("also word")  # the Count


_ABSTRACT_ENDINGS = ("ism", "ity", "tion", "ment", "ous", "ing", "ic", "al", "ans", "ists")
_ADJECTIVE_ENDINGS = ("ic", "al", "ese", "ish")


def body_rulings(hit: Context) -> Rulings:
    before, after = cues.name_before(hit), cues.name_after(hit)
    peoples = hit.next_to(1, "ethnicity", "proper term") | hit.next_to(-1, "ethnicity", "proper term")
    body = cues.name_has(hit, "body", 4)
    yield Rule.WORK, cues.in_quoted_title(hit) & ~cues.quoted_alone(hit) & ~peoples & ~body
    goes_on = hit.joined(1) & ~hit.word(1, "grammar", "human_verb") & ~hit.ends_in(1, "ed")
    masthead = hit.next_to(-1, "article") & hit.capital(-1) & hit.joined(-2) & ~hit.term("plural")
    yield Rule.WORK, masthead & ~goes_on  # in The Hindu
    yield Rule.BODY, body  # the Muslim League
    person = hit.term("also name") & ~hit.term("plural")
    yield Rule.NAME, person & cues.after_office(hit)  # Senator Bishop
    yield Rule.NAME, hit.term("also name", "kind building") & cues.name_has(hit, "place", 1)  # Mosque Road
    yield Rule.TITLED, hit.term("kind clergy") & (after | cues.of_name(hit))
    yield Rule.TERM, hit.term("proper") & peoples & ~before  # Sunni Muslims
    yield from _among(hit, person, _in_full_name)
    yield from _among(hit, person, _as_bare_name)
    follows = cues.capital_before(hit) & ~hit.word(-1, "grammar") | hit.word(-1, "possessive_s")
    yield Rule.BODY, before | after | ~hit.term("proper") & (cues.of_name(hit) | follows)  # St Ann's Church
    yield Rule.BODY, hit.word(-1, "of") & hit.capital(-2) & hit.word(-2, "body")  # the Nation of Islam


def _among(hit: Context, few: Mask, family: Callable[[Context], Rulings]) -> Rulings:
    """The family's rulings, worked out for those few hits alone."""
    which = np.flatnonzero(few)
    for rule, holds in family(hit.only(which)) if len(which) else ():
        found = np.zeros_like(few)
        found[which] = holds
        yield rule, found


def _in_full_name(hit: Context) -> Rulings:
    before, after = cues.name_before(hit), cues.name_after(hit)
    yield Rule.BODY, after & hit.word(1, "people", "society")
    abstract = hit.ends_in(1, *_ABSTRACT_ENDINGS)
    first_name = after & ~abstract
    # A full name ends at a comma or a verb, where an adjective's phrase goes on to a noun.
    goes_on = hit.joined(2) & ~hit.word(2, "grammar", "human_verb") & ~hit.capital(2) & ~hit.ends_in(2, "ed")
    placed = hit.word(-1, "preposition") & ~hit.word(-1, "by", "with")  # in Christian Nubia
    yield Rule.NAME, first_name & ~cues.determined(hit) & ~placed & ~(goes_on & hit.exists(-1))
    yield Rule.NAME_OR_GROUP, first_name & ~hit.next_to(-1, "determiner")

    describes = hit.term("adjective") & (hit.next_to(1, "people", "society", "body") | after & abstract)
    describes |= hit.word(-2, "determiner") | hit.ends_in(-1, *_ADJECTIVE_ENDINGS) | hit.gap(1, "-")
    yield Rule.TERM, before & describes & ~after  # an Arian Christian
    yield Rule.NAME, before & ~describes & ~hit.word(-1, "body", "place") & ~hit.gap(-1, "-")


def _as_bare_name(hit: Context) -> Rulings:
    bare = ~cues.determined(hit)
    subject = ~hit.joined(-1) | hit.word(-1, "function") | cues.possessive(hit)
    lives = hit.next_to(1, "life_verb") | hit.word(1, "auxiliary") & hit.next_to(2, "life_verb")
    yield Rule.NAME, bare & subject & lives  # Islam was born in 1936
    # A word like "gay" has a capital in mid-sentence only as a name, or before one.
    stands_alone = ~hit.joined(1) | hit.word(1, "grammar", "human_verb") & ~hit.word(1, "conjunction")
    common = bare & hit.term("adjective") & ~hit.term("proper")
    yield Rule.NAME, common & stands_alone & ~cues.opens_clause(hit) & ~hit.next_to(-1, "copula")
    # A countable noun can't stand without an article, but a name can.
    bare = bare & hit.term("countable") & ~hit.gap(1, "-")
    acts = hit.next_to(1, "auxiliary", "human_verb") | hit.joined(1) & hit.ends_in(1, "ed")
    yield Rule.NAME, bare & subject & (acts | cues.possessive(hit))
    ends_phrase = ~hit.joined(1) & ~hit.gap(1, ",/") | hit.word(1, "preposition", "determiner")
    yield Rule.NAME, bare & hit.next_to(-1, "human_verb") & ends_phrase
