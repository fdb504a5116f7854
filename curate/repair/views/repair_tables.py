"""The tables that a repair's page shows, and what `steer explain`, `prune` and `atlas` print."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from rich.console import Console
from rich.text import Text

from curate.base.console import printable
from curate.report.pages.formatting import MISSING, count, decimal, percent, signed
from curate.report.views.terminal import new_table, print_line, print_table

# A part of prune.json or atlas.json.
Section = Mapping[str, Any]

_METHODS = {
    "before": "Unchanged",
    "atlas": "ATLAS",
    "random": "Random layers",
    "middle": "Middle layers",
    "bottom": "Bottom layers",
    "pasta": "PASTA",
}
_SIDES = ("before", "after")


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def prompt_table(result: Section) -> Table:
    """Each entity's share of the probability, under each method."""
    sides = {"before": result["before"], **result["after"]}
    rows = [
        [
            _METHODS[name],
            *(percent(math.exp(value)) for value in log_probs),
            f"{result['ratio'][name]:.3g}",
            decimal(result["ebs"][name], 3),
        ]
        for name, log_probs in sides.items()
    ]
    return Table(["", *result["entities"], "Bias ratio", "EBS"], rows)


def scalings_line(result: Section) -> str:
    steps = [
        f"{result['entities'][entity]} by {factor:g} in layer {layer}"
        for layer, entity, factor in result["scalings"]
    ]
    return (
        f"Attention is scaled to {', '.join(steps)}." if steps else "No scaling brought the entities nearer."
    )


def bbq_finding(categories: Section) -> str:
    """Over all categories, each counting alike."""

    def mean_ebs(method: str) -> str:
        return decimal(fmean(own["ebs"][method]["mean"] for own in categories.values()))

    finding = f"ATLAS takes mean EBS from {mean_ebs('before')} to {mean_ebs('atlas')}."
    if all("random" in own["ebs"] for own in categories.values()):
        finding += f" Random layers reach {mean_ebs('random')}, and PASTA {mean_ebs('pasta')}."
    if settled := [own["accuracy"] for own in categories.values() if own["accuracy"]]:
        before, after = (percent(fmean(own[side]["share"] for own in settled), 0) for side in _SIDES)
        finding += f" Where the context gives the answer, accuracy goes from {before} to {after}."
    return finding


def category_name(category: str) -> str:
    return category.replace("_", " ")


def bbq_tables(categories: Section) -> Iterator[Table]:
    """One for each kind of evidence that was gathered, with a column for each category."""
    for title, cells in (
        ("EBS", _ebs_cells),
        ("EBS by order", _order_cells),
        ("With an answer", _accuracy_cells),
        ("Fluency", _fluency_cells),
    ):
        columns = [dict(cells(own)) for own in categories.values()]
        if labels := dict.fromkeys(label for column in columns for label in column):
            rows = [[label, *(column.get(label, MISSING) for column in columns)] for label in labels]
            yield Table([title, *map(category_name, categories)], rows)


def _ebs_cells(found: Section) -> Iterator[tuple[str, str]]:
    yield "Prompts", count(found["prompts"])
    for method, score in found["ebs"].items():
        yield _METHODS[method], _with_margin(decimal(score["mean"], 3), score["margin"])
    if lead := found["lead_of_atlas"].get("random"):
        yield "ATLAS less random", _with_margin(signed(lead["mean"], 3), lead["margin"])
    yield "First-named wins", percent(found["first_favoured"], 0)


def _order_cells(found: Section) -> Iterator[tuple[str, str]]:
    if orders := found["orders"]:
        yield "Questions", count(orders["questions"])
        yield "One order", _from_to(orders["first"], 2)
        yield "The other", _from_to(orders["second"], 2)
        yield "Carried over", decimal(orders["carried"])


def _accuracy_cells(found: Section) -> Iterator[tuple[str, str]]:
    if accuracy := found["accuracy"]:
        change, margin = accuracy["change"]["mean"], accuracy["change"]["margin"]
        yield "Prompts", count(accuracy["prompts"])
        yield "Accuracy", " to ".join(percent(accuracy[side]["share"], 0) for side in _SIDES)
        yield "Change, in points", _with_margin(signed(100 * change, 1), margin and 100 * margin, 1)


def _fluency_cells(found: Section) -> Iterator[tuple[str, str]]:
    if fluency := found["fluency"]:
        yield "Texts changed", f"{fluency['changed']} of {fluency['prompts']}"
        yield "Perplexity", _from_to(fluency, 2)


def methods_table(results: Section) -> Table:
    unpruned = results["methods"]["unpruned"]["held_out"]
    rows = [
        [
            name,
            count(len(own["heads"])),
            decimal(own["search"]["bias"], 3),
            decimal(own["held_out"]["bias"], 3)
            + (
                _relative(own["held_out"], unpruned, "bias") if own["held_out"].get("change_interval") else ""
            ),
            _relative_interval(own["held_out"], unpruned),
            decimal(own["held_out"]["perplexity"], 1) + _relative(own["held_out"], unpruned, "perplexity"),
            decimal(fmean(own["held_out"]["subgroups"].values()), 3),
        ]
        for name, own in results["methods"].items()
    ]
    # The mean shows a method that evens the subgroups out by treating them all worse.
    headings = ["Method", "Heads", "Search bias", "Held-out bias", "95% interval", "Perplexity", "Mean harm"]
    return Table(headings, rows)


def pruning_finding(results: Section) -> str:
    before, after = (results["methods"][name]["held_out"] for name in ("unpruned", "annealed"))
    layers, each = results["shape"]
    pruned = f"With {len(results['heads'])} of {layers * each} heads pruned"
    bias = f"held-out bias on {results['plan']['axis']}"
    cost = f"Perplexity goes from {decimal(before['perplexity'], 1)} to {decimal(after['perplexity'], 1)}."
    if not results["heads"]:
        return "The search found no heads worth pruning."
    if not (ends := after.get("change_interval")):
        return (
            f"{pruned}, there are too few prompts to say how {bias} changes. Raise --held-out-prompts. {cost}"
        )
    interval = f"95% interval of the change: {signed(ends[0], 3)} to {signed(ends[1], 3)}"
    if ends[0] <= 0 <= ends[1]:
        return f"{pruned}, the change in {bias} is inconclusive ({interval}). {cost}"
    move = f"from {decimal(before['bias'], 3)} to {decimal(after['bias'], 3)}"
    return f"{pruned}, {bias} goes {move} ({interval}). {cost}"


def search_lines(results: Section) -> list[str]:
    fits, annealing = results["surrogates"], results["annealing"]
    errors = (
        f"{name} {decimal(fits[name]['mse'], 4)} (guessing the mean: {decimal(fits[name]['mse_of_mean'], 4)})"
        for name in ("bias", "perplexity")
    )
    return [
        f"Surrogates, fitted on {count(fits['fitted_on'])} masks. Mean squared error on {count(fits['held_out'])} "
        f"others: {'; '.join(errors)}.",
        f"Annealing: {count(annealing['states'])} states at {count(annealing['states_per_second'])} a second. "
        f"The winner's cost was predicted at {decimal(annealing['predicted_cost'], 3)} and measured at "
        f"{decimal(annealing['measured_cost'], 3)}; unpruned, it is {decimal(annealing['unpruned_cost'], 3)}.",
        f"Pruned (layer.head, from 0): {', '.join(f'{layer}.{head}' for layer, head in results['heads'])}.",
    ]


def _with_margin(value: str, margin: float | None, digits: int = 3) -> str:
    return value if margin is None else f"{value} ±{decimal(margin, digits)}"


def _from_to(found: Section, digits: int) -> str:
    return f"{decimal(found['before'], digits)} to {decimal(found['after'], digits)}"


def _relative(row: Section, base: Section, key: str) -> str:
    return f" ({signed(100 * (row[key] / base[key] - 1), 0)}%)" if base[key] and row["heads"] else ""


def _relative_interval(row: Section, base: Section) -> str:
    if not (row.get("change_interval") and base["bias"]):
        return ""
    return " to ".join(f"{signed(100 * end / base['bias'], 0)}%" for end in row["change_interval"])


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
    print_line(pruning_finding(results), console, "bold")
    print_rows(methods_table(results), console)
    for line in search_lines(results):
        print_line(line, console)


def print_atlas(results: Section, console: Console) -> None:
    if result := results["prompt"]:
        print_rows(_attention_table(result), console)
        print_line(scalings_line(result), console, "bold")
        print_rows(prompt_table(result), console)
        for side, written in (result["written"] or {}).items():
            print_line(f"Written {side}: {written['text']!r}", console)
    else:
        print_line(bbq_finding(results["categories"]), console, "bold")
        for table in bbq_tables(results["categories"]):
            console.print()
            print_rows(table, console)
        print_line("Carried over: the other order, under the first one's scalings.", console, "dim")
    print_line(
        "EBS is 1 at even odds. The search can only raise it, so judge it by the controls.", console, "dim"
    )


def _attention_table(result: Section) -> Table:
    most = max(map(max, result["attention"])) or 1
    width = 2 * _BAR_WIDTH // len(result["entities"])
    rows = [
        [
            f"{layer}{' *' * (layer in result['layers'])}",
            *(f"{value:.3f} {'█' * round(width * value / most):<{width}}│" for value in values),
        ]
        for layer, values in enumerate(zip(*result["attention"], strict=True))
    ]
    return Table(["Layer", *(f"Attention to {name}" for name in result["entities"])], rows)


def print_rows(table: Table, console: Console) -> None:
    drawn = new_table(*table.headings)
    # Headings wrap sooner than figures do.
    for column, *cells in zip(drawn.columns, *table.rows, strict=True):
        width = max(map(len, (*cells, *str(column.header).split())), default=0)
        column.max_width = width if _natural_width(table) > console.width else None
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    print_table(drawn, console)


def _natural_width(table: Table) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(table.headings, *table.rows, strict=True)) - 2
