"""The English word classes that sentence splitting and the mention rules read."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from curate.base.paths import shipped


class Language(NamedTuple):
    """Each part maps a class's name to its words."""

    sentences: Mapping[str, list[str]]
    classes: Mapping[str, list[str]]
    # Subjects that give a term another sense, as animals do for "mother".
    topics: Mapping[str, list[str]]
    source: bytes


@cache
def english() -> Language:
    source = (shipped("lexicons") / "language" / "english.toml").read_bytes()
    tables = tomllib.loads(source.decode())
    sentences, classes, topics = (
        {name: words.split() for name, words in tables[part].items()}
        for part in ("sentences", "classes", "topics")
    )
    return Language(sentences, classes, topics, source)
