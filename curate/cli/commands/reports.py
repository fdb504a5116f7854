"""`curate report` and `curate grid`."""

from pathlib import Path
from typing import Annotated

import typer

from curate.cli.options import Encoding, Inputs, Lexicons, LlmUrl, OnError, Quoting, Seed, TextColumn, Workers
from curate.cli.running import FailOnShift

commands = typer.Typer()

Folder = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="DIR", help="The folder for the report.  [default: named after the input]"
    ),
]


@commands.command()
def report(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="A [B] | RUN...", help="One corpus, two corpora, or several run folders."),
    ],
    output: Folder = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Break one corpus down by a column, such as source or meta.language."
        ),
    ] = None,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Also write every sentence behind the counts, as Parquet.")
    ] = False,
    no_detector: Annotated[
        bool, typer.Option("--no-detector", help="Only count: have no detector read a sample of the corpus.")
    ] = False,
    open_vocabulary: Annotated[
        bool,
        typer.Option(
            "--open-vocabulary",
            help="Add the words, in the lexicon or not, whose link with a group changed most.",
        ),
    ] = False,
    detector: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Have this detector read all of each group's sentences. `curate dg --help` lists the detectors.",
        ),
    ] = None,
    llm_url: LlmUrl = None,
    detector_fraction: Annotated[
        float, typer.Option(metavar="F", help="Have that detector score only this share of the sentences.")
    ] = 1.0,
    fail_on_shift: FailOnShift = None,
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
    """Describe a corpus, or compare two corpora or several runs.

    Given one run folder, it describes the corpus that the run wrote. With --open-vocabulary, --detector,
    --evidence or --fail-on-shift, or for a dry run, it compares that run's input with its output.
    """
    from curate.base.console import results, say
    from curate.base.errors import CurateError
    from curate.compare.profile import Options
    from curate.compare.request import make_report
    from curate.report.shifts import SHIFT_EXIT_CODE
    from curate.run.workers.tuning import keep_pandas_out, skip_last_collection

    keep_pandas_out()
    skip_last_collection()
    if detector and no_detector:
        raise CurateError("--detector names a detector, and --no-detector asks for none. Give one of them.")
    options = Options(
        open_vocabulary=open_vocabulary,
        detector=detector,
        detector_fraction=detector_fraction,
        targets=group or (),
        lexicons=lexicon or (),
        text_column=text_column,
        on_error=on_error or "stop",
        seed=seed or 0,
        workers=workers,
        encoding=encoding,
        quoting=quoting,
        llm_url=llm_url,
        samples_flags=not no_detector,
        by=by,
    )
    _, shifts = make_report(inputs, output, options, results, fail_on_shift, overwrite, evidence)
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
        list[str] | None,
        typer.Option(metavar="M", help="A method to try. May be repeated.  [default: dg, rg and sr]"),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(
            "--group",
            "-g",
            metavar="G",
            help="A group to try them on. May be repeated.  [default: every group]",
        ),
    ] = None,
    detector: Annotated[
        str | None, typer.Option(metavar="NAME", help="The detector for dg. `curate dg --help` lists them.")
    ] = None,
    llm_url: LlmUrl = None,
    lexicon: Lexicons = None,
    text_column: TextColumn = None,
    on_error: OnError = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    seed: Seed = None,
    workers: Workers = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Make the runs again, in place of those in DIR.")
    ] = False,
) -> None:
    """Try each method on each group, and chart the side effects.

    Every run is a dry run, so no corpus is written. If it is stopped, the same command carries on.
    """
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
    run_grid(job, method or (), group or (), detector, workers, results, llm_url)
