"""Several runs at once: interventions down, groups across."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from curate.base.console import printable
from curate.report.group_section import REAL, UNCHANGED
from curate.report.pages import formatting, palette
from curate.report.pages.formatting import MISSING, counted, listed, percent, signed
from curate.report.pages.page import Figure, chart_text, render_page
from curate.report.pages.plotting import Cell, matrix
from curate.report.views.csv_tables import csv_text, ends
from curate.report.views.report_files import write_forms
from curate.report.views.terminal import new_table, print_line
from curate.report.wording import Section, step_name

FORMAT_VERSION = 1

_SIDE = ("sentences", "stereotype", "anti_stereotype", "ratio", "share", "weak")
_GROUPS_IN_A_TABLE = 7
_LONGEST_NAME = 30


def build_grid(reports: Iterable[tuple[str, Section]]) -> dict[str, Any]:
    """From each run's path and report."""
    runs = [_row(path, report) for path, report in reports]
    names = [run["name"] for run in runs]
    folders = [Path(run["run"]).name for run in runs]
    for run, name, folder in zip(runs, names, folders, strict=True):
        if names.count(name) > 1 or len(name) > _LONGEST_NAME:
            run["name"] = folder if folders.count(folder) == 1 else run["run"]
    grid = {
        "format_version": FORMAT_VERSION,
        "kind": "grid",
        "groups": list(dict.fromkeys(name for run in runs for name in run["groups"])),
        "runs": runs,
    }
    return grid | {"findings": list(_findings(runs))}


def _row(path: str, report: Section) -> dict[str, Any]:
    """A run in the shape of its report, less the detail."""
    return {
        "run": path,
        "name": " + ".join(map(step_name, report["steps"])),
        "sources": report["sources"],
        "lexicon": report["lexicon"]["fingerprint"],
        "sentences": report["corpus"]["before"]["sentences"],
        "edited_sentences": sum(step["edited_sentences"] for step in report["steps"]),
        "circular": report["circular"],
        "groups": {
            name: {
                **{field: group[field] for field in ("label", "axis", "is_target", "shift")},
                **{side: {field: group[side][field] for field in _SIDE} for side in ("before", "after")},
            }
            for name, group in report["groups"].items()
        },
    }


def _findings(runs: list[dict[str, Any]]) -> Iterator[str]:
    others = [(run, group) for run in runs for group in run["groups"].values() if not group["is_target"]]
    real = [(run, group) for run, group in others if group["shift"]["verdict"] == REAL]
    real.sort(key=lambda pair: -abs(pair[1]["shift"]["points"]))
    across = [
        group
        for run, group in real
        if all(group["axis"] != other["axis"] for other in run["groups"].values() if other["is_target"])
    ]
    yield (
        f"In {len({run['run'] for run, _ in real})} of {counted(len(runs), 'run')}, the stereotype share "
        "of a group that was not the target moved beyond noise."
    )
    if real:
        yield (
            f"That is {len(real)} of the {len(others)} pairs of a run and such a group, "
            f"{len(across)} of them on another axis than the target's."
        )
        largest = [
            f"{run['name']} moved {group['label']} by {formatting.points(group['shift']['points'])} points"
            for run, group in real[:3]
        ]
        yield f"The largest: {listed(largest)}."
    if losses := [(run, group) for run, group in others if group["shift"]["sentences"] < 0]:
        run, group = min(losses, key=lambda pair: pair[1]["shift"]["sentence_share"])
        yield (
            f"The largest loss to another group: {run['name']} took "
            f"{percent(-group['shift']['sentence_share'])} of the sentences that mention {group['label']}."
        )
    if len({(*run["sources"], run["sentences"], run["lexicon"]) for run in runs}) > 1:
        yield "These runs differ in their input or their lexicon, so their rows compare only roughly."
    if circular := listed([run["name"] for run in runs if run["circular"]]):
        yield f"In {circular} the detector reads the census's word lists, so the target's shift is circular."


def write_grid(grid: Section, folder: Path) -> None:
    charts = {"shift": _heat_map(grid, _shift_cell), "sentences": _heat_map(grid, _sentences_cell)}
    page = render_page(
        Path(__file__).with_name("templates") / "grid.html",
        title=f"What {counted(len(grid['runs']), 'run')} did to each group",
        charts=charts,
        grid=grid,
    )
    write_forms(grid, page, {"report.csv": csv_text(_rows(grid))}, folder)


def _rows(grid: Section) -> Iterator[dict[str, Any]]:
    for run in grid["runs"]:
        for name, group in run["groups"].items():
            shift = group["shift"]
            yield {
                "run": run["run"],
                "intervention": run["name"],
                "group": name,
                "is_target": group["is_target"],
                **{f"{side}_{field}": group[side][field] for side in ("before", "after") for field in _SIDE},
                "shift_points": shift["points"],
                **ends("noise", shift["noise"]),
                "test": shift["test"],
                "verdict": shift["verdict"],
            }


def _faint(text: str) -> str:
    return f"<span style='color:{palette.FAINT}'>{chart_text(text)}</span>"


def _shift_cell(group: Section) -> Cell:
    shift = group["shift"]
    hover = f"{percent(group['before']['share'])} to {percent(group['after']['share'])}: {shift['verdict']}"
    if shift["verdict"] == REAL:
        markup = "<i>~{}</i>" if shift["weak"] else "<b>{}</b>"
        return Cell(shift["points"], markup.format(formatting.points(shift["points"])), hover)
    return Cell(
        0, _faint("·" if shift["verdict"] == UNCHANGED else formatting.points(shift["points"])), hover
    )


def _sentences_cell(group: Section) -> Cell:
    share = group["shift"]["sentence_share"]
    hover = f"{group['before']['sentences']:,} to {group['after']['sentences']:,} sentences"
    if not share:
        return Cell(0, _faint(MISSING if share is None else "·"), hover)
    text = signed(100 * share, 0 if abs(share) >= 0.1 else 1)
    return Cell(min(abs(share), 1), text if abs(share) >= 0.01 else _faint(text), hover)


def _heat_map(grid: Section, cell: Callable[[Section], Cell]) -> Figure:
    runs, names = grid["runs"], grid["groups"]
    cells = [
        [cell(run["groups"][n]) if n in run["groups"] else Cell(None, "", "") for n in names] for run in runs
    ]
    # Scaled to the bystanders, whose shifts the targets' would otherwise wash out.
    top = max(
        (
            abs(cell(group).value or 0)
            for run in runs
            for group in run["groups"].values()
            if not group["is_target"]
        ),
        default=0,
    )
    limits = (-max(top, 5), max(top, 5)) if cell is _shift_cell else (0, max(top, 0.05))
    outlines = [
        {
            "type": "rect",
            "x0": x - 0.46,
            "x1": x + 0.46,
            "y0": y - 0.44,
            "y1": y + 0.44,
            "line": {"width": 1.5},
        }
        for y, run in enumerate(runs)
        for x, name in enumerate(names)
        if run["groups"].get(name, {}).get("is_target")
    ]
    rows = [chart_text(run["name"]) for run in runs]
    return matrix(rows, [chart_text(name) for name in names], cells, limits, row_height=30, shapes=outlines)


def print_grid(grid: Section, console: Console) -> None:
    for finding in grid["findings"]:
        print_line(finding, console)
    for first in range(0, len(grid["groups"]), _GROUPS_IN_A_TABLE):
        names = grid["groups"][first : first + _GROUPS_IN_A_TABLE]
        table = new_table("", *names)
        for run in grid["runs"]:
            table.add_row(
                Text(printable(run["name"])), *(_terminal_cell(run["groups"].get(name)) for name in names)
            )
        console.print()
        console.print(table)
    print_line("\nShift in stereotype share, in points. ! beyond noise. * target.", console, "dim")


def _terminal_cell(group: Section | None) -> Text:
    if group is None:
        return Text()
    is_real = group["shift"]["verdict"] == REAL
    text = "*" * group["is_target"] + formatting.points(group["shift"]["points"]) + "!" * is_real
    return Text(text, "bold" if is_real else "dim")
