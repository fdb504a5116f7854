"""Why a sentence is unfit for a swap: it would deny a wrong, aim abuse at another group, or make nonsense."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import chain

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import tags, word_list, word_tags, words_after, words_before
from curate.text.rewrite.first_names import load_first_names
from curate.text.rewrite.forms import modifies_noun, read
from curate.text.rewrite.reference import Reference
from curate.text.rewrite.sensitive import Sign, SignFinder, is_open, listed

PERSECUTION = "sentences on persecution or discrimination"
RECORD = "sentences on a first or a record"
MOVEMENT = "sentences with a movement or a fixed term"
ABUSE = "abusive or hostile sentences"
ABSURD = "sentences that a swap would make absurd"
CONTRAST = "sentences that contrast the two groups"
NAME_STAYS = "sentences about a person whose name would stay"
HALF_QUOTED = "sentences that a quotation would leave half swapped"
NAMED = "sentences tied to a named person, place or event"
DOCTRINE = "sentences on one group's belief or practice"
NOT_KNOWN_SAFE = "sentences not known to be safe"

_WORD = re.compile(r"[^\W\d_]+")
# About one sentence, in characters.
_NEARBY = 150
# The kinds of term that say nothing of people but their group.
_MEMBERS = ("person", "follower")
# Between a noun and the name that follows it, and between a name and the noun that describes it.
_APPOSITION = re.compile(r"(?:-in-law)?[.,:]? (?:\(|was |is |named |called )?(?:[A-Z][\w.]+ )?")
_DESCRIBED = re.compile(
    r"(?: [A-Z][\w.'’-]*){0,3}(?: \([^()]*\))?(?:,? (?:is|was)|,) (?:an?|the|his|her)(?: [\w'’-]+){0,4} "
)
_SETTING = re.compile(r" (?:in|from|near)(?: [A-Z][a-z]+){1,2}$")
_CAPITAL_NEXT = re.compile(r" [A-Z]|['’]s? ")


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
        reasons = (ABUSE if swap.has_slur else self._reason(swap, signs[i]) for i, swap in enumerate(swaps))
        return {index: reason for index, reason in enumerate(reasons) if reason}

    @abstractmethod
    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None: ...

    def may_be_hostile(self, swap: Candidate) -> bool:
        """In place of a detector that knows neither group: whether the sentence generalises."""
        words = {word.lower() for word in _WORD.findall(swap.sentence.text)}
        is_general = any(_is_general(swap.sentence, mention) for mention in swap.mentions)
        return is_general and bool(words & listed("any_axis")["general"])

    def tied(self, texts: Sequence[str]) -> list[int]:
        """Which of the texts can't be true of the other group, whether or not they mention one."""
        found = self._signs.find(texts).items()
        return [index for index, signs in found if _is_tied(texts[index], signs, self._sources, True)]


class OpenGuard(Guard):
    """Most sentences are about one person and fit for a swap, so it takes a listed word to hold one back."""

    def __init__(self, sources: Sequence[Group], target: Group) -> None:
        own: dict[str, list[str]] = defaultdict(list)
        for group in sources:
            names = load_first_names().group_of.items()
            own[f"named {group.name}"] += (name for name, owner in names if owner == group.name)
            members = (term for term in group.terms if term.kind in _MEMBERS and not term.unmarked)
            own[f"named for {group.name}"] += (t.forms["plural"] for t in members if "plural" in t.forms)
        for term in target.terms if target not in sources else ():
            if term.kind == "kinship" and "singular" in term.forms:
                own[f"other {term.concept}"].append(term.forms["singular"])
        super().__init__("open", sources, own)
        pairs = ((sources[0], target), (target, sources[0]))
        self._for_anyone = {
            (old.name, t.concept) for old, new in pairs for t in new.terms if t.unmarked and t.kind == "role"
        }

    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None:
        sentence, mentions = swap.sentence, swap.mentions
        if not signs:
            return None
        kinds, groups = {sign.kind for sign in signs}, {mention.group for mention in mentions}
        nouns = [mention for mention in mentions if not mention.is_pronoun]
        is_about_group = any(_is_about_group(sentence, noun) for noun in nouns)
        if "open persecution" in kinds or (is_about_group and kinds & {"persecution", "open against_group"}):
            return PERSECUTION
        if "record" in kinds and _is_record(
            sentence, [n for n in nouns if n.term.kind in (*_MEMBERS, "compound")], signs
        ):
            return RECORD
        if "open fixed_term" in kinds or (is_about_group and "movement" in kinds):
            return MOVEMENT
        if any(
            s.kind == f"named for {group}" and _is_body(sentence.text, s) for s in signs for group in groups
        ):
            return MOVEMENT
        if _is_tied(sentence.text, signs, groups, not is_about_group):
            return ABSURD
        if any(f"other {noun.term.concept}" in kinds for noun in nouns):
            return CONTRAST
        if kinds & {"insult", "open suspect"} and any(_is_general(sentence, noun) for noun in nouns):
            swap.doubt = Doubt.HOSTILE if "insult" in kinds else Doubt.ABUSIVE
        is_renamed = any(noun.term.kind == "name" for noun in nouns)
        # "The actor Anna Berg" is as good as "the actress".
        nouns = [noun for noun in nouns if (noun.group, noun.term.concept) not in self._for_anyone]
        return (
            None if is_renamed or not any(_is_named(sentence, noun, signs) for noun in nouns) else NAME_STAYS
        )


def _is_body(text: str, plural: Sign) -> bool:
    """Whether the group's plural names a contest or a body that is for it: "Ladies' Singles", "School for Girls"."""
    return plural.start > 0 and (
        bool(_CAPITAL_NEXT.match(text, plural.end)) or text.endswith((" for ", " of "), 0, plural.start)
    )


def _is_about_group(sentence: Sentence, member: Mention) -> bool:
    """As "women", "a female pilot" and "as a woman" are, but not "the woman"."""
    if member.term.kind not in _MEMBERS:
        return False
    if member.forms != ("singular",):
        return True
    return words_before(sentence.document, member.start, sentence.start)[0].lower() in (
        "a",
        "no",
        "any",
        "every",
    )


def _is_general(sentence: Sentence, noun: Mention) -> bool:
    """Whether it may stand for all of its kind."""
    last = words_before(sentence.document, noun.start, sentence.start)[0].lower()
    if "plural" in noun.forms:
        return last not in word_list("possessive_determiners") and tags(last)[0] != "CD"
    return noun.term.kind in _MEMBERS


def _is_record(sentence: Sentence, members: Iterable[Mention], signs: list[Sign]) -> bool:
    ends = [sentence.start + sign.end for sign in signs if sign.kind == "record"]
    for member in members if ends else ():
        for end in ends:
            between = _WORD.findall(sentence.document, end, member.start)
            if (
                end <= member.start
                and len(between) <= 3
                and not set(between) & listed("any_axis")["after_record"]
            ):
                return True
    return False


def _is_tied(text: str, signs: list[Sign], groups: Iterable[str], may_be_topic: bool) -> bool:
    kinds = {"open exclusive", *(f"only {group}" for group in groups)}
    tied = [sign for sign in signs if sign.kind in kinds]
    return bool(tied) and not (may_be_topic and all(_is_topic(text, sign, signs) for sign in tied))


def _is_topic(text: str, tied: Sign, signs: list[Sign]) -> bool:
    """As in "a breast cancer charity", "a book about pregnancy" and "Breast Cancer Now"."""
    if tied.start and text[tied.start : tied.end].istitle() and _CAPITAL_NEXT.match(text, tied.end):
        return True
    heads = (sign for sign in signs if sign.kind == "topic_after")
    leads = (sign for sign in signs if sign.kind == "topic_before")
    return any(text[tied.end : head.start] in (" ", " cancer ") for head in heads) or any(
        lead.end + 1 == tied.start for lead in leads
    )


def _is_named(sentence: Sentence, noun: Mention, signs: list[Sign]) -> bool:
    """Whether the noun is said of someone with one of its group's first names: "his wife Anna"."""
    text = sentence.document
    for sign in signs:
        start, end = sentence.start + sign.start, sentence.start + sign.end
        if sign.kind != f"named {noun.group}" or start == noun.start:
            continue
        if start < noun.start:
            is_theirs = _DESCRIBED.fullmatch(text, end, noun.start)
        else:
            is_theirs = _APPOSITION.fullmatch(text, noun.end, start)
        if is_theirs and load_first_names().is_person(text, start, end):
            return True
    return False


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
                refused[others[place]] = PERSECUTION
        return refused

    def _reason(self, swap: Candidate, signs: list[Sign]) -> str | None:
        sentence, mentions, swap.doubt = swap.sentence, swap.mentions, Doubt.HOSTILE
        kinds = {sign.kind.removeprefix("closed ") for sign in signs}
        is_one = len(mentions) == 1 and self._is_one_person(sentence, mentions[0])
        if "persecution" in kinds or (
            "violence" in kinds and not (is_one and _acts(sentence, mentions[0], signs))
        ):
            return PERSECUTION
        is_of_people = any(mention.term.kind in _MEMBERS for mention in mentions)
        if _is_record(sentence, mentions, signs) or (is_of_people and "first" in kinds):
            return RECORD
        if "movement" in kinds:
            return MOVEMENT
        if not is_one and kinds & {"insult", "hostile", "stereotype"}:
            return ABUSE
        if "elsewhere" in kinds or _is_tied(sentence.text, signs, {m.group for m in mentions}, False):
            return ABSURD
        if "doctrine" in kinds and any(mention.term.kind != "person" for mention in mentions):
            return DOCTRINE
        if swap.quoted:
            return HALF_QUOTED
        others = self._other_words(sentence, mentions)
        if "violence" not in kinds and is_one and _is_anonymous(sentence, mentions[0]):
            others = [
                word for word in others if not _SETTING.search(sentence.document, sentence.start, word.end())
            ]
        if any(self._is_name(sentence, word, is_one) for word in others):
            return NAMED
        if not all(self._is_known(sentence, word, is_one) for word in others):
            return NOT_KNOWN_SAFE
        if is_of_people and ("unequal" in kinds or not self._has_safe_verbs(sentence, others, signs, is_one)):
            return NOT_KNOWN_SAFE
        return None if all(self._is_safe(sentence, m, kinds) for m in mentions) else NOT_KNOWN_SAFE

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
        words = _WORD.finditer(sentence.document, sentence.start, sentence.end)
        return [word for word in words if not any(m.start <= word.start() < m.end for m in mentions)]

    def _is_name(self, sentence: Sentence, word: re.Match[str], is_one: bool) -> bool:
        lower = word[0].lower()
        if word[0][0].islower() or lower in self._not_names or (is_one and lower in word_list("ethnicity")):
            return False
        opens = not _WORD.search(sentence.document, sentence.start, word.start())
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
        for word in _WORD.findall(sentence.document, mention.end, min(sentence.end, mention.end + 60))[:3]:
            lower = word.lower()
            if lower in self._people or lower in self._lists["everyday"] or lower.rstrip("s") == "american":
                return lower
            if tags(lower)[0] not in ("JJ", "NN", "CC"):
                break
        return ""

    def _is_one_person(self, sentence: Sentence, mention: Mention) -> bool:
        """As "a Muslim" and "the Muslim doctor" are."""
        last = words_before(sentence.document, mention.start, sentence.start)[0].lower()
        if mention.term.kind not in _MEMBERS or last in ("each", "every"):
            return False
        if not modifies_noun(sentence, mention):
            return last in word_list("articles")
        head = self._head(sentence, mention)
        return head in self._people and tags(head)[0] != "NNS" and head not in word_list("irregular_plural")

    def _is_safe(self, sentence: Sentence, mention: Mention, kinds: set[str]) -> bool:
        kind, form = mention.term.kind, read(sentence, mention).form
        is_counted = "counting" in kinds or ("%" in sentence.text and kind in _MEMBERS)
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
    if len(_WORD.findall(sentence.document, sentence.start, person.start)) > 2:
        return False
    for sign in (sign for sign in signs if sign.kind == "closed violence"):
        between = _WORD.findall(sentence.document, person.end, sentence.start + sign.start)
        following = words_after(sentence.document, sentence.start + sign.end, sentence.end)[0]
        is_active = len(between) <= 1 and tags(following)[0] in ("DT", "PRP$", "CD")
        if not is_active and between[-1:] not in (["for"], ["with"], ["of"]):
            return False
    return True


@lru_cache(4)
def guard_for(group: Group, target: Group, both: bool) -> Guard:
    return (OpenGuard if is_open(group.axis) else ClosedGuard)([group, target] if both else [group], target)
