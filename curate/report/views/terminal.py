"""The short summary that ends a run."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from curate.base.console import printable
from curate.report.group_section import NOISE, REAL, UNCHANGED
from curate.report.headlines import associations_kept, caveat, what_step_did
from curate.report.pages import formatting
from curate.report.pages.formatting import count, decimal, listed, percent
from curate.report.wording import KEPT_ASSOCIATIONS, Section, kinds_dropped

_WIDTH = 80
_COUNT_WIDTH = 9
_VERDICTS = {NOISE: "noise", UNCHANGED: "same"}


def print_summary(report: Section, console: Console) -> None:
    for step in report["steps"]:
        _print_step(report, step, console)
    if report["kind"] != "run":
        print_line(report["findings"][0], console, "bold")
    for line in _row_notes(report["corpus"]):
        print_line(line, console)
    table = _profile_table(report) if report["kind"] == "profile" else _shift_table(report)
    console.print(table, width=min(console.width, _WIDTH))
    for line in _key(report):
        print_line(line, console, "dim")
    if "second_opinion" in report:
        print_line(report["second_opinion"]["finding"], console)
    for name, words in report.get("vocabulary", {}).get("groups", {}).items():
        if shown := [word["word"] for word in words if word["real"]][:8]:
            print_line(f"{report['vocabulary']['heading']}, {name}: {', '.join(shown)}", console)


def print_line(line: str, console: Console, style: str = "") -> None:
    console.print(Text(printable(line), style), width=min(console.width, _WIDTH))


def new_table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(Text(printable(heading)), justify="right", overflow="fold")
    return table


def _print_step(report: Section, step: Section, console: Console) -> None:
    is_dg = step["method"] == "dg"
    print_line(what_step_did(report, step) + ("" if is_dg else caveat(report, step)), console, "bold")
    if is_dg and step["edits"] and "association" in kinds_dropped(step):
        dropped = step["dropped_sentences"]
        width = len(count(sum(dropped.values())))
        for kind, note in (("stereotype", "generalisations"), ("association", "mostly true statements")):
            amount = dropped.get(kind, 0)
            print_line(f"  {amount:>{width},} {kind}{'s' * (amount != 1)} ({note})", console)
    if kept := associations_kept(step):
        print_line(kept, console)
    if left := {reason: n for reason, n in step["left_alone"].items() if reason != KEPT_ASSOCIATIONS}:
        print_line(f"Left alone: {_by_reason(left)}.", console)


def _by_reason(amounts: Mapping[str, int]) -> str:
    return ", ".join(f"{amount:,} {reason}" for reason, amount in amounts.items())


def _row_notes(corpus: Section) -> Iterator[str]:
    notes = [
        f"{amount:,} {what}"
        for amount, what in (
            (corpus["emptied_documents"], "emptied by this run"),
            (corpus["before"]["blank_documents"], "blank in the input"),
            (corpus["rejected_rows"], "rejected"),
        )
        if amount
    ]
    yield from ([f"Rows: {listed(notes)}."] if notes else [])
    yield ""


def _name(name: str, group: Section) -> Text:
    return Text(printable(name) + "*" * group["is_target"], "bold" if group["is_target"] else "")


def _ratio(side: Section) -> Text:
    is_weak = side["weak"] and side["ratio"] is not None
    return Text("~" * is_weak + decimal(side["ratio"]), "dim" if side["weak"] else "")


def _shift_table(report: Section) -> Table:
    table = new_table(
        "\ngroup",
        "sentences\nbefore",
        "\nafter",
        "ratio\nbefore",
        "\nafter",
        "share\nbefore",
        "\nafter",
        "shift\npoints",
        "",
    )
    for name, group in report["groups"].items():
        before, after, shift = group["before"], group["after"], group["shift"]
        table.add_row(
            _name(name, group),
            formatting.short(before["sentences"], _COUNT_WIDTH),
            formatting.short(after["sentences"], _COUNT_WIDTH),
            _ratio(before),
            _ratio(after),
            percent(before["share"]),
            percent(after["share"]),
            formatting.points(shift["points"]),
            Text(
                _VERDICTS.get(shift["verdict"], shift["verdict"]),
                "bold" if shift["verdict"] == REAL else "dim",
            ),
        )
    return table


def _profile_table(report: Section) -> Table:
    table = new_table("group", "sentences", "stereotype", "anti", "ratio", "share", "95% interval")
    for name, group in report["groups"].items():
        side = group["before"]
        table.add_row(
            _name(name, group),
            *(count(side[column]) for column in ("sentences", "stereotype", "anti_stereotype")),
            _ratio(side),
            percent(side["share"]),
            " to ".join(map(percent, side["share_interval"] or [None])),
        )
    return table


def _key(report: Section) -> Iterator[str]:
    yield ""
    yield "ratio: s sentences with a stereotypical attribute, over t with its opposite."
    notes = [
        "share: s/(s+t).",
        *(["real: more than chance would do."] if report["kind"] != "profile" else []),
        *(["* target."] if report["targets"] else []),
        "~ weak counts.",
    ]
    yield "  ".join(notes)
    for name in report["targets"] if report["circular"] else ():
        before, after = (
            decimal(report["groups"][name][side]["withheld"]["ratio"]) for side in ("before", "after")
        )
        yield (
            f"The detector reads the same word lists, so the ratio for {name} is circular. "
            f"Over attributes withheld from it: {before} before, {after} after."
        )
