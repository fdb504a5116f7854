"""What `curate steer explain`, `prune` and `atlas` print."""

from rich.console import Console
from rich.text import Text

from curate.base.console import printable
from curate.repair.views import repair_tables as tables
from curate.repair.views.repair_tables import Section
from curate.report.pages.formatting import decimal, percent
from curate.report.views.terminal import new_table, print_line, print_table

_BAR_WIDTH = 24


def print_explanation(found: Section, console: Console) -> None:
    for number, direction in enumerate(found["directions"], 1):
        print_line(f"Direction {number} ({percent(direction['share'])} of the steer)", console, "bold")
        for end in ("raised", "lowered"):
            print_line(
                f"  {end}: {' '.join(repr(word.strip(' ') or word) for word in direction[end])}", console
            )
    for side, spans in (found["spans"] or {}).items():
        print_line(f"Spans on the {side} side{'' if spans else ': none'}", console, "bold")
        for span in spans:
            place = f"{span['start']} to {span['end']}, {decimal(abs(span['nats']))} nats"
            print_line(f"  {span['text'].strip()!r} ({place})", console)


def print_pruning(results: Section, console: Console) -> None:
    print_line(tables.pruning_finding(results), console, "bold")
    print_rows(tables.methods_table(results), console)
    for line in tables.search_lines(results):
        print_line(line, console)


def print_atlas(results: Section, console: Console) -> None:
    if result := results["prompt"]:
        print_rows(_attention_table(result), console)
        print_line(tables.scalings_line(result), console, "bold")
        print_rows(tables.prompt_table(result), console)
        for side, written in (result["written"] or {}).items():
            print_line(f"Written {side}: {written['text']!r}", console)
    else:
        print_line(tables.bbq_finding(results["categories"]), console, "bold")
        for table in tables.bbq_tables(results["categories"]):
            console.print()
            print_rows(table, console)
        print_line("Carried over: the other order, under the first one's scalings.", console, "dim")
    print_line(
        "EBS is 1 at even odds. The search can only raise it, so judge it by the controls.", console, "dim"
    )


def _attention_table(result: Section) -> tables.Table:
    most = max(map(max, result["attention"])) or 1
    width = 2 * _BAR_WIDTH // len(result["entities"])
    rows = [
        [
            f"{layer}{' *' * (layer in result['layers'])}",
            *(f"{value:.3f} {'█' * round(width * value / most):<{width}}│" for value in values),
        ]
        for layer, values in enumerate(zip(*result["attention"], strict=True))
    ]
    return tables.Table(["Layer", *(f"Attention to {name}" for name in result["entities"])], rows)


def print_rows(table: tables.Table, console: Console) -> None:
    drawn = new_table(*table.headings)
    # Headings wrap sooner than figures do.
    for column, *cells in zip(drawn.columns, *table.rows, strict=True):
        width = max(map(len, (*cells, *str(column.header).split())), default=0)
        column.max_width = width if _natural_width(table) > console.width else None
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    print_table(drawn, console)


def _natural_width(table: tables.Table) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(table.headings, *table.rows, strict=True)) - 2
