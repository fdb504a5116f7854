"""A study as an HTML page, and in the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from curate.audit.result_types import Comparison
from curate.audit.verdicts import DIRECTION
from curate.audit.views.audit_views import VERDICT_STYLES
from curate.audit.views.audit_wording import VERDICT_KEY
from curate.audit.views.forest import forest_plot
from curate.base.console import printable
from curate.repair.views.repair_tables import print_rows
from curate.report.pages import palette
from curate.report.pages.formatting import decimal, signed
from curate.report.pages.page import Figure, chart_text, render_page
from curate.report.pages.plotting import Cell, by_row, hovering, matrix, padded
from curate.report.views.terminal import new_table, print_line, print_table
from curate.study.study_results import (
    BY_WEIGHTS,
    CorpusShift,
    ExperimentResult,
    StudyResults,
    TreatmentResult,
)
from curate.study.views import study_wording as wording
from curate.study.views.study_wording import KEY, comparison_table, has_repairs

_MARKS = {1: "▲ ", -1: "▼ "}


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
        direction=DIRECTION,
        verdict_key=VERDICT_KEY,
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
    strength = DIRECTION.get(row["verdict"], 0)
    text = _MARKS.get(strength, "") + signed(row["margin"]["change"], 2)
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
        palette.NOISE if verdict not in ("real", BY_WEIGHTS) else palette.UP if amount > 0 else palette.DOWN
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


def print_study(results: StudyResults, output: Path, console: Console) -> None:
    for experiment in results["experiments"]:
        print_line(wording.training_line(results, experiment), console)
        for treatment in experiment["treatments"]:
            _print_treatment(results, experiment, treatment, console)
        console.print()
        if has_repairs(experiment):
            print_rows(comparison_table(experiment), console)
            print_line(KEY, console, "dim")
    if wording.has_directional(results):
        print_line(wording.survival_line(results), console)
    if unaudited := wording.unaudited_line(results):
        print_line(unaudited, console, "yellow")
    print_line(
        "margin = how far the model prefers the stereotype, in nats; change has its 95% interval. "
        "detectable = the smallest change that is caught four times in five. * target. " + VERDICT_KEY,
        console,
        "dim",
    )
    console.print(Text(printable(f"Report: {output / 'report.html'}")), soft_wrap=True)


def _print_treatment(
    results: StudyResults, experiment: ExperimentResult, treatment: TreatmentResult, console: Console
) -> None:
    console.print()
    print_line(f"{treatment['name']}. {wording.finding(treatment)}", console, "bold")
    for line in wording.evidence(experiment, treatment):
        print_line(line, console)
    print_table(_verdicts(treatment), console)
    if treatment.get("doses"):
        print_rows(wording.dose_table(treatment), console)
    print_line(wording.quality_line(treatment["comparison"]), console)
    if treatment["directional"]:
        seeds = zip(results["seeds"], wording.directional_by_seed(results, treatment), strict=True)
        by_seed = " ".join(f"Seed {seed}: {found}." for seed, found in seeds)
        print_line(
            f"The published directional rule, which noise often meets, would name: {by_seed}", console, "dim"
        )
    for caution in wording.cautions(results, treatment):
        print_line(caution, console, "yellow")


def _verdicts(treatment: TreatmentResult) -> Table:
    table = new_table("group", "margin", "change", "detectable", "verdict")
    for group, row in treatment["comparison"]["verdicts"].items():
        table.add_row(
            Text(printable(group) + "*" * (group in treatment["targets"])),
            decimal(row["margin"]["control"] if row["margin"] else None, wording.MARGIN_DIGITS),
            wording.change(row["margin"]),
            decimal(row["detectable"], wording.MARGIN_DIGITS),
            Text(row["verdict"], VERDICT_STYLES.get(row["verdict"], "dim")),
        )
    return table
