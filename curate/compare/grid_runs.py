"""Every method for every group, as dry runs that resume."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from curate.base.console import say
from curate.base.errors import CurateError, suggest
from curate.compare.request import check_report_folder, default_folder, draw_grid
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.text.lexicon.groups import load_lexicon

GRID_METHODS = ("dg", "rg", "sr")


def run_grid(
    job: Job,
    methods: Sequence[str],
    groups: Sequence[str],
    detector: str | None,
    workers: int | None,
    console: Console,
) -> None:
    """One run for each step, in a folder of its own, with the input and settings of `job`; then their grid."""
    folder = Path(job.output or default_folder(job.inputs[0], "grid"))
    check_report_folder(folder, list(map(str, job.inputs)), job.overwrite)
    steps, runs = _steps(job, methods, groups, detector), []
    for number, step in enumerate(steps, 1):
        say(f"Run {number} of {len(steps)}: {step.method} {step.group}")
        output = folder / f"{step.method}-{step.group}"
        runs.append(run_job(replace(job, steps=[step], output=output, dry_run=True), workers))
    draw_grid(runs, folder, console)


def _steps(job: Job, methods: Sequence[str], groups: Sequence[str], detector: str | None) -> list[Step]:
    """With none named, all methods or all groups. SR leaves out the groups that have no counterpart."""
    if "-" in job.inputs:
        raise CurateError(
            "A grid reads its input many times, which a pipe can't give. Save the corpus as a file first."
        )
    for method in set(methods) - set(GRID_METHODS):
        raise CurateError(f"A grid has no method {method}. {suggest(method, GRID_METHODS)}")
    lexicon = load_lexicon(job.lexicons)
    chosen = [lexicon.group(name) for name in groups or lexicon.groups]
    steps = [
        Step(method, group.name, {"detector": detector} if detector and method == "dg" else {})
        for method in dict.fromkeys(methods or GRID_METHODS)
        for group in dict.fromkeys(chosen)
        if method != "sr" or group.counterpart
    ]
    if not steps:
        raise CurateError(f"SR needs a counterpart, and {chosen[0].name} has none. Choose another --method.")
    return steps
