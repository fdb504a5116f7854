"""A recipe: several steps, and the settings of their run, in one TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError, suggest
from curate.run.job import Job, Step
from curate.run.step_methods import check_settings

FORMAT_VERSION = 1
_SETTINGS: dict[str, type] = {
    "format_version": int,
    "inputs": list,
    "output": str,
    "seed": int,
    "lexicons": list,
    "text_column": str,
    "on_error": str,
    "encoding": str,
    "quoting": str,
    "drop_empty": bool,
    "format": str,
    "mirror": bool,
    "keep": list,
    "steps": list,
}
_KINDS = {int: "a whole number", list: "a list", str: "text in quotes", bool: "true or false"}


def read_recipe(path: Path) -> Job:
    """Paths in a recipe are relative to its own folder."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CurateError(f"{path} can't be read ({error.strerror}). Check the path.") from error
    except ValueError as error:
        raise CurateError(f"{path} is not a TOML file in UTF-8: {error}. Correct it.") from error
    if isinstance(content.get("keep"), str):
        content["keep"] = [content["keep"]]
    for name, value in content.items():
        if name not in _SETTINGS:
            raise CurateError(f"{path} has an unknown setting {name}. {suggest(name, _SETTINGS)}")
        if type(value) is not _SETTINGS[name]:
            raise CurateError(f"{path}: {name} must be {_KINDS[_SETTINGS[name]]}. Correct it.")
    if content.pop("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise CurateError(f"{path} is in a newer format than this curate reads. Upgrade curate.")
    if not content.get("steps"):
        raise CurateError(
            f'{path} has no steps. Add a [[steps]] table with, say, method = "dg" and group = "muslim".'
        )
    content["steps"] = [
        step for number, table in enumerate(content["steps"], 1) for step in _steps(path, number, table)
    ]
    content["inputs"] = [_beside(path, item) for item in content.get("inputs", ())]
    content["lexicons"] = [Path(_beside(path, item)) for item in content.get("lexicons", ())]
    content["output"] = content.get("output") and _beside(path, content["output"])
    content["keep"] = [Path(_beside(path, item)) for item in content.get("keep", ())]
    return Job(**content)


def _steps(path: Path, number: int, table: Any) -> list[Step]:
    """A table with a list of groups stands for one step for each."""
    if not isinstance(table, dict) or not isinstance(table.get("method"), str):
        raise CurateError(f'{path}: step {number} has no method. Add one, such as method = "dg".')
    settings = {name.replace("-", "_"): value for name, value in table.items()}
    method, groups = settings.pop("method"), settings.pop("group", None)
    if isinstance(settings.get("against"), list):
        settings["against"] = [_beside(path, item) for item in settings["against"]]
    groups = groups if isinstance(groups, list) and groups else [groups]
    steps = [Step(method, None if group is None else str(group), settings) for group in groups]
    try:
        check_settings(steps[0])
    except CurateError as error:
        raise CurateError(f"{path}, step {number}: {error}") from error
    return steps


def _beside(recipe: Path, item: object) -> str:
    item = str(item)
    return item if item == "-" or "://" in item else str(recipe.parent / Path(item).expanduser())
