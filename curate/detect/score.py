"""What every detector offers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from curate.base.errors import CurateError, suggest
from curate.detect.labels import ASSOCIATION, KINDS


class Score(NamedTuple):
    """The kind that a sentence is likeliest to be, and the chance that it deserves to be dropped as that."""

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


@runtime_checkable
class Confirming(Protocol):
    """A detector that has a dearer model confirm what may be dropped, and only estimates the rest."""

    def confirm(self, kinds: Sequence[str], threshold: float) -> dict[str, float]:
        """From now on, confirm those kinds. Returns, for each, the score from which none is an estimate."""


def kinds_to_drop(only: str | None = None, associations: bool = False) -> tuple[str, ...]:
    """What `--only` and `--associations` ask for."""
    if only is None:
        return tuple(kind for kind in KINDS if associations or kind != ASSOCIATION)
    if only not in KINDS:
        raise CurateError(f"--only can't be {only!r}. {suggest(only, KINDS)}")
    if associations and only != ASSOCIATION:
        raise CurateError(f"--only {only} keeps associations, and --associations drops them. Give one.")
    return (only,)
