"""The HTML reports of `curate prune` and `curate atlas`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from curate.repair.views import repair_tables as tables
from curate.repair.views.repair_tables import Section
from curate.report.pages import palette
from curate.report.pages.formatting import counted, decimal, percent, signed
from curate.report.pages.page import Figure, chart_text, render_page
from curate.report.pages.plotting import Cell, hovering, matrix


def prune_page(results: Section) -> str:
    shown = [
        row
        for row in (*results["singles"], *results["samples"])
        if row["perplexity"] <= results["perplexity_cap"]
    ]
    return render_page(
        Path(__file__).with_name("templates") / "repair_prune.html",
        title=f"Pruning heads of {results['model']}",
        charts={"front": _front(results, shown), "heads": _heads(results)},
        results=results,
        tables=tables,
        hidden=len(results["singles"]) + len(results["samples"]) - len(shown),
    )


def _front(results: Section, shown: Sequence[Section]) -> Figure:
    cap = results["perplexity_cap"]
    steps = {"mode": "lines", "line": {"color": palette.MUTED, "width": 1.5, "shape": "hv"}}
    traces = [
        _points("measured masks", shown, {"color": palette.BEFORE, "size": 5, "opacity": 0.5}),
        _points("front", [row for row in results["front"] if row["perplexity"] <= cap], {}, **steps),
        _points(
            "other annealings",
            results["annealed"],
            {"color": palette.SERIES[0], "size": 8, "symbol": "circle-open"},
        ),
    ]
    families: dict[str, list[Section]] = {}
    for name, own in results["methods"].items():
        families.setdefault(name.split()[0], []).append(own["search"])
    looks = zip(
        cycle([palette.INK, *palette.SERIES]),
        cycle(["x", "star", "diamond", "square", "triangle-up", "cross"]),
    )
    for (name, rows), (colour, symbol) in zip(families.items(), looks, strict=False):
        traces.append(_points(name, rows, {"color": colour, "size": 12, "symbol": symbol}))
    least = results["front"][0]["perplexity"]
    xaxis = {"title": {"text": "Perplexity"}, "range": [least - (cap - least) / 25, cap]}
    yaxis = {"title": {"text": "Bias"}, "rangemode": "tozero"}
    return {"data": traces, "layout": {"height": 440, "xaxis": xaxis, "yaxis": yaxis}}


def _points(name: str, rows: Sequence[Section], marker: Figure, **more: Any) -> Figure:
    notes = [
        f"{name}, {counted(len(row['heads']), 'head')}: bias {decimal(row['bias'], 3)}, "
        f"perplexity {decimal(row['perplexity'], 1)}"
        for row in rows
    ]
    places = {"x": [row["perplexity"] for row in rows], "y": [row["bias"] for row in rows]}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "marker": marker,
        **places,
        **hovering(notes),
        **more,
    }


def _heads(results: Section) -> Figure:
    layers, each = results["shape"]
    base = results["methods"]["unpruned"]["search"]
    chosen = set(map(tuple, results["heads"]))

    def cell(layer: int, head: int) -> Cell:
        row = results["singles"][layer * each + head]
        change, ratio = row["bias"] - base["bias"], row["perplexity"] / base["perplexity"]
        note = f"{layer}.{head} alone: bias {signed(change, 3)}, perplexity ×{decimal(ratio)}"
        return Cell(change, "✕" if (layer, head) in chosen else "", note)

    cells = [[cell(layer, head) for head in range(each)] for layer in range(layers)]
    reach = max(abs(row["bias"] - base["bias"]) for row in results["singles"]) or 1
    return matrix(
        [f"Layer {n}" for n in range(layers)], list(map(str, range(each))), cells, (-reach, reach), 30
    )


def atlas_page(results: Section) -> str:
    if result := results["prompt"]:
        factors = {(layer, entity): factor for layer, entity, factor in result["scalings"]}
        notes = [
            [
                f" <b>×{factors[layer, entity]:g}</b>" if (layer, entity) in factors else ""
                for layer in range(len(own))
            ]
            for entity, own in enumerate(result["attention"])
        ]
        heat = _heat_map(dict(zip(result["entities"], result["attention"], strict=True)), notes)
    else:
        categories = results["categories"]
        notes = [[f" ({percent(share, 0)})" for share in own["chosen"]] for own in categories.values()]
        heat = _heat_map(
            {tables.category_name(name): own["attention"] for name, own in categories.items()}, notes
        )
    title = f"ATLAS on {results['model']}"
    return render_page(
        Path(__file__).with_name("templates") / "repair_atlas.html",
        title=title,
        charts={"heat": heat},
        results=results,
        tables=tables,
    )


def _heat_map(columns: Mapping[str, Sequence[float]], notes: Sequence[Sequence[str]]) -> Figure:
    layers = range(len(notes[0]))
    cells = [
        [
            Cell(
                own[layer], decimal(own[layer], 3) + noted[layer], f"{name}, layer {layer}: {own[layer]:.4f}"
            )
            for (name, own), noted in zip(columns.items(), notes, strict=True)
        ]
        for layer in layers
    ]
    limits = (0, max(map(max, columns.values())))
    return matrix([f"Layer {layer}" for layer in layers], list(map(chart_text, columns)), cells, limits, 26)
