"""The few kinds of figure that the corpus reports draw, so that each looks the same wherever it stands."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from curate.report.pages import palette
from curate.report.pages.page import Figure, chart_text

WEAK_OPACITY = 0.35
_SIDE_OFFSET = 0.16


class Point(NamedTuple):
    row: int
    value: float
    interval: Sequence[float] | None
    weak: bool
    hover: str


def by_row(
    labels: Sequence[str], traces: list[Figure], xaxis: Figure, row_height: int = 36, **layout: Any
) -> Figure:
    """A chart with one row for each label. Labels are markup: escape them first."""
    yaxis = {
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "ticklabelstandoff": 6,
    }
    size = {"height": 56 + row_height * len(labels), "showlegend": False, "shapes": _row_lines(len(labels))}
    return {"data": traces, "layout": {**size, "xaxis": xaxis, "yaxis": yaxis, **layout}}


def side_dots(points: Sequence[Point], side: str, paired: bool) -> list[Figure]:
    """Before is a hollow grey dot and after a full dark one. Weak counts are faint."""
    hollow = side == "before" and paired
    colour = palette.BEFORE if hollow else palette.AFTER
    offset = (-_SIDE_OFFSET if hollow else _SIDE_OFFSET) if paired else 0
    traces: list[Figure] = []
    for weak in (False, True):
        own = [point for point in points if point.weak == weak]
        ends = [point.interval or (point.value, point.value) for point in own]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": [point.value for point in own],
                "y": [point.row + offset for point in own],
                "opacity": WEAK_OPACITY if weak else 1,
                "marker": {
                    "size": 8,
                    "color": palette.PAPER if hollow else colour,
                    "line": {"color": colour, "width": 1.5},
                },
                "error_x": {
                    "array": [high - point.value for point, (_, high) in zip(own, ends, strict=True)],
                    "arrayminus": [point.value - low for point, (low, _) in zip(own, ends, strict=True)],
                    "color": colour,
                    "thickness": 1.5,
                    "width": 0,
                },
                "cliponaxis": False,
                **hovering([point.hover for point in own]),
            }
        )
    return [trace for trace in traces if trace["x"]]


def _row_lines(rows: int) -> list[Figure]:
    """Faint lines between the rows, so that the eye keeps a row's two dots together."""
    return [_line_above(row, palette.GRID) | {"layer": "below"} for row in range(1, rows)]


def axis_lines(axes: Sequence[str]) -> list[Figure]:
    """A line wherever one axis's groups end. `axes` has the axis of each row."""
    return [_line_above(row, palette.EDGE) for row in range(1, len(axes)) if axes[row] != axes[row - 1]]


def _line_above(row: int, colour: str) -> Figure:
    y, line = row - 0.5, {"color": colour, "width": 1}
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": line}


def hovering(texts: Sequence[str]) -> Figure:
    return {"hovertext": [chart_text(text) for text in texts], "hoverinfo": "text"}


def padded(values: Sequence[float], least: float, padding: float = 0.08) -> list[float]:
    """An axis range that holds zero and the values, and is at least `least` wide."""
    low, high = min([0, *values]), max([0, *values])
    margin = max((high - low) * padding, (least - (high - low)) / 2)
    return [low - margin, high + margin]


class Cell(NamedTuple):
    value: float | None
    # Markup.
    text: str
    hover: str


def matrix(
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Sequence[Sequence[Cell]],
    limits: tuple[float, float],
    row_height: int = 44,
    **layout: Any,
) -> Figure:
    """A labelled heat map: on the diverging scale if it reaches below zero."""
    heatmap = {
        "type": "heatmap",
        "z": [[cell.value for cell in row] for row in cells],
        "text": [[cell.text for cell in row] for row in cells],
        "hovertext": [[chart_text(cell.hover) for cell in row] for row in cells],
        "hoverinfo": "text",
        "hoverongaps": False,
        "texttemplate": "%{text}",
        "textfont": {"size": 11.5, "color": palette.INK},
        "colorscale": palette.DIVERGING if limits[0] < 0 else palette.SEQUENTIAL,
        "zmin": limits[0],
        "zmax": limits[1],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
    }
    xaxis = {
        "tickvals": list(range(len(columns))),
        "ticktext": list(columns),
        "side": "top",
        "ticklabeloverflow": "allow",
        "tickfont": {"size": 11.5},
        "showgrid": False,
        "zeroline": False,
    }
    return by_row(rows, [heatmap], xaxis, row_height, **{"shapes": [], **layout})
