"""From a step's name and settings to its method."""

import importlib
import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from curate.base.errors import CurateError, suggest
from curate.methods.method import Method
from curate.run.job import Step
from curate.text.lexicon.groups import Lexicon

# Imported on use, since each brings its own libraries.
METHODS = {
    "dg": "dg.DropStereotypes",
    "rg": "rg.RemoveMentions",
    "sr": "sr.SwapReferences",
    "placebo": "placebo.DropAtRandom",
    "dedup": "dedup.Deduplicate",
    "decontaminate": "decontaminate.Decontaminate",
    "sample": "sample.Sample",
}
# Constructor arguments that the job supplies, as opposed to a step's settings.
_SUPPLIED = {"lexicon", "group", "seed", "texts"}


def check_settings(step: Step) -> dict[str, Any]:
    """The step's settings with their defaults, if its method takes them."""
    parameters = _parameters(step.method)
    own = {
        name: (known.annotation, known.default) for name, known in parameters.items() if name not in _SUPPLIED
    }
    if "texts" in parameters:
        own["against"] = (list, [])
    for name, value in step.settings.items():
        if name not in own:
            raise CurateError(f"{step.method} has no setting {name}. {suggest(name, own)}")
        if not _fits(value, own[name][0]):
            raise CurateError(f"{step.method}'s {name} can't be {value!r}. See: curate {step.method} --help")
    settings = {name: default for name, (_, default) in own.items()} | dict(step.settings)
    for name, value in settings.items():
        if value is inspect.Parameter.empty:
            raise CurateError(f"{step.method} needs a {name}. Add it to the step.")
    if ("group" in parameters) != (step.group is not None):
        cure = (
            "needs a group. Name one; `curate groups` lists them."
            if step.group is None
            else "takes no group."
        )
        raise CurateError(f"{step.method} {cure}")
    return settings


def resolved(step: Step, lexicon: Lexicon) -> Step:
    """`step` with its group's own name and all its defaults, so that equal steps compare equal."""
    settings = check_settings(step)
    return Step(step.method, None if step.group is None else lexicon.group(step.group).name, settings)


def _fits(value: object, annotation: Any) -> bool:
    kinds = [kind for kind in get_args(annotation) or (annotation,) if isinstance(kind, type)]
    return not kinds or isinstance(value, (*kinds, int) if float in kinds else tuple(kinds))


def build(step: Step, lexicon: Lexicon, seed: int) -> Method:
    """The method of a `resolved` step."""
    parameters, arguments = _parameters(step.method), dict(step.settings)
    supplied: dict[str, Any] = {"lexicon": lexicon, "group": step.group, "seed": seed}
    if "texts" in parameters:
        supplied["texts"] = _texts_in(arguments.pop("against"))
    return _class(step.method)(
        **{name: value for name, value in supplied.items() if name in parameters}, **arguments
    )


def _class(method: str) -> Any:
    if method not in METHODS:
        raise CurateError(f"There is no method {method}. {suggest(method, METHODS)}")
    module, name = METHODS[method].split(".")
    return getattr(importlib.import_module(f"curate.methods.{module}"), name)


def _parameters(method: str) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(_class(method)).parameters


def _texts_in(files: Sequence[str | Path]) -> list[str]:
    """The texts of those corpus files or, with none, of the audit benchmarks."""
    from curate.corpus.corpus import open_corpus
    from curate.corpus.public.benchmarks import benchmark_sentences

    if not files:
        return benchmark_sentences()
    return [
        text
        for file in files
        for chunk in open_corpus([file]).chunks()
        for text in chunk.texts.to_pylist()
        if text
    ]
