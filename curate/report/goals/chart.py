"""The trade-off: text lost against the targets' shares, with other methods marked on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from curate.base.plans.goal import NEAR, Goal, State
from curate.report.goals.sentences import result_of
from curate.report.model import Report, StepSection
from curate.report.pages import palette
from curate.report.pages.formatting import count, percent
from curate.report.pages.page import Figure, chart_text
from curate.report.pages.plotting import hovering
from curate.report.wording import capitalised, label_of, method_name

_TICKS = [step * 10.0**power for power in range(-6, 3) for step in (1, 3)]
_GUIDE = {"color": palette.BEFORE, "width": 1, "dash": "dash"}


class _Scale(NamedTuple):
    """It is logarithmic, since RG can take a thousand times as much. No loss at all is drawn at `least` bytes."""

    least: float
    total: int

    def x_of(self, state: State) -> float:
        return 100 * max(state["bytes_lost"], self.least) / self.total


def trade_off(report: Report, step: StepSection) -> Figure:
    goal = step["goal"]
    states = [*goal["curve"], *goal["unlimited"], *goal["marks"].values(), result_of(step)]
    total, lost = max(goal["bytes"], 1), [own["bytes_lost"] for own in states if own["bytes_lost"] > 0]
    scale = _Scale(min(lost, default=total) / 2, total)
    moved = [name for name, own in goal["standings"].items() if own in ("reached", "coarse", "short")]
    # As many as there are colours, from the most skewed down.
    shown = sorted(moved or goal["standings"], key=lambda name: -(goal["before"]["shares"][name] or 0))
    traces = [
        trace
        for name, colour in zip(shown, palette.SERIES, strict=False)
        for trace in _curves(report, step, scale, shown, name, colour)
    ]
    target = 100 * goal["target"]
    # Shapes don't widen the axes, and these unseen points do.
    corners = {
        "x": [80 * scale.least / total, 150 * max(lost, default=total) / total],
        "y": [target - 3, target + 3],
    }
    traces.append({"type": "scatter", "mode": "none", "hoverinfo": "skip", "showlegend": False, **corners})
    level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": target, "y1": target, "line": _GUIDE}
    note = {"xref": "paper", "x": 0, "y": target, "text": "target", "showarrow": False, "yshift": 9}
    verb = "dropped" if goal["forced"] else "weighted away"
    layout = {
        "height": 340,
        "showlegend": len(shown) > 1,
        "xaxis": {
            "title": {"text": f"text {verb}, of the whole corpus"},
            "type": "log",
            "tickvals": _TICKS,
            "ticktext": [f"{tick:f}".rstrip("0").rstrip(".") + "%" for tick in _TICKS],
        },
        "yaxis": {"title": {"text": "stereotype share"}, "ticksuffix": "%"},
        "shapes": [*_without_a_share(goal, scale, shown), level],
        "annotations": [note],
    }
    return {"data": [own for own in traces if own["x"]], "layout": layout}


def _curves(
    report: Report, step: StepSection, scale: _Scale, shown: Sequence[str], name: str, colour: str
) -> Iterator[Figure]:
    """One group's curve, and where each method ends. Only the first group's marks are labelled."""
    goal, result, group = step["goal"], result_of(step), capitalised(label_of(report, name))

    def trace(some: Sequence[State], mode: str, /, **style: object) -> Figure:
        some = [state for state in some if state["shares"].get(name) is not None]
        hovers = [
            f"{group}: {percent(state['shares'][name])} for {count(state['bytes_lost'])} bytes"
            for state in some
        ]
        shares = [100 * (state["shares"][name] or 0) for state in some]
        points = {"x": list(map(scale.x_of, some)), "y": shares, "cliponaxis": False, **hovering(hovers)}
        return {"type": "scatter", "mode": mode, "showlegend": False, **points, **style}

    # Up to the result the two curves are all but one, and the coarser would seem to lie under the other.
    last = (goal["planned"]["shares"][name] or 0) - NEAR
    if beyond := [state for state in goal["unlimited"] if (state["shares"][name] or 0) < last]:
        yield trace([goal["planned"], *beyond], "lines", line={"color": colour, "dash": "dot", "width": 1.5})
    legend = {"name": chart_text(group), "showlegend": len(shown) > 1}
    yield trace(goal["curve"], "lines", line={"color": colour, "width": 2}, **legend)
    for label, state in (*goal["marks"].items(), (method_name(step), result)):
        is_own = state is result
        marker = {"size": 9, "color": colour, "symbol": "circle" if is_own else "diamond-open"}
        text = {"text": chart_text(label), "textposition": "bottom left" if is_own else "top right"}
        yield trace([state], "markers+text" if name == shown[0] else "markers", marker=marker, **text)


def _without_a_share(goal: Goal, scale: _Scale, shown: Sequence[str]) -> Iterator[Figure]:
    """An upright line for each method that would leave no share to mark."""
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": _GUIDE}
    for label, state in goal["marks"].items():
        if all(state["shares"].get(name) is None for name in shown):
            # A shape's label follows the data's scale, where an annotation would need its logarithm.
            words = {
                "text": chart_text(f"{label}: no share is left"),
                "xanchor": "center",
                "yanchor": "bottom",
            }
            yield {**upright, "x0": scale.x_of(state), "x1": scale.x_of(state), "label": words}
