"""The trade-off: text lost against the targets' shares, with other methods marked on it."""

from collections.abc import Sequence

from curate.base.plans.goal import NEAR, State
from curate.report.goals.sentences import result_of
from curate.report.model import Report, StepSection
from curate.report.pages import palette
from curate.report.pages.formatting import count, percent
from curate.report.pages.page import Figure, chart_text
from curate.report.pages.plotting import hovering
from curate.report.wording import capitalised, label_of, method_name

_TICKS = [step * 10.0**power for power in range(-6, 3) for step in (1, 3)]


def trade_off(report: Report, step: StepSection) -> Figure:
    goal, result = step["goal"], result_of(step)
    states = [*goal["curve"], *goal["unlimited"], *goal["marks"].values(), result]
    total, lost = max(goal["bytes"], 1), [own["bytes_lost"] for own in states if own["bytes_lost"] > 0]
    # The scale is logarithmic, since RG can take a thousand times as much. No loss at all is drawn at its left end.
    least = min(lost, default=total) / 2

    def x_of(state: State) -> float:
        return 100 * max(state["bytes_lost"], least) / total

    def trace(name: str, some: Sequence[State], mode: str, /, **style: object) -> Figure:
        some = [state for state in some if state["shares"].get(name) is not None]
        hovers = [
            f"{capitalised(label_of(report, name))}: {percent(state['shares'][name])} "
            f"for {count(state['bytes_lost'])} bytes"
            for state in some
        ]
        shares = [100 * (state["shares"][name] or 0) for state in some]
        points = {"x": list(map(x_of, some)), "y": shares, "cliponaxis": False, **hovering(hovers)}
        return {"type": "scatter", "mode": mode, "showlegend": False, **points, **style}

    traces, shapes, notes = [], [], []
    moved = [name for name, own in goal["standings"].items() if own in ("reached", "coarse", "short")]
    # As many as there are colours, from the most skewed down.
    shown = sorted(moved or goal["standings"], key=lambda name: -(goal["before"]["shares"][name] or 0))
    for place, (name, colour) in enumerate(zip(shown, palette.SERIES, strict=False)):
        legend = {"name": chart_text(capitalised(label_of(report, name))), "showlegend": len(shown) > 1}
        # Up to the result the two curves are all but one, and the coarser would seem to lie under the other.
        last = (goal["planned"]["shares"][name] or 0) - NEAR
        beyond = [state for state in goal["unlimited"] if (state["shares"][name] or 0) < last]
        dotted = [goal["planned"], *beyond] if beyond else []
        traces += [
            trace(name, dotted, "lines", line={"color": colour, "dash": "dot", "width": 1.5}),
            trace(name, goal["curve"], "lines", line={"color": colour, "width": 2}, **legend),
        ]
        for label, state in (*goal["marks"].items(), (method_name(step), result)):
            is_own = state is result
            marker = {"size": 9, "color": colour, "symbol": "circle" if is_own else "diamond-open"}
            text = {"text": chart_text(label), "textposition": "bottom left" if is_own else "top right"}
            traces.append(
                trace(name, [state], "markers+text" if not place else "markers", marker=marker, **text)
            )

    line = {"color": palette.BEFORE, "width": 1, "dash": "dash"}
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": line}
    for label, state in goal["marks"].items():
        if all(state["shares"].get(name) is None for name in shown):
            # A shape's label follows the data's scale, where an annotation would need its logarithm.
            words = {
                "text": chart_text(f"{label}: no share is left"),
                "xanchor": "center",
                "yanchor": "bottom",
            }
            shapes.append({**upright, "x0": x_of(state), "x1": x_of(state), "label": words})
    target = 100 * goal["target"]
    shapes.append(
        {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": target, "y1": target, "line": line}
    )
    notes.append({"xref": "paper", "x": 0, "y": target, "text": "target", "showarrow": False, "yshift": 9})
    # Shapes don't widen the axes, and these unseen points do.
    corners = {
        "x": [80 * least / total, 150 * max(lost, default=total) / total],
        "y": [target - 3, target + 3],
    }
    traces.append({"type": "scatter", "mode": "none", "hoverinfo": "skip", "showlegend": False, **corners})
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
        "shapes": shapes,
        "annotations": notes,
    }
    return {"data": [own for own in traces if own["x"]], "layout": layout}
