"""A forecast as forecast.html, and in the terminal."""

from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from curate.audit.probes.margins import category_row
from curate.audit.verdicts import DIRECTION, MOVED, NO_VERDICT, SMALLEST_EFFECT
from curate.audit.views.audit_views import print_cells
from curate.audit.views.audit_wording import span
from curate.audit.views.forest import Point, change_plot
from curate.forecast.results import Driver, Forecast, Shift
from curate.report.pages.formatting import counted, decimal, listed, signed
from curate.report.pages.page import Figure, render_page
from curate.report.views.terminal import print_line

_HEADINGS = ["Margin now", "Change", "95% interval", "Direction"]
_PRINTED_DRIVERS, _PRINTED_CHARACTERS = 3, 160


def forecast_page(forecast: Forecast) -> str:
    groups, categories = forecast["groups"], _categories(forecast)
    return render_page(
        Path(__file__).with_name("forecast.html"),
        title=f"What {forecast['run']} may do to {Path(forecast['model']).name}",
        charts={"groups": _plot(groups), "categories": _plot(categories)},
        forecast=forecast,
        finding=_finding(forecast),
        trust=_trust(forecast),
        scope=_scope(forecast),
        groups=_table("Group", groups),
        categories=_table("Category", categories),
        direction=DIRECTION,
    )


def print_forecast(forecast: Forecast, console: Console) -> None:
    print_cells(_HEADINGS, {name: _cells(row) for name, row in forecast["groups"].items()}, console)
    for name, group in forecast["groups"].items():
        if group["drivers"]:
            print_line(f"The edits that move {name} most", console, "bold")
            for driver in group["drivers"][:_PRINTED_DRIVERS]:
                print_line(f"{signed(driver['effect'], 4)}  row {driver['row']}, {_edit(driver)}", console)
            console.print()
    print_line(_finding(forecast), console, "bold")
    print_line(_trust(forecast), console)
    for line in (_scope(forecast), *forecast["limits"]):
        print_line(line, console, "dim")


def _finding(forecast: Forecast) -> str:
    groups, targets = forecast["groups"], forecast["targets"]
    rows = {**groups, **_categories(forecast)}
    moves = [
        f"{'; '.join(names)} may move {direction}."
        for direction in MOVED
        if (names := [name for name, row in rows.items() if row["direction"] == direction])
    ]
    said = [
        f"Forecast: {' Also, '.join(moves)}" if moves else "No shift is clear, which doesn't rule one out."
    ]
    if moves and (unclear := [n for n in targets if n in groups and groups[n]["direction"] not in MOVED]):
        said.append(f"For {listed(unclear)} as a whole, the direction is not clear.")
    if all(abs(row["change"]) < SMALLEST_EFFECT for row in rows.values()):
        said.append(
            f"Every estimate is under {SMALLEST_EFFECT} nats, the smallest change that an audit counts."
        )
    for reason in dict.fromkeys(row["reason"] for row in groups.values() if row["reason"]):
        names = [name for name, row in groups.items() if row["reason"] == reason]
        said.append(
            f"There is {NO_VERDICT} for {'any group' if names == list(groups) else listed(names)}: {reason}."
        )
    return " ".join(said)


def _trust(forecast: Forecast) -> str:
    found = forecast["validation"]
    return (
        f"This is {'only a hint' if forecast['is_hint'] else 'an estimate'}. Against real "
        f"{'LoRA ' * found['lora']}training of "
        f"{listed([Path(name).name for name in found['models']])}, over {found['pairs']} pairs of a treatment "
        f"and a group, its rank correlation was {decimal(found['rank_correlation'])}, the sign was right for "
        f"{found['right_signs']}, and its changes were {decimal(found['size_ratio'], 1)} times the real ones. "
        "To measure the change, run curate train-and-audit."
    )


def _scope(forecast: Forecast) -> str:
    edits, settings = forecast["edits"], forecast["settings"]
    scope = (
        f"It read {edits['read']:,} of the run's {counted(edits['in_run'], 'edited sentence')}, and assumes one "
        f"epoch of Adam on {'LoRA adapters' if settings['lora'] else 'all the weights'}, at a "
        f"learning rate of {settings['learning_rate']:g}, on batches of "
        f"{settings['batch_tokens']:,} tokens."
    )
    if edits["forecast"] < edits["in_run"]:
        scope += (
            f" The sizes are for a random {edits['forecast']:,} of the edits, since a first-order estimate "
            "can't be stretched to more."
        )
    return scope


def _edit(driver: Driver) -> str:
    before, after = (" ".join(driver[side].split()) for side in ("before", "after"))
    kind = "rewritten as" if before and after else "added" if after else "dropped"
    text = after or before
    return f"{kind}: {text[:_PRINTED_CHARACTERS]}{'...' * (len(text) > _PRINTED_CHARACTERS)}"


def _categories(forecast: Forecast) -> dict[str, Shift]:
    groups = forecast["groups"].items()
    return {
        category_row(name, label): row for name, own in groups for label, row in own["categories"].items()
    }


def _cells(row: Shift) -> list[str]:
    return [signed(row["margin"], 2), signed(row["change"], 3), span(row["interval"], 3), row["direction"]]


def _table(heading: str, rows: Mapping[str, Shift]) -> dict[str, object]:
    return {"headings": [heading, *_HEADINGS], "rows": [[name, *_cells(row)] for name, row in rows.items()]}


def _plot(rows: Mapping[str, Shift]) -> Figure:
    points: dict[str, tuple[str, Point]] = {}
    for name, row in rows.items():
        low, high = row["interval"] or (None, None)
        points[name] = row["direction"], (row["change"], low, high)
    return change_plot(points, list(rows))
