"""Terms with another sense: a verb, a figure of speech, or something said of animals and ships."""

import numpy as np

from curate.text.characters import Mask
from curate.text.context import Context, Page
from curate.text.language import TOPIC_PARTS, english
from curate.text.rules.rule import Rule, Rulings

# A sign of a topic scores 2 and a hint 1. A document is on the topic at this score, and this much a word.
_DOCUMENT_SCORE = 8
_DOCUMENT_DENSITY = 0.025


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


def touches_topic(hit: Context, topic: str) -> Mask:
    """A quick test that spares most hits a closer look."""
    page = hit.page
    sentences = _on_topic(page, topic)[page.sentence_doc]
    for part in english().topics[topic]:
        sentences |= page.by_sentence(f"topic {topic} {part}") > 0
    return sentences[hit.sentence]


def _on_topic(page: Page, topic: str) -> Mask:
    score = 2 * page.by_document(f"topic {topic} signs") + page.by_document(f"topic {topic} hints")
    return (score >= _DOCUMENT_SCORE) & (score >= _DOCUMENT_DENSITY * page.doc_lengths)


def topic_rulings(hit: Context, topic: str) -> Rulings:
    signs, hints, bearers, parts, fates = (f"topic {topic} {part}" for part in TOPIC_PARTS)
    pronoun = hit.term("pronoun")
    yield Rule.NOT_HUMAN, pronoun & _follows_bearer(hit, bearers)
    paired = hit.word(1, "conjunction") & hit.word(2, "term")
    modifies = hit.next_to(1, bearers) | paired & hit.next_to(3, bearers)
    yield Rule.NOT_HUMAN, ~pronoun & ~hit.term("plural") & modifies
    if not english().topics[topic].keys() & {"signs", "hints"}:
        return
    passive = hit.term("subject") & hit.word(1, "auxiliary") & (hit.next_to(2, fates) | hit.next_to(3, fates))
    yield Rule.NOT_HUMAN, passive | hit.term("determiner") & hit.next_to(1, parts)

    score = 2 * hit.in_sentence(signs) + hit.in_sentence(hints)
    on_topic = _on_topic(hit.page, topic)[hit.page.sentence_doc[hit.sentence]]
    of_people = hit.next_to(1, "human") & hit.term("adjective", "determiner")
    owned = hit.next_to(-1, "personal_determiner") | hit.word(-1, "possessive_s") & hit.capital(-2)
    owned &= ~hit.term("kind rank")  # he moved his queen
    personal = of_people | owned | (hit.in_sentence("human_verb") + hit.in_sentence("human_affairs") > 0)
    among_people = (on_topic & (pronoun | (score >= 2))) | (pronoun & (score >= 4))
    # A pronoun that opens its sentence stands for something in an earlier one, which is mostly a person.
    enough = score >= 2 + (pronoun & (hit.first == hit.sentence_first))
    impersonal = np.where(hit.in_sentence("human") > 0, among_people, on_topic | enough)
    yield Rule.NOT_HUMAN, impersonal & ~personal


def _follows_bearer(hit: Context, bearers: str) -> Mask:
    """As in "The ship lost her mast": the subject can bear the pronoun, and no person comes between."""
    page, start = hit.page, hit.sentence_first
    is_bearer, is_determiner = page.index.words_of(bearers), page.index.words_of("determiner")
    subject = np.minimum(start + is_determiner[page.ids[start]], hit.first)
    subject = np.minimum(subject + (~is_bearer[page.ids[subject]] & (subject > start)), hit.first)
    follows = np.flatnonzero(is_bearer[page.ids[subject]] & (subject < hit.first))
    found = np.zeros(len(hit), np.bool_)
    if len(follows):
        near, subject = hit.only(follows), subject[follows]
        alone = page.count("human", subject, np.minimum(near.last + 3, near.sentence_end)) == 0
        acts = ~page.index.words_of("copula", "possessive_s")[page.ids[subject + 1]]
        owns = near.term("determiner") & near.joined(1) & ~near.word(1, "grammar")
        found[follows] = alone & acts & (owns | near.term("reflexive"))
    return found
