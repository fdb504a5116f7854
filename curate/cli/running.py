"""What every command that writes a run has in common: its options, and what it prints."""

import inspect
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from curate.base.errors import CurateError
from curate.cli.options import Encoding, Keep, Lexicons, OnError, Quoting, Roles, Seed, TextColumn, Workers

if TYPE_CHECKING:
    from curate.run.job import Job
    from curate.store.folder import RunFolder

FailOnShift = Annotated[
    float | None,
    typer.Option(
        min=0,
        metavar="X",
        help="Exit with code 3 if the stereotype share of a group that was not the target moves "
        "by more than X percentage points, and by more than chance would.",
    ),
]


@dataclass(frozen=True)
class RunOptions:
    """Those that `Job` has too replace its own, where they are given."""

    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A folder, one .parquet or .jsonl file, or - for a pipe.  "
            "[default: a new folder here, named after the input]",
        ),
    ] = None
    workers: Workers = None
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run that OUT holds.")] = False
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Write the report and the record of edits, and no corpus. `curate apply` can write it later.",
        ),
    ] = False
    drop_empty: Annotated[
        bool,
        typer.Option(
            "--drop-empty", help="Drop documents that have no text left, which otherwise stay as empty rows."
        ),
    ] = False
    keep: Keep = None
    text_column: TextColumn = None
    roles: Roles = None
    on_error: OnError = None
    encoding: Encoding = None
    quoting: Quoting = None
    lexicons: Lexicons = None
    seed: Seed = None
    format: Annotated[
        str | None,
        typer.Option(
            metavar="F",
            help="The output's format: parquet, jsonl, jsonl.gz (or .bz2, .xz, .zst), or a plug-in's suffix.  "
            "[default: parquet]",
        ),
    ] = None
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Write one file for each input file, in its format.")
    ] = False
    run_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the report and the record of edits here, apart from OUT."),
    ] = None
    fail_on_shift: FailOnShift = None
    executor: Annotated[
        str, typer.Option(metavar="local|ray", help="Run the workers on this machine, or on a Ray cluster.")
    ] = "local"
    shard: Annotated[
        str | None,
        typer.Option(
            metavar="I/N",
            help="Do only part I (from 0) of N, as one job of an array. `curate merge` then finishes the run.",
        ),
    ] = None
    estimate: Annotated[
        bool,
        typer.Option(
            "--estimate",
            help="For --detector llm:MODEL: count the requests that the run would send, and send none.",
        ),
    ] = False


def runs_job(
    *, without: tuple[str, ...] = (), estimates: bool = False
) -> Callable[[Callable[..., "Job"]], Callable[..., None]]:
    """Turn a function that returns a job into a command that takes `RunOptions` too, and runs it."""
    # A command that follows a run takes both from it.
    without += ("roles",) * ("text_column" in without)
    shared = [
        known.replace(kind=known.KEYWORD_ONLY)
        for known in inspect.signature(RunOptions).parameters.values()
        if known.name not in without and (estimates or known.name != "estimate")
    ]

    def decorate(make_job: Callable[..., "Job"]) -> Callable[..., None]:
        @wraps(make_job)
        def command(**arguments: Any) -> None:
            from curate.run.workers.tuning import rare_collections, skip_last_collection

            options = RunOptions(**{known.name: arguments.pop(known.name) for known in shared})
            skip_last_collection()
            with rare_collections():
                _run(make_job(**arguments), options)

        parameters = [*inspect.signature(make_job).parameters.values(), *shared]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {known.name: known.annotation for known in parameters}
        return command

    return decorate


def _run(job: "Job", options: RunOptions) -> None:
    from curate.run.runner import run_job, run_share
    from curate.run.workers.tuning import keep_pandas_out
    from curate.store.writing.admission import Share

    keep_pandas_out()
    given = {field.name: getattr(options, field.name, None) for field in fields(job)}
    job = replace(
        job, **{name: value for name, value in given.items() if value is not None and value is not False}
    )
    if options.estimate:
        from curate.run.estimate import estimate_requests

        print(estimate_requests(job, options.workers))
        return
    if options.shard:
        if options.executor != "local" or options.fail_on_shift is not None:
            raise CurateError(
                "--shard goes with neither --executor nor --fail-on-shift. Give the second to `curate merge`."
            )
        run_share(job, Share.parse(options.shard), options.workers)
        return
    to_pipe = str(job.output) == "-"
    if to_pipe and not job.run_dir:
        with tempfile.TemporaryDirectory(prefix="curate-") as scratch:
            run = run_job(replace(job, run_dir=Path(scratch)), options.workers, options.executor)
            conclude(run, options.fail_on_shift, to_pipe=True, is_kept=False)
    else:
        conclude(run_job(job, options.workers, options.executor), options.fail_on_shift, to_pipe=to_pipe)


def conclude(
    run: "RunFolder", fail_on_shift: float | None, *, to_pipe: bool = False, is_kept: bool = True
) -> None:
    from curate.base.console import messages, results, say, warn
    from curate.report.shifts import SHIFT_EXIT_CODE, shifts_beyond
    from curate.report.stored import stored_report
    from curate.report.views.terminal import print_line, print_summary

    report, console = stored_report(run), messages if to_pipe else results
    print_summary(report, console)
    if is_kept:
        console.print()
        if corpus := run.corpus_path():
            print_line(f"Corpus: {corpus}", console)
        elif not to_pipe:
            print_line(f"No corpus was written. Write it with: curate apply {run.path}", console)
        print_line(f"Report: {run.path / 'report.html'}", console)
    if fail_on_shift is not None and len(report["targets"]) == len(report["groups"]):
        warn("--fail-on-shift watches the groups that are not targets, and this run has none.")
    if fail_on_shift is not None and (shifts := shifts_beyond(report, fail_on_shift)):
        say("\n".join(shifts))
        raise typer.Exit(SHIFT_EXIT_CODE)
