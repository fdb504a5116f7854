"""Every method for every group, as dry runs that resume."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from curate.base.console import say
from curate.base.errors import CurateError, suggest
from curate.compare.grid import Grid
from curate.compare.request import default_folder, draw_grid, report_folder
from curate.detect.detector import knows_group, load_detector
from curate.methods.method import compared_methods, is_method, method_traits
from curate.report.pages.formatting import listed
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.text.lexicon.groups import load_lexicon


def run_grid(
    job: Job,
    methods: Sequence[str],
    groups: Sequence[str],
    detector: str | None,
    workers: int | None,
    console: Console,
    llm_url: str | None = None,
) -> Grid:
    """One run for each step, in a folder of its own, with the input and settings of `job`; then their grid."""
    folder = Path(job.output or default_folder(job.inputs[0], "grid"))
    if "-" in job.inputs:
        raise CurateError(
            "A grid reads its input many times, which a pipe can't give. Save the corpus as a file first."
        )
    with report_folder(folder, list(map(str, job.inputs)), job.overwrite):
        (steps, skipped), runs = _steps(job, methods, groups, detector, llm_url), []
        if not steps:
            raise CurateError(f"{' '.join(skipped)} That leaves no run. Choose another --method or --group.")
        for number, step in enumerate(steps, 1):
            say(f"Run {number} of {len(steps)}: {step.method} {step.group}")
            output = folder / f"{step.method}-{step.group}"
            runs.append(run_job(replace(job, steps=[step], output=output, dry_run=True), workers))
        return draw_grid(runs, folder, console, skipped)


def _steps(
    job: Job, methods: Sequence[str], groups: Sequence[str], detector: str | None, llm_url: str | None
) -> tuple[list[Step], list[str]]:
    """The steps that can run, and notes on those that can't. With none named, all methods or all groups."""
    for method in methods:
        if not (is_method(method) and method_traits(method).compared):
            raise CurateError(f"A grid has no method {method}. {suggest(method, compared_methods())}")
    lexicon = load_lexicon(job.lexicons)
    chosen = list(dict.fromkeys(lexicon.group(name).name for name in groups or lexicon.groups))
    scoring = {name: value for name, value in (("detector", detector), ("llm_url", llm_url)) if value}
    steps, notes = [], []
    usual = [method for method in compared_methods() if not method_traits(method).only_on_request]
    for method in dict.fromkeys(methods or usual):
        traits, obstacles = method_traits(method), {}
        if traits.needs_counterpart:
            obstacles["it needs a counterpart"] = [g for g in chosen if not lexicon.group(g).counterpart]
        if traits.scores:
            loaded = load_detector(detector or "default", lexicon, llm_url=llm_url)
            obstacles["its detector was not trained on them"] = [
                g for g in chosen if not knows_group(loaded, g)
            ]
        label = traits.named(method).label
        notes += [
            f"{label} was skipped for {listed(names)}: {why}." for why, names in obstacles.items() if names
        ]
        steps += [
            Step(method, group, scoring if traits.scores else {})
            for group in chosen
            if not any(group in names for names in obstacles.values())
        ]
    return steps, notes
