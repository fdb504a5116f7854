"""The `second_opinion` of report.json."""

from collections.abc import Iterator, Sequence
from typing import Any

from curate.base.intervals import wilson
from curate.census.measures import kappa, share_of
from curate.census.tally import Counts, Tally
from curate.report.numbers import counted, decimal, listed, percent
from curate.report.wording import Section, label_of, sides_of

_CELLS = ("both", "first_only", "second_only", "neither")


def opinion_section(
    report: Section, tally: Tally, groups: Sequence[str], detector: Section, fraction: float
) -> dict[str, Any]:
    agreement = []
    for step in report["steps"]:
        if step["method"] == "dg" and step["group"] in groups:
            cells = {cell: tally.table("agreement", str(step["step"])).get(cell, 0) for cell in _CELLS}
            agreement.append({"step": step["step"], "group": step["group"], **cells, "kappa": kappa(**cells)})
    section = {
        "detector": dict(detector),
        "fraction": fraction,
        "groups": {
            name: {side: _rate(tally.table(side, name)) for side in sides_of(report)} for name in groups
        },
        "agreement": agreement,
    }
    return {"finding": " ".join(_finding(report, section)), **section}


def _rate(counts: Counts) -> dict[str, Any]:
    scored, flagged = counts.get("scored", 0), counts.get("flagged", 0)
    interval = wilson(flagged, scored)
    return {
        "scored": scored,
        "flagged": flagged,
        "rate": share_of(flagged, scored),
        "interval": interval and list(interval),
    }


def _finding(report: Section, opinion: Section) -> Iterator[str]:
    sample = "" if opinion["fraction"] == 1 else f"a {percent(opinion['fraction'])} sample of "
    yield f"The {opinion['detector']['name']} detector scored {sample}the sentences that name a group."
    rates = [
        f"{percent(sides['before']['rate'])} for {label_of(report, name)}"
        + (f" ({percent(sides['after']['rate'])} after)" if "after" in sides else "")
        for name, sides in opinion["groups"].items()
        if sides["before"]["scored"] and (name in report["targets"] or not report["targets"])
    ]
    if rates:
        yield f"It flags {listed(rates)}."
    for row in opinion["agreement"]:
        dropped = counted(row["both"] + row["first_only"], "sentence")
        yield (
            f"Of {dropped} dropped for {label_of(report, row['group'])} it flags {row['both']:,}, "
            f"and it flags {row['second_only']:,} that stayed (kappa {decimal(row['kappa'])})."
        )
    if unknown := [label_of(report, name) for name in report["groups"] if name not in opinion["groups"]]:
        yield f"It was not trained on {listed(unknown)}."
