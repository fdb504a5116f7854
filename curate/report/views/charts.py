"""The figures of a corpus report, by name."""

from collections.abc import Callable, Sequence

from curate.census.statistics import WEAK_UNDER
from curate.report.goals.chart import trade_off
from curate.report.model import (
    Flags,
    GroupSection,
    Report,
    SecondOpinion,
    Shift,
    SideName,
    StepSection,
    Ties,
    compared_groups,
    side_names,
    sides_of,
)
from curate.report.pages import palette
from curate.report.pages.formatting import counted, decimal, percent
from curate.report.pages.page import Figure, chart_text
from curate.report.pages.plotting import (
    WEAK_OPACITY,
    Point,
    axis_lines,
    by_row,
    hovering,
    padded,
    side_dots,
)
from curate.report.wording import capitalised, shift_points, verdict_with_test

# Gives a category's dot, at row 0 and with no hover text, if it has one.
Measure = Callable[[Ties, str], Point | None]


def corpus_charts(report: Report) -> dict[str, Figure]:
    charts = {"share": _share(report)}
    if report["kind"] != "profile":
        charts |= {"sentences": _sentences(report), "shift": _shift(report)}
    if "flags" in report:
        charts["per-thousand"] = _per_thousand(report, report["flags"])
    groups = report["groups"].values()
    every_side = [side["categories"] for group in groups for side in sides_of(group).values()]
    for name, measure in (("pmi", _pmi), ("gap", _gap)):
        # Every group's chart has the same scale.
        dots = [
            dot.value for ties in every_side for category in ties["pmi"] if (dot := measure(ties, category))
        ]
        for number, group in enumerate(groups):
            charts[f"{name}-{number}"] = _categories(report, group, measure, padded(dots, 2, 0.12))
    for step in report["steps"]:
        if "goal" in step:
            charts[f"goal-{step['step']}"] = trade_off(report, step)
        if step["thresholds"]:
            charts[f"thresholds-{step['step']}"] = _thresholds(step)
    if "second_opinion" in report:
        charts["flags"] = _flag_rates(report, report["second_opinion"])
    return charts


def _by_group(report: Report, traces: list[Figure], xaxis: Figure, notes: Sequence[Figure] = ()) -> Figure:
    """A chart with a row for each group, and a line between one axis's groups and the next's."""
    groups = report["groups"]
    labels = [
        ("<b>{}</b>" if group["is_target"] else "{}").format(chart_text(capitalised(name)))
        for name, group in groups.items()
    ]
    figure = by_row(labels, traces, xaxis, 36 if len(groups) <= 8 else 25, annotations=list(notes))
    figure["layout"]["shapes"] += axis_lines([group["axis"] for group in groups.values()])
    return figure


def _sentences(report: Report) -> Figure:
    shifts = [group.shift for group in compared_groups(report).values()]
    amounts, shares = [s["sentences"] for s in shifts], [s["sentence_share"] for s in shifts]
    values = [100 * (share or 0) for share in shares]
    low, high = padded(values, 0.2, 0.45)
    # Room for the labels, on whichever sides have bars.
    span = [low if min(values) < 0 else 0, high if max(values) > 0 else high / 2]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(shifts))),
        "width": 0.5,
        "marker": {"color": palette.AMOUNT},
        "text": [chart_text(text) for text in map(_change_label, amounts, shares)],
        "textposition": "outside",
        "cliponaxis": False,
        **hovering([counted(amount, "sentence") for amount in amounts]),
    }
    xaxis = {
        "title": {"text": "change in the group's sentences"},
        "ticksuffix": "%",
        "range": span,
        "nticks": 4,
    }
    return _by_group(report, [bars], xaxis)


def _change_label(amount: int, share: float | None) -> str:
    """A count where a percentage would round to nothing, or there was nothing before."""
    if not amount:
        return "none"
    if share is None or abs(share) < 0.0001:
        return f"{abs(amount):,} {'gained' if amount > 0 else 'lost'}"
    return f"{'+' if amount > 0 else '-'}{percent(abs(share))}"


def _shift_colour(shift: Shift) -> str:
    return (
        (palette.UP if (shift["points"] or 0) > 0 else palette.DOWN)
        if shift["verdict"] == "real"
        else palette.MUTED
    )


def _shift(report: Report) -> Figure:
    shifts = list(enumerate(group.shift for group in compared_groups(report).values()))
    banded = [(row, shift["noise"]) for row, shift in shifts if shift["noise"]]
    known = [(row, shift) for row, shift in shifts if shift["points"] is not None]
    span = padded(
        [*(end for _, band in banded for end in band), *(shift["points"] or 0 for _, shift in known)], 1, 0.2
    )
    bands = {
        "type": "bar",
        "orientation": "h",
        "base": [low for _, (low, _) in banded],
        "x": [high - low for _, (low, high) in banded],
        "y": [row for row, _ in banded],
        "width": 0.62,
        "marker": {"color": palette.NOISE},
        "hoverinfo": "skip",
    }
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [shift["points"] for _, shift in known],
        "y": [row for row, _ in known],
        "marker": {
            "opacity": [WEAK_OPACITY if shift["weak"] else 1 for _, shift in known],
            "color": [_shift_colour(shift) for _, shift in known],
            "size": [13 if shift["verdict"] == "real" else 7 for _, shift in known],
            "symbol": ["diamond" if shift["verdict"] == "real" else "circle" for _, shift in known],
        },
        "text": [f" {shift_points(shift)} " * bool(shift["points"]) for _, shift in known],
        "textposition": [_label_position(shift["points"] or 0, span) for _, shift in known],
        "cliponaxis": False,
        **hovering([f"{shift_points(shift)} points: {verdict_with_test(shift)}" for _, shift in known]),
    }
    missing: list[Figure] = [
        {
            "x": 0,
            "y": row,
            "text": "no share to compare",
            "showarrow": False,
            "bgcolor": palette.PAPER,
            "font": {"color": palette.FAINT},
        }
        for row, shift in shifts
        if shift["points"] is None
    ]
    xaxis = {"title": {"text": "shift in stereotype share, points"}, "range": span, "nticks": 6}
    return _by_group(report, [bands, dots], xaxis, missing)


def _label_position(value: float, span: Sequence[float]) -> str:
    """Away from zero, unless that would run off the chart."""
    room = (span[1] - span[0]) / 5.5
    leftwards = value - room > span[0] if value < 0 else value + room > span[1]
    return "middle left" if leftwards else "middle right"


def _paired(report: Report, points: dict[SideName, list[Point]]) -> list[Figure]:
    return [
        trace for side, own in points.items() for trace in side_dots(own, side, report["kind"] != "profile")
    ]


def _share(report: Report) -> Figure:
    points = {
        side: [
            Point(
                row,
                share,
                own["share_interval"],
                own["weak"],
                f"{side}: {percent(own['share'])}, from {own['stereotype']:,} and {own['anti_stereotype']:,}",
            )
            for row, group in enumerate(report["groups"].values())
            if (share := (own := sides_of(group)[side])["share"]) is not None
        ]
        for side in side_names(report)
    }
    xaxis = {
        "title": {"text": "stereotype share, with 95% interval"},
        "range": [0, 1.02],
        "tickformat": ".0%",
        "dtick": 0.25,
    }
    return _by_group(report, _paired(report, points), xaxis)


def _pmi(ties: Ties, category: str) -> Point | None:
    bits = ties["pmi"][category]
    return None if bits is None else Point(0, bits, None, ties["pmi_counts"][category] < WEAK_UNDER, "")


def _gap(ties: Ties, category: str) -> Point | None:
    gap = ties["pmi_gap"].get(category)
    return Point(0, gap["bits"], gap["interval"], gap["weak"], "") if gap else None


def _categories(report: Report, group: GroupSection, measure: Measure, span: list[float]) -> Figure:
    """One group's PMI, or its gap to its counterpart, by category."""
    sides = {side: own["categories"] for side, own in sides_of(group).items()}
    pmi = sides["before"]["pmi"]
    present = {category for ties in sides.values() for category in ties["pmi_counts"]}
    own = {
        report["lexicon"]["categories"][a] for a in (*group["stereotypical"], *group["anti_stereotypical"])
    }
    real = group["shift"]["real_categories"] if group["shift"] else []
    order = sorted(present & {*own, *real}, key=lambda name: (pmi[name] is None, -(pmi[name] or 0), name))
    points = {
        side: [
            dot._replace(
                row=row,
                hover=f"{side}: {decimal(dot.value)} bits, from {ties['pmi_counts'][name]:,} sentences",
            )
            for row, name in enumerate(order)
            if (dot := measure(ties, name))
        ]
        for side, ties in sides.items()
    }
    labels = [("<b>{} ◆</b>" if name in real else "{}").format(chart_text(name)) for name in order]
    xaxis = {"title": {"text": "bits"}, "range": span, "nticks": 7}
    return by_row(labels, _paired(report, points), xaxis, row_height=25)


def _flag_rates(report: Report, opinion: SecondOpinion) -> Figure:
    rates = opinion["groups"]
    points = {
        side: [
            Point(row, rate, own["interval"], own["flagged"] < WEAK_UNDER, f"{side}: {percent(rate)}")
            for row, name in enumerate(report["groups"])
            if name in rates and (rate := (own := rates[name][side])["rate"]) is not None
        ]
        for side in side_names(report)
    }
    xaxis = {
        "title": {"text": "sentences flagged, with 95% interval"},
        "tickformat": ".1~%",
        "rangemode": "tozero",
    }
    return _by_group(report, _paired(report, points), xaxis)


def _per_thousand(report: Report, flags: Flags) -> Figure:
    points = [
        Point(
            row,
            1000 * rate,
            [1000 * end for end in own["interval"] or ()],
            own["flagged"] < WEAK_UNDER,
            f"{own['flagged']:,} of {own['scored']:,} sentences",
        )
        for row, name in enumerate(report["groups"])
        if (own := flags["groups"].get(name)) and (rate := own["rate"]) is not None
    ]
    xaxis: Figure = {
        "title": {"text": "flagged in 1,000 sentences, with 95% interval"},
        "rangemode": "tozero",
    }
    # A group with a handful of sentences has an interval that would squeeze all the others.
    if firm := [point.interval[1] for point in points if point.interval and not point.weak]:
        xaxis["range"] = [0, 1.1 * max(*firm, *(point.value for point in points))]
    return _by_group(report, _paired(report, {"before": points}), xaxis)


def _thresholds(step: StepSection) -> Figure:
    # At zero every scored sentence would go, which would flatten the rest of the curve.
    rows = step["thresholds"][5:]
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
            rows[0]["by_reason"], (palette.AMOUNT, palette.SERIES[3], *palette.SERIES), strict=False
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
