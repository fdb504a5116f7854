"""What the engine asks of a method, and the table of methods. It imports little, so that help is quick."""

import inspect
import pkgutil
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    NamedTuple,
    Protocol,
    get_args,
    get_origin,
    runtime_checkable,
)

from curate.base.errors import CurateError, suggest
from curate.base.plugins import load_plugin, plugin_names
from curate.base.traits import Traits

if TYPE_CHECKING:
    import pyarrow as pa

    from curate.text.batch import Batch, Sentence
    from curate.text.change import Change, Outcome
    from curate.text.edit import Edit
    from curate.text.lexicon.groups import Lexicon


class Method(Protocol):
    """Built in the main process, where it checks its settings and fetches its models, then in each worker.

    Its constructor may ask for any of `SUPPLIED`. Every other argument is a setting.
    A subclass needs only `edits`.
    """

    # An instance may replace them with ones that follow from its settings.
    traits: Traits = Traits()

    @abstractmethod
    def edits(self, batch: "Batch") -> "Outcome":
        """Edits that don't overlap. A document's edits don't depend on the rest of its batch."""

    def describe(self) -> dict[str, object]:
        """For the manifest and the report: settings as resolved, and fingerprints of models and files."""
        return {}


@runtime_checkable
class Surveying(Protocol):
    """A method that must see the whole corpus before it edits any of it."""

    def survey(self, batch: "Batch") -> "pa.Table":
        """What to remember of this batch. The schema is the same for every batch."""

    def plan(self, surveys: Sequence[Path], folder: Path) -> None:
        """Reduce the surveys, which are Parquet files in corpus order, to a plan in `folder`."""

    def follow(self, folder: Path) -> None:
        """Load that plan, ahead of `edits`."""


# What the engine would make of an outcome, with --keep, the rules for conversations and the tidying of drops.
Rehearse = Callable[["Batch", "Outcome"], "Change"]


@runtime_checkable
class Rehearsing(Protocol):
    """A surveying method that must know what an edit would do before it chooses it."""

    def rehearse_with(self, rehearse: Rehearse) -> None:
        """Called before the first survey."""


@runtime_checkable
class Heavy(Protocol):
    """A method whose workers hold a model."""

    @staticmethod
    def needs(settings: Mapping[str, Any]) -> tuple[int, bool]:
        """The bytes of memory that it adds to each worker, and whether each needs a GPU."""


class Decider(Protocol):
    """Chooses again among the sentences that a finished run scored."""

    traits: Traits

    def edits(self, batch: "Batch", candidates: list["Edit"]) -> "Outcome": ...

    def describe(self) -> dict[str, Any]: ...

    def still_left_alone(self, earlier: Mapping[str, int]) -> dict[str, int]:
        """Those of the run's counts that no setting changes."""


@runtime_checkable
class Revisable(Protocol):
    """A method whose runs `curate apply` can decide again, under other settings."""

    @staticmethod
    def revised(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """A run's settings, with the options that were given to `curate apply`."""

    @staticmethod
    def decider(
        lexicon: "Lexicon", groups: Sequence[str], settings: Mapping[str, Any], earlier: Mapping[str, Any]
    ) -> Decider:
        """`earlier` is how the run described itself."""


@dataclass(frozen=True)
class Option:
    """How a setting shows on the command line: `limit: Annotated[int, Option("The most to keep.")] = 5`."""

    help: str = ""
    metavar: str | None = None


class Setting(NamedTuple):
    type: Any
    # `inspect.Parameter.empty` if it must be given.
    default: Any
    option: Option


class BuiltIn(NamedTuple):
    path: str
    # The line in `curate --help`, or None if its command is written by hand.
    summary: str | None


ENTRY_POINTS = "curate.methods"
# Imported on use, since each brings its own libraries.
BUILT_IN = {
    "dg": BuiltIn("dg:DropStereotypes", "Drop the sentences that stereotype or abuse a group."),
    "rg": BuiltIn("rg:RemoveMentions", "Remove the sentences or words that mention a group."),
    "sr": BuiltIn("sr:SwapReferences", "Swap references to one group for references to another."),
    "annotate": BuiltIn("annotate:Annotate", "Add columns that count mentions and flagged sentences."),
    "balance": BuiltIn("balance.balance:Balance", "Even out one group's skew, and hold the others still."),
    "dedup": BuiltIn("dedup:Deduplicate", "Drop exact and near duplicates of earlier documents."),
    "decontaminate": BuiltIn(
        "decontaminate:Decontaminate", "Drop the sentences that overlap a benchmark or any file."
    ),
    "sample": BuiltIn("sample:Sample", "Keep a seeded random share of the documents."),
    "placebo": BuiltIn("placebo:DropAtRandom", None),
}
# What the job gives a constructor that asks. `texts` are those of the files in the setting `against`.
SUPPLIED = ("lexicon", "group", "seed", "texts")
_AGAINST = Setting(
    list[str] | None,
    [],
    Option("A file of texts to keep out. May be repeated.  [default: the audit benchmarks]", "FILE"),
)

DETECTOR_HELP = (
    "What scores the sentences: default, accurate (slower), fast, lexical (word lists alone), hf:ID[:LABEL] "
    "(a Hub classifier), llm:MODEL (a language model), a plug-in, or a folder from `curate detector train`."
)
LLM_URL_HELP = (
    "For --detector llm:MODEL: an OpenAI-compatible server, such as http://localhost:8000/v1. Its key is "
    "read from CURATE_LLM_KEY, and the most requests at once from CURATE_LLM_CONCURRENCY (8)."
)
ONLY_HELP = "Drop only this kind: stereotype (with abuse, as by default), abuse or association."

# Settings that several methods take.
DetectorName = Annotated[str, Option(DETECTOR_HELP, "NAME")]
Threshold = Annotated[
    float | None,
    Option("Flag sentences that score this or more, from 0 to 1.  [default: the detector's own]", "P"),
]
Device = Annotated[str, Option("Where the detector runs.", "cpu|cuda")]
LlmUrl = Annotated[str | None, Option(LLM_URL_HELP, "URL")]
Names = Annotated[bool, Option("Treat people's gendered first names as references too.")]
SpacyModel = Annotated[
    str | None,
    Option("The spaCy model that settles doubtful words.  [default: en_core_web_sm]", "NAME|DIR"),
]


def sentences(batch: "Batch") -> Iterator["Sentence"]:
    """Every sentence of the batch's prose, in order. Code, tags and tables are in none."""
    from curate.text.batch import Sentence
    from curate.text.scan.sentences import split_batch

    for doc, spans in enumerate(split_batch(batch)):
        yield from (Sentence(doc, start, end, batch.text(doc)) for start, end in spans)


def method_names() -> list[str]:
    return list(dict.fromkeys((*BUILT_IN, *plugin_names(ENTRY_POINTS))))


def is_method(name: str) -> bool:
    return name in BUILT_IN or name in plugin_names(ENTRY_POINTS)


def method_class(name: str) -> Any:
    if name in BUILT_IN:
        return pkgutil.resolve_name(f"curate.methods.{BUILT_IN[name].path}")
    if not is_method(name):
        raise CurateError(f"There is no method {name}. {suggest(name, method_names())}")
    plugin = load_plugin(ENTRY_POINTS, name, "traits", "edits", "describe")
    if not isinstance(plugin.traits, Traits) or plugin.traits.surveys != isinstance(plugin, Surveying):
        raise CurateError(
            f"The plug-in {name} has faulty traits. Make them a curate.Traits, with surveys=True if, "
            "and only if, it has survey, plan and follow."
        )
    return plugin


def method_traits(name: str) -> Traits:
    """Before any setting is known. A finished step has its own: see `traits_of`."""
    traits: Traits = method_class(name).traits
    return traits


def compared_methods() -> list[str]:
    """The built-in methods that a grid or a study can run."""
    return [name for name in BUILT_IN if method_traits(name).compared]


def supplied_to(name: str) -> list[str]:
    return [own for own in inspect.signature(method_class(name)).parameters if own in SUPPLIED]


def declared_settings(name: str) -> dict[str, Setting]:
    parameters = inspect.signature(method_class(name), eval_str=True).parameters
    settings = {
        own: _setting(known)
        for own, known in parameters.items()
        if own not in SUPPLIED and known.kind not in (known.VAR_POSITIONAL, known.VAR_KEYWORD)
    }
    return settings | {"against": _AGAINST} if "texts" in parameters else settings


def _setting(parameter: inspect.Parameter) -> Setting:
    kind, notes = parameter.annotation, []
    if get_origin(kind) is Annotated:
        kind, *notes = get_args(kind)
    if kind is parameter.empty:
        kind = str if parameter.default in (None, parameter.empty) else type(parameter.default)
        kind = kind | None if parameter.default is None else kind
    return Setting(kind, parameter.default, next((n for n in notes if isinstance(n, Option)), Option()))
