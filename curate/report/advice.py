"""What to do after reading a corpus's profile, as commands."""

import shlex
from collections.abc import Iterator, Sequence

from curate.census.statistics import WEAK_UNDER
from curate.report.model import Advice, Report, flag_rates_of
from curate.report.wording import label_of

_EVEN = 0.5


def next_steps(report: Report, corpus: Sequence[str], columns: Sequence[str]) -> Iterator[Advice]:
    """`corpus` has the arguments that read it, and `columns` those that it might be broken down by."""

    def advice(why: str, command: str, *options: str) -> Advice:
        return {"why": why, "command": shlex.join(("curate", command, *corpus, *options))}

    sides = {
        name: group["before"] for name, group in report["groups"].items() if group["before"]["sentences"]
    }
    if not sides:
        return
    flags = flag_rates_of(report)
    # The lower ends of the intervals, so that a few sentences can't lead.
    rates = {
        name: (own["flagged"] >= WEAK_UNDER, (own["interval"] or [0])[0])
        for name, own in flags.items()
        if own["flagged"]
    }
    shares = {name: (side["share_interval"] or [0])[0] for name, side in sides.items()}
    if rates or not flags:
        group = max(rates, key=rates.__getitem__) if rates else max(shares, key=shares.__getitem__)
        why = f"See which sentences on {label_of(report, group)} DG would drop"
        yield advice(why, "dg", "--group", group, "--dry-run")
    # With no sentence in t a share can't be lowered, and a weighted corpus has been balanced.
    skewed = [name for name, side in sides.items() if side["anti_stereotype"] and shares[name] > _EVEN]
    group = max(skewed or shares, key=shares.__getitem__)
    if skewed and "weighted" not in report:
        why = f"See what it would cost to even out the stereotype share for {label_of(report, group)}"
        yield advice(why, "balance", "--group", group, "--dry-run")
    yield advice(
        f"Compare the methods for {label_of(report, group)}, with their side effects",
        "grid",
        "--group",
        group,
    )
    # A new report replaces this one, so it keeps what this one has.
    by = ["--by", report["by"]["column"]] if "by" in report else []
    if columns and not by:
        evidence = ["--evidence"] * ("evidence" in report)
        yield advice(f"Break this report down by {columns[0]}", "report", "--by", columns[0], *evidence)
    if "evidence" not in report:
        yield advice("Export every sentence behind these counts", "report", *by, "--evidence")
