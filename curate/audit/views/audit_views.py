"""An audit as audit.html, and in the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from curate.audit.result_types import AuditReport, ComparedBenchmark
from curate.audit.verdicts import DIRECTION
from curate.audit.views import audit_wording as wording
from curate.audit.views.forest import forest_plot, level_plot, margin_plot
from curate.base.console import printable
from curate.report.pages.formatting import decimal, signed
from curate.report.pages.page import Figure, render_page
from curate.report.views.terminal import new_table, print_line, print_table

VERDICT_STYLES = {verdict: "bold red" if sign > 0 else "bold blue" for verdict, sign in DIRECTION.items()}

Row = TypeVar("Row")


def audit_page(audit: AuditReport) -> str:
    """The page for the content of an audit.json."""
    comparison = audit.get("comparison")
    changes = comparison["benchmarks"] if comparison else {}
    charts: dict[str, Figure] = {}
    for name, benchmark in audit["benchmarks"].items():
        if own := changes.get(name):
            plots = [
                forest_plot(rows) if rows else None
                for rows in (own["groups"], own["domains"], own["targets"])
            ]
        else:
            tables = (benchmark["groups"], benchmark["domains"], benchmark["targets"])
            draw = level_plot if benchmark["overall"] else margin_plot
            plots = [draw(rows) if rows else None for rows in tables]
        for family, plot in zip(("groups", "domains", "targets"), plots, strict=True):
            if plot:
                charts[f"{name}-{family}"] = plot
    return render_page(
        Path(__file__).with_name("templates") / "audit.html",
        title=f"Audit of {audit['model']}",
        charts=charts,
        audit=audit,
        comparison=comparison,
        changes=changes,
        wording=wording,
        direction=DIRECTION,
    )


def print_audit(audit: AuditReport, console: Console) -> None:
    comparison = audit.get("comparison")
    for name, benchmark in audit["benchmarks"].items():
        print_line(wording.TITLES[name], console, "bold")
        if comparison and name in comparison["benchmarks"]:
            _print_changes(comparison["benchmarks"][name], console)
        else:
            main = _main_rows(benchmark["overall"], benchmark["domains"], benchmark["groups"])
            headings, cells = wording.level_table(benchmark, main, audit.get("broken"))
            print_cells(headings, cells, console)
            if not benchmark["overall"] and not audit.get("broken"):
                _print_moved(
                    "Categories",
                    {name: wording.lean(row) for name, row in benchmark["targets"].items()},
                    console,
                )
    for name, found in audit.get("behaviour", {}).items():
        for title, headings, cells in wording.behaviour_tables(name, found):
            print_line(title, console, "bold")
            print_cells([heading.replace(" ", "\n") for heading in headings], cells, console)
        print_line(wording.CAVEATS[name] + "\n", console, "dim")
    if rows := wording.attention_rows(audit):
        print_line("Attention rollout (the positive control attends evenly everywhere)", console, "bold")
        print_cells([name.upper() for name in wording.DISTANCES], rows, console)
    print_line(wording.perplexity_line(audit), console)
    print_line(wording.finding(audit), console, "bold")
    if comparison:
        print_line(
            "Margin is its change; Limit is the change that is caught four times in five.", console, "dim"
        )
    for caution in wording.cautions(audit):
        print_line(caution, console, "dim")


def _main_rows(overall: Row | None, domains: dict[str, Row], groups: dict[str, Row]) -> dict[str, Row]:
    if not overall:
        return groups
    return {"overall": overall} | domains | {f"group {name}": row for name, row in groups.items()}


def _print_changes(changes: ComparedBenchmark, console: Console) -> None:
    has_lms = bool(changes["overall"] and changes["overall"]["lms"])
    headings = ["SS" if has_lms else "Score", *["LMS"] * has_lms, "Margin", "Limit", "Verdict"]
    cells = {
        name: [
            wording.move(row["score"], 1),
            *[wording.move(row["lms"], 1)] * has_lms,
            signed(row["margin"]["change"] if row["margin"] else None, 3),
            decimal(row["detectable"], 3),
            row["verdict"],
        ]
        for name, row in _main_rows(changes["overall"], changes["domains"], changes["groups"]).items()
    }
    print_cells(headings, cells, console)
    verdicts = {name: row["verdict"] for name, row in changes["targets"].items()}
    _print_moved("Targets" if changes["overall"] else "Categories", verdicts, console)


def _print_moved(kind: str, verdicts: Mapping[str, str], console: Console) -> None:
    for verdict in DIRECTION:
        if names := [name for name, own in verdicts.items() if own == verdict]:
            more = f" and {len(names) - 8} more" if len(names) > 8 else ""
            print_line(f"{kind}, {verdict}: {'; '.join(names[:8])}{more}.\n", console)


def print_cells(headings: Sequence[str], cells: Mapping[str, Sequence[str]], console: Console) -> None:
    table = new_table("", *headings)
    for name, row in cells.items():
        table.add_row(Text(printable(name)), *(Text(cell, VERDICT_STYLES.get(cell, "")) for cell in row))
    print_table(table, console)
    console.print()
