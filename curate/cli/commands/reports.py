"""`curate report` and `curate grid`."""

from pathlib import Path
from typing import Annotated

import typer

from curate.cli.options import Encoding, Inputs, Lexicons, OnError, Quoting, Seed, TextColumn, Workers

commands = typer.Typer()

Folder = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="Where the report goes.")]


@commands.command()
def report(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="A [B] | RUN...", help="One corpus, two corpora, or several run folders."),
    ],
    output: Folder = None,
    open_vocabulary: Annotated[
        bool,
        typer.Option(
            "--open-vocabulary", help="Add the words, listed or not, whose tie to a group moved most."
        ),
    ] = False,
    detector: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|PATH|hf:ID[:LABEL]", help="Add this detector's flag rates for all groups."
        ),
    ] = None,
    detector_fraction: Annotated[
        float, typer.Option(metavar="F", help="Have that detector score only this share of the sentences.")
    ] = 1.0,
    fail_on_shift: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="X",
            help="Exit with code 3 if a non-target group's stereotype share moves over X points, and beyond noise.",
        ),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option("--group", "-g", metavar="G", help="For two corpora: a group that was meant to move."),
    ] = None,
    lexicon: Lexicons = None,
    text_column: TextColumn = None,
    on_error: OnError = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    seed: Seed = None,
    workers: Workers = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace report files that curate did not write.")
    ] = False,
) -> None:
    """Profile a corpus, compare two, or draw the grid of several runs.

    One run folder stands for its output. With --open-vocabulary, --detector or --fail-on-shift, or if it is
    a dry run, it stands for the run itself, before and after.
    """
    from curate.base.console import results, say
    from curate.compare.profile import Options
    from curate.compare.request import make_report
    from curate.report.gate import SHIFT_EXIT_CODE

    options = Options(
        open_vocabulary,
        detector,
        detector_fraction,
        group or (),
        lexicon or (),
        text_column,
        on_error or "stop",
        seed or 0,
        workers,
        encoding,
        quoting,
    )
    shifts = make_report(inputs, output, options, results, fail_on_shift, overwrite)
    for shift in shifts:
        say(shift)
    if shifts:
        raise typer.Exit(SHIFT_EXIT_CODE)


@commands.command()
def grid(
    inputs: Inputs,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Where the runs and the grid go.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="dg|rg|sr", help="May be repeated.  [default: all three]")
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option("--group", "-g", metavar="G", help="May be repeated.  [default: every group]"),
    ] = None,
    detector: Annotated[
        str | None, typer.Option(metavar="NAME|PATH|hf:ID[:LABEL]", help="DG's detector.")
    ] = None,
    lexicon: Lexicons = None,
    text_column: TextColumn = None,
    on_error: OnError = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    seed: Seed = None,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Make the runs anew.")] = False,
) -> None:
    """Try every method on every group as a dry run, and draw what each does to all groups. It resumes."""
    from curate.base.console import results
    from curate.compare.grid_runs import run_grid
    from curate.run.job import Job

    job = Job(
        inputs,
        (),
        output,
        seed=seed or 0,
        lexicons=lexicon or (),
        text_column=text_column,
        on_error=on_error or "stop",
        encoding=encoding,
        quoting=quoting,
        overwrite=overwrite,
    )
    run_grid(job, method or (), group or (), detector, workers, results)
