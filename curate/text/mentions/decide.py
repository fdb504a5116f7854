"""Runs the families of rules in order, each on the hits that are still open and concern it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Indices
from curate.text.lexicon.terms import CUE_FIELDS
from curate.text.mentions.capitalised import body_rulings, noun_rulings, pronoun_rulings
from curate.text.mentions.colours import colour_rulings
from curate.text.mentions.qualities import quality_rulings
from curate.text.mentions.rule import Rule, Rulings
from curate.text.mentions.senses import sense_rulings, slur_rulings, topic_rulings, touched_topics
from curate.text.scan.characters import CAPITAL, Mask, one_of
from curate.text.scan.context import Context
from curate.text.scan.markup import in_address

_OPEN = -1
_ADDRESS_MARK = one_of("/.@_=-\\$:([")
_QUOTE, _BEFORE_STRING = one_of("\"'"), one_of("[:")
_ENDS_HYPHENATED = one_of(" \n/.@_=\\$:]")
_HYPHENATED_LETTERS = 24
_ACRONYM_LETTERS = 3


def decide(hits: Context, excluded: Mask) -> NDArray[np.int8]:
    """The Rule that settles each hit. `excluded` marks those inside a phrase that the lexicon rules out."""
    rules = np.full(len(hits), _OPEN, np.int8)

    def apply_to(family: Callable[[Context], Rulings], which: Indices) -> None:
        if len(which):
            for rule, holds in reversed(list(family(hits.only(which)))):
                rules[which[holds]] = rule.value

    def apply(family: Callable[[Context], Rulings], concerned: Mask) -> None:
        apply_to(family, np.flatnonzero(concerned & (rules == _OPEN)))

    codes = hits.page.codes
    capital, pronoun = CAPITAL.take(codes[hits.start]), hits.term("pronoun")
    unmarked = hits.term("unmarked")
    rules[unmarked] = np.where(capital[unmarked], Rule.UNMARKED_NAME, Rule.UNMARKED)
    rules[excluded] = Rule.PHRASE
    glued = _ADDRESS_MARK.take(codes[hits.end]) & (codes[hits.end + 1] > ord(" "))
    glued |= _ADDRESS_MARK.take(codes[hits.start - 1])
    quoted = _QUOTE.take(codes[hits.start - 1]) & _BEFORE_STRING.take(codes[hits.start - 2])
    apply(_address_rulings, hits.where(glued, _may_be_address) | quoted)
    short = hits.end - hits.start <= _ACRONYM_LETTERS
    apply(_acronym_rulings, short & capital & CAPITAL.take(codes[hits.start + 1]))
    apply(quality_rulings, hits.term("also quality", "also language", *CUE_FIELDS))
    apply(slur_rulings, hits.term("kind slur"))
    apply(colour_rulings, hits.term("also colour"))
    # A pronoun that begins its sentence is the commonest hit of all, and needs no closer look.
    plain = (hits.first == hits.sentence_first) & hits.term("subject") & (codes[hits.start - 1] <= ord(" "))
    apply(partial(_unless_shouted, pronoun_rulings), capital & pronoun & ~plain)
    apply(partial(_unless_shouted, body_rulings), capital & ~pronoun & hits.term("names refer"))
    apply(partial(_unless_shouted, noun_rulings), capital & ~pronoun & ~hits.term("names refer"))
    senses = hits.term("also word", "also modifier", "also thing", "also verb", "kind title")
    apply(sense_rulings, senses | (codes[hits.start - 1] == ord("-")))
    touched = touched_topics(hits) & (rules == _OPEN)[:, None]
    which, topic = np.divmod(np.flatnonzero(touched), touched.shape[1])
    apply_to(partial(topic_rulings, topic=topic), which)
    rules[pronoun & (rules == _OPEN) & _beside_nonhuman(hits, rules)] = Rule.NOT_HUMAN
    still_open = rules == _OPEN
    rules[still_open] = np.where(pronoun[still_open], Rule.PRONOUN, Rule.TERM)
    return rules


def _unless_shouted(family: Callable[[Context], Rulings], hit: Context) -> Rulings:
    return ((rule, holds & ~hit.shouted) for rule, holds in family(hit))


def _may_be_address(hit: Context) -> Mask:
    """False for the many that are only hyphenated: their run of text ends soon, with no address mark."""
    found = np.zeros(len(hit), np.bool_)
    for step in (-1, 1):
        places = hit.start[:, None] + step * np.arange(_HYPHENATED_LETTERS)
        codes = hit.page.codes.take(places, mode="clip")
        stop = _ENDS_HYPHENATED.take(codes).argmax(axis=1)
        found |= codes[np.arange(len(hit)), stop] > ord(" ")
    called = hit.ending(0, 0) == ord("(")
    return found | called | (hit.page.codes.take(hit.start - 2) == ord("-"))


def _address_rulings(hit: Context) -> Rulings:
    codes = hit.page.codes.data
    yield Rule.ADDRESS, np.array([in_address(codes, start) for start in hit.start.tolist()])


def _acronym_rulings(hit: Context) -> Rulings:
    """A short word in capitals among lower-case ones, unless it reads as stress: "I told HIM to go"."""
    as_noun = hit.next_to(-1, "article") | hit.gap(-1, "(") | hit.is_number(1) | hit.is_number(-1)
    stressed = hit.term("pronoun", "plural") & ~as_noun
    yield Rule.ACRONYM, ~hit.shouted & ~stressed


def _beside_nonhuman(hits: Context, rules: NDArray[np.int8]) -> Mask:
    """Whether the sentence uses another word of the group for a beast or a ship: "A female guards her eggs"."""
    index = hits.page.index
    pairs = hits.sentence * len(index.groups) + index.entry_group[hits.entry]
    names_creature = hits.term("adjective") & hits.term("singular") | hits.term("pronoun")
    nonhuman = np.zeros(len(hits.page.sentence_doc) * len(index.groups), np.bool_)
    nonhuman[pairs[(rules == Rule.NOT_HUMAN) & names_creature]] = True
    return nonhuman[pairs]
