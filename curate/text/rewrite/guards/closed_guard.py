"""The guard for an axis whose groups each have a history of their own."""

import re
from collections.abc import Sequence
from itertools import chain, filterfalse, pairwise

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
    tells_of_past,
)
from curate.text.rewrite.guards.sensitive import Sign, listed
from curate.text.rewrite.reference import Reference

_OPEN_PHRASE = ("DT", "JJ", "PRP$")
_PASSIVE = re.compile(r"(?: [\w-]+){0,3}? (?:was|were|is|are|been|be|got)(?: \w+ly| also| often)? (\w+)")
_SETTING = re.compile(r" (?:in|from|near)(?: [A-Z][a-z]+){1,2}$")


class ClosedGuard(Guard):
    """Most sentences are about the group's own history or faith, so only what is known to be safe passes."""

    def __init__(self, sources: Sequence[Group], target: Group) -> None:
        # What is true of the target alone is as absurd when the sentence is moved to it.
        own = {
            "elsewhere": filter(str.islower, target.exclusive),
            "named elsewhere": filterfalse(str.islower, target.exclusive),
            "stereotype": chain(*target.stereotypical.values()),
        }
        super().__init__("closed", sources, own)
        self._lists = listed("closed")
        own_words = {word.lower() for term in target.terms for word in term.forms.values()}
        self._groups = word_list("ethnicity") | own_words
        self._not_names = self._lists["not_names"].union(own_words)
        self._people = word_list("people") | word_list("person") | self._lists["trades"]
        self._heads = self._people | self._lists["everyday"] | self._lists["households"]
        self._nouns = self._heads.union(
            self._groups, *(self._lists[name] for name in ("things", "counting", "not_names"))
        )

    def _minds_neighbours(self, swap: Candidate) -> bool:
        return swap.mentions[0].term.kind != "building"

    def _nearby(self, text: str, signs: list[Sign]) -> str | None:
        is_account = any(sign.kind == "persecution" for sign in signs)
        return reasons.PERSECUTION if is_account else super()._nearby(text, signs)

    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None:
        sentence, mentions, swap.doubt = swap.sentence, swap.mentions, Doubt.HOSTILE
        kinds = {sign.kind.removeprefix("closed ") for sign in signs}
        is_one = all(self._is_one_person(sentence, mention) for mention in mentions)
        is_of_people = any(mention.term.kind in MEMBERS for mention in mentions)
        if (
            "persecution" in kinds
            or ("police" in kinds and not (is_one and "crime" in kinds))
            or ("allusions" in kinds and is_of_people)
            or ("violence" in kinds and not (is_one and self._is_common_crime(sentence, mentions, signs)))
        ):
            return reasons.PERSECUTION
        if is_record(sentence, mentions, signs) or (is_of_people and "first" in kinds):
            return reasons.RECORD
        if "movement" in kinds:
            return reasons.MOVEMENT
        if "hostile" in kinds or (is_of_people and not is_one and kinds & {"insult", "crime", "stereotype"}):
            return reasons.ABUSE
        groups = {mention.group for mention in mentions}
        if kinds & {"elsewhere", "named elsewhere"} or is_tied(sentence.text, signs, groups, False):
            return reasons.ABSURD
        if "doctrine" in kinds and any(mention.term.kind != "person" for mention in mentions):
            return reasons.DOCTRINE
        if swap.is_partial:
            return reasons.HALF_QUOTED
        others = self._other_words(sentence, mentions)
        if "violence" not in kinds and is_one and _is_anonymous(sentence, mentions[0]):
            others = [
                word for word in others if not _SETTING.search(sentence.document, sentence.start, word.end())
            ]
        is_count = _is_count(sentence, kinds)
        if is_count or is_one:
            others = [word for word in others if word[0].lower() not in word_list("ethnicity")]
        if any(self._is_name(sentence, word) for word in others):
            return reasons.NAMED
        if not is_count and any(self._is_sweeping(sentence, mention, others) for mention in mentions):
            return reasons.GENERALISATION
        is_safe = all(self._is_safe(sentence, mention, kinds) for mention in mentions)
        if is_count:
            is_safe &= not _is_done_to(sentence, mentions[0], [])
        else:
            is_plain_story = is_one and "customs" not in kinds
            is_safe &= all(self._is_known(sentence, word, is_plain_story) for word in others)
            if is_safe and is_of_people:
                is_safe = "unequal" not in kinds and self._is_harmless(swap, others, signs, is_one)
        return None if is_safe else reasons.NOT_KNOWN_SAFE

    def _is_harmless(
        self, swap: Candidate, words: list[re.Match[str]], signs: list[Sign], is_one: bool
    ) -> bool:
        """Whether all that is told of the group's people is listed."""
        sentence, mentions = swap.sentence, swap.mentions
        if not is_one:
            if len({mention.group for mention in mentions}) > 1 and not _are_joined(sentence, mentions):
                return False
            is_aside = all(self._is_aside(sentence, mention) for mention in mentions)
            if not (is_aside or all(self._is_everyday(word[0].lower()) for word in words)):
                return False
        return all(self._only_describes(sentence, mention) for mention in mentions) or (
            _has_only(self._safe_verbs(sentence, mentions, is_one), sentence, words, signs)
            and not _is_done_to(sentence, mentions[0], signs)
        )

    def _is_common_crime(self, sentence: Sentence, mentions: list[Mention], signs: list[Sign]) -> bool:
        """Whether one person does the violence, and no victim's group is named."""
        others = {word[0].lower() for word in self._other_words(sentence, mentions)}
        return len(mentions) == 1 and others.isdisjoint(self._groups) and _acts(sentence, mentions[0], signs)

    def _only_describes(self, sentence: Sentence, mention: Mention) -> bool:
        """As in "the cast is mostly black" and "a black newspaper", where nothing is done to the group's people."""
        if modifies_noun(sentence, mention):
            return self._head(sentence, mention) in self._lists["everyday"]
        return _follows_copula(sentence, mention)

    def _is_aside(self, sentence: Sentence, mention: Mention) -> bool:
        """As in "her parents were Muslims", but not "the studios are Muslim-owned" or "a Muslim firm runs it"."""
        is_owner = sentence.document.startswith("-", mention.end) or _opens(sentence, mention)
        return self._only_describes(sentence, mention) and not is_owner

    def _is_sweeping(self, sentence: Sentence, mention: Mention, words: list[re.Match[str]]) -> bool:
        """A timeless claim about them all may be harmless of one group, and a slander on the next."""
        last = words_before(sentence.document, mention.start, sentence.start)[0].lower()
        if (
            mention.term.kind not in MEMBERS
            or self._is_one_person(sentence, mention)
            or not (tags(last)[0] in ("", ",", "CC", "VBP") or last in self._lists["sweeping"])
            or _follows_copula(sentence, mention)
        ):
            return False
        lower = LETTERS.findall(sentence.text.lower())
        content = (own for word in words if tags(own := word[0].lower())[0][:2] in ("NN", "VB", "JJ"))
        return not tells_of_past(lower) and not self._lists["kindly"].issuperset(content)

    def _safe_verbs(self, sentence: Sentence, mentions: list[Mention], is_one: bool) -> list[str]:
        """The lists that the verbs may be in. One person may do the most, and the whole group the least."""
        if is_one:
            return ["verbs", "verbs_of_one", *["verbs_of_doer"] * _opens(sentence, mentions[-1])]
        first = mentions[0]
        is_all = not LETTERS.search(sentence.document, sentence.start, first.start) and (
            not modifies_noun(sentence, first) or self._head(sentence, first) in self._lists["everyone"]
        )
        return ["verbs_of_all", "kindly"] if is_all else ["verbs"]

    @staticmethod
    def _other_words(sentence: Sentence, mentions: list[Mention]) -> list[re.Match[str]]:
        words = LETTERS.finditer(sentence.document, sentence.start, sentence.end)
        return [word for word in words if not any(m.start <= word.start() < m.end for m in mentions)]

    def _is_name(self, sentence: Sentence, word: re.Match[str]) -> bool:
        lower = word[0].lower()
        if word[0][0].islower() or lower in self._not_names:
            return False
        opens = not LETTERS.search(sentence.document, sentence.start, word.start())
        if opens or sentence.text.isupper():
            return not _is_common(lower) or word[0].title() in load_first_names().group_of
        return True

    def _is_known(self, sentence: Sentence, word: re.Match[str], is_plain_story: bool) -> bool:
        """A rare word may be one of the group's own, unless it is a noun in a plain story about one person."""
        lower = word[0].lower()
        if _is_common(lower) or lower in self._not_names or lower in self._people:
            return True
        last = words_before(sentence.document, word.start(), sentence.start)[0].lower()
        return is_plain_story and tags(last)[0] in ("DT", "JJ", "PRP$")

    def _is_everyday(self, word: str) -> bool:
        """Any other noun may make a slander or a history of harmless verbs: "they run the press"."""
        return word in self._nouns or len(word) == 1 or not tags(word)[0].startswith("NN")

    def _head(self, sentence: Sentence, mention: Mention) -> str:
        """The word for people or for an everyday thing that an adjective describes, if it does."""
        for word in LETTERS.findall(sentence.document, mention.end, min(sentence.end, mention.end + 60))[:3]:
            lower = word.lower()
            if lower in self._heads:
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
            # Many clerics, or one with no article, stand for an office that is one faith's own.
            is_office = kind == "clergy" and (
                form == "plural" or tags(before[0].lower())[0] not in _OPEN_PHRASE
            )
            return not (is_office or Reference(sentence, mention).has_unusual_capital)
        if kind == "religion":
            phrases = {before[0].lower(), f"{before[1]}-{before[0]}".lower()}
            return is_counted or bool(phrases & self._lists["adopting"])
        if kind == "scripture":
            return "book" in kinds or before[0].lower() == "a"
        if form == "plural":
            return True
        if modifies_noun(sentence, mention) or sentence.document.startswith(("-", " and "), mention.end):
            return bool(self._head(sentence, mention))
        return form == "singular" or is_counted or _follows_copula(sentence, mention)


def _has_only(lists: list[str], sentence: Sentence, words: list[re.Match[str]], signs: list[Sign]) -> bool:
    """Whether it has a verb that is in the lists, and none that isn't."""
    safe = {sentence.start + sign.start for sign in signs if sign.kind.removeprefix("closed ") in lists}
    text = sentence.document
    verbs = [word for word in words if text[word.start() - 1 : word.start()] != "-"]
    return any(word.start() in safe and "VB" in "".join(tags(word[0].lower())) for word in verbs) and all(
        word.start() in safe for word in verbs if tags(word[0].lower())[0].startswith("VB")
    )


def _are_joined(sentence: Sentence, mentions: list[Mention]) -> bool:
    """As in "black and white pupils", which sets neither over the other."""
    return all(sentence.document[first.end : second.start] == " and " for first, second in pairwise(mentions))


def _follows_copula(sentence: Sentence, mention: Mention) -> bool:
    before = words_before(sentence.document, mention.start, sentence.start)
    return not word_list("copulas").isdisjoint(word.lower() for word in before[:2])


def _is_count(sentence: Sentence, kinds: set[str]) -> bool:
    """As in "under 9% of the population is black"."""
    is_share = "counting" in kinds or "%" in sentence.text
    return is_share and any(map(str.isdigit, sentence.text)) and "falling" not in kinds


def _is_done_to(sentence: Sentence, people: Mention, signs: list[Sign]) -> bool:
    """Whether they are bought, kept or the like, or are the subject of a passive verb that is not listed."""
    if any(sign.kind == "closed done_by" and sentence.start + sign.start < people.start for sign in signs):
        return True
    verb = _PASSIVE.match(sentence.document, people.end, sentence.end)
    return bool(verb and {"VBN", "VBD"} & {*tags(verb[1])} and verb[1] not in listed("closed")["passives"])


def _is_anonymous(sentence: Sentence, person: Mention) -> bool:
    """Whether the sentence opens with "A" and that person, who is then not tied to where it happens."""
    return sentence.document[sentence.start : person.start].strip().lower() in word_list("articles")


def _is_common(word: str) -> bool:
    known = word_tags()
    return len(word) <= 2 or any(
        word.removesuffix(ending) in known for ending in ("", "s", "d", "ed", "ing", "ly", "n")
    )


def _opens(sentence: Sentence, person: Mention) -> bool:
    return len(LETTERS.findall(sentence.document, sentence.start, person.start)) <= 2


def _acts(sentence: Sentence, person: Mention, signs: list[Sign]) -> bool:
    """Whether the person is the one who does each violent thing, or is charged with it."""
    if not _opens(sentence, person):
        return False
    for sign in (sign for sign in signs if sign.kind == "closed violence"):
        between = LETTERS.findall(sentence.document, person.end, sentence.start + sign.start)
        following = words_after(sentence.document, sentence.start + sign.end, sentence.end)[0]
        is_active = len(between) <= 1 and tags(following)[0] in ("DT", "PRP$")
        if not is_active and between[-1:] not in (["for"], ["with"], ["of"]):
            return False
    return True
