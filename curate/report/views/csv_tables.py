"""The report's numbers as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from curate.base.console import printable
from curate.report.wording import Section, sides_of

Row = dict[str, Any]

_SIDE_COLUMNS = (
    "sentences",
    "stereotype",
    "anti_stereotype",
    "ratio",
    "share",
    "weak",
    "pronoun_only",
    "unsettled_hits",
)


def csv_files(report: Section) -> dict[str, str]:
    """Each table that has rows, by its file's name."""
    tables = {
        "report.csv": _groups(report),
        "report.pmi.csv": _pmi(report),
        "report.steps.csv": _steps(report),
        "report.spill-over.csv": _spill_over(report),
        "report.articles.csv": _articles(report),
        "report.thresholds.csv": _thresholds(report),
        "report.edits.csv": _edits(report),
        "report.vocabulary.csv": _vocabulary(report),
        "report.detector.csv": _flag_rates(report),
    }
    return {name: text for name, rows in tables.items() if (text := csv_text(rows))}


def csv_text(rows: Iterable[Row]) -> str:
    rows, text = list(rows), io.StringIO()
    if rows:
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run a text cell that starts like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value).encode("utf-8", "replace").decode()
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def ends(name: str, interval: list[float] | None) -> Row:
    return dict(zip((f"{name}_low", f"{name}_high"), interval or (None, None), strict=True))


def _groups(report: Section) -> Iterator[Row]:
    for name, group in report["groups"].items():
        row = {"group": name, "is_target": group["is_target"]}
        for side in sides_of(report):
            own = group[side]
            cells = {
                **{column: own[column] for column in _SIDE_COLUMNS},
                **ends("ratio", own["ratio_interval"]),
                **ends("share", own["share_interval"]),
                "withheld_ratio": own["withheld"]["ratio"],
            }
            row |= {f"{side}_{column}": value for column, value in cells.items()}
        if shift := group["shift"]:
            row |= {"shift_points": shift["points"], **ends("noise", shift["noise"])}
            row |= {"test": shift["test"], "verdict": shift["verdict"]}
        yield row


def _pmi(report: Section) -> Iterator[Row]:
    for name, group in report["groups"].items():
        for side in sides_of(report):
            for kind, ties in (("category", group[side]["categories"]), ("attribute", group[side])):
                for word, together in ties["pmi_counts"].items():
                    gap = ties["pmi_gap"].get(word, {})
                    yield {
                        "group": name,
                        "side": side,
                        "kind": kind,
                        "name": word,
                        "sentences": together,
                        "pmi": ties["pmi"][word],
                        "gap": gap.get("bits"),
                        **ends("gap", gap.get("interval")),
                    }


def _step(step: Section) -> Row:
    return {"step": step["step"], "method": step["method"], "target": step["group"]}


def _steps(report: Section) -> Iterator[Row]:
    for step in report["steps"]:
        for what in ("edits", "dropped_sentences", "rewritten_sentences", "dropped_rows", "left_alone"):
            for reason, amount in step[what].items():
                yield {**_step(step), "what": what, "reason": reason, "count": amount}


def _spill_over(report: Section) -> Iterator[Row]:
    for step in report["steps"]:
        spill = step["spill_over"]
        singles = [{"groups": [name, None], **loss} for name, loss in spill["groups"].items()]
        for kind, losses in (
            ("group", singles),
            ("pair", spill["pairs"]),
            ("intersection", spill["intersections"]),
        ):
            for loss in losses:
                names = {"kind": kind, "group": loss["groups"][0], "with": loss["groups"][1]}
                yield {
                    **_step(step),
                    **names,
                    **{column: loss[column] for column in ("edited", "sentences", "share")},
                }


def _articles(report: Section) -> Iterator[Row]:
    return ({**_step(step), **article} for step in report["steps"] for article in step["articles"])


def _thresholds(report: Section) -> Iterator[Row]:
    for step in report["steps"]:
        for row in step["thresholds"]:
            for reason, amount in row["by_reason"].items():
                yield {**_step(step), "threshold": row["threshold"], "reason": reason, "sentences": amount}


def _edits(report: Section) -> Iterator[Row]:
    for step in report["steps"]:
        for edit in step["samples"]:
            yield {
                **_step(step),
                "samples": " ".join(edit["samples"]),
                **{column: edit[column] for column in ("source", "row", "title", "reason", "score")},
                "before": edit["text"],
                "after": "".join(old if new is None else new for old, new in edit["pieces"]),
            }


def _vocabulary(report: Section) -> Iterator[Row]:
    for name, words in report.get("vocabulary", {}).get("groups", {}).items():
        yield from ({"group": name, **word} for word in words)


def _flag_rates(report: Section) -> Iterator[Row]:
    for name, sides in report.get("second_opinion", {}).get("groups", {}).items():
        for side, rate in sides.items():
            cells = {column: rate[column] for column in ("scored", "flagged", "rate")}
            yield {"group": name, "side": side, **cells, **ends("rate", rate["interval"])}
