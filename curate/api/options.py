"""A caller's paths and keywords, as the engine takes them."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from curate.base.errors import CurateError, suggest

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Plan = TypeVar("Plan")


def paths(given: Paths) -> list[str]:
    """As strings, since `Path` would spoil a URL."""
    try:
        return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    except TypeError as error:
        raise CurateError(
            f"Give a path or a list of paths, not this {type(given).__name__}. A Curator takes rows in memory."
        ) from error


def corpus_paths(given: Paths) -> list[str]:
    if not (found := paths(given)):
        raise CurateError("The list of inputs is empty. Name a file, a folder or a glob.")
    return found


def local_paths(given: Paths) -> list[Path]:
    return [*map(Path, paths(given))]


def names(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def refuse_unknown(options: Collection[str], known: Collection[str]) -> None:
    for name in sorted({*options} - {*known}):
        raise CurateError(f"There is no option {name} here. {suggest(name, sorted(known))}")


def plan_of(kind: type[Plan], options: Mapping[str, Any], **settled: Any) -> Plan:
    """A dataclass, with `options` checked against its fields' names and types."""
    refuse_unknown(options, {field.name for field in fields(kind)} - settled.keys())  # type: ignore[arg-type]
    try:
        return pydantic.TypeAdapter(kind).validate_python({**options, **settled})
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise CurateError(
            f"The option {fault['loc'][0]} can't be {fault['input']!r}. {fault['msg']}."
        ) from error


def named_after(model: PathLike, suffix: str) -> Path:
    return Path(f"{Path(model).resolve().name}{suffix}")
