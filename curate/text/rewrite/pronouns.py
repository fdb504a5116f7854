"""Tells a pronoun that opens a noun phrase ("her book") from one that stands alone ("saw her")."""

from functools import cache

from curate.text.rewrite.english import rows, word_list
from curate.text.rewrite.words import OPENING_QUOTE, WORD, tags, words_after, words_before

WEIGHTS_FILE = "determiner_weights.tsv"
_IN_NOUN_PHRASE = {"JJ", "JJR", "JJS", "NN", "NNS", "NNP", "CD", "POS"}
_MARKS_IN_NOUN_PHRASE = {OPENING_QUOTE, *"$£€¥₹#@*_[<…«§"}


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
