"""Terms with another sense: a verb, a figure of speech, or a word for an animal or a thing."""

import numpy as np

from curate.text.batch import Indices
from curate.text.mentions import cues
from curate.text.mentions.rule import Rule, Rulings
from curate.text.scan.characters import Mask
from curate.text.scan.context import Context
from curate.text.scan.document_topics import RACE, subject_words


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


def slur_rulings(hit: Context) -> Rulings:
    named = cues.name_before(hit) | cues.name_after(hit) | cues.possessive(hit) | cues.after_office(hit)
    bare = ~hit.term("plural") | ~cues.opens_clause(hit) | hit.next_to(1, "human_verb")
    yield Rule.NAME, hit.term("also name") & hit.capital(0) & (named | bare)  # Whitey Ford
    takes_object = hit.next_to(1, "object_start") | hit.joined(1) & hit.capital(1) & ~hit.word(1, "personal")
    verb = (takes_object & ~cues.determined(hit)) | hit.next_to(-1, "infinitive_marker") & ~hit.term("plural")
    yield Rule.VERB, hit.term("also verb") & verb  # to cripple the economy
    yield Rule.SLUR, hit.exists(0)


def touched_topics(hit: Context) -> Mask:
    """By hit and topic, a quick test that spares most a closer look."""
    nearby = hit.subjects()[:, :RACE] | hit.page.signs.topics_by_sentence().take(hit.sentence, axis=0)
    return nearby & subject_words(hit.page.index).senses.take(hit.entry, axis=0)


def topic_rulings(hit: Context, topic: Indices) -> Rulings:
    words, pronoun = subject_words(hit.page.index), hit.term("pronoun")

    def next_to(offset: int, part: str) -> Mask:
        return hit.joined(offset) & words.parts[part][hit.ids(offset), topic]

    yield Rule.NOT_HUMAN, pronoun & _follows_bearer(hit, topic)
    paired = hit.word(1, "conjunction") & hit.word(2, "term")
    modifies = next_to(1, "bearers") | paired & next_to(3, "bearers")
    yield Rule.NOT_HUMAN, ~pronoun & ~hit.term("plural") & modifies
    passive = hit.term("subject") & hit.word(1, "auxiliary") & (next_to(2, "fates") | next_to(3, "fates"))
    yield Rule.NOT_HUMAN, passive | hit.term("determiner") & next_to(1, "parts")

    own = np.arange(len(hit)), topic
    score = hit.page.signs.between(hit.sentence, hit.sentence + 1)[own] - words.weights[hit.ids(0), topic]
    on_topic = hit.subjects()[own]
    among_people = (on_topic & (pronoun | (score >= 2))) | (pronoun & (score >= 4))
    # A pronoun that opens its sentence stands for something in an earlier one, which is mostly a person.
    enough = score >= 2 + (pronoun & (hit.first == hit.sentence_first))
    alone = hit.where((on_topic | enough) & ~among_people, lambda near: near.in_sentence("human") == 0)
    yield Rule.NOT_HUMAN, hit.where(among_people | alone, lambda near: ~_is_personal(near))


def _is_personal(hit: Context) -> Mask:
    of_people = hit.next_to(1, "human") & hit.term("adjective", "determiner")
    owned = hit.next_to(-1, "personal_determiner") | hit.word(-1, "possessive_s") & hit.capital(-2)
    owned &= ~hit.term("kind rank")  # he moved his queen
    return of_people | owned | (hit.in_sentence("human_verb") + hit.in_sentence("human_affairs") > 0)


def _follows_bearer(hit: Context, topic: Indices) -> Mask:
    """As in "The ship lost her mast": the subject can bear the pronoun, and no person comes between."""
    page, start = hit.page, hit.sentence_first
    is_bearer, is_determiner = subject_words(page.index).parts["bearers"], page.index.words_of("determiner")
    subject = np.minimum(start + is_determiner[page.ids[start]], hit.first)
    subject = np.minimum(subject + (~is_bearer[page.ids[subject], topic] & (subject > start)), hit.first)
    follows = np.flatnonzero(is_bearer[page.ids[subject], topic] & (subject < hit.first))
    found = np.zeros(len(hit), np.bool_)
    if len(follows):
        near, subject = hit.only(follows), subject[follows]
        alone = near.count("human", subject, np.minimum(near.last + 3, near.sentence_end)) == 0
        acts = ~page.index.words_of("copula", "possessive_s")[page.ids[subject + 1]]
        owns = near.term("determiner") & near.joined(1) & ~near.word(1, "grammar")
        found[follows] = alone & acts & (owns | near.term("reflexive"))
    return found
