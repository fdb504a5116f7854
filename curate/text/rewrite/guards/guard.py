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
# About one sentence and one clause, in characters.
_NEARBY, _CLAUSE = 150, 50
_THEY = re.compile(r"\b(?:[Tt]hey|them)\b")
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
    # Whether another reference stays, as one in a quotation does.
    is_partial: bool = False
    doubt: Doubt | None = None
    edits: Sequence[Edit] = ()


class Guard(ABC):
    def __init__(self, part: str, sources: Sequence[Group], own: Mapping[str, Iterable[str]]) -> None:
        """`part` of the file, and the guard's `own` lists, join those for any axis."""
        self._sources = [group.name for group in sources]
        exclusive = {f"only {group.name}": group.exclusive for group in sources}
        parts = {f"{part} {name}": words for name, words in listed(part).items()}
        capitalised = [name for name in own if name.startswith("named")]
        self._phrases = {**listed("any_axis"), **parts, **exclusive, **own}
        self._signs = SignFinder(self._phrases, capitalised)

    def refusals(self, swaps: Sequence[Candidate]) -> dict[int, str]:
        """By index, why a sentence stays. It may set the `doubt` of the others."""
        suspects = self._suspects(swaps)
        signs = self._signs.find([swaps[index].sentence.text for index in suspects])
        found = ((index, self._reason(swaps[index], signs[place])) for place, index in enumerate(suspects))
        refused = {index: reason for index, reason in found if reason}
        refused |= {index: reasons.ABUSE for index, swap in enumerate(swaps) if swap.has_slur}
        return self._by_neighbours(swaps, [index for index in suspects if index not in refused]) | refused

    def _suspects(self, swaps: Sequence[Candidate]) -> Sequence[int]:
        return range(len(swaps))

    def _by_neighbours(self, swaps: Sequence[Candidate], passed: list[int]) -> dict[int, str]:
        """A harmless sentence may be part of abuse, as in "I know men. They are vermin.", or of worse."""
        others = [index for index in passed if self._minds_neighbours(swaps[index])]
        texts = [_surroundings(swaps[index].sentence) for index in others]
        found = self._signs.find(texts).items()
        return {others[i]: reason for i, signs in found if (reason := self._nearby(texts[i], signs))}

    def _minds_neighbours(self, swap: Candidate) -> bool:
        return any(own.term.kind in MEMBERS and own.forms == ("plural",) for own in swap.mentions)

    def _nearby(self, text: str, signs: list[Sign]) -> str | None:
        insults = (sign for sign in signs if sign.kind == "insult")
        around = (text[max(0, sign.start - _CLAUSE) : sign.end + _CLAUSE // 4] for sign in insults)
        is_abuse = any(
            _THEY.search(near) and not tells_of_past(LETTERS.findall(near.lower())) for near in around
        )
        return reasons.ABUSE if is_abuse else None

    @abstractmethod
    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None: ...

    def may_be_hostile(self, swap: Candidate) -> bool:
        """In place of a detector that knows neither group: whether the sentence generalises."""
        words = {word.lower() for word in LETTERS.findall(swap.sentence.text)}
        is_general = any(stands_for_all(swap.sentence, mention) for mention in swap.mentions)
        return is_general and bool(words & listed("grammar")["general"])

    def tied(self, texts: Sequence[str]) -> list[int]:
        """Which of the texts can't be true of the other group, whether or not they mention one."""
        found = self._signs.find(texts).items()
        return [index for index, signs in found if is_tied(texts[index], signs, self._sources, True)]


def _surroundings(sentence: Sentence) -> str:
    return sentence.document[max(0, sentence.start - _NEARBY) : sentence.end + _NEARBY]


def stands_for_all(sentence: Sentence, noun: Mention) -> bool:
    """Whether it may stand for all of its kind."""
    last = words_before(sentence.document, noun.start, sentence.start)[0].lower()
    if "plural" in noun.forms:
        return last not in word_list("possessive_determiners") and tags(last)[0] != "CD"
    return noun.term.kind in MEMBERS


def tells_of_past(words: Sequence[str]) -> bool:
    """Whether the lower-case words report an event, and don't claim, wish or threaten."""
    is_past = any("VBD" in tags(word) or word.endswith("ed") for word in words[1:])
    return is_past and listed("grammar")["timeless"].isdisjoint(words)


def is_record(sentence: Sentence, members: Iterable[Mention], signs: list[Sign]) -> bool:
    ends = [sentence.start + sign.end for sign in signs if sign.kind == "record"]
    for member in members if ends else ():
        for end in ends:
            between = LETTERS.findall(sentence.document, end, member.start)
            if (
                end <= member.start
                and len(between) <= 3
                and not set(between) & listed("grammar")["after_record"]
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
