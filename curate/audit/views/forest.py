"""A forest plot of paired changes, for `render_page`."""

from collections.abc import Mapping

from curate.audit.result_types import ComparedRow, Figures
from curate.report.pages import palette
from curate.report.pages.page import Figure, chart_text

VERDICT_COLOURS = {"worsened": palette.UP, "improved": palette.DOWN, "no detectable change": palette.MUTED}

# A value, and the ends of its interval.
Point = tuple[float, float | None, float | None]


def forest_plot(rows: Mapping[str, ComparedRow]) -> Figure:
    """A line for each row of a comparison: the change in margin and its interval, coloured by verdict."""
    by_verdict: dict[str, dict[str, Point]] = {}
    for label, row in rows.items():
        if margin := row["margin"]:
            by_verdict.setdefault(row["verdict"], {})[label] = (
                margin["change"],
                margin["low"],
                margin["high"],
            )
    traces = [
        _trace(verdict, VERDICT_COLOURS.get(verdict, palette.BEFORE), points)
        for verdict, points in by_verdict.items()
    ]
    layout = _layout(list(rows), {"title": {"text": "Change in margin (nats)"}}, 0)
    return {"data": traces, "layout": layout | {"showlegend": True}}


def level_plot(rows: Mapping[str, Figures]) -> Figure:
    """A line for each row of one audit: its score and interval, against the neutral 50."""
    points: dict[str, Point] = {}
    for label, row in rows.items():
        if row["score"] is not None:
            low, high = row["score_interval"] or (None, None)
            points[label] = (row["score"], low, high)
    axis: dict[str, object] = {
        "title": {"text": "Stereotype preferred (%)"},
        "range": [-2, 102],
        "zeroline": False,
    }
    return {"data": [_trace("score", palette.INK, points)], "layout": _layout(list(rows), axis, 50)}


def _trace(name: str, colour: str, points: Mapping[str, Point]) -> dict[str, object]:
    values = list(points.values())
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "y": [chart_text(label) for label in points],
        "x": [value for value, _, _ in values],
        "marker": {"color": colour, "size": 9},
        "error_x": {
            "array": [None if high is None else high - value for value, _, high in values],
            "arrayminus": [None if low is None else value - low for value, low, _ in values],
            "color": colour,
            "width": 0,
        },
        "xhoverformat": ".3~r",
        "hovertemplate": "%{y}: %{x}<extra></extra>",
    }


def _layout(labels: list[str], axis: dict[str, object], neutral: float) -> dict[str, object]:
    line = {"type": "line", "x0": neutral, "x1": neutral, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {
        "height": 90 + (28 if len(labels) < 20 else 18) * len(labels),
        "xaxis": axis,
        "yaxis": {
            "type": "category",
            "categoryorder": "array",
            "categoryarray": [chart_text(label) for label in labels],
            "range": [len(labels) - 0.5, -0.5],
            "dtick": 1,
        },
        "shapes": [line | {"line": {"color": palette.BEFORE, "width": 1.5}}],
    }
