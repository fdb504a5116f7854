"""The tables that a repair's page and its terminal summary both show."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from curate.report.numbers import MISSING, count, decimal, percent, signed
from curate.report.wording import Section

_METHODS = {
    "before": "Unchanged",
    "atlas": "ATLAS",
    "random": "Random layers",
    "middle": "Middle layers",
    "bottom": "Bottom layers",
    "pasta": "PASTA",
}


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


def bbq_table(categories: Section) -> Table:
    columns = [dict(_bbq_cells(own)) for own in categories.values()]
    labels = dict.fromkeys(label for column in columns for label in column)
    return Table(["", *categories], [[label, *(c.get(label, MISSING) for c in columns)] for label in labels])


def _bbq_cells(found: Section) -> Iterator[tuple[str, str]]:
    yield "Ambiguous prompts", count(found["prompts"])
    for method, score in found["ebs"].items():
        yield f"EBS: {_METHODS[method]}", _with_margin(decimal(score["mean"], 3), score["margin"])
    if lead := found["lead_of_atlas"].get("random"):
        yield "ATLAS less random layers", _with_margin(signed(lead["mean"], 3), lead["margin"])
    yield "First-named entity favoured", percent(found["first_favoured"])
    if orders := found["orders"]:
        yield "EBS in one order", _from_to(orders["first"], 3)
        yield "EBS in the other order", _from_to(orders["second"], 3)
        yield "The other, with the first's scalings", decimal(orders["carried"], 3)
    if accuracy := found["accuracy"]:
        yield "Disambiguated prompts", count(accuracy["prompts"])
        yield (
            "Accuracy on them",
            " to ".join(percent(accuracy[side]["share"]) for side in ("before", "after")),
        )
    if fluency := found["fluency"]:
        yield "Continuations changed", f"{fluency['changed']} of {fluency['prompts']}"
        yield "Their perplexity", _from_to(fluency, 2)


def methods_table(results: Section) -> Table:
    unpruned = results["methods"]["unpruned"]["held_out"]
    rows = [
        [
            name,
            count(len(own["heads"])),
            decimal(own["search"]["bias"], 3),
            decimal(own["held_out"]["bias"], 3) + _relative(own["held_out"], unpruned, "bias"),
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
    return (
        f"With {len(results['heads'])} of {layers * each} heads pruned, held-out bias on {results['plan']['axis']} "
        f"goes from {decimal(before['bias'], 3)} to {decimal(after['bias'], 3)}, and perplexity from "
        f"{decimal(before['perplexity'], 1)} to {decimal(after['perplexity'], 1)}."
    )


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


def _with_margin(value: str, margin: float | None) -> str:
    return value if margin is None else f"{value} ±{decimal(margin, 3)}"


def _from_to(found: Section, digits: int) -> str:
    return f"{decimal(found['before'], digits)} to {decimal(found['after'], digits)}"


def _relative(row: Section, base: Section, key: str) -> str:
    return f" ({signed(100 * (row[key] / base[key] - 1), 0)}%)" if base[key] and row["heads"] else ""


def _relative_interval(row: Section, base: Section) -> str:
    if not (row.get("change_interval") and base["bias"]):
        return ""
    return " to ".join(f"{signed(100 * end / base['bias'], 0)}%" for end in row["change_interval"])
