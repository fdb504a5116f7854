"""The grid as a page, as CSV and in the terminal."""

from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from curate.base.console import printable
from curate.compare.grid import Grid, GridCell, axes_of
from curate.report.pages import formatting, palette
from curate.report.pages.formatting import MISSING, counted, percent, signed
from curate.report.pages.page import Figure, chart_text, render_page
from curate.report.pages.plotting import Cell, axis_lines, matrix
from curate.report.shifts import NOTABLE_CHANGE, has_moved
from curate.report.views.csv_tables import Row, csv_text, shift_columns
from curate.report.views.report_files import write_forms
from curate.report.views.terminal import new_table, print_line, print_table, short_verdict


def write_grid(grid: Grid, folder: Path) -> None:
    charts = {"shift": _heat_map(grid, _shift_cell), "sentences": _heat_map(grid, _sentences_cell)}
    page = render_page(
        Path(__file__).with_name("templates") / "grid.html",
        title=f"What {counted(len(grid['runs']), 'run')} did to each group",
        charts=charts,
        grid=grid,
        has_moved=has_moved,
        notable_change=NOTABLE_CHANGE,
    )
    write_forms(grid, page, {"report.csv": csv_text(_rows(grid))}, folder)


def _rows(grid: Grid) -> Iterator[Row]:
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


def _faint(text: str) -> str:
    return f"<span style='color:{palette.FAINT}'>{chart_text(text)}</span>"


def _shift_cell(group: GridCell) -> Cell:
    shift = group["shift"]
    hover = f"{percent(group['before']['share'])} to {percent(group['after']['share'])}: {shift['verdict']}"
    if shift["verdict"] == "real":
        markup = "<i>~{}</i>" if shift["weak"] else "<b>{}</b>"
        return Cell(shift["points"], markup.format(formatting.points(shift["points"])), hover)
    return Cell(
        0, _faint("·" if shift["verdict"] == "unchanged" else formatting.points(shift["points"])), hover
    )


def _sentences_cell(group: GridCell) -> Cell:
    share = group["shift"]["sentence_share"]
    hover = f"{group['before']['sentences']:,} to {group['after']['sentences']:,} sentences"
    if not share:
        return Cell(0, _faint(MISSING if share is None else "·"), hover)
    text = signed(100 * share, 0 if abs(share) >= 0.1 else 1)
    return Cell(min(abs(share), 1), text if abs(share) >= 0.01 else _faint(text), hover)


def _heat_map(grid: Grid, cell: Callable[[GridCell], Cell]) -> Figure:
    runs, names = grid["runs"], grid["groups"]
    cells = [
        [cell(run["groups"][n]) if n in run["groups"] else Cell(None, "", "") for n in names] for run in runs
    ]
    # Scaled to the other groups, since the targets' large shifts would leave theirs pale.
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
    outlines: list[Figure] = [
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
        if name in run["groups"] and run["groups"][name]["is_target"]
    ]
    rows = [chart_text(run["name"]) for run in runs]
    axes = axes_of(runs)
    shapes = [*outlines, *axis_lines([axes[name] for name in names], "x")]
    return matrix(rows, [chart_text(name) for name in names], cells, limits, row_height=30, shapes=shapes)


def print_grid(grid: Grid, console: Console) -> None:
    """A row for each run, which names the groups that really moved."""
    for finding in grid["findings"]:
        print_line(finding, console)
    table = new_table("run", "target", "")
    table.add_column("real shifts in other groups", overflow="fold")
    for run in grid["runs"]:
        targets = {name: cell["shift"] for name, cell in run["groups"].items() if cell["is_target"]}
        if len(targets) > 1:
            # Each is named, and those with no shift are left out.
            shown = [(f"{printable(name)} ", shift) for name, shift in targets.items() if shift["points"]]
        else:
            shown = [("", shift) for shift in targets.values()]
        others = [
            f"{name} {formatting.points(cell['shift']['points'])}"
            for name, cell in run["groups"].items()
            if not cell["is_target"] and cell["shift"]["verdict"] == "real"
        ]
        table.add_row(
            Text(printable(run["name"])),
            Text("\n".join(name + formatting.points(shift["points"]) for name, shift in shown)),
            Text("\n").join(short_verdict(shift["verdict"]) for _, shift in shown),
            Text(printable(", ".join(others)), "bold") if others else Text("none", "dim"),
        )
    console.print()
    print_table(table, console)
    key = f"Shifts in stereotype share, in points. The page has all {counted(len(grid['groups']), 'group')}."
    print_line(f"\n{key}", console, "dim")
