"""Capitalised hits of terms that, inside a name, are mostly just part of the name."""

from curate.text.characters import CAPITAL, SMALL, Mask
from curate.text.context import Context
from curate.text.rules import cues
from curate.text.rules.rule import Rule, Rulings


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
