"""A command for each method, made from its declared settings, and `curate run` for a recipe of several."""

import inspect
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.main import get_command

from curate.base.errors import CurateError
from curate.cli.command import Command, summary
from curate.cli.options import Groups, Inputs
from curate.cli.running import RunOptions, runs_job
from curate.methods.method import (
    BUILT_IN,
    Setting,
    declared_settings,
    method_class,
    method_traits,
    supplied_to,
)

if TYPE_CHECKING:
    from curate.run.job import Job

commands = typer.Typer()

_TAKEN = {"inputs", "groups", "help", *(field.name for field in fields(RunOptions))}


def method_summary(name: str) -> str:
    """A plug-in's is the first paragraph of its docstring."""
    if name in BUILT_IN:
        return BUILT_IN[name].summary or ""
    return summary(_docstring(name))


def method_command(name: str) -> Any:
    def make_job(inputs: list[str], groups: list[str] | None = None, **given: Any) -> "Job":
        from curate.run.job import Job, Step

        settings = {setting: value for setting, value in given.items() if value is not None}
        return Job(inputs, [Step(name, tuple(groups or ()) or None, settings)])

    settings, traits = declared_settings(name), method_traits(name)
    for taken in sorted(settings.keys() & _TAKEN):
        raise CurateError(f"The plug-in {name} has a setting {taken}, as every run does. Rename the setting.")
    parameters = [_parameter("inputs", Inputs)]
    if "group" in supplied_to(name):
        parameters.append(_parameter("groups", Groups, *[[]] * traits.all_groups_by_default))
    parameters += [_option(own, setting) for own, setting in settings.items()]
    make_job.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]

    command = runs_job(
        without=("keep", "drop_empty", "roles") * traits.whole_documents, estimates=traits.scores
    )
    text = f"{method_summary(name)}\n\n{_docstring(name)}" if name in BUILT_IN else _docstring(name)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, cls=Command, help=text)(command(make_job))
    try:
        return get_command(app)
    except (RuntimeError, AssertionError) as error:
        raise CurateError(
            f"The plug-in {name} has a setting that can't be an option ({error}). "
            "Use str, int, float, bool, Path, Literal or a list."
        ) from error


def _docstring(name: str) -> str:
    return inspect.cleandoc(method_class(name).__doc__ or "")


def _option(name: str, setting: Setting) -> inspect.Parameter:
    # Named outright, a flag gets no --no-NAME, which one that is on by default needs.
    flags = [f"--{name.replace('_', '-')}"] * (setting.default is not True)
    option = typer.Option(*flags, help=setting.option.help, metavar=setting.option.metavar)
    return _parameter(name, Annotated[setting.type, option], setting.default)


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


@commands.command()
@runs_job()
def run(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A TOML file of steps.")],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT]...", help="A corpus to read in place of the recipe's own inputs."),
    ] = None,
) -> "Job":
    """Run several methods in one pass, from a recipe file.

    Each [[steps]] table names a method and its settings, such as method = "dg" and group = "muslim".
    The steps share one record of edits and one report.
    """
    from curate.run.recipe_file import read_recipe

    job = read_recipe(recipe)
    if not (inputs or job.inputs):
        raise CurateError(
            f'{recipe} names no input. Add inputs = ["corpus.parquet"], or name the files after it.'
        )
    return replace(job, inputs=inputs or job.inputs)
