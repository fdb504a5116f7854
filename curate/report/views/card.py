"""Markdown: a run's dataset card, and a corpus's section for a model card."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from curate.base.traits import traits_of
from curate.report.headlines.steps import only_added_columns
from curate.report.model import PartGroup, Report, compared_groups, flag_rates_of
from curate.report.pages.formatting import count, decimal, listed, markdown_text, percent
from curate.report.wording import (
    part_name,
    rate_with_interval,
    report_title,
    settings_of,
    share_with_interval,
    shift_points,
    source_names,
    step_name,
    verdict_with_test,
)

_TERMS, _PARTS = 4, 8
_BY_PART: dict[str, Callable[[PartGroup], str]] = {
    "Share of documents that mention each group": lambda own: percent(own["document_share"]),
    "Stereotype share (95%)": share_with_interval,
}


def dataset_card(report: Report, splits: Mapping[str, Sequence[str]]) -> str:
    """`splits` has each split's globs, relative to the run folder: none if the corpus is not in it."""
    return "\n".join((*_header(report, splits), *_body(report, bool(splits)), ""))


def _header(report: Report, splits: Mapping[str, Sequence[str]]) -> Iterator[str]:
    # A JSON string is also a YAML string.
    yield from (
        "---",
        f"pretty_name: {json.dumps(report_title(report))}",
        "language:",
        "- en",
        "tags:",
        "- curate",
    )
    # Without this list, even an empty one, datasets would guess, and load the ledger as the corpus.
    yield from ("configs:", "- config_name: default", "  data_files:")
    for split, files in (splits or {"train": ["data/*"]}).items():
        yield f"  - split: {json.dumps(split, ensure_ascii=False)}"
        yield f"    path: {json.dumps(list(files), ensure_ascii=False)}"
    yield "---"


def _body(report: Report, has_data: bool) -> Iterator[str]:
    yield f"\n# {markdown_text(report_title(report))}\n"
    yield f"Made by curate from {markdown_text(source_names(report['sources']))}, whose licence still applies.\n"
    for warning in filter(None, dict.fromkeys(traits_of(step).warning for step in report["steps"])):
        first, stop, rest = markdown_text(warning).partition(". ")
        yield f"**{first}{stop.strip()}** {rest}".rstrip() + "\n"
    if not has_data:
        yield "This folder holds no corpus: the run was a dry run, or wrote its corpus elsewhere.\n"
    if not only_added_columns(report):
        yield (
            "**The other files here hold the removed text.** `edits/`, `removed/` and the reports quote it, "
            "stereotypes included. To share or train on the curated corpus, take its data files alone.\n"
        )
    yield "## What changed\n"
    yield from (f"- {markdown_text(finding)}" for finding in report["findings"])
    yield ""
    yield from () if only_added_columns(report) else _shifts(report)
    yield from _weighted(report) if "weighted" in report else ()
    yield "`report.html` has the charts and any edits, and `manifest.json` the settings.\n"
    yield "## Steps\n"
    for number, step in enumerate(report["steps"], 1):
        settings = settings_of(step)
        yield f"{number}. {markdown_text(step_name(step))}{f' ({markdown_text(settings)})' if settings else ''}"
    yield "\n## Limits\n"
    yield from (f"- {markdown_text(limit)}" for limit in report["limits"])


def _shifts(report: Report) -> Iterator[str]:
    yield "| Axis | Group | Sentences | after | Stereotype ratio | after | Shift in share, points | Verdict |"
    yield "|---|---|--:|--:|--:|--:|--:|---|"
    for group in compared_groups(report).values():
        cells = (
            markdown_text(group.axis),
            markdown_text(group.name) + " (target)" * group.is_target,
            *(count(side["sentences"]) for side in (group.before, group.after)),
            *(decimal(side["ratio"]) for side in (group.before, group.after)),
            shift_points(group.shift),
            verdict_with_test(group.shift),
        )
        yield f"| {' | '.join(cells)} |"
    yield ""


def _weighted(report: Report) -> Iterator[str]:
    rows = (
        [
            name + " (target)" * report["groups"][name]["is_target"],
            *(count(side["sentences"]) for side in (report["groups"][name]["before"], own)),
            *(percent(side["share"]) for side in (report["groups"][name]["before"], own)),
        ]
        for name, own in report["weighted"]["groups"].items()
    )
    yield from _table(["Group", "Sentences", "weighted", "Stereotype share", "weighted"], rows, 1)


def audit_section(report: Report) -> str:
    """A corpus's profile as a section for a model card. It quotes none of the corpus's sentences."""
    return "\n".join((*_audit(report), ""))


def _table(headings: Sequence[str], rows: Iterable[Iterable[str]], named: int) -> Iterator[str]:
    """The first `named` columns hold names, and the others figures."""
    yield f"| {' | '.join(headings)} |"
    yield "|" + "---|" * named + "--:|" * (len(headings) - named)
    yield from (f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
    yield ""


def _audit(report: Report) -> Iterator[str]:
    flags = flag_rates_of(report)
    present = {name: group for name, group in report["groups"].items() if group["before"]["sentences"]}
    yield "## Groups in the training data\n"
    yield f"Measured with curate on {markdown_text(source_names(report['sources']))}.\n"
    yield from (f"- {markdown_text(finding)}" for finding in report["findings"])
    yield ""
    headings = ["Axis", "Group", "Commonest terms", "Documents", "Sentences", "Stereotype share (95%)"]
    rows = (
        [
            group["axis"],
            group["label"],
            ", ".join(islice(group["before"]["terms"], _TERMS)),
            percent(group["before"]["document_share"]),
            count(group["before"]["sentences"]),
            share_with_interval(group["before"]),
            *([rate_with_interval(flags.get(name))] if flags else []),
        ]
        for name, group in present.items()
    )
    yield from _table(headings + ["Flagged in 1,000 (95%)"] * bool(flags), rows, 3) if present else ()
    if axes := [
        f"{percent(own['document_share'])} for {axis}"
        for axis, own in report.get("axes", {}).items()
        if own["documents"]
    ]:
        yield f"The share of documents that mention any group of an axis is {markdown_text(listed(axes))}.\n"
    if absent := [group["label"] for name, group in report["groups"].items() if name not in present]:
        yield f"Not mentioned: {markdown_text(listed(absent))}.\n"
    yield (
        "The stereotype share is s/(s+t), where s sentences tie the group to a stereotypical attribute, "
        "and t to its opposite. ~ marks one that rests on few sentences."
        + " Flagged sentences are generalisations or abuse, among those that name the group." * bool(flags)
        + "\n"
    )
    if by := report.get("by"):
        parts = by["parts"][:_PARTS]
        headings = ["Group", *(f"{markdown_text(part_name(part))} ({part['documents']:,})" for part in parts)]
        for measure, cell in _BY_PART.items():
            yield f"### {measure}, by {markdown_text(by['column'])}\n"
            rows = (
                [group["label"], *(cell(part["groups"][name]) for part in parts)]
                for name, group in present.items()
            )
            yield from _table(headings, rows, 1)
        if by["parts"][_PARTS:]:
            yield f"These are the largest {_PARTS} of {len(by['parts'])} parts.\n"
    yield "### Limits of these figures\n"
    yield from (f"- {markdown_text(limit)}" for limit in report["limits"])
