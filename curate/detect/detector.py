"""What every detector offers, and detectors by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from curate.base.errors import CurateError, suggest
from curate.detect.labels.rows import ASSOCIATION, KINDS
from curate.detect.neural.detector_files import (
    ACCURATE_SETTINGS_FILE,
    CONFIRMING_SETTINGS_FILE,
    SETTINGS_FILE,
    SHIPPED,
    read_confirming,
    read_detector,
)
from curate.text.lexicon.groups import Lexicon, load_lexicon


class Score(NamedTuple):
    """The kind that a sentence is likeliest to be, and the chance that it deserves to be dropped as that."""

    probability: float
    kind: str


# What a detector gives for a sentence on which it got no verdict. Such a sentence always stays.
UNANSWERED = Score(0.0, "unanswered")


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


DEVICES = ("cpu", "cuda")


class Trained(NamedTuple):
    """Where a trained detector is stored."""

    folder: Path
    # The settings of its confirming encoders, if it has any.
    confirming_file: str | None


_SHIPPED = {
    "default": Trained(SHIPPED, CONFIRMING_SETTINGS_FILE),
    "accurate": Trained(SHIPPED, ACCURATE_SETTINGS_FILE),
    "fast": Trained(SHIPPED, None),
}


DETECTOR_HELP = (
    "default, accurate (slower), fast, lexical (word lists alone), hf:ID[:LABEL] for a Hub classifier, "
    "or a folder that `curate detector train` wrote."
)


def detector_memory(name: str) -> int:
    return {"lexical": 0, "fast": 0, "default": 400}.get(name, 800) << 20


def load_detector(name: str = "default", lexicon: Lexicon | None = None, device: str = "cpu") -> Detector:
    """`name` is default, accurate, fast, lexical, hf:ID[:LABEL], or a trained detector's folder."""
    name = str(name)
    if device not in DEVICES:
        raise CurateError(f"There is no device {device!r}. Choose from: {', '.join(DEVICES)}.")
    if name == "lexical":
        from curate.detect.lexical import Lexical

        if device != "cpu":
            raise CurateError("The lexical detector has no model to run on a GPU. Leave --device out.")
        return Lexical(lexicon or load_lexicon())
    if name.startswith("hf:"):
        from curate.detect.hub_classifier import HubClassifier

        return HubClassifier(name.removeprefix("hf:"), device)
    folder, confirming_file = find_trained(name)
    if confirming_file:
        from curate.detect.neural.confirmed import Confirmed

        return Confirmed(name, read_detector(folder), *read_confirming(folder, confirming_file), device)
    from curate.detect.neural.cascade import Cascade

    return Cascade(name, *read_detector(folder), device)


def find_trained(name: str) -> Trained:
    """A user's own detector in a folder named accurate or fast comes before the shipped one."""
    folder = Path(name).expanduser()
    is_users = name != "default" and (folder / SETTINGS_FILE).is_file()
    if is_users:
        return Trained(
            folder, CONFIRMING_SETTINGS_FILE if (folder / CONFIRMING_SETTINGS_FILE).is_file() else None
        )
    if name not in _SHIPPED:
        raise CurateError(
            f"There is no detector {name!r}. Give --detector one of: default, accurate, fast, lexical, "
            f"hf:ID[:LABEL], or a folder that `curate detector train` wrote, which holds {SETTINGS_FILE}."
        )
    return _SHIPPED[name]


def fetch_detector(name: str) -> None:
    """Fill the cache with all that a shipped detector needs, and that any trained from it will."""
    from curate.detect.neural.confirmed import Confirmed

    folder, confirming_file = _SHIPPED[name]
    Confirmed(name, read_detector(folder), *read_confirming(folder, str(confirming_file)))
