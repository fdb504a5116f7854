"""Terms with another sense: a verb, a figure of speech, or a word for a thing."""

from curate.text.context import Context
from curate.text.rules.rule import Rule, Rulings


def sense_rulings(hit: Context) -> Rulings:
    a_person = hit.next_to(1, "human_verb", "life_verb") | hit.near(3, "rank term")
    yield Rule.OTHER_SENSE, hit.term("also word") & ~(hit.next_to(-1, "article") & a_person)
    before_name = hit.gap(1, " .") & ~hit.word(1, "grammar") & ~hit.is_number(-1) | hit.word(1, "conjunction")
    yield Rule.OTHER_SENSE, hit.term("kind title") & hit.term("proper") & ~before_name & ~hit.capital(0)
    counted = hit.gap(-1, "-") & (hit.is_number(-1) | hit.word(-1, "number"))
    yield Rule.COMPOUND, counted & hit.term("singular")  # a two-man crew
    yield Rule.OTHER_SENSE, hit.term("also modifier") & hit.joined(1) & ~hit.word(1, "grammar", "human_verb")
    yield Rule.NOT_HUMAN, hit.term("also thing") & hit.term("singular") & hit.next_to(1, "thing")

    verb = hit.term("also verb") & hit.term("singular") & hit.joined(-1)
    takes_object = hit.next_to(1, "object_start")
    yield Rule.VERB, verb & takes_object & hit.word(-1, "infinitive_marker", "people")
    yield Rule.VERB, verb & hit.next_to(1, "reciprocal") & ~hit.word(-1, "grammar", "modifier")
    noun_phrase = hit.word(-1, "grammar", "modifier", "possessive_s") | hit.word(-2, "determiner")
    yield Rule.VERB_OR_NOUN, verb & takes_object & ~noun_phrase
