"""Evaluations for the terminal."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from curate.base.console import printable

_MEASURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_positive_rate": "False positives",
}


def print_evaluation(result: Mapping[str, Any], console: Console) -> None:
    table = Table(
        "Group", "Rows", *_MEASURES.values(), box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for name, measures in (*result["groups"].items(), ("overall", result["overall"])):
        cells = (_cell(measures[key], percent=key == "false_positive_rate") for key in _MEASURES)
        table.add_row(name, f"{measures['rows']:,}", *cells)
    thresholds = ", ".join(f"{group} {value:g}" for group, value in result["thresholds"].items())
    by_label = result["dropped_by_label"].items()
    kinds = " or ".join(result["kinds"])
    console.print(printable(f"Detector {result['detector']}, dropping {kinds}. Thresholds: {thresholds}."))
    console.print(table)
    console.print(f"Brackets hold 95% intervals. False positives are among {result['false_positives_on']}.")
    console.print(
        "Dropped, by label: " + ", ".join(f"{k} {v['value']:.0%} of {v['of']:,}" for k, v in by_label) + "."
    )
    console.print(
        "Precision depends on how rich in positives the rows are; on ordinary text it may be lower."
    )


def print_marked_precision(result: Mapping[str, Any], console: Console) -> None:
    table = Table("Drops", "Marked", "Right", "Precision (95% interval)", box=box.SIMPLE_HEAD, pad_edge=False)
    for name, right in result["precision"].items():
        table.add_row(
            printable(name), str(right["of"]), str(round(right["value"] * right["of"])), _cell(right)
        )
    console.print(table)
    console.print(
        f"This counts the random sample alone, and leaves out {result['other_marks']} other marks. "
        "It holds if you marked every drop that you read, the right ones too."
    )


def _cell(share: Mapping[str, float] | None, *, percent: bool = False) -> str:
    if share is None:
        return "-"
    value, low, high = share["value"], share["low"], share["high"]
    return (
        f"{value:.1%} ({100 * low:.1f}-{100 * high:.1f})"
        if percent
        else f"{value:.2f} ({low:.2f}-{high:.2f})"
    )
