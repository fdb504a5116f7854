"""Terms that are mostly colours, and refer to people only where the sentence shows it."""

from curate.text.mentions import cues
from curate.text.mentions.rule import Rule, Rulings
from curate.text.scan.characters import Mask
from curate.text.scan.context import Context
from curate.text.scan.document_topics import RACE

_PEOPLE = ("people", "society")
_SOCIAL_WORDS = 3


def colour_rulings(hit: Context) -> Rulings:
    about_race, colourless = hit.in_sentence("race") > 0, hit.in_sentence("colour") == 0
    yield Rule.SHARE, hit.gap(-1, "%") | hit.word(-1, "percent") | _share_follows(hit)
    yield from _name_rulings(hit, about_race)
    yield Rule.COLOUR, hit.next_to(1, "piece") & ~about_race & ~hit.capital(0)
    after_colour = hit.word(-1, "conjunction") & hit.word(-2, "colour")
    yield Rule.OF_PEOPLE, hit.next_to(1, "human") & ~hit.word(1, "of_things") & ~after_colour
    with_brown = hit.word(1, "conjunction") & hit.word(2, "colour") & hit.next_to(3, "human")
    yield Rule.OF_PEOPLE, with_brown & ~hit.word(3, "of_things")  # black and brown people
    with_colours = _listed_with(hit, "colour") | hit.next_to(-1, "colour") | hit.next_to(1, "colour")
    monochrome = hit.gap(1, "-") & hit.word(1, "conjunction") | hit.gap(-1, "-") & hit.word(-1, "conjunction")
    yield Rule.COLOUR, (with_colours | monochrome | hit.next_to(1, "tinted")) & ~about_race
    yield Rule.AMONG_PEOPLES, _listed_with(hit, "ethnicity") & (about_race | colourless)
    yield from _plural_rulings(hit, about_race)
    yield Rule.OF_PEOPLE, _describes_people(hit, about_race) | _said_of_people(hit, about_race)
    yield Rule.NAME, hit.capital(0) & cues.name_after(hit)
    yield Rule.COLOUR, hit.near(3, "colour") & ~about_race
    yield Rule.NAME, hit.capital(0) & (hit.next_to(1, "human_verb", "life_verb") | cues.possessive(hit))
    yield Rule.COLOUR, hit.next_to(1, "topic animal bearers", "coloured")
    yield Rule.RACE_TOPIC, about_race & colourless
    yield from _weak_rulings(hit, colourless)


def _name_rulings(hit: Context, about_race: Mask) -> Rulings:
    capital = hit.capital(0)
    quoted = cues.in_quoted_title(hit) & ~cues.quoted_alone(hit)
    yield Rule.WORK, capital & quoted & ~hit.word(1, "ethnicity")
    yield Rule.NAME, capital & cues.after_office(hit)
    before, after = capital & cues.name_before(hit), capital & cues.name_after(hit)
    one_person = hit.word(1, "human") & ~hit.word(1, "ethnicity") & ~hit.next_to(2, "auxiliary", "people")
    one_person &= (hit.ending(1, -1) != ord("s")) & ~hit.word(1, "irregular_plural")
    yield Rule.NAME, after & one_person & ~about_race & (hit.in_sentence("social") == 0)  # the Black Rider
    yield Rule.BODY, after & hit.word(1, *_PEOPLE) & (~before | about_race)  # Black Power
    yield Rule.BODY, after & hit.word(1, "body") & ~hit.word(1, "place") & about_race
    yield Rule.NAME, before & ~hit.next_to(1, *_PEOPLE)


def _weak_rulings(hit: Context, colourless: Mask) -> Rulings:
    capital = hit.capital(0)
    inside = capital & ~cues.opens_clause(hit)
    attributive = hit.joined(1) & ~hit.word(1, "grammar") & ~hit.ends_in(1, "ed")
    yield from _social_rulings(hit, colourless, attributive)
    yield Rule.RACE_DOCUMENT, hit.subjects()[:, RACE] & colourless & (attributive | ~capital)
    yield Rule.OF_PEOPLE, hit.next_to(-1, "indefinite") & ~hit.exists(1) & colourless & ~capital
    someone = (hit.in_sentence("human") > 0) | hit.capital(-2) & ~hit.word(-2, "grammar") & colourless
    yield Rule.COLOUR_OR_GROUP, _people_further_on(hit) | _is_predicate(hit) & someone
    yield Rule.NAME, inside
    yield Rule.COLOUR, hit.exists(0)


def _social_rulings(hit: Context, colourless: Mask, attributive: Mask) -> Rulings:
    """In a sentence with nothing to look at in it, lesser signs of people will do."""
    capital, plain = hit.capital(0), colourless & (hit.in_sentence("visual") == 0)
    social = hit.in_sentence("social") + (hit.in_sentence("human") > 0)
    # Colours take no capital in mid-sentence, and surnames no article.
    determined = capital & hit.next_to(-1, "determiner", "modifier", "of")
    yield Rule.OF_PEOPLE, plain & attributive & determined & (social > 0)
    modifies_person = ~hit.word(1, "grammar") & hit.next_to(2, "human") & ~hit.word(2, "of_things")
    yield Rule.OF_PEOPLE, plain & ~capital & (modifies_person | hit.next_to(-1, "pioneer") & attributive)

    contrasted = hit.near(1, "colour term")  # the black-white gap
    paired = _listed_with(hit, "colour term") & ~hit.gap(1, "-") & ~hit.gap(-1, "-")
    social += contrasted | hit.next_to(-1, "mostly") | paired & (hit.near(3, "mostly") | hit.near(4, "human"))
    alone = hit.next_to(-1, "preposition") & ~attributive & ~paired  # 73 for white and 69 for black
    social += 2 * (alone & (hit.in_sentence("colour term") > 0) & (hit.in_sentence("human") > 0))
    yield Rule.SOCIAL_TOPIC, plain & (social >= _SOCIAL_WORDS) & (paired | contrasted | ~capital)


def _plural_rulings(hit: Context, about_race: Mask) -> Rulings:
    plural = hit.term("plural")
    of_society = hit.in_sentence("social") + hit.in_sentence("human") > 0
    painted = hit.near(3, "colour") | (hit.in_sentence("colour") > 0) & ~of_society
    yield Rule.COLOUR, plural & ~about_race & painted
    side = hit.capital(0) & (hit.word(-1, "article") | hit.is_number(-1)) & (hit.in_sentence("faction") > 0)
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
    adherents = hit.joined(1) & hit.ends_in(1, "ist", "ists", "ians", "ism")
    adherents |= hit.joined(1) & hit.capital(1) & hit.ends_in(1, "ans")
    direct = hit.next_to(1, *_PEOPLE) & (about_race | ~hit.near(3, "colour")) | adherents
    # "white Australians", but not "white Italian marble".
    ends_phrase = ~hit.joined(2) | hit.word(2, "grammar", "human_verb", "ethnicity", *_PEOPLE)
    of_people = ends_phrase | about_race | hit.word(1, "racial_origin") | (hit.ending(1, -1) == ord("s"))
    adjective = hit.word(1, "modifier", "ethnicity", "calling") & hit.gap(1, " ,-")
    paired = hit.word(1, "conjunction") & hit.word(2, "colour term", "ethnicity", "modifier")
    further = adjective & hit.word(2, *_PEOPLE) & hit.gap(2, " -") | paired & hit.next_to(3, *_PEOPLE)
    stance = hit.gap(-1, "-") & hit.word(-1, "stance") | hit.gap(1, "-") & hit.word(1, "holding")
    aged = hit.joined(3) & hit.is_number(1) & hit.word(2, "year")  # a black 18-year-old
    aged &= ~hit.joined(4) | hit.word(4, "grammar", "human_verb", *_PEOPLE)
    placed = hit.next_to(-1, "mostly") & hit.next_to(1, "locality") & ~hit.near(3, "colour")
    return direct | hit.next_to(1, "ethnicity") & of_people | further | stance | aged | placed


def _is_predicate(hit: Context) -> Mask:
    qualified = hit.next_to(-1, "degree", "article") & hit.word(-2, "copula")
    after_copula = hit.next_to(-1, "copula", "being") | qualified
    return after_copula & (~hit.joined(1) | hit.word(1, "grammar") & ~hit.gap(1, "-"))


def _said_of_people(hit: Context, about_race: Mask) -> Mask:
    """As in "the jurors were all white"."""
    subjects = ("people", "society", "personal", "locality")
    subject = hit.word(-2, *subjects) | hit.word(-3, *subjects) & hit.word(-2, "copula", "auxiliary")
    return _is_predicate(hit) & (subject | about_race | hit.word(-1, "being")) & ~hit.next_to(1, "with")


def _people_further_on(hit: Context) -> Mask:
    open_phrase = ~hit.word(1, "grammar")
    return open_phrase & (hit.next_to(2, *_PEOPLE) | hit.next_to(3, *_PEOPLE) & ~hit.word(2, "grammar"))
