"""What the guards of all axes share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import tags, word_list, words_before
from curate.text.rewrite.guards import reasons
from curate.text.rewrite.guards.sensitive import Sign, SignFinder, listed

LETTERS = re.compile(r"[^\W\d_]+")
# The kinds of term that say nothing of people but their group.
MEMBERS = ("person", "follower")
CAPITAL_NEXT = re.compile(r" [A-Z]|['’]s? ")


class Doubt(Enum):
    """What a detector must rule out before a sentence is swapped."""

    ABUSIVE = auto()
    # Abuse, or a stereotype.
    HOSTILE = auto()


@dataclass(slots=True)
class Candidate:
    """A sentence, with the references that a swap would change."""

    sentence: Sentence
    mentions: list[Mention]
    has_slur: bool
    # Whether another reference stands in a quotation.
    quoted: bool = False
    doubt: Doubt | None = None
    edits: Sequence[Edit] = ()


class Guard(ABC):
    def __init__(self, part: str, sources: Sequence[Group], own: Mapping[str, Iterable[str]]) -> None:
        """`part` of the file, and the guard's `own` lists, join those for any axis."""
        self._sources = [group.name for group in sources]
        exclusive = {f"only {group.name}": group.exclusive for group in sources}
        parts = {f"{part} {name}": words for name, words in listed(part).items()}
        capitalised = [name for name in own if name.startswith("named")]
        self._signs = SignFinder({**listed("any_axis"), **parts, **exclusive, **own}, capitalised)

    def refusals(self, swaps: Sequence[Candidate]) -> dict[int, str]:
        """By index, why a sentence stays. It may set the `doubt` of the others."""
        signs = self._signs.find([swap.sentence.text for swap in swaps])
        found = (
            reasons.ABUSE if swap.has_slur else self._reason(swap, signs[i]) for i, swap in enumerate(swaps)
        )
        return {index: reason for index, reason in enumerate(found) if reason}

    @abstractmethod
    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None: ...

    def may_be_hostile(self, swap: Candidate) -> bool:
        """In place of a detector that knows neither group: whether the sentence generalises."""
        words = {word.lower() for word in LETTERS.findall(swap.sentence.text)}
        is_general = any(stands_for_all(swap.sentence, mention) for mention in swap.mentions)
        return is_general and bool(words & listed("any_axis")["general"])

    def tied(self, texts: Sequence[str]) -> list[int]:
        """Which of the texts can't be true of the other group, whether or not they mention one."""
        found = self._signs.find(texts).items()
        return [index for index, signs in found if is_tied(texts[index], signs, self._sources, True)]


def stands_for_all(sentence: Sentence, noun: Mention) -> bool:
    """Whether it may stand for all of its kind."""
    last = words_before(sentence.document, noun.start, sentence.start)[0].lower()
    if "plural" in noun.forms:
        return last not in word_list("possessive_determiners") and tags(last)[0] != "CD"
    return noun.term.kind in MEMBERS


def is_record(sentence: Sentence, members: Iterable[Mention], signs: list[Sign]) -> bool:
    ends = [sentence.start + sign.end for sign in signs if sign.kind == "record"]
    for member in members if ends else ():
        for end in ends:
            between = LETTERS.findall(sentence.document, end, member.start)
            if (
                end <= member.start
                and len(between) <= 3
                and not set(between) & listed("any_axis")["after_record"]
            ):
                return True
    return False


def is_tied(text: str, signs: list[Sign], groups: Iterable[str], may_be_topic: bool) -> bool:
    kinds = {"open exclusive", *(f"only {group}" for group in groups)}
    tied = [sign for sign in signs if sign.kind in kinds]
    return bool(tied) and not (may_be_topic and all(_is_topic(text, sign, signs) for sign in tied))


def _is_topic(text: str, tied: Sign, signs: list[Sign]) -> bool:
    """As in "a breast cancer charity", "a book about pregnancy" and "Breast Cancer Now"."""
    if tied.start and text[tied.start : tied.end].istitle() and CAPITAL_NEXT.match(text, tied.end):
        return True
    heads = (sign for sign in signs if sign.kind == "topic_after")
    leads = (sign for sign in signs if sign.kind == "topic_before")
    return any(text[tied.end : head.start] in (" ", " cancer ") for head in heads) or any(
        lead.end + 1 == tied.start for lead in leads
    )
