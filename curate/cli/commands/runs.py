"""Commands that take a run: diff, undo, apply, placebo and merge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curate.cli.options import Run
from curate.cli.running import FailOnShift, conclude, runs_job
from curate.methods.method import ONLY_HELP

if TYPE_CHECKING:
    from curate.run.job import Job

commands = typer.Typer()


@commands.command()
def diff(
    run: Run,
    why: Annotated[
        str | None, typer.Argument(metavar="[REASON]", help="With --left-alone: a reason, or words from one.")
    ] = None,
    left_alone: Annotated[
        bool, typer.Option("--left-alone", help="Show samples of what the run spared, by reason.")
    ] = False,
    reason: Annotated[
        list[str] | None, typer.Option(metavar="R", help="Only edits with this reason. May be repeated.")
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(metavar="P", help="Only edits that scored at least this.")
    ] = None,
    max_score: Annotated[
        float | None, typer.Option(metavar="P", help="Only edits that scored at most this.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="A random sample of N edits.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of that sample.")] = 0,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N edits.")] = None,
    context: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Characters to show on each side.  [default: 80, or 160 on a page]"
        ),
    ] = None,
    html: Annotated[
        bool, typer.Option("--html", help="Write a page on which to search and mark them.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="With --html: the page.  [default: RUN.review.html]"
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace FILE, even if it is no review page.")
    ] = False,
) -> None:
    """Show a run's edits in context, or what it left alone."""
    from curate.base.errors import CurateError
    from curate.census.samples import CONTEXT
    from curate.report.review.selection_page import write_selection
    from curate.report.views.edits_in_context import print_diff
    from curate.report.views.left_alone import print_left_alone
    from curate.store.diff import Selection
    from curate.store.folder import RunFolder

    if html and why and why.lower().endswith((".html", ".htm")):
        raise CurateError(f"--html takes no file name. Write: --html -o {why}")
    if (output or overwrite) and not html:
        raise CurateError("-o and --overwrite go with --html. Add it, or redirect the text with >.")
    if why and not left_alone:
        raise CurateError(f"{why!r} goes with --left-alone. To choose edits by their reason, use --reason.")
    if left_alone and (min_score is not None or max_score is not None):
        raise CurateError(
            "What was left alone is stored without scores. Leave out --min-score and --max-score."
        )
    reasons = [*(reason or ()), *filter(None, [why])]
    opened, selection = RunFolder.open(run), Selection(reasons, min_score, max_score, sample, seed, limit)
    if context is None:
        context = CONTEXT if html else 80
    if html:
        write_selection(opened, selection, context, left_alone, output, overwrite)
    else:
        (print_left_alone if left_alone else print_diff)(opened, selection, context)


@commands.command()
def undo(
    run: Run,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="A .parquet or .jsonl file, or - for a pipe."),
    ],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Restore a run's input, from the run folder alone."""
    from curate.base.console import say, warn
    from curate.report.pages.formatting import counted
    from curate.store.folder import RunFolder
    from curate.store.names import REJECTED

    opened = RunFolder.open(run)
    say(f"Restored {counted(opened.undo(output, overwrite), 'row')} to {output}.")
    if rejected := sum(len(part.rejected_rows) for part in opened.manifest.parts):
        warn(
            f"{rejected:,} rows that the run could not read are not among them. They are in {opened.path / REJECTED}."
        )


@commands.command()
@runs_job(without=("text_column", "on_error", "lexicons", "seed"))
def apply(
    run: Run,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="P", help="For a dg run: drop sentences that score this or more."),
    ] = None,
    associations: Annotated[
        bool, typer.Option("--associations", help="For a dg run: drop associations too.")
    ] = False,
    only: Annotated[str | None, typer.Option(metavar="KIND", help=f"For a dg run. {ONLY_HELP}")] = None,
    drop_documents: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="For a dg run: drop a whole document when this share of its sentences on the group goes, "
            "and at least three do.",
        ),
    ] = None,
    llm_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="For a run made with --detector llm:MODEL: the server to ask, if a very low --threshold "
            "needs more verdicts. The URL that is stored in the run is never used.",
        ),
    ] = None,
) -> "Job":
    """Write a dry run's corpus, or redo a run at a new threshold.

    It reuses the run's edits and scores, so it is quicker than a new run. The detector runs again only on
    sentences that your options newly put in doubt. The run's input must be in place and unchanged.
    """
    from curate.run.reruns import apply_job
    from curate.store.folder import RunFolder

    return apply_job(
        RunFolder.open(run), threshold, only, associations, llm_url, drop_documents=drop_documents
    )


@commands.command()
@runs_job(without=("text_column", "on_error", "lexicons", "keep"))
def placebo(run: Run) -> "Job":
    """Drop as much text as a run did, but at random.

    Compare the two to tell the effect of the method from that of having less text.
    """
    from curate.run.reruns import placebo_job
    from curate.store.folder import RunFolder

    return placebo_job(RunFolder.open(run), None)


@commands.command()
def merge(run: Run, fail_on_shift: FailOnShift = None) -> None:
    """Finish a run that was made in parts with --shard."""
    from curate.run import runner

    conclude(runner.merge(run), fail_on_shift)
