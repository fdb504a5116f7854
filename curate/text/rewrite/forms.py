"""Which of a term's forms a reference has, where several are spelled alike."""

import math
from functools import cache
from typing import NamedTuple

from curate.text.batch import Sentence
from curate.text.mentions import Mention
from curate.text.rewrite.english import word_list
from curate.text.rewrite.pronouns import determiner_log_odds, stands_alone
from curate.text.rewrite.words import OPENING_QUOTE, tags, words_after, words_before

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
