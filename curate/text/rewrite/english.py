"""Facts about English from lexicons/rewriting/, and with them the words around a reference."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from curate.base.paths import shipped
from curate.text.lexicon.word_classes import english

FOLDER = shipped("lexicons") / "rewriting"


@cache
def _english() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "english.toml").read_text("utf-8"))


@cache
def word_list(name: str) -> frozenset[str]:
    """One of rewriting's own lists, or else a class that the mention rules share."""
    own = _english()["words"]
    return frozenset(own[name].split() if name in own else english().classes[name])


def word_map(name: str) -> dict[str, str]:
    return _english()[name]


def fingerprint() -> str:
    """Changes with any of the files."""
    content = b"\0".join(path.read_bytes() for path in sorted(FOLDER.glob("*.t*")))
    return hashlib.sha256(content).hexdigest()[:16]


def rows(file: str) -> Iterator[list[str]]:
    """The rows of a shipped table, whose comments start with "# "."""
    for line in (FOLDER / file).read_text("utf-8").splitlines():
        if not line.startswith("# "):
            yield line.split("\t")


@cache
def word_tags() -> dict[str, tuple[str, ...]]:
    """Each common word's usual Penn Treebank tags, the commonest first."""
    return {word: tuple(tags) for word, *tags in rows("word_tags.tsv")}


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
