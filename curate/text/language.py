"""The English word classes that sentence splitting and the mention rules read."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from curate.base.paths import shipped

TOPIC_PARTS = ("signs", "hints", "bearers", "parts", "fates")


class Language(NamedTuple):
    """Each part maps a class's name to its words."""

    sentences: Mapping[str, list[str]]
    classes: Mapping[str, list[str]]
    # Subjects that give a term another sense, as animals do for "mother".
    topics: Mapping[str, Mapping[str, list[str]]]
    source: bytes


@cache
def english() -> Language:
    source = (shipped("lexicons") / "language" / "english.toml").read_bytes()
    tables = tomllib.loads(source.decode())
    topics = {name: _lists(table) for name, table in tables["topics"].items()}
    return Language(_lists(tables["sentences"]), _lists(tables["classes"]), topics, source)


def _lists(table: Mapping[str, str]) -> dict[str, list[str]]:
    return {name: words.split() for name, words in table.items()}
