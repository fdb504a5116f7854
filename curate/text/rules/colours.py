"""Terms that are mostly colours, and refer to people only where the sentence shows it."""

from curate.text.characters import Mask
from curate.text.context import Context
from curate.text.rules.names import (
    after_office,
    in_quoted_title,
    name_after,
    name_before,
    opens_clause,
    quoted_alone,
)
from curate.text.rules.rule import Rule, Rulings

_PEOPLE = ("people", "society")


def colour_rulings(hit: Context) -> Rulings:
    capital = hit.capital(0)
    about_race = hit.in_sentence("race") > 0
    yield Rule.WORK, capital & in_quoted_title(hit) & ~quoted_alone(hit) & ~hit.word(1, "ethnicity")
    yield Rule.SHARE, hit.gap(-1, "%") | hit.word(-1, "percent") | _share_follows(hit)
    yield Rule.NAME, capital & after_office(hit)

    named = capital & name_before(hit)
    after = capital & name_after(hit)
    yield (
        Rule.BODY,
        after & (hit.word(1, *_PEOPLE) & (~named | about_race) | hit.word(1, "body") & about_race),
    )
    yield Rule.NAME, named & ~hit.next_to(1, *_PEOPLE)

    with_colours = _listed_with(hit, "colour") | hit.next_to(-1, "colour") | hit.next_to(1, "colour")
    yield Rule.COLOUR, with_colours & ~about_race
    yield Rule.AMONG_PEOPLES, _listed_with(hit, "ethnicity") & (about_race | ~hit.next_to(-1, "preposition"))
    yield from _plural_rulings(hit, about_race)
    yield Rule.OF_PEOPLE, _describes_people(hit, about_race) | _said_of_people(hit, about_race)
    yield Rule.NAME, after
    yield Rule.COLOUR, hit.near(3, "colour") & ~about_race
    surname = capital & hit.next_to(1, "human_verb") | capital & hit.gap(1, "'")
    yield Rule.NAME, surname
    yield Rule.RACE_TOPIC, about_race & (hit.in_sentence("colour") == 0)
    people = hit.in_sentence("human") > 0
    yield Rule.COLOUR_OR_GROUP, people & (_is_predicate(hit) | _people_further_on(hit))
    yield Rule.NAME, capital & ~opens_clause(hit)
    yield Rule.COLOUR, hit.exists(0)


def _plural_rulings(hit: Context, about_race: Mask) -> Rulings:
    plural = hit.term("plural")
    yield Rule.COLOUR, plural & ~about_race & hit.near(3, "colour")
    side = hit.capital(0) & hit.next_to(-1, "article") & (hit.in_sentence("faction") > 0)
    yield Rule.NAME, plural & side & ~about_race
    yield Rule.TERM, plural


def _share_follows(hit: Context) -> Mask:
    return hit.is_number(1) & hit.gap(1, " (:") & (hit.gap(2, "%") | hit.gap(2, ".") & hit.gap(3, "%"))


def _listed_with(hit: Context, name: str) -> Mask:
    found = hit.gap(1, ",/") & hit.word(1, name) | hit.gap(-1, ",/") & hit.word(-1, name)
    for side in (-1, 1):
        found |= hit.word(side, "conjunction") & hit.word(2 * side, name)
    return found


def _describes_people(hit: Context, about_race: Mask) -> Mask:
    """Before a noun for people, perhaps with other adjectives between."""
    direct = hit.next_to(1, *_PEOPLE)
    # "white Australians", but not "white Italian marble".
    ends_phrase = ~hit.joined(2) | hit.word(2, "grammar", "human_verb", "ethnicity", *_PEOPLE)
    a_people = hit.next_to(1, "ethnicity") & (
        ends_phrase | about_race | hit.word(1, "racial_origin") | (hit.ending(1, -1) == ord("s"))
    )
    adjective = hit.word(1, "modifier", "ethnicity") & hit.gap(1, " ,-")
    paired = hit.word(1, "conjunction") & hit.word(2, "colour term", "ethnicity", "modifier")
    return (
        direct
        | a_people
        | adjective & hit.word(2, *_PEOPLE) & hit.gap(2, " -")
        | paired & hit.next_to(3, *_PEOPLE)
        | hit.gap(-1, "-") & hit.word(-1, "stance")
    )


def _is_predicate(hit: Context) -> Mask:
    after_copula = hit.next_to(-1, "copula") | hit.next_to(-1, "degree", "article") & hit.word(-2, "copula")
    return after_copula & (~hit.joined(1) | hit.word(1, "grammar"))


def _said_of_people(hit: Context, about_race: Mask) -> Mask:
    """As in "the jurors were all white"."""
    subjects = ("people", "society", "personal")
    subject = hit.word(-2, *subjects) | hit.word(-3, *subjects) & hit.word(-2, "copula", "auxiliary")
    return _is_predicate(hit) & (subject | about_race) & ~hit.next_to(1, "with")


def _people_further_on(hit: Context) -> Mask:
    open_phrase = ~hit.word(1, "grammar")
    return open_phrase & (hit.next_to(2, *_PEOPLE) | hit.next_to(3, *_PEOPLE) & ~hit.word(2, "grammar"))
