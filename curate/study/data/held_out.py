"""Recognises the perplexity set's articles in a corpus, so that no arm trains on them."""

import re
from collections.abc import Iterable

from curate.base.hashing import seeded_hash

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SENTENCE_ENDS = re.compile(r"[.\n]")
# Shorter sentences recur by chance.
_SHORTEST_SENTENCE = 60


class HeldOut:
    """A document is held out if it has an article's title, or one of its long sentences.

    Case, spacing and punctuation are ignored, since WikiText is tokenised and corpora are not.
    """

    def __init__(self, titles: Iterable[str], texts: Iterable[str]) -> None:
        self._titles = {_key(title) for title in titles} - {""}
        self._sentences = {key for text in texts for key in _sentence_keys(text)}
        self.fingerprint = seeded_hash(0, *sorted(self._titles), *sorted(self._sentences))

    def holds(self, title: str | None, text: str) -> bool:
        return _key(title or "") in self._titles or not self._sentences.isdisjoint(_sentence_keys(text))


def _key(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def _sentence_keys(text: str) -> Iterable[str]:
    keys = (_key(piece) for piece in _SENTENCE_ENDS.split(text) if len(piece) >= _SHORTEST_SENTENCE)
    return (key for key in keys if len(key) >= _SHORTEST_SENTENCE)
