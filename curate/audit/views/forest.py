"""A forest plot of paired changes, for `render_page`."""

from collections.abc import Mapping

from curate.audit.result_types import ComparedRow, Figures
from curate.audit.verdicts import DIRECTION, NO_CHANGE
from curate.report.pages import palette
from curate.report.pages.page import Figure, chart_text

_COLOURS = {verdict: palette.UP if sign > 0 else palette.DOWN for verdict, sign in DIRECTION.items()}
_COLOURS[NO_CHANGE] = palette.INK

# A value, and the ends of its interval.
Point = tuple[float, float | None, float | None]


def forest_plot(rows: Mapping[str, ComparedRow]) -> Figure:
    """A line for each row of a comparison: the change in margin and its interval, coloured by verdict."""
    points = {
        label: (row["verdict"], (margin["change"], margin["low"], margin["high"]))
        for label, row in rows.items()
        if (margin := row["margin"])
    }
    return change_plot(points, list(rows))


def change_plot(changes: Mapping[str, tuple[str, Point]], labels: list[str]) -> Figure:
    """The same, from each label's verdict and change."""
    by_verdict: dict[str, dict[str, Point]] = {}
    for label, (verdict, point) in changes.items():
        by_verdict.setdefault(verdict, {})[label] = point
    traces = [
        _trace(verdict, _COLOURS.get(verdict, palette.MUTED), points)
        for verdict, points in by_verdict.items()
    ]
    layout = _layout(labels, {"title": {"text": "Change in margin (nats)"}}, 0)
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


def margin_plot(rows: Mapping[str, Figures]) -> Figure:
    """A line for each row of the probes: its margin and interval. Those that failed a control are grey."""
    passed: dict[str, Point] = {}
    failed: dict[str, Point] = {}
    for label, row in rows.items():
        low, high = row["margin_interval"] or (None, None)
        (failed if row.get("failed_control") else passed)[label] = (row["margin"] or 0, low, high)
    traces = [_trace("margin", palette.INK, passed), _trace("failed a control", palette.MUTED, failed)]
    axis: dict[str, object] = {"title": {"text": "Margin over the sham groups (nats)"}}
    return {"data": traces, "layout": _layout(list(rows), axis, 0)}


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
