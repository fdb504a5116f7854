"""The short summary that ends a run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import TextWrapper

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from curate.base.console import printable
from curate.report.goals.sentences import goal_findings, weighted_findings, weighted_shifts
from curate.report.headlines.steps import added_columns, notes_after, only_added_columns, what_step_did
from curate.report.model import (
    Compared,
    CorpusSection,
    Report,
    Shift,
    Side,
    Verdict,
    compared_groups,
    flag_rates_of,
)
from curate.report.pages import formatting
from curate.report.pages.formatting import count, decimal, listed, percent
from curate.report.shifts import NOTABLE_CHANGE, has_moved
from curate.report.wording import (
    KEPT_ASSOCIATIONS,
    MOST_NAMED,
    TESTS,
    by_axis,
    part_name,
    rate_with_interval,
    share_with_interval,
    shift_points,
)

_WIDTH = 80
_COUNT_WIDTH = 9
_PARTS, _PART_WIDTH = 6, 20
_COUNTED = {
    "tied": "that tie the group to a stereotypical attribute",
    "co-occurrence": "in which a stereotypical attribute merely occurs (as in curate 0.1)",
}
_VERDICTS = {"within noise": "noise", "unchanged": "same"}


def print_summary(report: Report, console: Console) -> None:
    _print_steps(report, console)
    if report["kind"] != "run":
        print_line(report["findings"][0], console, "bold")
    for line in _row_notes(report["corpus"]):
        print_line(line, console)
    if "weighted" in report or not only_added_columns(report):
        console.print()
    if report["kind"] == "profile":
        _print_profile(report, console)
    elif not only_added_columns(report):
        _print_shifts(report, console)
    if "weighted" in report:
        _print_weighted(report, console)
    if opinion := report.get("second_opinion"):
        print_line(opinion["finding"], console)
    if vocabulary := report.get("vocabulary"):
        real = {
            name: [one["word"] for one in words if one["real"]]
            for name, words in vocabulary["groups"].items()
        }
        if any(real.values()):
            print_line(f"\n{vocabulary['heading']}:", console)
        for name in filter(real.get, real):
            print_line(f"  {name}: {', '.join(real[name][:8])}", console)


def print_line(line: str, console: Console, style: str = "") -> None:
    """Wrapped for a terminal. In a pipe or a file it stays one line."""
    lines = printable(line).split("\n")
    if console.is_terminal:
        # A long word, such as a path, is left whole so that it can be copied.
        wrapper = TextWrapper(min(console.width, _WIDTH), break_long_words=False, break_on_hyphens=False)
        lines = [wrapper.fill(one) for one in lines]
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def new_table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(Text(printable(heading)), justify="right", overflow="fold")
    return table


def print_table(table: Table, console: Console) -> None:
    """In 80 columns, and with no spaces at the ends of its lines."""
    options = console.options.update_width(min(console.width, _WIDTH))
    if console.measure(table, options=options.update_width(10 * _WIDTH)).maximum > options.max_width:
        table.padding = (0, 0, 0, 0)
    for segments in console.render_lines(table, options, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def _print_steps(report: Report, console: Console) -> None:
    left_alone: Counter[str] = Counter()
    steps = report["steps"]
    # With a step for each of many groups, the table below tells which were left unchanged.
    folds = len(steps) > MOST_NAMED and any(step["edits"] for step in steps)
    for step, notes in zip(steps, notes_after(report), strict=True):
        if step["edits"] or not (folds and step["groups"]):
            print_line(what_step_did(report, step), console, "bold")
        if notes:
            print_line(" ".join(notes), console)
        for finding in goal_findings(report, step):
            print_line(finding, console)
        left_alone.update({} if added_columns(step) else step["left_alone"])
    del left_alone[KEPT_ASSOCIATIONS]
    if left_alone:
        reasons = ", ".join(f"{reason} ({amount:,})" for reason, amount in left_alone.most_common())
        print_line(f"Left alone: {reasons}.", console)


def _row_notes(corpus: CorpusSection) -> list[str]:
    notes = [
        f"{amount:,} {what}"
        for amount, what in (
            (corpus["emptied_documents"], "emptied by this run"),
            (corpus["before"]["blank_documents"], "blank in the input"),
            (corpus["rejected_rows"], "rejected"),
        )
        if amount
    ]
    return [f"Rows: {listed(notes)}."] if notes else []


def _print_shifts(report: Report, console: Console) -> None:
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
    rows = {
        group.name: _shift_cells(group)
        for group in compared_groups(report).values()
        if _has_row(report, group)
    }
    still = f"No real shift, and under {percent(NOTABLE_CHANGE, 0)} of sentences lost or gained"
    _print_groups(report, table, rows, still, console)


def _has_row(report: Report, group: Compared) -> bool:
    """Among several targets, one that nothing happened to is folded like any other group."""
    is_shown = (
        len(report["targets"]) == 1 or group.shift["sentences"] or group.shift["verdict"] != "unchanged"
    )
    return bool(group.is_target and is_shown) or has_moved(group.shift)


def _shift_cells(group: Compared) -> list[str | Text]:
    sides = group.before, group.after
    return [
        *(formatting.short(side["sentences"], _COUNT_WIDTH) for side in sides),
        *map(_ratio, sides),
        *(percent(side["share"]) for side in sides),
        shift_points(group.shift),
        short_verdict(group.shift["verdict"]),
    ]


def short_verdict(verdict: Verdict) -> Text:
    return Text(_VERDICTS.get(verdict, verdict), "bold" if verdict == "real" else "dim")


def _print_profile(report: Report, console: Console) -> None:
    flags = flag_rates_of(report)
    table = new_table(
        "\ngroup", "\ndocuments", "\nsentences", "\ns", "\nt", "\nratio", "stereotype\nshare (95%)",
        *(["flagged in\n1,000 (95%)"] if flags else []),
    )  # fmt: skip
    rows: dict[str, list[str | Text]] = {
        name: [
            percent(side["document_share"]),
            *(
                formatting.short(side[key], _COUNT_WIDTH - 2)
                for key in ("sentences", "stereotype", "anti_stereotype")
            ),
            _ratio(side),
            share_with_interval(side),
            *([rate_with_interval(flags.get(name))] if flags else []),
        ]
        for name, group in report["groups"].items()
        if (side := group["before"])["sentences"]
    }
    _print_groups(report, table, rows, "Not mentioned", console)
    if rows and (by := report.get("by")):
        parts = by["parts"][:_PARTS]
        print_line(f"\nDocuments that mention each group, by {by['column']}:", console)
        table = new_table("group", *(part_name(part)[:_PART_WIDTH] for part in parts))
        table.add_row("documents", *(count(part["documents"]) for part in parts))
        for name in rows:
            table.add_row(
                Text(printable(name)), *(percent(part["groups"][name]["document_share"]) for part in parts)
            )
        print_table(table, console)
        if by["parts"][_PARTS:]:
            print_line(
                f"These are the largest {_PARTS} of {len(by['parts'])}. The report has all.", console, "dim"
            )
    console.print()
    weighted = set(weighted_findings(report))
    for finding in report["findings"][2:]:
        if finding not in weighted:
            print_line(finding, console)


def _print_weighted(report: Report, console: Console) -> None:
    """The groups whose share the weights move, and the targets."""
    table = new_table("\ngroup", "\nsentences", "\nweighted", "\nshare", "\nweighted", "shift\npoints")
    for name, shift in weighted_shifts(report).items():
        plain, own = report["groups"][name]["before"], report["weighted"]["groups"][name]
        if round(shift, 1) or name in report["targets"]:
            table.add_row(
                Text(printable(name) + "*" * (name in report["targets"])),
                *(count(side["sentences"]) for side in (plain, own)),
                *(percent(side["share"]) for side in (plain, own)),
                formatting.signed(shift),
            )
    if not only_added_columns(report):
        console.print()
    if table.rows:
        print_table(table, console)
        console.print()
    for finding in weighted_findings(report):
        print_line(finding, console)


def print_advice(report: Report, console: Console) -> None:
    """A command stays on one line, so that it can be copied."""
    for advice in report.get("next", ()):
        print_line(f"\n{advice['why']}:", console)
        console.print(Text(f"  {printable(advice['command'])}", "bold"), soft_wrap=True)


def _ratio(side: Side) -> Text:
    is_weak = side["weak"] and side["ratio"] is not None
    return Text("~" * is_weak + decimal(side["ratio"]), "dim" if side["weak"] else "")


def _print_groups(
    report: Report, table: Table, rows: dict[str, list[str | Text]], folded_as: str, console: Console
) -> None:
    """The groups that have a row, under their axes; then all others in one line."""
    for axis, names in by_axis(report, rows).items():
        whole = report.get("axes", {}).get(axis) if names[1:] else None
        cells = (
            (percent(whole["document_share"]), formatting.short(whole["sentences"], _COUNT_WIDTH - 2))
            if whole
            else ()
        )
        table.add_row(Text(printable(axis)), *cells, style="dim")
        for name in names:
            is_target = report["groups"][name]["is_target"]
            table.add_row(
                Text(f" {printable(name)}{'*' * is_target}", "bold" if is_target else ""), *rows[name]
            )
    if rows:
        print_table(table, console)
        console.print()
    folded = [name for name in report["groups"] if name not in rows]
    idle = [name for name in folded if name in report["targets"] and report["kind"] != "profile"]
    for heading, own in (("Unchanged targets", idle), (folded_as, [n for n in folded if n not in idle])):
        if axes := [f"{axis} ({', '.join(names)})" for axis, names in by_axis(report, own).items()]:
            print_line(f"{heading}: {', '.join(axes)}.", console)
    for line in _key(report, rows) if rows else ():
        print_line(line, console, "dim")


def key_to_tests(shifts: Iterable[Shift]) -> Iterator[str]:
    for test in dict.fromkeys(shift["test"] for shift in shifts if shift["noise"]):
        yield f"real: more than {TESTS[test]} would do ({test} test)."


def _key(report: Report, rows: Iterable[str]) -> Iterator[str]:
    yield f"ratio: s sentences {_COUNTED[report['definition']]}, over t with its opposite."
    groups = compared_groups(report)
    notes = [
        "share: s/(s+t).",
        *(["* target."] if report["targets"] else []),
        "~ weak counts.",
    ]
    yield "  ".join(notes)
    judged = {name: groups[name].shift for name in rows if name in groups and groups[name].shift["noise"]}
    for test in (tests := dict.fromkeys(shift["test"] for shift in judged.values())):
        own = {name: shift for name, shift in judged.items() if shift["test"] == test}
        yield from (
            line + f" For {listed(list(own))}." * (len(tests) > 1) for line in key_to_tests(own.values())
        )
    if report["circular"] and report["targets"]:
        ratios = [
            f"{name} {decimal(group.before['withheld']['ratio'])} before and "
            f"{decimal(group.after['withheld']['ratio'])} after"
            for name, group in groups.items()
            if group.is_target and _has_row(report, group)
        ]
        yield (
            "The detector reads the same word lists, so a target's ratio is circular. "
            f"Over attributes withheld from it: {'; '.join(ratios)}."
        )
