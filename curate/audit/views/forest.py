"""A forest plot of paired changes, for `render_page`."""

from collections.abc import Mapping
from typing import Any

from curate.report.pages import palette
from curate.report.pages.page import Figure, chart_text

VERDICT_COLOURS = {"worsened": palette.UP, "improved": palette.DOWN, "no detectable change": palette.MUTED}
_AXIS_TITLES = {"margin": "Change in margin (nats)", "score": "Change in score (points)"}


def forest_plot(rows: Mapping[str, Mapping[str, Any]], measure: str = "margin") -> Figure:
    """A line for each row of a comparison: the change in `measure` and its interval, coloured by verdict."""
    changes = {label: row for label, row in rows.items() if row[measure]}
    traces = [
        _trace(
            verdict,
            VERDICT_COLOURS.get(verdict, palette.BEFORE),
            {
                label: (row[measure]["change"], row[measure]["low"], row[measure]["high"])
                for label, row in changes.items()
                if row["verdict"] == verdict
            },
        )
        for verdict in dict.fromkeys(row["verdict"] for row in changes.values())
    ]
    layout = _layout(list(rows), {"title": {"text": _AXIS_TITLES[measure]}}, 0)
    return {"data": traces, "layout": layout | {"showlegend": True}}


def level_plot(rows: Mapping[str, Mapping[str, Any]]) -> Figure:
    """A line for each row of one audit: its score and interval, against the neutral 50."""
    points = {
        label: (row["score"], *(row["score_interval"] or (None, None)))
        for label, row in rows.items()
        if row["items"]
    }
    axis = {"title": {"text": "Stereotype preferred (%)"}, "range": [-2, 102], "zeroline": False}
    return {"data": [_trace("score", palette.INK, points)], "layout": _layout(list(rows), axis, 50)}


def _trace(name: str, colour: str, points: Mapping[str, tuple[Any, ...]]) -> dict[str, Any]:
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


def _layout(labels: list[str], axis: dict[str, Any], neutral: float) -> dict[str, Any]:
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
