"""The page of a grid. Its heat maps are tables, so that each cell is a link."""

from pathlib import Path

from curate.compare.grid import Grid, axes_of, grid_rows
from curate.report import wording
from curate.report.pages.formatting import counted
from curate.report.pages.page import render_page
from curate.report.shifts import NOTABLE_CHANGE, size_of
from curate.report.views.csv_tables import csv_text
from curate.report.views.report_files import write_forms

# Shades are never stretched over less than this.
_LEAST_POINTS = 5


def write_grid(grid: Grid, folder: Path) -> None:
    runs, axis_of = grid["runs"], axes_of(grid["runs"])
    axes: dict[str, list[str]] = {}
    for name in grid["groups"]:
        axes.setdefault(axis_of[name], []).append(name)
    cells = [cell for run in runs for cell in run["groups"].values()]
    # Scaled to the other groups, since the targets' large shifts would leave theirs pale.
    others = [cell["shift"] for cell in cells if not cell["is_target"]]
    page = render_page(
        Path(__file__).with_name("templates") / "grid.html",
        title=f"What {counted(len(runs), 'run')} did to each group",
        charts={},
        grid=grid,
        axes=axes,
        methods=list(dict.fromkeys(meaning for run in runs for meaning in run["methods"])),
        errors=list(dict.fromkeys(error for run in runs for error in run["detector_errors"])),
        shifts=[cell["shift"] for cell in cells],
        largest_shift=max([_LEAST_POINTS, *(size_of(own) for own in others if own["verdict"] == "real")]),
        largest_change=min(1, max([NOTABLE_CHANGE, *(abs(own["sentence_share"] or 0) for own in others)])),
        wording=wording,
    )
    write_forms(grid, page, {"report.csv": csv_text(grid_rows(grid))}, folder)
