"""Describing a corpus, comparing two, and trying every method on one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from rich.console import Console

from curate.api.options import (
    PathLike,
    Paths,
    corpus_paths,
    local_paths,
    names,
    paths,
    plan_of,
    refuse_unknown,
)
from curate.base.console import results
from curate.base.errors import CurateError
from curate.compare import grid_runs
from curate.compare.grid import Grid
from curate.compare.profile import Options
from curate.compare.request import make_report
from curate.report.model import Report
from curate.run.job import Job
from curate.store.folder import is_run

_READING = ("text_column", "on_error", "encoding", "quoting", "seed", "overwrite")


def profile(corpus: PathLike, *, no_detector: bool = False, **options: Any) -> Report:
    """As `curate report CORPUS`. Returns the content of report.json."""
    return cast(Report, _reported(paths(corpus), samples_flags=not no_detector, **options))


def compare_corpora(before: PathLike, after: PathLike, **options: Any) -> Report:
    """As `curate report A B`. Returns the content of report.json."""
    if all(map(is_run, given := paths([before, after]))):
        raise CurateError(
            f"{before} and {after} are runs. Give compare_runs those, or give their data/ here."
        )
    return cast(Report, _reported(given, **options))


def compare_runs(
    runs: Sequence[PathLike], *, output: PathLike | None = None, overwrite: bool = False, show: bool = False
) -> Grid:
    """As `curate report RUN RUN...`. Returns the content of the grid's report.json."""
    if len(given := paths(runs)) < 2 or not all(map(is_run, given)):
        raise CurateError("compare_runs takes two or more run folders. For corpora, call compare_corpora.")
    return cast(Grid, _reported(given, output=output, overwrite=overwrite, show=show))


def run_grid(
    inputs: Paths,
    *,
    method: str | Sequence[str] = (),
    group: str | Sequence[str] = (),
    detector: str | None = None,
    llm_url: str | None = None,
    lexicons: Paths = (),
    output: PathLike | None = None,
    workers: int | None = None,
    show: bool = False,
    **options: Any,
) -> Grid:
    """As `curate grid`. Returns the content of its report.json."""
    refuse_unknown(options, _READING)
    job = Job(
        corpus_paths(inputs), (), Path(output) if output else None, lexicons=local_paths(lexicons), **options
    )
    return grid_runs.run_grid(job, names(method), names(group), detector, workers, _console(show), llm_url)


def _reported(
    inputs: Sequence[str],
    *,
    group: str | Sequence[str] = (),
    lexicons: Paths = (),
    evidence: bool = False,
    output: PathLike | None = None,
    overwrite: bool = False,
    show: bool = False,
    **options: Any,
) -> Report | Grid:
    asked = plan_of(Options, options, targets=names(group), lexicons=local_paths(lexicons), evidence=None)
    folder = Path(output) if output else None
    return make_report(inputs, folder, asked, _console(show), None, overwrite, evidence)[0]


def _console(show: bool) -> Console:
    return results if show else Console(quiet=True)
