"""The words around a reference, and their likely parts of speech."""

import re
from functools import lru_cache

from curate.text.rewrite.english import word_tags

WORD = re.compile(r"\w+(?:[-'’]\w+)*|\S")
OPENING_QUOTE = "“"
# Looking no further than this keeps the work for one reference constant, however long its sentence.
_REACH = 60
_NEXT_THREE = re.compile(rf"(\s*)({WORD.pattern})?\s*({WORD.pattern})?\s*({WORD.pattern})?")
_TAG_OF_SUFFIX = {
    "ly": "RB",
    "ing": "VBG",
    "ed": "VBN",
    "ss": "NN",
    "ous": "JJ",
    "us": "NN",
    "al": "JJ",
    "s": "NNS",
}


def words_after(text: str, position: int, end: int) -> tuple[str, str, str]:
    """The next three words or marks before `end`, each "" where there is none."""
    match = _NEXT_THREE.match(text, position, min(end, position + _REACH))
    space, first, second, third = match.groups("") if match else ("",) * 4
    if space and first in ('"', "'", "‘"):
        first = OPENING_QUOTE
    return first, second, third


def words_before(text: str, position: int, start: int) -> tuple[str, str, str]:
    """The last three words or marks after `start`, the nearest first, each "" where there is none."""
    *_, third, second, first = "", "", "", *WORD.findall(text, max(start, position - _REACH), position)
    return first, second, third


@lru_cache(1 << 15)
def tags(word: str) -> tuple[str, ...]:
    """The word's usual Penn Treebank tags, the commonest first; guessed from its shape if it is rare."""
    if not word[:1].isalnum():
        return (word,)
    if word[0].isdigit():
        return ("CD",) if word.isdigit() else ("JJ",)
    lower = word.lower().replace("’", "'")
    if lower.endswith("'s"):
        return ("POS",)
    if word.istitle() and word != "I":
        return ("NNP",)
    if known := word_tags().get(lower):
        return known
    if "-" in word:
        return ("JJ", "NN")
    return (next((tag for suffix, tag in _TAG_OF_SUFFIX.items() if lower.endswith(suffix)), "NN"),)
