"""The report's numbers as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator

from curate.base.console import printable
from curate.base.traits import targets_of
from curate.report.model import (
    Interval,
    Loss,
    Report,
    Shift,
    Side,
    StepSection,
    Ties,
    brief,
    flag_rates_of,
    sides_of,
)

Row = dict[str, object]


def csv_files(report: Report) -> dict[str, str]:
    """Each table that has rows, by its file's name."""
    return {name: text for name, rows in CSV_TABLES.items() if (text := csv_text(rows(report)))}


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


def _ends(name: str, interval: Interval | None) -> Row:
    return dict(zip((f"{name}_low", f"{name}_high"), interval or (None, None), strict=True))


def _groups(report: Report) -> Iterator[Row]:
    for name, group in report["groups"].items():
        row: Row = {"group": name, "is_target": group["is_target"]}
        for side, own in sides_of(group).items():
            row |= {f"{side}_{column}": value for column, value in _side_columns(own).items()}
        yield (
            row
            | (shift_columns(group["shift"]) if group["shift"] else {})
            | {"axis": group["axis"]}
            | _audited(report, name)
        )


def _audited(report: Report, name: str) -> Row:
    if report["kind"] != "profile":
        return {}
    side, flags = report["groups"][name]["before"], flag_rates_of(report).get(name)
    return {
        "documents": side["documents"],
        "document_share": side["document_share"],
        "pronoun_share": side["pronoun_share"],
        "terms": ", ".join(side["terms"]),
        "scored": flags and flags["scored"],
        "flagged": flags and flags["flagged"],
        "flag_rate": flags and flags["rate"],
        **_ends("flag_rate", flags["interval"] if flags else None),
    }


def _parts(report: Report) -> Iterator[Row]:
    for part in report["by"]["parts"] if "by" in report else ():
        for name, own in part["groups"].items():
            cells = {field: value for field, value in own.items() if not field.endswith("_interval")}
            yield {"value": part["value"], "group": name, **cells, **_ends("share", own["share_interval"])}


def _side_columns(side: Side) -> Row:
    return {
        **brief(side),
        "pronoun_only": side["pronoun_only"],
        "unsettled_hits": side["unsettled_hits"],
        **_ends("ratio", side["ratio_interval"]),
        **_ends("share", side["share_interval"]),
        "withheld_ratio": side["withheld"]["ratio"],
    }


def shift_columns(shift: Shift) -> Row:
    noise = _ends("noise", shift["noise"])
    return {"shift_points": shift["points"], **noise, "test": shift["test"], "verdict": shift["verdict"]}


def _pmi(report: Report) -> Iterator[Row]:
    for name, group in report["groups"].items():
        for side, own in sides_of(group).items():
            kinds: dict[str, Ties] = {"category": own["categories"], "attribute": own}
            for kind, ties in kinds.items():
                for word, together in ties["pmi_counts"].items():
                    gap = ties["pmi_gap"].get(word)
                    yield {
                        "group": name,
                        "side": side,
                        "kind": kind,
                        "name": word,
                        "sentences": together,
                        "pmi": ties["pmi"][word],
                        "gap": gap["bits"] if gap else None,
                        **_ends("gap", gap["interval"] if gap else None),
                    }


def _step(step: StepSection) -> Row:
    return {"step": step["step"], "method": step["method"], "target": " ".join(targets_of(step))}


def _steps(report: Report) -> Iterator[Row]:
    for step in report["steps"]:
        for what, amounts in (
            ("edits", step["edits"]),
            ("dropped_sentences", step["dropped_sentences"]),
            ("rewritten_sentences", step["rewritten_sentences"]),
            ("dropped_rows", step["dropped_rows"]),
            ("left_alone", step["left_alone"]),
        ):
            for reason, amount in amounts.items():
                yield {**_step(step), "what": what, "reason": reason, "count": amount}


def _spill_over(report: Report) -> Iterator[Row]:
    for step in report["steps"]:
        spill = step["spill_over"]
        rows: list[tuple[str, str, str | None, Loss]] = [
            *(("group", name, None, loss) for name, loss in spill["groups"].items()),
            *(("pair", loss["groups"][0], loss["groups"][1], loss) for loss in spill["pairs"]),
            *(
                ("intersection", loss["groups"][0], loss["groups"][1], loss)
                for loss in spill["intersections"]
            ),
        ]
        for kind, name, other, loss in rows:
            amounts = {"edited": loss["edited"], "sentences": loss["sentences"], "share": loss["share"]}
            yield {**_step(step), "kind": kind, "group": name, "with": other, **amounts}


def _articles(report: Report) -> Iterator[Row]:
    return ({**_step(step), **article} for step in report["steps"] for article in step["articles"])


def _thresholds(report: Report) -> Iterator[Row]:
    for step in report["steps"]:
        for row in step["thresholds"]:
            for reason, amount in row["by_reason"].items():
                yield {**_step(step), "threshold": row["threshold"], "reason": reason, "sentences": amount}


def _edits(report: Report) -> Iterator[Row]:
    for step in report["steps"]:
        for edit in step["samples"]:
            yield {
                **_step(step),
                "samples": " ".join(edit["samples"]),
                "source": edit["source"],
                "row": edit["row"],
                "title": edit["title"],
                "reason": edit["reason"],
                "score": edit["score"],
                "before": edit["text"],
                "after": "".join((old or "") if new is None else new for old, new in edit["pieces"]),
            }


def _vocabulary(report: Report) -> Iterator[Row]:
    for name, words in report["vocabulary"]["groups"].items() if "vocabulary" in report else ():
        yield from ({"group": name, **word} for word in words)


def _flag_rates(report: Report) -> Iterator[Row]:
    for name, sides in report["second_opinion"]["groups"].items() if "second_opinion" in report else ():
        for side, rate in sides.items():
            cells = {"scored": rate["scored"], "flagged": rate["flagged"], "rate": rate["rate"]}
            yield {"group": name, "side": side, **cells, **_ends("rate", rate["interval"])}


CSV_TABLES = {
    "report.csv": _groups,
    "report.by.csv": _parts,
    "report.pmi.csv": _pmi,
    "report.steps.csv": _steps,
    "report.spill-over.csv": _spill_over,
    "report.articles.csv": _articles,
    "report.thresholds.csv": _thresholds,
    "report.edits.csv": _edits,
    "report.vocabulary.csv": _vocabulary,
    "report.detector.csv": _flag_rates,
}
