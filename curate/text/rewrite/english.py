"""Facts about English, read from lexicons/rewriting/."""

import hashlib
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any

from curate.base.paths import shipped
from curate.text.language import english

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
