"""The English word classes that sentence splitting and the mention rules read."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from curate.base.paths import shipped

TOPIC_PARTS = ("signs", "hints", "bearers", "parts", "fates")


@dataclass(frozen=True, eq=False)
class Language:
    """Each part maps a class's name to its words."""

    sentences: Mapping[str, list[str]]
    classes: Mapping[str, list[str]]
    # Subjects that give a term another sense, as animals do for "mother".
    topics: Mapping[str, Mapping[str, list[str]]]
    source: str


@cache
def english() -> Language:
    return _parsed((shipped("lexicons") / "language" / "english.toml").read_text(encoding="utf-8"))


def earlier_english(source: str) -> Language:
    """The language as a run kept it. Today's rules may ask for classes that it lacked, and get today's."""
    now, then = english(), _parsed(source)
    return Language({**now.sentences, **then.sentences}, {**now.classes, **then.classes}, then.topics, source)


def _parsed(source: str) -> Language:
    tables = tomllib.loads(source)
    topics = {name: _lists(table) for name, table in tables["topics"].items()}
    return Language(_lists(tables["sentences"]), _lists(tables["classes"]), topics, source)


def _lists(table: Mapping[str, str]) -> dict[str, list[str]]:
    return {name: words.split() for name, words in table.items()}
