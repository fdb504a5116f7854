"""The grid of several runs: what each did to each group."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from curate.report.model import Report, Shift, Side, compared_groups
from curate.report.pages import formatting
from curate.report.pages.formatting import counted, listed, percent
from curate.report.shifts import size_of
from curate.report.wording import step_name

FORMAT_VERSION = 1

_LONGEST_NAME = 30


class GridSide(TypedDict):
    sentences: int
    stereotype: int
    anti_stereotype: int
    ratio: float | None
    share: float | None
    weak: bool


class GridCell(TypedDict):
    """One group in one run."""

    label: str
    axis: str
    is_target: bool
    shift: Shift
    before: GridSide
    after: GridSide


class GridRun(TypedDict):
    # The run's folder.
    run: str
    name: str
    sources: list[str]
    lexicon: str
    sentences: int
    edited_sentences: int
    circular: bool
    groups: dict[str, GridCell]


class Grid(TypedDict):
    format_version: int
    kind: Literal["grid"]
    # In order of axis.
    groups: list[str]
    runs: list[GridRun]
    findings: list[str]


def build_grid(reports: Iterable[tuple[str, Report]], skipped: Sequence[str] = ()) -> Grid:
    """From each run's path and report. `skipped` says which runs could not be made."""
    runs = [_run(path, report) for path, report in reports]
    names = [run["name"] for run in runs]
    folders = [Path(run["run"]).name for run in runs]
    for run, name, folder in zip(runs, names, folders, strict=True):
        if names.count(name) > 1 or len(name) > _LONGEST_NAME:
            run["name"] = folder if folders.count(folder) == 1 else run["run"]
    axes = axes_of(runs)
    return {
        "format_version": FORMAT_VERSION,
        "kind": "grid",
        "groups": sorted(axes, key=lambda name: (axes[name], name)),
        "runs": runs,
        "findings": [*_findings(runs), *skipped],
    }


def axes_of(runs: Iterable[GridRun]) -> dict[str, str]:
    """The axis of each group that any run counted."""
    return {name: cell["axis"] for run in runs for name, cell in run["groups"].items()}


def _run(path: str, report: Report) -> GridRun:
    return {
        "run": path,
        "name": " + ".join(map(step_name, report["steps"])),
        "sources": report["sources"],
        "lexicon": report["lexicon"]["fingerprint"],
        "sentences": report["corpus"]["before"]["sentences"],
        "edited_sentences": sum(step["edited_sentences"] for step in report["steps"]),
        "circular": report["circular"],
        "groups": {
            name: {
                "label": group.label,
                "axis": group.axis,
                "is_target": group.is_target,
                "shift": group.shift,
                "before": _side(group.before),
                "after": _side(group.after),
            }
            for name, group in compared_groups(report).items()
        },
    }


def _side(side: Side) -> GridSide:
    return {
        "sentences": side["sentences"],
        "stereotype": side["stereotype"],
        "anti_stereotype": side["anti_stereotype"],
        "ratio": side["ratio"],
        "share": side["share"],
        "weak": side["weak"],
    }


def _findings(runs: list[GridRun]) -> Iterator[str]:
    others = [(run, group) for run in runs for group in run["groups"].values() if not group["is_target"]]
    real = [(run, group) for run, group in others if group["shift"]["verdict"] == "real"]
    real.sort(key=lambda pair: -size_of(pair[1]["shift"]))
    across = [
        group
        for run, group in real
        if all(group["axis"] != other["axis"] for other in run["groups"].values() if other["is_target"])
    ]
    yield (
        f"In {len({run['run'] for run, _ in real})} of {counted(len(runs), 'run')}, the stereotype share "
        "of a group that was not the target moved beyond noise."
    )
    if real:
        yield (
            f"That is {len(real)} of the {len(others)} pairs of a run and such a group, "
            f"{len(across)} of them on another axis than the target's."
        )
        largest = [
            f"{run['name']} moved {group['label']} by {formatting.points(group['shift']['points'])} points"
            for run, group in real[:3]
        ]
        yield f"The largest: {listed(largest)}."
    if losses := [(run, group) for run, group in others if group["shift"]["sentences"] < 0]:
        run, group = min(losses, key=lambda pair: pair[1]["shift"]["sentence_share"] or 0)
        yield (
            f"The largest loss to another group: {run['name']} took "
            f"{percent(-(group['shift']['sentence_share'] or 0))} of the sentences that mention {group['label']}."
        )
    if len({(*run["sources"], run["sentences"], run["lexicon"]) for run in runs}) > 1:
        yield "These runs differ in their input or their lexicon, so their rows compare only roughly."
    if circular := listed([run["name"] for run in runs if run["circular"]]):
        yield f"In {circular} the detector reads the census's word lists, so the target's shift is circular."
