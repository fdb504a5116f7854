"""Which of a term's forms a reference has, where several are spelled alike: her book, or saw her."""

import math
import re
from functools import cache
from typing import NamedTuple

from curate.text.batch import Sentence
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import OPENING_QUOTE, WORD, rows, tags, word_list, words_after, words_before

WEIGHTS_FILE = "determiner_weights.tsv"
_IN_NOUN_PHRASE = {"JJ", "JJR", "JJS", "NN", "NNS", "NNP", "CD", "POS"}
_MARKS_IN_NOUN_PHRASE = {OPENING_QUOTE, *"$£€¥₹#@*_[<…«§"}
_BEST_OR_NEGATED = re.compile(r" (?:(\w+n['’]t)(?= )|best(?! ?\w))")


def features(text: str, start: int, end: int, floor: int, ceiling: int, subject: str) -> list[str]:
    """The context of `text[start:end]` within `[floor:ceiling]`. `subject` is that pronoun's subject form."""
    first, second, third = words_after(text, end + text.startswith("]", end), ceiling)
    earlier = text[max(floor, start - 40) : start].lower().split()
    last = (WORD.findall(earlier[-1])[-1]) if earlier else ""
    # "She sent her letters" is likelier to mean her own than "he sent her letters" is.
    actor = next(filter(word_list("subject_pronouns").__contains__, reversed(earlier)), None)
    actor = "none" if actor is None else "same" if actor == subject else "other"
    tag1, tag2, last_tag = "/".join(tags(first)), tags(second)[0], tags(last)[0]
    main1, first, second = tags(first)[0], first.lower(), second.lower()
    relations = word_list("relations")
    person = "1" if first in relations else "2" if second in relations else "0"
    head, beyond = _noun_phrase(text, end, ceiling)
    found = [
        "bias",
        f"next {first}",
        f"next.tags {tag1}",
        f"next.end {first[-3:]}",
        f"next2 {first} {second}",
        f"next,tag {first} {tag2}",
        f"tag,next {main1} {second}",
        f"tags3 {main1} {tag2} {tags(third)[0]}",
        f"tags2 {tag1} {tag2}",
        f"last {last}",
        f"last,next {last} {first}",
        f"last,tag {last} {main1}",
        f"last,tags2 {last} {main1} {tag2}",
        f"last.tag,next {last_tag} {first}",
        f"last.tag,tags2 {last_tag} {main1} {tag2}",
        f"relation {person} {main1}",
        f"actor {actor} {last_tag} {main1}",
        f"head {tags(head)[0]} {head == first}",
        f"head,actor {tags(head)[0]} {actor}",
        f"head,last.tag {tags(head)[0]} {last_tag}",
        f"head.word {head}",
        f"actor,last {actor} {last}",
    ]
    if verb := next((name for name in ("giving_verbs", "naming_verbs") if last in word_list(name)), None):
        shape = f"{head in relations} {tags(head)[0]} {main1}"
        found += (f"{verb} {shape}", f"{verb},beyond {beyond}", f"last,shape {last} {shape}")
        found += (
            f"last,beyond {last} {beyond}",
            f"{verb},head {head}",
            f"{verb},actor {actor} {head in relations}",
        )
    return found


def _noun_phrase(text: str, position: int, ceiling: int) -> tuple[str, str]:
    """The last word of the noun phrase at `position`, and the kind of word that comes after it."""
    head = ""
    for match in WORD.finditer(text, position, min(ceiling, position + 80)):
        usual = tags(match[0])
        if usual[0] in _IN_NOUN_PHRASE or (not head and "NN" in usual):
            head = match[0]
        elif (head and tags(head)[0].startswith("NN")) or usual[0] not in ("VBN", "VBG", "RBS", "RB"):
            return head, match[0] if usual[0] in ("TO", "IN", "RP") else usual[0]
    return head, ""


@cache
def _weights() -> dict[str, float]:
    return {feature: float(weight) for feature, weight in rows(WEIGHTS_FILE)}


def determiner_log_odds(text: str, start: int, end: int, floor: int, ceiling: int, subject: str) -> float:
    """The linear model's log odds of a determiner against an object."""
    return sum(filter(None, map(_weights().get, features(text, start, end, floor, ceiling, subject))))


def stands_alone(text: str, start: int, end: int, floor: int, ceiling: int) -> bool:
    """Whether a possessive such as "his" has no noun, as in "the choice was his"."""
    first, second, third = words_after(text, end, ceiling)
    lower = first.lower()
    if first in _MARKS_IN_NOUN_PHRASE or (first == "." and second.isdigit() and text[end].isspace()):
        return False
    if first.isalnum() and first != lower and not text[start:end].isupper():
        return first == "I" and tags(second)[0].startswith(("VB", "MD"))
    if lower in word_list("conjunctions") or first == "(":
        if words_before(text, start, floor)[0].lower() in word_list("copulas") - {"as"}:
            return True
        # "His and Amal's paper" has one noun for two owners.
        owner_follows = second.lower() in word_list("possessive_determiners") or "POS" in tags(second) + tags(
            third
        )
        return not owner_follows and second != "other" and first != "("
    if not first[:1].isalnum() or lower in word_list("not_after_determiner"):
        return True
    if lower in word_list("after_double_genitive") or tags(first)[0] in ("VBD", "VBZ"):
        last, noun, _ = words_before(text, start, floor)
        return (
            last == "of"
            and noun in word_list("before_double_genitive")
            and tags(second)[0] not in ("NN", "NNS")
        )
    return False


def _is_judged(text: str, start: int, end: int, floor: int, ceiling: int) -> bool:
    """As in "call her shooting an execution", which the linear model never saw labelled."""
    if not text.endswith(_judging_verbs(), floor, start):
        return False
    words = WORD.findall(text, end, min(ceiling, end + 80))[:5]
    for place, word in enumerate(words):
        usual = tags(word)
        if place and (
            word in word_list("articles") or (usual[0] == "JJ" and tags(words[place - 1])[0] != "JJ")
        ):
            return not set(words[place : place + 2]) & word_list("again")
        if usual[0] not in ("NN", "NNS", "JJ", "VBG"):
            break
    return False


def _ends_phrase(text: str, start: int, end: int, floor: int, ceiling: int) -> bool:
    """As in "love her don't you" and "suits her best"."""
    following = _BEST_OR_NEGATED.match(text, end, ceiling)
    return bool(
        following and (following[1] or words_before(text, start, floor)[0] in word_list("before_best"))
    )


@cache
def _judging_verbs() -> tuple[str, ...]:
    return tuple(f" {verb} " for verb in word_list("judging_verbs"))


_NOMINAL = ("NN", "JJ", "POS", "CD")


class Reading(NamedTuple):
    form: str
    settled_by: str = "spelling"
    probability: float | None = None


_as_spelled = cache(Reading)


def read(sentence: Sentence, mention: Mention) -> Reading:
    forms = mention.forms
    if len(forms) == 1:
        return _as_spelled(forms[0])
    context = sentence.document, mention.start, mention.end, sentence.start, sentence.end
    if "determiner" in forms and "object" in forms:
        if _is_judged(*context):
            return Reading("determiner", "next words")
        if _ends_phrase(*context):
            return Reading("object", "next words")
        odds = determiner_log_odds(*context, mention.term.forms["subject"])
        return Reading("determiner" if odds > 0 else "object", "linear model", 1 / (1 + math.exp(-abs(odds))))
    if "determiner" in forms and "possessive" in forms:
        return Reading("possessive" if stands_alone(*context) else "determiner", "next word")
    nouns = [form for form in forms if form != "adjective"]
    if "adjective" in forms and not _is_noun(sentence, mention):
        return Reading("adjective", "neighbouring words")
    if "singular" in nouns and "plural" in nouns and not has_singular_determiner(sentence, mention):
        return Reading("plural", "neighbouring words")
    return Reading(nouns[0], "neighbouring words")


def modifies_noun(sentence: Sentence, mention: Mention) -> bool:
    """Whether a noun phrase goes on after the reference."""
    if not sentence.document[mention.end : mention.end + 1].isspace():
        return False
    first, second, _ = words_after(sentence.document, mention.end, sentence.end)
    usual = tags(first)
    if usual[0] in ("VBG", "VBN"):
        return tags(second)[0].startswith("NN") and tags(second)[0] != "NNP"
    return first == OPENING_QUOTE or usual[0].startswith(_NOMINAL) or (usual[0] == "VB" and "NN" in usual)


def has_singular_determiner(sentence: Sentence, mention: Mention) -> bool:
    return _determiner(sentence, mention) in ("a", "an", "one", "each", "every", "this", "another")


def _determiner(sentence: Sentence, mention: Mention) -> str:
    """The word that opens the reference's noun phrase, past any adjectives."""
    for word in words_before(sentence.document, mention.start, sentence.start):
        if word.lower() in word_list("determiners") or not tags(word)[0].startswith(
            ("JJ", "NNP", "VBG", "RB")
        ):
            return word.lower()
    return ""


def _is_noun(sentence: Sentence, mention: Mention) -> bool:
    text = sentence.document
    if modifies_noun(sentence, mention) or "-" in (
        text[mention.start - 1 : mention.start],
        text[mention.end : mention.end + 1],
    ):
        return False
    first, second, third = words_after(text, mention.end, sentence.end)
    shares_noun = (
        first in ("and", "or") and tags(second)[0] in ("JJ", "NNP") and tags(third)[0].startswith("NN")
    )
    if first in ("'", "’") and second == "s":
        return True
    return not shares_noun and _determiner(sentence, mention) in word_list("determiners") | {"one"}


def describes_person(sentence: Sentence, mention: Mention) -> bool:
    """Whether a noun does an adjective's work, as in "women writers"."""
    if mention.term.kind != "person" or mention.forms not in (("singular",), ("plural",)):
        return False
    noun = words_after(sentence.document, mention.end, sentence.end)[0]
    is_person = noun in word_list("people") or noun.endswith(("ist", "ists", "ician", "icians", "makers"))
    agrees = noun.endswith("s") == (mention.forms == ("plural",))
    return (
        is_person
        and agrees
        and noun.islower()
        and modifies_noun(sentence, mention)
        and "VBZ" not in tags(noun)
    )
