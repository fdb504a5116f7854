"""`curate report`: which report its paths ask for, and the folder that gets it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from curate.base.claim import FolderKind, delete_files, writing
from curate.base.console import say
from curate.base.errors import CurateError
from curate.base.files import write_text
from curate.compare.evidence_file import EVIDENCE
from curate.compare.grid import Grid, build_grid, print_grid
from curate.compare.grid_page import write_grid
from curate.compare.profile import Options, corpus_report, run_report
from curate.report.model import Report
from curate.report.shifts import shifts_beyond
from curate.report.stored import load_report, stored_report
from curate.report.views.card import audit_section
from curate.report.views.csv_tables import CSV_TABLES, csv_files
from curate.report.views.report_files import write_report
from curate.report.views.terminal import print_advice, print_summary
from curate.run.job import Job, Step
from curate.run.output_options import default_name
from curate.store.folder import RunFolder, is_run
from curate.store.names import REPORT, REPORT_FORMS

_SECTION = "report.md"
# The evidence is written under this name until the report is ready.
_UNFINISHED = f".{EVIDENCE}.part"
_FILES = (*REPORT_FORMS, *CSV_TABLES, _SECTION, EVIDENCE)
_FOLDER = FolderKind("a report", REPORT, ("format_version", "kind", "findings"), _FILES)


@contextmanager
def report_folder(folder: Path, inputs: Sequence[str], overwrite: bool) -> Iterator[None]:
    """Claims the folder. An earlier report may be replaced, since it can be made again. A run's own may not."""
    if is_run(folder):
        raise CurateError(f"{folder} is a run folder, which keeps its own report. Choose another -o.")
    found = [folder / name for name in _FILES if (folder / name).exists()]
    for path in map(Path, inputs):
        if any(path.resolve() == file.resolve() for file in found):
            raise CurateError(f"The report in {folder} would overwrite the input {path}. Choose another -o.")
        if path.is_dir() and not is_run(path) and folder.resolve().is_relative_to(path.resolve()):
            raise CurateError(f"The output {folder} is inside the input {path}. Choose another -o.")
    with _FOLDER.claim(folder, overwrite):
        own = {*REPORT_FORMS, *_earlier_tables(folder)}
        for path in found:
            if path.name not in own and not overwrite:
                raise CurateError(f"{path} was not written by curate. Choose another -o, or add --overwrite.")
        yield


@contextmanager
def _replacing_report(folder: Path) -> Iterator[None]:
    """Clears the tables of an earlier report, which the new one might not have."""
    with writing(folder):
        delete_files(folder, _earlier_tables(folder))
        yield


def _earlier_tables(folder: Path) -> set[str]:
    """A report's own content says which further tables were written beside it."""
    try:
        report = load_report(folder / REPORT)
    except CurateError:
        # There is no report, or it is a grid.
        return set()
    has_section = report["kind"] == "profile" and report["format_version"] > 1
    return {*csv_files(report), *[_SECTION] * has_section, *[EVIDENCE] * ("evidence" in report)} - set(
        REPORT_FORMS
    )


def make_report(
    inputs: Sequence[str],
    output: Path | None,
    options: Options,
    console: Console,
    fail_on_shift: float | None = None,
    overwrite: bool = False,
    evidence: bool = False,
) -> tuple[Report | Grid, list[str]]:
    """Write and print the report. Returns it, and the shifts beyond `fail_on_shift` points."""
    runs = [RunFolder.open(path) for path in inputs] if all(map(is_run, inputs)) else []
    has_extras = bool(options.open_vocabulary or options.detector or evidence)
    of_runs = bool(runs) and (
        len(runs) > 1 or has_extras or fail_on_shift is not None or not runs[0].corpus_files()
    )
    _check_request(inputs, options, of_runs, has_extras, fail_on_shift is not None)
    kind = "report" if len(inputs) == 1 else "grid" if of_runs else "comparison"
    folder = output or default_folder("runs" if kind == "grid" else inputs[-1], kind)
    with report_folder(folder, inputs, overwrite):
        if len(runs) > 1:
            return draw_grid(runs, folder, console), [
                f"{run.path}: {line}"
                for run in runs
                if fail_on_shift is not None
                for line in shifts_beyond(stored_report(run), fail_on_shift)
            ]
        second = inputs[1] if inputs[1:] else None
        options = replace(options, evidence=folder / _UNFINISHED if evidence else None)
        try:
            report = run_report(runs[0], options) if of_runs else corpus_report(inputs[0], second, options)
            with _replacing_report(folder):
                write_report(report, folder)
                if report["kind"] == "profile":
                    write_text(folder / _SECTION, audit_section(report).encode("utf-8", "replace").decode())
                if options.evidence:
                    options.evidence.replace(folder / EVIDENCE)
        finally:
            delete_files(folder, [_UNFINISHED])
    print_summary(report, console)
    say(f"Report: {folder / 'report.html'}")
    if report["kind"] == "profile":
        say(f"For a model card: {folder / _SECTION}")
    if evidence:
        say(f"Evidence: {folder / EVIDENCE}")
    print_advice(report, console)
    return report, [] if fail_on_shift is None else shifts_beyond(report, fail_on_shift)


def draw_grid(runs: Sequence[RunFolder], folder: Path, console: Console, skipped: Sequence[str] = ()) -> Grid:
    distinct = {run.path.resolve(): run for run in runs}.values()
    grid = build_grid(((str(run.path), stored_report(run)) for run in distinct), skipped, folder)
    with _replacing_report(folder):
        write_grid(grid, folder)
    print_grid(grid, console)
    say(f"Report: {folder / 'report.html'}")
    return grid


def default_folder(corpus: str | Path, kind: str) -> Path:
    """Such as wiki.report, named as a run's folder would be."""
    return Path(default_name(Job([corpus], [Step(kind)])))


def _check_request(
    inputs: Sequence[str], options: Options, of_runs: bool, has_extras: bool, gated: bool
) -> None:
    for path in inputs:
        if not is_run(path) and _FOLDER.marker_in(path):
            raise CurateError(
                f"{path} holds a report. Give a corpus, or run folders such as a grid's DIR/*/."
            )
    if options.llm_url and not options.detector:
        raise CurateError("--llm-url goes with --detector llm:MODEL. Name the model, or leave the URL out.")
    if len(inputs) > 2 and not of_runs:
        odd = next(path for path in inputs if not is_run(path))
        raise CurateError(
            f"{odd} is not a run folder, and a report takes one corpus, two, or only run folders. "
            "For a corpus in several files, give its folder or a quoted glob."
        )
    if of_runs and len(inputs) > 1 and has_extras:
        raise CurateError(
            "A grid has no --open-vocabulary, --detector or --evidence. Ask for them on one run at a time."
        )
    if options.by is not None and (of_runs or len(inputs) > 1):
        raise CurateError(
            "--by breaks down one corpus, and this compares. Give one corpus, such as RUN/data."
        )
    if of_runs and (options.targets or options.lexicons):
        raise CurateError(
            "A run's report keeps the run's own groups. Leave out --group and --lexicon, or give RUN/data."
        )
    if len(inputs) == 1 and not of_runs and (gated or options.targets):
        flag = "--fail-on-shift" if gated else "--group"
        raise CurateError(
            f"{flag} needs a before and an after, and {inputs[0]} is one corpus. Give two, or a run folder."
        )
