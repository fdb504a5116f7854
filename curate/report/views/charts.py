"""The figures of a corpus report, by name."""

from collections.abc import Sequence

from curate.census.statistics import WEAK_UNDER, share_of
from curate.report.group_section import REAL
from curate.report.pages import formatting, palette
from curate.report.pages.formatting import decimal, percent, signed
from curate.report.pages.page import Figure, chart_text
from curate.report.pages.plotting import (
    WEAK_OPACITY,
    Point,
    by_row,
    hovering,
    padded,
    side_dots,
)
from curate.report.views.step_charts import spill_over_chart, thresholds_chart
from curate.report.wording import Section, capitalised, sides_of


def corpus_charts(report: Section) -> dict[str, Figure]:
    charts = {"share": _share(report), "sentences": _sentences(report)}
    if report["kind"] != "profile":
        charts["shift"] = _shift(report)
    for number, name in enumerate(report["groups"]):
        charts[f"pmi-{number}"] = _categories(report, name, "pmi")
        charts[f"gap-{number}"] = _categories(report, name, "pmi_gap")
    for step in report["steps"]:
        charts[f"spill-{step['step']}"] = spill_over_chart(report, step)
        if step["thresholds"]:
            charts[f"thresholds-{step['step']}"] = thresholds_chart(step)
    if "second_opinion" in report:
        charts["flags"] = _flag_rates(report)
    return charts


def _labels(report: Section) -> list[str]:
    return [
        ("<b>{}</b>" if group["is_target"] else "{}").format(chart_text(capitalised(group["label"])))
        for group in report["groups"].values()
    ]


def _sentences(report: Section) -> Figure:
    """For a profile, each group's part of the corpus; otherwise the change in its sentences."""
    groups, corpus = list(report["groups"].values()), report["corpus"]
    if report["kind"] == "profile":
        amounts = [group["before"]["sentences"] for group in groups]
        shares = [share_of(amount, corpus["before"]["sentences"]) for amount in amounts]
        texts, title = [percent(share) for share in shares], "share of all sentences"
    else:
        amounts = [group["shift"]["sentences"] for group in groups]
        shares = [group["shift"]["sentence_share"] for group in groups]
        texts = [
            f"{'+' if amount > 0 else '-'}{percent(share and abs(share))}" if amount else "none"
            for amount, share in zip(amounts, shares, strict=True)
        ]
        title = "change in the group's sentences"
    values = [100 * (share or 0) for share in shares]
    low, high = padded(values, 0.2, 0.3)
    # Room for the labels, on whichever sides have bars.
    span = [low if min(values) < 0 else 0, high if max(values) > 0 else high / 2]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(groups))),
        "width": 0.5,
        "marker": {"color": palette.AMOUNT},
        "text": [chart_text(text) for text in texts],
        "textposition": "outside",
        "cliponaxis": False,
        **hovering([f"{amount:,} sentences" for amount in amounts]),
    }
    xaxis = {"title": {"text": title}, "ticksuffix": "%", "range": span, "nticks": 6}
    return by_row(_labels(report), [bars], xaxis)


def _shift_colour(shift: Section) -> str:
    return (
        (palette.UP if shift["points"] > 0 else palette.DOWN) if shift["verdict"] == REAL else palette.MUTED
    )


def _shift(report: Section) -> Figure:
    shifts = list(enumerate(group["shift"] for group in report["groups"].values()))
    banded = [(row, shift["noise"]) for row, shift in shifts if shift["noise"]]
    known = [(row, shift) for row, shift in shifts if shift["points"] is not None]
    span = padded(
        [*(end for _, band in banded for end in band), *(shift["points"] for _, shift in known)], 1, 0.2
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
            "size": [13 if shift["verdict"] == REAL else 7 for _, shift in known],
            "symbol": ["diamond" if shift["verdict"] == REAL else "circle" for _, shift in known],
        },
        "text": [f" {formatting.points(shift['points'])} " for _, shift in known],
        "textposition": [_label_position(shift["points"], span) for _, shift in known],
        "cliponaxis": False,
        **hovering([f"{signed(shift['points'], 2)} points: {shift['verdict']}" for _, shift in known]),
    }
    missing = [
        {
            "x": 0,
            "y": row,
            "text": "no share to compare",
            "showarrow": False,
            "bgcolor": "#fff",
            "font": {"color": palette.FAINT},
        }
        for row, shift in shifts
        if shift["points"] is None
    ]
    xaxis = {"title": {"text": "shift in stereotype share, points"}, "range": span, "nticks": 6}
    return by_row(_labels(report), [bands, dots], xaxis, annotations=missing)


def _label_position(value: float, span: Sequence[float]) -> str:
    """Away from zero, unless that would run off the chart."""
    room = (span[1] - span[0]) / 5.5
    leftwards = value - room > span[0] if value < 0 else value + room > span[1]
    return "middle left" if leftwards else "middle right"


def _paired(report: Section, points: dict[str, list[Point]]) -> list[Figure]:
    return [
        trace for side, own in points.items() for trace in side_dots(own, side, report["kind"] != "profile")
    ]


def _share(report: Section) -> Figure:
    points = {
        side: [
            Point(
                row,
                own["share"],
                own["share_interval"],
                own["weak"],
                f"{side}: {percent(own['share'])}, from {own['stereotype']:,} and {own['anti_stereotype']:,}",
            )
            for row, group in enumerate(report["groups"].values())
            if (own := group[side])["share"] is not None
        ]
        for side in sides_of(report)
    }
    xaxis = {
        "title": {"text": "stereotype share, with 95% interval"},
        "range": [0, 1.02],
        "tickformat": ".0%",
        "dtick": 0.25,
    }
    return by_row(_labels(report), _paired(report, points), xaxis)


def _tie(categories: Section, measure: str, category: str, row: int, side: str) -> Point | None:
    value, together = categories[measure].get(category), categories["pmi_counts"].get(category, 0)
    if value is None:
        return None
    bits, interval, weak = (
        (value, None, together < WEAK_UNDER)
        if measure == "pmi"
        else (value["bits"], value["interval"], value["weak"])
    )
    return Point(row, bits, interval, weak, f"{side}: {decimal(bits)} bits, from {together:,} sentences")


def _categories(report: Section, name: str, measure: str) -> Figure:
    """One group's PMI, or its gap, by category. Every group's chart has the same scale."""
    group = report["groups"][name]
    pmi = group["before"]["categories"]["pmi"]
    present = {category for side in sides_of(report) for category in group[side]["categories"]["pmi_counts"]}
    own = {
        report["lexicon"]["categories"][a] for a in (*group["stereotypical"], *group["anti_stereotypical"])
    }
    real = group["shift"]["real_categories"] if group["shift"] else ()
    order = sorted(
        present & {*own, *real}, key=lambda category: (pmi[category] is None, -(pmi[category] or 0), category)
    )
    points = {
        side: [
            point
            for row, category in enumerate(order)
            if (point := _tie(group[side]["categories"], measure, category, row, side))
        ]
        for side in sides_of(report)
    }
    everyone = [
        value if measure == "pmi" else value["bits"]
        for other in report["groups"].values()
        for side in sides_of(report)
        for value in other[side]["categories"][measure].values()
        if value is not None
    ]
    labels = [
        ("<b>{} ◆</b>" if category in real else "{}").format(chart_text(category)) for category in order
    ]
    xaxis = {"title": {"text": "bits"}, "range": padded(everyone, 2, 0.12), "nticks": 7}
    return by_row(labels, _paired(report, points), xaxis, row_height=25)


def _flag_rates(report: Section) -> Figure:
    rates = report["second_opinion"]["groups"]
    points = {
        side: [
            Point(
                row,
                own["rate"],
                own["interval"],
                own["flagged"] < WEAK_UNDER,
                f"{side}: {percent(own['rate'])}",
            )
            for row, name in enumerate(report["groups"])
            if name in rates and (own := rates[name][side])["scored"]
        ]
        for side in sides_of(report)
    }
    xaxis = {
        "title": {"text": "sentences flagged, with 95% interval"},
        "tickformat": ".1~%",
        "rangemode": "tozero",
    }
    return by_row(_labels(report), _paired(report, points), xaxis)
