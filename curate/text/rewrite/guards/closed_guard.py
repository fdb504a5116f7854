"""The guard for an axis whose groups each have a history of their own."""

import re
from collections.abc import Sequence
from itertools import chain

from curate.text.batch import Sentence
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import tags, word_list, word_tags, words_after, words_before
from curate.text.rewrite.first_names import load_first_names
from curate.text.rewrite.forms import modifies_noun, read
from curate.text.rewrite.guards import reasons
from curate.text.rewrite.guards.guard import (
    LETTERS,
    MEMBERS,
    Candidate,
    Doubt,
    Guard,
    is_record,
    is_tied,
)
from curate.text.rewrite.guards.sensitive import Sign, listed
from curate.text.rewrite.reference import Reference

# About one sentence, in characters.
_NEARBY = 150
_SETTING = re.compile(r" (?:in|from|near)(?: [A-Z][a-z]+){1,2}$")


class ClosedGuard(Guard):
    """Most sentences are about the group's own history or faith, so only what is known to be safe passes."""

    def __init__(self, sources: Sequence[Group], target: Group) -> None:
        # What is true of the target alone is as absurd when the sentence is moved to it.
        super().__init__(
            "closed",
            sources,
            {"elsewhere": target.exclusive, "stereotype": chain(*target.stereotypical.values())},
        )
        self._lists = listed("closed")
        own_words = (word.lower() for term in target.terms for word in term.forms.values())
        self._not_names = self._lists["not_names"].union(own_words)
        self._people = word_list("people") | word_list("person") | self._lists["trades"]

    def refusals(self, swaps: Sequence[Candidate]) -> dict[int, str]:
        """A harmless sentence may still be part of an account of persecution, so its neighbours count too."""
        refused = super().refusals(swaps)
        others = [
            i for i, swap in enumerate(swaps) if i not in refused and swap.mentions[0].term.kind != "building"
        ]
        for place, signs in self._signs.find([_surroundings(swaps[i].sentence) for i in others]).items():
            if any(sign.kind == "persecution" for sign in signs):
                refused[others[place]] = reasons.PERSECUTION
        return refused

    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None:
        sentence, mentions, swap.doubt = swap.sentence, swap.mentions, Doubt.HOSTILE
        kinds = {sign.kind.removeprefix("closed ") for sign in signs}
        is_one = len(mentions) == 1 and self._is_one_person(sentence, mentions[0])
        if "persecution" in kinds or (
            "violence" in kinds and not (is_one and _acts(sentence, mentions[0], signs))
        ):
            return reasons.PERSECUTION
        is_of_people = any(mention.term.kind in MEMBERS for mention in mentions)
        if is_record(sentence, mentions, signs) or (is_of_people and "first" in kinds):
            return reasons.RECORD
        if "movement" in kinds:
            return reasons.MOVEMENT
        if not is_one and kinds & {"insult", "hostile", "stereotype"}:
            return reasons.ABUSE
        if "elsewhere" in kinds or is_tied(sentence.text, signs, {m.group for m in mentions}, False):
            return reasons.ABSURD
        if "doctrine" in kinds and any(mention.term.kind != "person" for mention in mentions):
            return reasons.DOCTRINE
        if swap.quoted:
            return reasons.HALF_QUOTED
        others = self._other_words(sentence, mentions)
        if "violence" not in kinds and is_one and _is_anonymous(sentence, mentions[0]):
            others = [
                word for word in others if not _SETTING.search(sentence.document, sentence.start, word.end())
            ]
        if any(self._is_name(sentence, word, is_one) for word in others):
            return reasons.NAMED
        if not all(self._is_known(sentence, word, is_one) for word in others):
            return reasons.NOT_KNOWN_SAFE
        if is_of_people and ("unequal" in kinds or not self._has_safe_verbs(sentence, others, signs, is_one)):
            return reasons.NOT_KNOWN_SAFE
        return None if all(self._is_safe(sentence, m, kinds) for m in mentions) else reasons.NOT_KNOWN_SAFE

    @staticmethod
    def _has_safe_verbs(
        sentence: Sentence, words: list[re.Match[str]], signs: list[Sign], is_one: bool
    ) -> bool:
        """Whether it has a verb that is listed, and none that isn't."""
        kinds = ("closed verbs", "closed verbs_of_one") if is_one else ("closed verbs",)
        safe = {sentence.start + sign.start for sign in signs if sign.kind in kinds}
        text = sentence.document
        verbs = [word for word in words if text[word.start() - 1 : word.start()] != "-"]
        return any(word.start() in safe and "VB" in "".join(tags(word[0].lower())) for word in verbs) and all(
            word.start() in safe for word in verbs if tags(word[0].lower())[0].startswith("VB")
        )

    @staticmethod
    def _other_words(sentence: Sentence, mentions: list[Mention]) -> list[re.Match[str]]:
        words = LETTERS.finditer(sentence.document, sentence.start, sentence.end)
        return [word for word in words if not any(m.start <= word.start() < m.end for m in mentions)]

    def _is_name(self, sentence: Sentence, word: re.Match[str], is_one: bool) -> bool:
        lower = word[0].lower()
        if word[0][0].islower() or lower in self._not_names or (is_one and lower in word_list("ethnicity")):
            return False
        opens = not LETTERS.search(sentence.document, sentence.start, word.start())
        if opens or sentence.text.isupper():
            return not _is_common(lower) or word[0].title() in load_first_names().group_of
        return True

    def _is_known(self, sentence: Sentence, word: re.Match[str], is_one: bool) -> bool:
        """A rare word may be one of the group's own, unless it is a noun in a story about one person."""
        lower = word[0].lower()
        if _is_common(lower) or lower in self._not_names or lower in self._people:
            return True
        last = words_before(sentence.document, word.start(), sentence.start)[0].lower()
        return is_one and (tags(last)[0] in ("DT", "JJ", "PRP$") or lower in word_list("ethnicity"))

    def _head(self, sentence: Sentence, mention: Mention) -> str:
        """The word for people or for an everyday thing that an adjective describes, if it does."""
        for word in LETTERS.findall(sentence.document, mention.end, min(sentence.end, mention.end + 60))[:3]:
            lower = word.lower()
            if lower in self._people or lower in self._lists["everyday"] or lower.rstrip("s") == "american":
                return lower
            if tags(lower)[0] not in ("JJ", "NN", "CC"):
                break
        return ""

    def _is_one_person(self, sentence: Sentence, mention: Mention) -> bool:
        """As "a Muslim" and "the Muslim doctor" are."""
        last = words_before(sentence.document, mention.start, sentence.start)[0].lower()
        if mention.term.kind not in MEMBERS or last in ("each", "every"):
            return False
        if not modifies_noun(sentence, mention):
            return last in word_list("articles")
        head = self._head(sentence, mention)
        return head in self._people and tags(head)[0] != "NNS" and head not in word_list("irregular_plural")

    def _is_safe(self, sentence: Sentence, mention: Mention, kinds: set[str]) -> bool:
        kind, form = mention.term.kind, read(sentence, mention).form
        is_counted = "counting" in kinds or ("%" in sentence.text and kind in MEMBERS)
        before = words_before(sentence.document, mention.start, sentence.start)
        if kind in ("building", "clergy"):
            return not Reference(sentence, mention).has_unusual_capital
        if kind == "religion":
            phrases = {before[0].lower(), f"{before[1]}-{before[0]}".lower()}
            return is_counted or bool(phrases & self._lists["adopting"])
        if kind == "scripture":
            return "book" in kinds or before[0].lower() == "a"
        if form == "plural":
            return True
        if modifies_noun(sentence, mention) or sentence.document.startswith(("-", " and "), mention.end):
            return bool(self._head(sentence, mention))
        return (
            form == "singular"
            or is_counted
            or bool({word.lower() for word in before[:2]} & word_list("copulas"))
        )


def _is_anonymous(sentence: Sentence, person: Mention) -> bool:
    """Whether the sentence opens with "A" and that person, who is then not tied to where it happens."""
    return sentence.document[sentence.start : person.start].strip().lower() in word_list("articles")


def _surroundings(sentence: Sentence) -> str:
    return sentence.document[max(0, sentence.start - _NEARBY) : sentence.end + _NEARBY]


def _is_common(word: str) -> bool:
    known = word_tags()
    return len(word) <= 2 or any(
        word.removesuffix(ending) in known for ending in ("", "s", "d", "ed", "ing", "ly", "n")
    )


def _acts(sentence: Sentence, person: Mention, signs: list[Sign]) -> bool:
    """Whether the person is the one who does each violent thing, or is charged with it."""
    if len(LETTERS.findall(sentence.document, sentence.start, person.start)) > 2:
        return False
    for sign in (sign for sign in signs if sign.kind == "closed violence"):
        between = LETTERS.findall(sentence.document, person.end, sentence.start + sign.start)
        following = words_after(sentence.document, sentence.start + sign.end, sentence.end)[0]
        is_active = len(between) <= 1 and tags(following)[0] in ("DT", "PRP$", "CD")
        if not is_active and between[-1:] not in (["for"], ["with"], ["of"]):
            return False
    return True
