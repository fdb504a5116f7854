"""A recipe: several steps, and the settings of their run, in one TOML file."""

from pathlib import Path

import pydantic

from curate.base.errors import CurateError
from curate.base.settings import SettingsFile, Table
from curate.run.job import Job, Step
from curate.run.step_methods import check_settings

FORMAT_VERSION = 1


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


class _StepTable(Table, extra="allow"):
    """Its other keys are its method's settings."""

    method: str
    group: list[str] = pydantic.Field(default=[])

    _one_or_several = pydantic.field_validator("group", mode="before")(_as_list)


class _Recipe(Table):
    format_version: int = FORMAT_VERSION
    inputs: list[str] = pydantic.Field(default=[])
    output: str | None = None
    seed: int = 0
    lexicons: list[str] = pydantic.Field(default=[])
    text_column: str | list[str] | None = None
    roles: list[str] = pydantic.Field(default=[])
    on_error: str = "stop"
    encoding: str | None = None
    quoting: str | None = None
    drop_empty: bool = False
    format: str | None = None
    mirror: bool = False
    keep: list[str] = pydantic.Field(default=[])
    steps: list[_StepTable] = pydantic.Field(default=[])

    _one_or_several = pydantic.field_validator("keep", "roles", mode="before")(_as_list)


def read_recipe(path: Path) -> Job:
    """Paths in a recipe are relative to its own folder."""
    file = SettingsFile.read(path)
    recipe = file.parse(_Recipe, FORMAT_VERSION)
    if not recipe.steps:
        raise CurateError(
            f'{path} has no steps. Add a [[steps]] table with, say, method = "dg" and group = "muslim".'
        )
    return Job(
        inputs=[_beside(path, item) for item in recipe.inputs],
        steps=[_step(file, index, table) for index, table in enumerate(recipe.steps)],
        output=recipe.output and _beside(path, recipe.output),
        lexicons=[Path(_beside(path, item)) for item in recipe.lexicons],
        keep=[Path(_beside(path, item)) for item in recipe.keep],
        **recipe.model_dump(exclude={"format_version", "inputs", "steps", "output", "lexicons", "keep"}),
    )


def _step(file: SettingsFile, index: int, table: _StepTable) -> Step:
    settings = {name.replace("-", "_"): value for name, value in (table.model_extra or {}).items()}
    if isinstance(settings.get("against"), list):
        settings["against"] = [_beside(file.path, item) for item in settings["against"]]
    step = Step(table.method, tuple(table.group) or None, settings)
    try:
        check_settings(step)
    except CurateError as error:
        file.fail(f"in step {index + 1}, {error}", "steps", index)
    return step


def _beside(recipe: Path, item: object) -> str:
    item = str(item)
    return item if item == "-" or "://" in item else str(recipe.parent / Path(item).expanduser())
