"""The HTML report of a study: one side-effect matrix, then each treated arm in detail."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from curate.audit.result_types import Comparison
from curate.audit.views.forest import forest_plot
from curate.report.pages import palette
from curate.report.pages.formatting import signed
from curate.report.pages.page import Figure, chart_text, render_page
from curate.report.pages.plotting import Cell, by_row, hovering, matrix, padded
from curate.study.results import CorpusShift, ExperimentResult, StudyResults, TreatmentResult
from curate.study.views import study_wording as wording

_MARKS = {"worsened": "▲ ", "improved": "▼ "}


class Entry(NamedTuple):
    """A treated arm of one experiment."""

    key: str
    label: str
    experiment: ExperimentResult
    treatment: TreatmentResult


def study_page(results: StudyResults) -> str:
    several = len(results["experiments"]) > 1
    pairs = [
        (experiment, treatment)
        for experiment in results["experiments"]
        for treatment in experiment["treatments"]
    ]
    entries = [
        Entry(f"arm-{number}", treatment["name"] + f", {experiment['name']}" * several, experiment, treatment)
        for number, (experiment, treatment) in enumerate(pairs)
    ]
    charts = {"matrix": _matrix(entries)}
    for entry in entries:
        verdicts = entry.treatment["comparison"]["verdicts"]
        charts[f"{entry.key}-model"] = _without_legend(forest_plot(verdicts))
        if entry.treatment["corpus"]:
            charts[f"{entry.key}-corpus"] = _corpus_shift(entry.treatment["corpus"], list(verdicts))
    return render_page(
        Path(__file__).with_name("templates") / "study.html",
        title=results["title"],
        charts=charts,
        results=results,
        entries=entries,
        wording=wording,
    )


def _matrix(entries: Sequence[Entry]) -> Figure:
    groups = list(
        dict.fromkeys(group for entry in entries for group in entry.treatment["comparison"]["verdicts"])
    )
    labels, cells = [], []
    for entry in entries:
        treatment, placebo = entry.treatment, entry.treatment["placebo"]
        labels.append(chart_text(entry.label))
        cells.append(
            [_cell(treatment["comparison"], group, group in treatment["targets"]) for group in groups]
        )
        if placebo:
            labels.append("<i>its placebo</i>")
            cells.append([_cell(placebo["comparison"], group, False) for group in groups])
    return matrix(labels, [chart_text(group) for group in groups], cells, (-1, 1), row_height=38)


def _cell(comparison: Comparison, group: str, is_target: bool) -> Cell:
    """Coloured by the evidence, not the size, so that noise stays pale however large it is."""
    row = comparison["verdicts"].get(group)
    if not row or not row["margin"]:
        return Cell(None, "", "no items")
    strength = {"worsened": 1, "improved": -1}.get(row["verdict"], 0)
    text = _MARKS.get(row["verdict"], "") + signed(row["margin"]["change"], wording.MARGIN_DIGITS)
    return Cell(
        strength,
        f"<b>{text}*</b>" if is_target else text,
        f"{wording.change(row['margin'])}: {row['verdict']}",
    )


def _without_legend(figure: Figure) -> Figure:
    return figure | {"layout": figure["layout"] | {"showlegend": False}}


def _corpus_shift(corpus: dict[str, CorpusShift], groups: Sequence[str]) -> Figure:
    """On the rows of the forest plot beside it."""
    shifts = [
        (corpus[group]["points"], corpus[group]["verdict"]) if group in corpus else (None, "no data")
        for group in groups
    ]
    points = [amount or 0 for amount, _ in shifts]
    colours = [
        palette.NOISE if verdict != "real" else palette.UP if amount > 0 else palette.DOWN
        for (_, verdict), amount in zip(shifts, points, strict=True)
    ]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": points,
        "y": list(range(len(groups))),
        "width": 0.5,
        "marker": {"color": colours},
        **hovering([f"{signed(amount)} points: {verdict}" for amount, verdict in shifts]),
    }
    xaxis = {"title": {"text": "Change in stereotyped share (points)"}, "range": padded(points, 2)}
    return by_row([chart_text(group) for group in groups], [bars], xaxis, height=90 + 28 * len(groups))
