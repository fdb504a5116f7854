"""dedup, decontaminate, sample, and recipes of several steps."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curate.base.errors import CurateError
from curate.cli.options import Inputs
from curate.cli.running import runs_job

if TYPE_CHECKING:
    from curate.run.job import Job

commands = typer.Typer()


def _job(inputs: list[str], method: str, **settings: object) -> "Job":
    from curate.run.job import Job, Step

    return Job(
        inputs, [Step(method, None, {name: value for name, value in settings.items() if value is not None})]
    )


@commands.command()
@runs_job(without=("keep", "drop_empty"))
def dedup(
    inputs: Inputs,
    threshold: Annotated[
        float,
        typer.Option(
            min=0, max=1, metavar="J", help="The similarity that makes a duplicate; 1 for exact ones."
        ),
    ] = 0.8,
) -> "Job":
    """Drop exact and near duplicates of earlier documents."""
    return _job(inputs, "dedup", threshold=threshold)


@commands.command()
@runs_job()
def decontaminate(
    inputs: Inputs,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Texts to keep out. May be repeated.  [default: the audit benchmarks]"
        ),
    ] = None,
    ngram: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many words in a row make an overlap.")
    ] = None,
) -> "Job":
    """Drop sentences that overlap the audit benchmarks, or any file."""
    return _job(inputs, "decontaminate", against=against, ngram=ngram)


@commands.command()
@runs_job(without=("keep", "drop_empty"))
def sample(
    inputs: Inputs,
    fraction: Annotated[
        float, typer.Option(min=0, max=1, metavar="F", help="The share of documents to keep.")
    ],
) -> "Job":
    """Keep a seeded random share of the documents."""
    return _job(inputs, "sample", fraction=fraction)


@commands.command()
@runs_job()
def run(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="A TOML file of steps.")],
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT]...", help="In place of the recipe's own.")
    ] = None,
) -> "Job":
    """Run a recipe's steps in one pass, with one ledger and one report."""
    from curate.run.recipe_file import read_recipe

    job = read_recipe(recipe)
    if not (inputs or job.inputs):
        raise CurateError(
            f'{recipe} names no input. Add inputs = ["corpus.parquet"], or name the files after it.'
        )
    return replace(job, inputs=inputs or job.inputs)
