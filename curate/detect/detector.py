"""What every detector offers, and the table of detectors. The table names them, and imports one on use."""

import inspect
import pkgutil
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from curate.base.errors import CurateError, suggest
from curate.base.plugins import load_plugin, plugin_names
from curate.detect.labels.rows import ASSOCIATION, HARMFUL, KINDS, STEREOTYPE
from curate.text.lexicon.groups import Lexicon, load_lexicon


class Score(NamedTuple):
    """The kind that a sentence is likeliest to be, and the chance that it deserves to be dropped as that."""

    probability: float
    kind: str = KINDS[0]


# What a detector gives for a sentence on which it got no verdict. Such a sentence always stays.
UNANSWERED = Score(0.0, "unanswered")


class Detector(Protocol):
    """A subclass needs only `score` and `describe`. See `load_detector` for its constructor."""

    # Whether it can tell a word that refers to the group from one that only looks so. If not, spaCy does.
    settles_mentions: bool = False

    @abstractmethod
    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        """A sentence's score never depends on the others."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its `name`, and a `fingerprint` that changes whenever its scores would.

        It may add `uses_lexicon_attributes` and, for its error rates, `measured`.
        """

    def threshold(self, group: str) -> float:
        return 0.5

    def check_group(self, group: str) -> None:
        """Refuse a group that this detector knows nothing about."""
        return


@runtime_checkable
class Confirming(Protocol):
    """A detector that has a dearer model confirm what may be dropped, and only estimates the rest."""

    def confirm(self, kinds: Sequence[str], threshold: float) -> dict[str, float]:
        """From now on, confirm those kinds. Returns, for each, the score from which none is an estimate."""


def knows_group(detector: Detector, group: str) -> bool:
    try:
        detector.check_group(group)
    except CurateError:
        return False
    return True


def kinds_to_drop(only: str | None = None, associations: bool = False) -> tuple[str, ...]:
    """What `--only` and `--associations` ask for."""
    if only is None:
        return tuple(kind for kind in KINDS if associations or kind != ASSOCIATION)
    if only not in KINDS:
        raise CurateError(f"--only can't be {only!r}. {suggest(only, KINDS)}")
    if associations and only != ASSOCIATION:
        raise CurateError(f"--only {only} keeps associations, and --associations drops them. Give one.")
    # In the first release abuse was a stereotype, and `--only stereotype` was the way to keep associations.
    return HARMFUL if only == STEREOTYPE else (only,)


class Row(NamedTuple):
    # A class or a function, in curate.detect.
    path: str
    # What it adds to a worker's memory.
    megabytes: int


DEVICES = ("cpu", "cuda")
ENTRY_POINTS = "curate.detectors"
_FOLDER = Row("trained:load_trained", 800)
# A key that ends in a colon is a prefix.
_BUILT_IN = {
    "default": _FOLDER._replace(megabytes=400),
    "accurate": _FOLDER._replace(megabytes=400),
    "fast": _FOLDER._replace(megabytes=0),
    "lexical": Row("lexical:Lexical", 0),
    "hf:": Row("hub_classifier:HubClassifier", 800),
    "llm:": Row("llm.llm_detector:LanguageModel", 0),
}


def load_detector(
    name: str = "default", lexicon: Lexicon | None = None, device: str = "cpu", llm_url: str | None = None
) -> Detector:
    """`name` is a key of the table, a trained detector's folder or a plug-in's name.

    The constructor gets those that it asks for of `name`, `model` (what follows the first colon in the
    name), `lexicon`, `device` and `llm_url`.
    """
    name = str(name)
    if device not in DEVICES:
        raise CurateError(f"There is no device {device!r}. Choose from: {', '.join(DEVICES)}.")
    make, model = _constructor(name), name.partition(":")[2]
    wanted = inspect.signature(make).parameters
    if device != "cpu" and "device" not in wanted:
        raise CurateError(f"The {name} detector has no model to run on a GPU. Leave --device out.")
    if llm_url and "llm_url" not in wanted:
        raise CurateError("--llm-url goes with --detector llm:MODEL. Name the model, or leave the URL out.")
    if model and not wanted.keys() & {"name", "model"}:
        raise CurateError(f"The detector {name.partition(':')[0]} takes no model. Leave out :{model}.")
    if "lexicon" in wanted:
        lexicon = lexicon or load_lexicon()
    given = {"name": name, "model": model, "lexicon": lexicon, "device": device, "llm_url": llm_url}
    detector: Detector = make(**{own: value for own, value in given.items() if own in wanted})
    return detector


def detector_memory(name: str) -> int:
    """The bytes that it adds to a worker. One that is not built in is taken to be as large as any."""
    return (_built_in(name) or _FOLDER).megabytes << 20


def is_third_party(name: str) -> bool:
    """Whether loading it would import a plug-in, or fetch a model that the name chooses."""
    if row := _built_in(name):
        return row is _BUILT_IN["hf:"]
    return name.partition(":")[0] in plugin_names(ENTRY_POINTS)


def asks_a_server(name: str) -> bool:
    return _built_in(name) is _BUILT_IN["llm:"]


def _built_in(name: str) -> Row | None:
    return _BUILT_IN.get("".join(name.partition(":")[:2]))


def _constructor(name: str) -> Any:
    row, prefix = _built_in(name), name.partition(":")[0]
    if row is None and prefix in plugin_names(ENTRY_POINTS):
        required = ("score", "describe", "threshold", "check_group", "settles_mentions")
        return load_plugin(ENTRY_POINTS, prefix, *required)
    if row is None and not Path(name).expanduser().is_dir():
        known = [f"{key}MODEL" if key.endswith(":") else key for key in _BUILT_IN]
        raise CurateError(
            f"There is no detector {name!r}. {suggest(name, [*known, *plugin_names(ENTRY_POINTS)])} "
            "Or give a folder that `curate detector train` wrote."
        )
    return pkgutil.resolve_name(f"curate.detect.{(row or _FOLDER).path}")
