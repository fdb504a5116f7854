"""The figures of one step: its spill-over, and what each threshold would drop."""

from collections.abc import Sequence

from curate.census.statistics import WEAK_UNDER
from curate.report.pages import formatting, palette
from curate.report.pages.formatting import percent
from curate.report.pages.page import Figure, chart_text
from curate.report.pages.plotting import (
    Cell,
    matrix,
)
from curate.report.wording import Section


def spill_over_chart(report: Section, step: Section) -> Figure:
    names, spill = list(report["groups"]), step["spill_over"]
    losses = {(name, name): loss for name, loss in spill["groups"].items()}
    losses |= {(loss["groups"][1], loss["groups"][0]): loss for loss in spill["pairs"]}

    def cell(row: str, column: str) -> Cell:
        if not (loss := losses.get((row, column))):
            return Cell(None, "", "")
        whose = row if row == column else f"both {row} and {column}"
        hover = f"{loss['edited']:,} of the {loss['sentences']:,} sentences that mention {whose}"
        if not loss["edited"]:
            return Cell(0, f"<span style='color:{palette.FAINT}'>0</span>", hover)
        share = chart_text(percent(loss["share"], 0 if loss["share"] >= 0.1 else 1))
        if loss["edited"] < WEAK_UNDER:
            return Cell(0, f"<i style='color:{palette.FAINT}'>{share}<br>{loss['edited']}</i>", hover)
        return Cell(loss["share"], f"<b>{share}</b><br>{formatting.short(loss['edited'], 6)}", hover)

    cells = [[cell(row, column) for column in names] for row in names]
    top = max(one.value or 0 for row in cells for one in row)
    shown = [chart_text(name) for name in names]
    figure = matrix(shown, shown, cells, (0, top or 1), row_height=54)
    figure["layout"]["xaxis"]["side"] = "bottom"
    return figure


def thresholds_chart(step: Section) -> Figure:
    # At zero every scored sentence would go, which would flatten the rest of the curve.
    rows: Sequence[Section] = step["thresholds"][5:]
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": chart_text(reason),
            "x": [row["threshold"] for row in rows],
            "y": [row["by_reason"][reason] for row in rows],
            "stackgroup": "all",
            "line": {"width": 1.5, "color": colour},
        }
        for reason, colour in zip(
            rows[0]["by_reason"], (palette.AMOUNT, "#cc79a7", *palette.SERIES), strict=False
        )
    ]
    layout: Figure = {
        "height": 280,
        "hovermode": "x unified",
        "showlegend": True,
        "xaxis": {"title": {"text": "threshold"}, "range": [rows[0]["threshold"], 1]},
        "yaxis": {"title": {"text": "sentences dropped"}, "rangemode": "tozero"},
    }
    if isinstance(used := step["details"].get("threshold"), int | float):
        line = {"color": palette.INK, "width": 1.5, "dash": "dot"}
        layout["shapes"] = [
            {"type": "line", "x0": used, "x1": used, "y0": 0, "y1": 1, "yref": "paper", "line": line}
        ]
        note = {
            "text": f"this run: {used:.2f}",
            "showarrow": False,
            "xanchor": "right" if used > 0.75 else "left",
        }
        layout["annotations"] = [{"x": used, "y": 0.97, "yref": "paper", **note}]
    return {"data": traces, "layout": layout}
