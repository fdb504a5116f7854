"""The HTML report of `curate atlas`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from curate.repair.views import repair_tables as tables
from curate.repair.views.repair_tables import Section
from curate.report.pages.formatting import decimal, percent
from curate.report.pages.page import Figure, chart_text, render_page
from curate.report.pages.plotting import Cell, matrix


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
