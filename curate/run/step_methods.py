"""From a step's name and settings to its method."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from curate.base.errors import CurateError, suggest
from curate.methods.method import Method, declared_settings, method_class, supplied_to
from curate.run.job import Step
from curate.text.lexicon.groups import Lexicon


def check_settings(step: Step) -> dict[str, Any]:
    """The step's settings with their defaults, if its method takes them."""
    own = declared_settings(step.method)
    for name, value in step.settings.items():
        if name not in own:
            raise CurateError(f"{step.method} has no setting {name}. {suggest(name, own)}")
        if not _fits(value, own[name].type):
            raise CurateError(f"{step.method}'s {name} can't be {value!r}. See: curate {step.method} --help")
    settings = {name: setting.default for name, setting in own.items()} | dict(step.settings)
    for name, value in settings.items():
        if value is inspect.Parameter.empty:
            raise CurateError(f"{step.method} needs a {name}. Add it to the step.")
    if ("group" in supplied_to(step.method)) != (step.group is not None):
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
    kind = get_origin(annotation) or annotation
    if kind in (Union, UnionType):
        return any(_fits(value, member) for member in get_args(annotation))
    if kind is Literal:
        return value in get_args(annotation)
    if kind is Any or not isinstance(kind, type):
        return True
    return isinstance(value, {float: (float, int), Path: (Path, str)}.get(kind, kind))


def build(step: Step, lexicon: Lexicon, seed: int) -> Method:
    """The method of a `resolved` step."""
    wanted, arguments = supplied_to(step.method), dict(step.settings)
    for name, setting in declared_settings(step.method).items():
        if setting.type in (Path, Path | None) and arguments.get(name):
            arguments[name] = Path(arguments[name])
    supplied: dict[str, Any] = {"lexicon": lexicon, "group": step.group, "seed": seed}
    if "texts" in wanted:
        supplied["texts"] = _texts_in(arguments.pop("against"))
    method: Method = method_class(step.method)(**{name: supplied[name] for name in wanted}, **arguments)
    return method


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
