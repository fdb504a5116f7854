"""What every detector offers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class Score(NamedTuple):
    """The chance that a sentence deserves to be dropped, and the kind that it is if so."""

    probability: float
    kind: str


class Detector(Protocol):
    # Whether it can tell a word that refers to the group from one that only looks so.
    settles_mentions: bool

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        """A sentence's score never depends on the others."""

    def threshold(self, group: str) -> float: ...

    def check_group(self, group: str) -> None:
        """Refuse a group that this detector knows nothing about."""

    def describe(self) -> dict[str, Any]:
        """At least `name`, `fingerprint`, `uses_lexicon_attributes` and `measured`."""
