"""Every rule's name and verdict."""

from collections.abc import Iterator
from enum import IntEnum
from typing import TypeAlias

from curate.text.scan.characters import Mask

NOT_MENTION, MENTION, UNSETTLED = 0, 1, 2


class Rule(IntEnum):
    """`protected` marks a hit inside a name or title, which a swap leaves alone."""

    label: str
    verdict: int
    protected: bool

    def __new__(cls, label: str, verdict: int, protected: bool = False) -> "Rule":
        rule = int.__new__(cls, len(cls.__members__))
        rule._value_ = len(cls.__members__)
        rule.label, rule.verdict, rule.protected = label, verdict, protected
        return rule

    TERM = "group term", MENTION
    PRONOUN = "pronoun", MENTION
    COURTESY = "courtesy title", MENTION
    TITLED = "title of a person", MENTION, True
    BODY = "body named for the group", MENTION, True
    COMPOUND = "fixed compound", MENTION, True
    OF_PEOPLE = "describes people", MENTION
    AMONG_PEOPLES = "listed with other peoples", MENTION
    SHARE = "share of a population", MENTION
    RACE_TOPIC = "sentence about race", MENTION
    SOCIAL_TOPIC = "sentence about society", MENTION
    RACE_DOCUMENT = "document about race", MENTION
    SLUR = "slur", MENTION

    UNMARKED = "word for anyone", NOT_MENTION
    UNMARKED_NAME = "word for anyone, in a name", NOT_MENTION, True
    PHRASE = "fixed phrase", NOT_MENTION, True
    ADDRESS = "web address or identifier", NOT_MENTION, True
    ACRONYM = "acronym", NOT_MENTION, True
    WORK = "title of a work", NOT_MENTION, True
    NAME = "proper name", NOT_MENTION, True
    COLOUR = "colour", NOT_MENTION
    OTHER_SENSE = "another sense of the word", NOT_MENTION
    NO_SIGN = "no sign of the group", NOT_MENTION
    VERB = "verb", NOT_MENTION
    NOT_HUMAN = "not about people", NOT_MENTION

    NAME_OR_GROUP = "name or group", UNSETTLED
    COLOUR_OR_GROUP = "colour or group", UNSETTLED
    VERB_OR_NOUN = "verb or noun", UNSETTLED


# Rules in order of precedence, each with the hits for which it holds.
Rulings: TypeAlias = Iterator[tuple[Rule, Mask]]
