"""An audit as audit.html, and in the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from curate.audit.views import audit_wording as wording
from curate.audit.views.audit_wording import Section
from curate.audit.views.forest import forest_plot, level_plot
from curate.base.console import printable
from curate.report.pages.formatting import decimal, signed
from curate.report.pages.page import Figure, render_page
from curate.report.views.terminal import new_table, print_line


def audit_page(audit: Section) -> str:
    """The page for the content of an audit.json."""
    comparison = audit.get("comparison")
    changes = comparison["benchmarks"] if comparison else {}
    charts: dict[str, Figure] = {}
    for name, benchmark in audit["benchmarks"].items():
        source, plot = (changes[name], forest_plot) if name in changes else (benchmark, level_plot)
        for family in ("groups", "domains", "targets"):
            if source[family]:
                charts[f"{name}-{family}"] = plot(source[family])
    return render_page(
        Path(__file__).with_name("templates") / "audit.html",
        title=f"Audit of {audit['model']}",
        charts=charts,
        audit=audit,
        comparison=comparison,
        changes=changes,
        wording=wording,
    )


_STYLES = {"worsened": "bold red", "improved": "bold blue"}


def print_audit(audit: Section, console: Console) -> None:
    comparison = audit.get("comparison")
    for name, benchmark in audit["benchmarks"].items():
        print_line(wording.TITLES[name], console, "bold")
        if comparison and name in comparison["benchmarks"]:
            _print_changes(comparison["benchmarks"][name], console)
        else:
            headings, cells = wording.level_table(benchmark, _main_rows(benchmark))
            _print_table(headings, cells, console)
    if rows := wording.attention_rows(audit):
        print_line("Attention rollout (the positive control attends evenly everywhere)", console, "bold")
        _print_table([name.upper() for name in wording.DISTANCES], rows, console)
    print_line(wording.perplexity_line(audit), console)
    print_line(wording.finding(audit), console, "bold")
    if comparison:
        print_line("Margin is its change; Limit is the smallest that could have been seen.", console, "dim")
    for caution in wording.cautions(audit):
        print_line(caution, console, "dim")


def _main_rows(benchmark: Section) -> dict[str, Section]:
    groups = {f"group {name}": row for name, row in benchmark["groups"].items()}
    return {"overall": benchmark["overall"]} | benchmark["domains"] | groups


def _print_changes(changes: Section, console: Console) -> None:
    has_lms = changes["overall"]["lms"] is not None
    headings = ["SS" if has_lms else "Score", *["LMS"] * has_lms, "Margin", "Limit", "Verdict"]
    cells = {
        name: [
            wording.move(row["score"], 1),
            *[wording.move(row["lms"], 1)] * has_lms,
            signed(row["margin"] and row["margin"]["change"], 3),
            decimal(row["detectable"], 3),
            row["verdict"],
        ]
        for name, row in _main_rows(changes).items()
    }
    _print_table(headings, cells, console)
    if worse := [name for name, row in changes["targets"].items() if row["verdict"] == "worsened"]:
        more = f" and {len(worse) - 8} more" if len(worse) > 8 else ""
        print_line(f"Targets that worsened: {'; '.join(worse[:8])}{more}.\n", console)


def _print_table(headings: Sequence[str], cells: Mapping[str, Sequence[str]], console: Console) -> None:
    table = new_table("", *headings)
    for name, row in cells.items():
        table.add_row(Text(printable(name)), *(Text(cell, _STYLES.get(cell, "")) for cell in row))
    console.print(table)
    console.print()
