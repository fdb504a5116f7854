"""The words of lexicons/rewriting/sensitive.toml, found in many sentences at once."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from curate.base.numbers import runs
from curate.text.rewrite.english import FOLDER
from curate.text.scan.characters import CAPITAL, Characters
from curate.text.scan.words import Phrases, Vocabulary, Words


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "sensitive.toml").read_text("utf-8"))


def is_open(axis: str) -> bool:
    """Whether anyone's story may be retold on this axis."""
    return axis in _file()["open_axes"].split()


@cache
def listed(part: str) -> dict[str, frozenset[str]]:
    """The lists of one part of the file, with their stars spelled out."""
    endings = ["", *_file()["endings"].split()]
    return {
        name: frozenset(
            word.removesuffix("*") + ending
            for word in words.split()
            for ending in (endings if word.endswith("*") else [""])
        )
        for name, words in _file()[part].items()
    }


class Sign(NamedTuple):
    """A listed phrase at `text[start:end]`."""

    kind: str
    start: int
    end: int


class SignFinder:
    """Case is ignored, except that phrases of the `capitalised` kinds must begin with a capital."""

    def __init__(self, phrases: Mapping[str, Iterable[str]], capitalised: Sequence[str] = ()) -> None:
        self._kinds = list(phrases)
        pairs = [(kind, phrase) for kind, own in enumerate(phrases.values()) for phrase in own]
        self._vocabulary = Vocabulary(phrase for _, phrase in pairs)
        spellings = [self._vocabulary.spelling[phrase] for _, phrase in pairs]
        self._phrases = Phrases(spellings, len(self._vocabulary))
        by_node = sorted({(node, kind) for node, (kind, _) in zip(self._phrases.nodes, pairs, strict=True)})
        nodes, self._kind_at = np.array(by_node).T
        self._first = nodes.searchsorted(np.arange(self._phrases.node_count + 1))
        self._needs_capital = np.array([kind in capitalised for kind in self._kinds])

    def find(self, texts: Sequence[str]) -> dict[int, list[Sign]]:
        """By index, the signs of each text that has any, in order."""
        found: dict[int, list[Sign]] = defaultdict(list)
        if not texts:
            return found
        characters = Characters.of_texts(texts)
        words = Words(characters)
        first, last, nodes = self._phrases.find(words, self._vocabulary.find(words))
        counts = np.diff(self._first).take(nodes)
        kinds = self._kind_at.take(runs(self._first.take(nodes), counts))
        starts, ends = words.starts[first.repeat(counts)], words.ends[last.repeat(counts)]
        kept = CAPITAL.take(characters.codes.take(starts)) | ~self._needs_capital.take(kinds)
        owners = characters.doc_starts.searchsorted(starts[kept], "right") - 1
        origins = characters.doc_starts.take(owners)
        names = map(self._kinds.__getitem__, kinds[kept].tolist())
        signs = map(Sign, names, (starts[kept] - origins).tolist(), (ends[kept] - origins).tolist())
        for owner, sign in zip(owners.tolist(), signs, strict=True):
            found[owner].append(sign)
        return found
