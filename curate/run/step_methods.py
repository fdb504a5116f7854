"""From a step's name and settings to its method."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from curate.base.errors import CurateError, suggest
from curate.base.record import BREAK
from curate.methods.method import Method, declared_settings, method_class, method_traits, supplied_to
from curate.run.job import Step
from curate.text.lexicon.groups import Lexicon

# As a group's name: every group of the lexicon, unless the user has a group of that name.
ALL = "all"


def check_settings(step: Step) -> dict[str, Any]:
    """The step's settings with their defaults, if its method takes them."""
    own = declared_settings(step.method)
    for name, value in step.settings.items():
        if name not in own:
            raise CurateError(f"{step.method} has no setting {name}. {suggest(name, own)}")
        if not _fits(value, own[name].type):
            cure = "Give a list." if _fits([value], own[name].type) else f"See: curate {step.method} --help"
            raise CurateError(f"{step.method}'s {name} can't be {value!r}. {cure}")
    settings = {name: setting.default for name, setting in own.items()} | dict(step.settings)
    for name, value in settings.items():
        if value is inspect.Parameter.empty:
            raise CurateError(f"{step.method} needs a {name}. Add it to the step.")
    if ("group" in supplied_to(step.method)) != bool(step.groups):
        cure = "takes no group." if step.groups else "needs a group. Name one; `curate groups` lists them."
        raise CurateError(f"{step.method} {cure}")
    return settings


def resolved(step: Step, lexicon: Lexicon) -> Step:
    """`step` with its groups' own names and all its defaults, so that equal steps compare equal."""
    settings = check_settings(step)
    names = tuple(dict.fromkeys(lexicon.group(name).name for name in step.groups))
    return Step(step.method, names[0] if len(names) == 1 else names or None, settings)


def resolved_steps(steps: Sequence[Step], lexicon: Lexicon) -> list[Step]:
    """The steps as they run. One with several groups becomes a step for each, unless its method joins them."""
    result = []
    for given in steps:
        step = resolved(replace(given, group=_spelled_out(given, lexicon)), lexicon)
        if isinstance(step.group, tuple) and not method_traits(step.method).joins_groups:
            result += [replace(step, group=name) for name in step.group]
        else:
            result.append(step)
    if any(step.settings.get("keep_original") for step in result[:-1]):
        raise CurateError(
            "Only the last step can keep originals, since a row and its copy share one number. Move it."
        )
    return result


def _spelled_out(step: Step, lexicon: Lexicon) -> tuple[str, ...]:
    if not step.groups and method_traits(step.method).all_groups_by_default:
        return tuple(lexicon.groups)
    named = tuple(name for name in step.groups if name.strip().lower() != ALL or ALL in lexicon.groups)
    if named == step.groups:
        return named
    if method_traits(step.method).needs_counterpart:
        raise CurateError(
            f"{step.method} can't take all groups: it turns one group into another, so a later step would undo "
            "or rewrite an earlier one's work. Name the groups to swap from."
        )
    return (*lexicon.groups, *named)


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
        for document in chunk.texts.to_pylist()
        if document
        for text in document.split(BREAK)
    ]
