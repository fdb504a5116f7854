"""report.html of a run, a corpus or a comparison."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from curate.census.statistics import WEAK_UNDER
from curate.census.tally import Tally
from curate.report import wording
from curate.report.caveats import detector_errors
from curate.report.headlines.findings import most_touched
from curate.report.headlines.steps import only_added_columns, part_of
from curate.report.model import Gap, GroupSection, Report, compared_groups, side_names, sides_of
from curate.report.pages.formatting import MISSING, count, decimal, percent, signed
from curate.report.pages.page import render_page
from curate.report.review.edits import pieces, run_review
from curate.report.shifts import size_of
from curate.report.views.charts import corpus_charts
from curate.report.views.evidence import evidence_of
from curate.report.views.left_alone import left_alone


def corpus_page(report: Report) -> str:
    report = report.copy()
    # Among many groups, the reader looks first for the target and those beside it.
    aimed_at = {group["axis"] for group in report["groups"].values() if group["is_target"]}
    report["groups"] = dict(
        sorted(report["groups"].items(), key=lambda pair: pair[1]["axis"] not in aimed_at)
    )
    pools = Tally.from_json(report["tally"]).samples
    return render_page(
        Path(__file__).with_name("templates") / "corpus.html",
        title=wording.report_title(report),
        charts=corpus_charts(report),
        report=report,
        sides=side_names(report),
        axes=wording.by_axis(report, report["groups"]),
        wording=wording,
        methods=wording.method_meanings(report),
        errors=detector_errors(report),
        same_text=only_added_columns(report),
        tiles=list(_tiles(report)),
        attributes={name: list(_attribute_rows(group)) for name, group in report["groups"].items()},
        evidence=evidence_of(report),
        review=run_review(report, pools),
        left_alone=left_alone(report, pools),
        pieces=pieces,
        weak_under=WEAK_UNDER,
    )


def _tiles(report: Report) -> Iterator[tuple[str, str]]:
    """The headline figures, each with what it is."""
    steps, groups = report["steps"], compared_groups(report).values()
    if not groups or not report["corpus"]["before"]["sentences"] or only_added_columns(report):
        return
    if steps:
        yield from _step_tiles(report)
    targets = [group for group in groups if group.is_target and group.shift["points"] is not None]
    if len(targets) > 2:
        targets.sort(key=lambda group: (group.shift["verdict"] != "real", -size_of(group.shift)))
    for group in targets[:2]:
        yield (
            f"{wording.shift_points(group.shift)} points",
            f"in stereotype share for {group.label}: {wording.verdict_with_test(group.shift)}",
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
    # These three have a figure for each side.
    counts: list[str]
    pmi: list[str]
    gaps: list[str]
    is_weak: bool
    has_weak_gap: bool


def _attribute_rows(group: GroupSection) -> Iterator[_AttributeRow]:
    """The group's own attributes that occur with it: those that changed most, then the commonest."""
    sides, stereotypical = sides_of(group).values(), set(group["stereotypical"])
    counts = {
        name: own
        for name in sorted({*stereotypical, *group["anti_stereotypical"]})
        if any(own := [side["pmi_counts"].get(name, 0) for side in sides])
    }
    for name, own in sorted(counts.items(), key=lambda pair: (-abs(pair[1][-1] - pair[1][0]), -pair[1][0])):
        gaps = [side["pmi_gap"].get(name) for side in sides]
        yield _AttributeRow(
            name,
            name in stereotypical,
            list(map(count, own)),
            [decimal(side["pmi"][name]) for side in sides],
            list(map(_gap, gaps)),
            any(0 < amount < WEAK_UNDER for amount in own),
            any(gap["weak"] for gap in gaps if gap),
        )


def _gap(gap: Gap | None) -> str:
    return f"{signed(gap['bits'], 2)} ±{decimal(gap['interval'][1] - gap['bits'], 1)}" if gap else MISSING
