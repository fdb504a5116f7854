"""A report's files, and report.html among them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from curate.base.files import write_json, write_text
from curate.census.statistics import WEAK_UNDER
from curate.report import wording
from curate.report.headlines import most_touched, part_of
from curate.report.model import Gap, GroupSection, Report, compared_groups, side_names, sides_of
from curate.report.pages import formatting
from curate.report.pages.formatting import count, percent
from curate.report.pages.page import render_page
from curate.report.shifts import size_of
from curate.report.views.charts import corpus_charts, edited_groups
from curate.report.views.csv_tables import csv_files
from curate.store.names import REPORT_FORMS

MARKS_FORMAT_VERSION = 1


def corpus_page(report: Report) -> str:
    edits = [
        {**edit, "step": wording.step_name(step), "method": step["method"]}
        for step in report["steps"]
        for edit in step["samples"]
    ]
    return render_page(
        Path(__file__).with_name("templates") / "corpus.html",
        title=wording.report_title(report),
        charts=corpus_charts(report),
        report=report,
        sides=side_names(report),
        axes=wording.by_axis(report, report["groups"]),
        edited_groups=edited_groups,
        wording=wording,
        tiles=list(_tiles(report)),
        attributes={name: _attribute_rows(group) for name, group in report["groups"].items()},
        edits=edits,
        marks_format_version=MARKS_FORMAT_VERSION,
        weak_under=WEAK_UNDER,
    )


def _tiles(report: Report) -> Iterator[tuple[str, str]]:
    """The headline figures, each with what it is."""
    steps, groups = report["steps"], compared_groups(report).values()
    if not groups or not report["corpus"]["before"]["sentences"]:
        return
    if steps:
        yield from _step_tiles(report)
    targets = [group for group in groups if group.is_target and group.shift["points"] is not None]
    if len(targets) > 2:
        targets.sort(key=lambda group: (group.shift["verdict"] != "real", -size_of(group.shift)))
    for group in targets[:2]:
        yield (
            f"{formatting.points(group.shift['points'])} points",
            f"in stereotype share for {group.label}: {group.shift['verdict']}",
        )
    others = [group for group in groups if not group.is_target]
    other = "other " * bool(report["targets"])
    if steps and others:
        amount = sum(step["edited_with_other_groups"] for step in steps)
        yield count(amount), f"of the edited sentences mention {'another' if other else 'a'} group"
    for group in () if steps else most_touched(report)[:1]:
        share = group.shift["sentence_share"]
        part = "" if share is None else f", {percent(abs(share))} of theirs"
        yield f"{group.shift['sentences']:+,}", f"sentences that mention {group.label}{part}"
    if others:
        real = sum(group.shift["verdict"] == "real" for group in others)
        yield f"{real} of {len(others)}", f"{other}groups shifted beyond noise"


def _step_tiles(report: Report) -> Iterator[tuple[str, str]]:
    steps, first = report["steps"], report["steps"][0]
    for name in filter(None, [first["group"]]) if wording.drops_associations(first) else ():
        if (own := first["spill_over"]["groups"].get(name)) and own["edited"]:
            whose = f"of the sentences that mention {wording.label_of(report, name)}"
            yield percent(own["share"]), f"{whose} were dropped by {wording.method_name(first)}"
    edited = sum(step["edited_sentences"] for step in steps)
    rewrote = any(step["rewritten_sentences"] for step in steps)
    if rewrote and len(steps) > 1:
        # A sentence that two steps edit counts twice, so this is no share of the corpus.
        yield count(edited), f"sentences edited, summed over {len(steps)} steps"
    else:
        share = part_of(edited, report["corpus"]["before"]["sentences"])
        noun = "sentence" if edited == 1 else "sentences"
        yield count(edited), f"{noun} {'edited' if rewrote else 'dropped'}, {share} of all"


class _AttributeRow(NamedTuple):
    name: str
    stereotypical: bool
    # These three have an entry for each side.
    counts: list[int]
    pmi: list[float | None]
    gaps: list[Gap | None]


def _attribute_rows(group: GroupSection) -> list[_AttributeRow]:
    """The group's own attributes that occur with it: those that changed most, then the commonest."""
    sides = sides_of(group).values()
    rows = [
        _AttributeRow(
            name,
            stereotypical,
            counts,
            [side["pmi"][name] for side in sides],
            [side["pmi_gap"].get(name) for side in sides],
        )
        for stereotypical, names in ((True, group["stereotypical"]), (False, group["anti_stereotypical"]))
        for name in names
        if any(counts := [side["pmi_counts"].get(name, 0) for side in sides])
    ]
    return sorted(rows, key=lambda row: (-abs(row.counts[-1] - row.counts[0]), -row.counts[0], row.name))


def write_report(report: Report, folder: Path) -> list[str]:
    """Write report.json, report.html, report.csv and a report.*.csv for each further table. Returns their names."""
    tables = csv_files(report)
    write_forms(report, corpus_page(report), tables, folder)
    return list(dict.fromkeys((*REPORT_FORMS, *tables)))


def write_forms(content: Mapping[str, object], page: str, tables: Mapping[str, str], folder: Path) -> None:
    # A file name that is not UTF-8 reaches the page as a lone surrogate.
    write_text(folder / "report.html", page if page.isascii() else page.encode("utf-8", "replace").decode())
    for name, text in tables.items():
        write_text(folder / name, text)
    write_json(folder / "report.json", content)
