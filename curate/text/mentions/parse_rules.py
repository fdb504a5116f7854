"""Settles with spaCy's tags, parse and entities the hits that the other rules leave open."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from curate.text.batch import Sentence
from curate.text.lexicon.word_classes import english
from curate.text.mentions.parser import Parser
from curate.text.mentions.rule import Rule

if TYPE_CHECKING:
    from spacy.tokens import Token

# Characters parsed on each side of a hit, which keeps the cost bounded in a sentence with no end.
_REACH = 150


class Doubt(NamedTuple):
    sentence: Sentence
    start: int
    rule: Rule


def settle(doubts: Sequence[Doubt], parser: Parser) -> Iterator[Rule]:
    starts = [max(doubt.sentence.start, doubt.start - _REACH) for doubt in doubts]
    texts = (
        sentence.document[start : min(sentence.end, hit + _REACH)]
        for (sentence, hit, _), start in zip(doubts, starts, strict=True)
    )
    for doc, doubt, start in zip(parser.parse(texts, entities=True), doubts, starts, strict=True):
        token = next(token for token in doc if token.idx + len(token) > doubt.start - start)
        yield _JUDGES[doubt.rule](token)


def _name_or_group(token: "Token") -> Rule:
    """Judges by the capitalised word that follows, since the tagger takes the term itself for a faith."""
    following, *rest = token.doc[token.i + 1 :] or [token]
    if following.ent_type_ == "PERSON":
        return Rule.NAME
    is_common = following.tag_ == "NNPS" or (rest and rest[0].pos_ == "NOUN")
    if is_common or following.ent_type_ in ("GPE", "LOC", "NORP", "DATE", "EVENT", "LANGUAGE"):
        return Rule.BODY if token.ent_type_ == "ORG" else Rule.TERM
    return Rule.NAME


def _verb_or_noun(token: "Token") -> Rule:
    return Rule.VERB if token.pos_ == "VERB" else Rule.TERM


def _colour_or_group(token: "Token") -> Rule:
    if token.ent_type_ in ("PERSON", "ORG", "GPE", "LOC", "FAC", "WORK_OF_ART"):
        return Rule.NAME
    of_people = any(noun.lower_ in _people() or noun.ent_type_ == "PERSON" for noun in _described(token))
    return Rule.OF_PEOPLE if of_people else Rule.COLOUR


def _described(adjective: "Token") -> list["Token"]:
    """The noun that an adjective modifies, or the subject that it is said of."""
    while adjective.dep_ == "conj":
        adjective = adjective.head
    if adjective.dep_ in ("amod", "nmod", "compound"):
        # The parser attaches an adjective to either noun of a compound, almost at random.
        noun = adjective.head
        return [noun, noun.head] if noun.dep_ == "compound" else [noun]
    if adjective.dep_ not in ("acomp", "attr", "oprd"):
        return []
    verb = adjective.head
    subjects = [child for child in verb.children if child.dep_ in ("nsubj", "nsubjpass")]
    # "who were white", and "most of the jurors were white".
    antecedent = [verb.head] if verb.dep_ == "relcl" else []
    wholes = [whole for part in subjects if part.pos_ != "NOUN" for of in part.rights for whole in of.rights]
    return [*subjects, *antecedent, *wholes]


@cache
def _people() -> frozenset[str]:
    classes = english().classes
    return frozenset([*classes["people"], *classes["society"], *classes["personal"]])


_JUDGES = {
    Rule.NAME_OR_GROUP: _name_or_group,
    Rule.VERB_OR_NOUN: _verb_or_noun,
    Rule.COLOUR_OR_GROUP: _colour_or_group,
}
