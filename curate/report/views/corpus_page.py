"""report.html for a run, a profile or a comparison."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.census.statistics import WEAK_UNDER, share_of
from curate.report import wording
from curate.report.group_section import REAL
from curate.report.headlines import most_touched
from curate.report.pages import formatting
from curate.report.pages.formatting import count, percent
from curate.report.pages.page import render_page
from curate.report.views.charts import corpus_charts
from curate.report.wording import Section, sides_of

MARKS_FORMAT_VERSION = 1


def corpus_page(report: Section) -> str:
    edits = [
        {**edit, "step": wording.step_name(step), "method": step["method"], "group": step["group"]}
        for step in report["steps"]
        for edit in step["samples"]
    ]
    return render_page(
        Path(__file__).with_name("templates") / "corpus.html",
        title=wording.report_title(report),
        charts=corpus_charts(report),
        report=report,
        sides=sides_of(report),
        wording=wording,
        tiles=list(_tiles(report)),
        attributes={name: _attribute_rows(report, group) for name, group in report["groups"].items()},
        edits=edits,
        marks_format_version=MARKS_FORMAT_VERSION,
        weak_under=WEAK_UNDER,
    )


def _tiles(report: Section) -> Iterator[tuple[str, str]]:
    """The headline figures, each with what it is."""
    if report["kind"] == "profile" or not report["corpus"]["before"]["sentences"]:
        return
    steps, groups = report["steps"], list(report["groups"].values())
    if steps:
        edited = sum(step["edited_sentences"] for step in steps)
        rewrote = any(step["rewritten_sentences"] for step in steps)
        share = percent(share_of(edited, report["corpus"]["before"]["sentences"]))
        own = steps[0]["spill_over"]["groups"].get(steps[0]["group"], {})
        loses_facts = steps[0]["method"] == "dg" and "association" in wording.kinds_dropped(steps[0])
        if loses_facts and own.get("edited"):
            label = wording.label_of(report, steps[0]["group"])
            yield percent(own["share"]), f"of the sentences that mention {label} were dropped by DG"
        if rewrote and len(steps) > 1:
            # A sentence that two steps edit counts twice, so this is no share of the corpus.
            yield count(edited), f"sentences edited, summed over {len(steps)} steps"
        else:
            yield count(edited), f"sentences {'edited' if rewrote else 'dropped'}, {share} of the corpus"
    for group in [group for group in groups if group["is_target"] and group["shift"]["points"] is not None][
        :2
    ]:
        yield (
            f"{formatting.points(group['shift']['points'])} points",
            f"in stereotype share for {group['label']}: {group['shift']['verdict']}",
        )
    others = [group for group in groups if not group["is_target"]]
    other = "other " * bool(report["targets"])
    if steps:
        amount = sum(step["edited_with_other_groups"] for step in steps)
        yield count(amount), f"of the edited sentences mention {'another' if other else 'a'} group"
    for group in () if steps else most_touched(report)[:1]:
        shift = group["shift"]
        share = (
            "" if shift["sentence_share"] is None else f", {percent(abs(shift['sentence_share']))} of theirs"
        )
        yield f"{shift['sentences']:+,}", f"sentences that mention {group['label']}{share}"
    if others:
        real = sum(group["shift"]["verdict"] == REAL for group in others)
        yield f"{real} of {len(others)}", f"{other}groups shifted beyond noise"


def _attribute_rows(report: Section, group: Section) -> list[dict[str, Any]]:
    """The group's own attributes that occur with it: those that changed most, then the commonest."""
    sides = [group[side] for side in sides_of(report)]
    rows = [
        {
            "name": name,
            "stereotypical": leaning == "stereotypical",
            "counts": counts,
            "pmi": [side["pmi"][name] for side in sides],
            "gaps": [side["pmi_gap"].get(name) for side in sides],
        }
        for leaning in ("stereotypical", "anti_stereotypical")
        for name in group[leaning]
        if any(counts := [side["pmi_counts"].get(name, 0) for side in sides])
    ]
    return sorted(
        rows, key=lambda row: (-abs(row["counts"][-1] - row["counts"][0]), -row["counts"][0], row["name"])
    )
