"""The grid of several runs: what each did to each group, as JSON, as CSV rows and in the terminal."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypedDict
from urllib.parse import quote

from rich.console import Console
from rich.text import Text

from curate.base.console import printable
from curate.base.errors import CurateError
from curate.census.tally import Definition
from curate.report.caveats import detector_errors
from curate.report.model import Brief, Report, Shift, brief, compared_groups
from curate.report.pages.formatting import counted, listed, percent
from curate.report.shifts import size_of
from curate.report.views.csv_tables import Row, shift_columns
from curate.report.views.terminal import key_to_tests, new_table, print_line, print_table, short_verdict
from curate.report.wording import DEFINITIONS, method_meanings, shift_points, step_name

FORMAT_VERSION = 1

_LONGEST_NAME = 30


class GridCell(TypedDict):
    """One group in one run."""

    label: str
    axis: str
    is_target: bool
    shift: Shift
    before: Brief
    after: Brief


class GridRun(TypedDict):
    # The run's folder.
    run: str
    # Its report.html, as a URL relative to the grid's.
    report: str
    name: str
    sources: list[str]
    lexicon: str
    sentences: int
    edited_sentences: int
    circular: bool
    # What its methods do, and how often its detectors err, in sentences.
    methods: list[str]
    detector_errors: list[str]
    groups: dict[str, GridCell]


class Grid(TypedDict):
    format_version: int
    kind: Literal["grid"]
    definition: Definition
    # In order of axis.
    groups: list[str]
    runs: list[GridRun]
    findings: list[str]


def build_grid(
    reports: Iterable[tuple[str, Report]], skipped: Sequence[str] = (), folder: Path = Path()
) -> Grid:
    """From each run's path and report, to be written in `folder`. `skipped` says which runs could not be made."""
    runs, counted_as = [], dict[Definition, str]()
    weighted, idle = list[GridRun](), list[GridRun]()
    for path, report in reports:
        runs.append(_run(path, report, folder))
        if "weighted" in report:
            weighted.append(runs[-1])
        elif not any(step["edits"] for step in report["steps"]):
            idle.append(runs[-1])
        counted_as.setdefault(report["definition"], path)
    if len(counted_as) > 1:
        raise CurateError(
            f"{counted_as['co-occurrence']} is from curate 0.1, which counted any attribute in a group's sentence, "
            f"and {counted_as['tied']} counts only those said of the group. Leave the older run out, "
            f"or make it again with: curate apply {counted_as['co-occurrence']}"
        )
    names = [run["name"] for run in runs]
    folders = [Path(run["run"]).name for run in runs]
    for run, name, own in zip(runs, names, folders, strict=True):
        if names.count(name) > 1 or len(name) > _LONGEST_NAME:
            run["name"] = own if folders.count(own) == 1 else run["run"]
    axes = axes_of(runs)
    return {
        "format_version": FORMAT_VERSION,
        "kind": "grid",
        "definition": next(iter(counted_as)),
        "groups": sorted(axes, key=lambda name: (axes[name], name)),
        "runs": runs,
        "findings": [*_findings(runs), *_blank_rows(weighted, idle), *skipped],
    }


def axes_of(runs: Iterable[GridRun]) -> dict[str, str]:
    """The axis of each group that any run counted."""
    return {name: cell["axis"] for run in runs for name, cell in run["groups"].items()}


def _run(path: str, report: Report, folder: Path) -> GridRun:
    page = Path(os.path.relpath(Path(path, "report.html").resolve(), folder.resolve()))
    return {
        "run": path,
        "report": quote(os.fsencode(page.as_posix())),
        "name": " + ".join(map(step_name, report["steps"])),
        "sources": report["sources"],
        "lexicon": report["lexicon"]["fingerprint"],
        "sentences": report["corpus"]["before"]["sentences"],
        "edited_sentences": sum(step["edited_sentences"] for step in report["steps"]),
        "circular": report["circular"],
        "methods": method_meanings(report),
        "detector_errors": detector_errors(report),
        "groups": {
            name: {
                "label": group.label,
                "axis": group.axis,
                "is_target": group.is_target,
                "shift": group.shift,
                "before": brief(group.before),
                "after": brief(group.after),
            }
            for name, group in compared_groups(report).items()
        },
    }


def _findings(runs: list[GridRun]) -> Iterator[str]:
    others = [(run, group) for run in runs for group in run["groups"].values() if not group["is_target"]]
    real = [(run, group) for run, group in others if group["shift"]["verdict"] == "real"]
    real.sort(key=lambda pair: -size_of(pair[1]["shift"]))
    across = [
        group
        for run, group in real
        if all(group["axis"] != other["axis"] for other in run["groups"].values() if other["is_target"])
    ]
    yield (
        f"In {len({run['run'] for run, _ in real})} of {counted(len(runs), 'run')}, the stereotype share "
        "of a group that was not the target moved beyond noise."
        if real
        else "In no run did the stereotype share of a group that was not the target move beyond noise."
    )
    if real:
        yield (
            f"That is {len(real)} of the {len(others)} pairs of a run and such a group, "
            f"{len(across)} of them on another axis than the target's."
        )
        largest = [
            f"{run['name']} moved {group['label']} by {shift_points(group['shift'])} points"
            for run, group in real[:3]
        ]
        yield f"The largest: {listed(largest)}."
    if losses := [(run, group) for run, group in others if group["shift"]["sentences"] < 0]:
        run, group = min(losses, key=lambda pair: pair[1]["shift"]["sentence_share"] or 0)
        yield (
            f"The largest loss to another group: {run['name']} took "
            f"{percent(-(group['shift']['sentence_share'] or 0))} of the sentences that mention {group['label']}."
        )
    if len({(*run["sources"], run["sentences"], run["lexicon"]) for run in runs}) > 1:
        yield "These runs differ in their input or their lexicon, so their rows compare only roughly."
    if circular := listed([run["name"] for run in runs if run["circular"]]):
        yield f"In {circular} the detector reads the census's word lists, so the target's shift is circular."


def _blank_rows(weighted: list[GridRun], idle: list[GridRun]) -> Iterator[str]:
    if names := listed([run["name"] for run in weighted]):
        yield f"The grid leaves out the weights of {names}. A run's own report has them."
    if names := listed([run["name"] for run in idle]):
        yield f"{names} made no edit. A run's own report says what it left alone."


def grid_rows(grid: Grid) -> Iterator[Row]:
    for run in grid["runs"]:
        for name, group in run["groups"].items():
            yield {
                "run": run["run"],
                "intervention": run["name"],
                "group": name,
                "is_target": group["is_target"],
                **{f"before_{field}": value for field, value in group["before"].items()},
                **{f"after_{field}": value for field, value in group["after"].items()},
                **shift_columns(group["shift"]),
                "axis": group["axis"],
            }


def print_grid(grid: Grid, console: Console) -> None:
    """A row for each run, which names the groups that really moved."""
    for finding in grid["findings"]:
        print_line(finding, console)
    table = new_table("run", "target's shift", "")
    table.add_column("real shifts in other groups", overflow="fold")
    for run in grid["runs"]:
        targets = {name: cell["shift"] for name, cell in run["groups"].items() if cell["is_target"]}
        if len(targets) > 1:
            # Each is named, and those with no shift are left out.
            shown = [(f"{printable(name)} ", shift) for name, shift in targets.items() if shift["points"]]
        else:
            shown = [("", shift) for shift in targets.values()]
        others = [
            f"{name} {shift_points(cell['shift'])}"
            for name, cell in run["groups"].items()
            if not cell["is_target"] and cell["shift"]["verdict"] == "real"
        ]
        table.add_row(
            Text(printable(run["name"])),
            Text("\n".join(name + shift_points(shift) for name, shift in shown)),
            Text("\n").join(short_verdict(shift["verdict"]) for _, shift in shown),
            Text(printable(", ".join(others)), "bold") if others else Text("none", "dim"),
        )
    console.print()
    print_table(table, console)
    key = f"Shifts in stereotype share, in points. The page has all {counted(len(grid['groups']), 'group')}."
    shifts = [cell["shift"] for run in grid["runs"] for cell in run["groups"].values()]
    for line in (f"\n{key}", DEFINITIONS[grid["definition"]], *key_to_tests(shifts)):
        print_line(line, console, "dim")
