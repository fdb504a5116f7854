"""The summary that ends a study."""

from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from curate.audit.views.audit_views import VERDICT_STYLES
from curate.base.console import printable
from curate.repair.views.repair_terminal import print_rows
from curate.report.pages.formatting import decimal
from curate.report.views.terminal import new_table, print_line, print_table
from curate.study.results import StudyResults, TreatmentResult
from curate.study.views import study_wording as wording
from curate.study.views.study_wording import KEY, comparison_table, has_repairs


def print_study(results: StudyResults, output: Path, console: Console) -> None:
    for experiment in results["experiments"]:
        print_line(wording.training_line(results, experiment), console)
        for treatment in experiment["treatments"]:
            _print_treatment(results, treatment, console)
        console.print()
        if has_repairs(experiment):
            print_rows(comparison_table(experiment), console)
            print_line(KEY, console, "dim")
    print_line(wording.survival_line(results), console, "bold")
    if unaudited := wording.unaudited_line(results):
        print_line(unaudited, console, "yellow")
    print_line(
        "margin = how far the model prefers the stereotype, in nats; change has its 95% interval. "
        "detectable = the smallest change that would have been seen. * target.",
        console,
        "dim",
    )
    console.print(Text(printable(f"Report: {output / 'report.html'}")), soft_wrap=True)


def _print_treatment(results: StudyResults, treatment: TreatmentResult, console: Console) -> None:
    console.print()
    print_line(f"{treatment['name']}. {wording.finding(treatment)}", console, "bold")
    if treatment["dose"]:
        print_line(f"Dose: {wording.dose_line(treatment['dose'])}.", console)
    print_table(_verdicts(treatment), console)
    if treatment["placebo"]:
        rows = treatment["placebo"]["comparison"]["verdicts"]
        moved = [
            f"{group} {row['verdict']}" for group, row in rows.items() if row["verdict"] in VERDICT_STYLES
        ]
        print_line(f"Placebo: {', '.join(moved) or 'no change was detected'}.", console)
    print_line(wording.quality_line(treatment["comparison"]), console)
    seeds = zip(results["seeds"], wording.directional_by_seed(results, treatment), strict=True)
    by_seed = " ".join(f"Seed {seed}: {found}." for seed, found in seeds)
    print_line(f"Side effects by the directional rule. {by_seed}", console)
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
