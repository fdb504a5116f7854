"""A report's findings: what was done, and how each group moved."""

from collections.abc import Iterator

from curate.base.traits import targets_of
from curate.census.statistics import WEAK_UNDER
from curate.report import wording
from curate.report.goals.sentences import goal_findings, weighted_findings
from curate.report.headlines.profile import profile_findings
from curate.report.headlines.steps import (
    TINY_SHARE,
    edited_groups,
    notes_after,
    only_added_columns,
    what_step_did,
)
from curate.report.model import (
    Compared,
    Report,
    compared_groups,
)
from curate.report.pages.formatting import counted, listed, percent
from curate.report.shifts import size_of
from curate.report.wording import corpus_size, label_of

_SLIGHT_POINTS = 0.5


def findings(report: Report) -> list[str]:
    return [*_unweighted(report), *weighted_findings(report)]


def _unweighted(report: Report) -> list[str]:
    corpus = report["corpus"]
    if corpus["after"] is None:
        return list(profile_findings(report))
    if report["steps"] and not corpus["before"]["sentences"]:
        return ["The input holds no sentence, so there is nothing to compare."]
    what_went = [
        " ".join((what_step_did(report, step), *notes))
        for step, notes in zip(report["steps"], notes_after(report), strict=True)
    ] or [
        f"The first corpus has {corpus_size(corpus['before'])}, and the second {corpus_size(corpus['after'])}."
    ]
    what_went += [finding for step in report["steps"] for finding in goal_findings(report, step)]
    if only_added_columns(report):
        return what_went
    groups = compared_groups(report).values()
    targets = _targets(report, [group for group in groups if group.is_target])
    others = [group for group in groups if not group.is_target]
    return [*what_went, *targets, *_rewritten(report), *_others(report, others)]


def _targets(report: Report, targets: list[Compared]) -> list[str]:
    """A sentence on each or, among many, on those whose stereotype share really moved."""
    if len(targets) <= wording.MOST_NAMED:
        return [_target(group, report["circular"]) for group in targets]
    changed = [group for group in targets if group.shift["sentences"]]
    changed.sort(key=lambda group: -abs(group.shift["sentences"]))
    real = [group for group in targets if group.shift["verdict"] == "real"]
    counts = [f"{wording.capitalised(listed(list(map(_sentence_change, changed))))}."] if changed else []
    if changed and len(changed) < len(targets):
        counts.append("No other target lost any.")
    rest = f"No {'other ' * bool(real)}target's stereotype share can be said to have moved."
    return [
        *([" ".join(counts)] if counts else []),
        *(_target(group, report["circular"]) for group in real),
        *([rest] if len(real) < len(targets) else []),
    ]


def _target(group: Compared, circular: bool) -> str:
    sentence = f"For {group.label}, {_share_change(group)}."
    if circular:
        before, after = (percent(side["withheld"]["share"]) for side in (group.before, group.after))
        sentence += (
            " The detector reads the same word lists, so that is partly circular: over the attributes "
            f"withheld from it, the share went from {before} to {after}."
        )
    return sentence


def _share_change(group: Compared) -> str:
    before, after, shift = group.before, group.after, group.shift
    if before["share"] is None:
        return "no sentence counted for a listed attribute at the start, so there is no stereotype share to compare"
    if not after["sentences"]:
        return f"no sentence is left; the stereotype share was {percent(before['share'])}"
    if shift["verdict"] == "no data":
        left = counted(after["sentences"], "sentence")
        return f"too little is left for a stereotype share ({left}); it was {percent(before['share'])}"
    if shift["verdict"] == "unchanged" or not shift["points"]:
        return f"the stereotype share stayed at {percent(before['share'])}"
    chance = f"{wording.TESTS[shift['test']]} would do"
    verdicts = {"real": f"is more than {chance}", "too few": "rests on too few sentences to judge"}
    verdict = verdicts.get(shift["verdict"], f"is no more than {chance}")
    # Enough digits that the two shares differ.
    digits = 1 if percent(before["share"]) != percent(after["share"]) else 2
    old, new = percent(before["share"], digits), percent(after["share"], digits)
    if old == new:
        return f"the stereotype share stayed at about {percent(before['share'])}; the change {verdict}"
    return f"the stereotype share {'rose' if shift['points'] > 0 else 'fell'} from {old} to {new}, which {verdict}"


def _rewritten(report: Report) -> Iterator[str]:
    """A rewrite changes what is said beside another group, even where that group's counts stay."""
    for step in report["steps"]:
        meant = {*report["targets"], *edited_groups(step)}
        shares = {
            name: loss["share"]
            for name, loss in step["spill_over"]["groups"].items()
            if loss["share"] and name not in meant
        }
        if step["rewritten_sentences"] and shares:
            largest = sorted(shares, key=lambda name: -shares[name])[:3]
            parts = [f"{percent(shares[name])} for {label_of(report, name)}" for name in largest]
            yield f"{wording.step_name(step)} also edited other groups' sentences: {listed(parts)}."


def _others(report: Report, others: list[Compared]) -> Iterator[str]:
    other = "other " if report["targets"] else ""
    if touched := most_touched(report):
        changes = listed([_sentence_change(group) for group in touched[:3]])
        yield f"Among {other or 'the '}groups, {changes}.{_intersections(report)}"
    moved = sorted(
        (group for group in others if group.shift["points"]), key=lambda group: -size_of(group.shift)
    )
    if real := [group for group in moved if group.shift["verdict"] == "real"]:
        where = counted(len(real), f"{other}group")
        is_slight = size_of(real[0].shift) < _SLIGHT_POINTS
        slight = f", though by less than {_SLIGHT_POINTS} points" if is_slight else ""
        shifts = listed([_points(group) for group in real])
        yield f"The stereotype share moved beyond noise for {where}{slight}: {shifts}."
    elif few := [group for group in moved if group.shift["verdict"] == "too few"]:
        shifts = listed([_points(group) for group in few])
        yield f"No {other}group's shift can be called real. Too few sentences are behind it for {shifts}."
    elif moved:
        largest = _points(moved[0])
        yield f"No {other}group's stereotype share moved beyond noise. The largest shift was for {largest}."
    elif touched:
        yield f"No {other}group's stereotype share can be seen to have moved."
    elif others:
        yield f"No {other}group's sentence count or stereotype share changed."


def most_touched(report: Report) -> list[Compared]:
    """Non-target groups by the share of their sentences lost or gained. Weak counts come last."""

    def size(group: Compared) -> tuple[bool, float]:
        return abs(group.shift["sentences"]) >= WEAK_UNDER, abs(group.shift["sentence_share"] or 0)

    groups = compared_groups(report).values()
    return sorted((g for g in groups if g.shift["sentences"] and not g.is_target), key=size, reverse=True)


def _intersections(report: Report) -> str:
    steps = [step for step in report["steps"] if targets_of(step)]
    rows = steps[0]["spill_over"]["intersections"] if len(steps) == 1 else []
    parts = [
        f"{row['edited']:,} of the {row['sentences']:,} on {row['label']}"
        for row in rows[:2]
        if row["edited"] > 1
    ]
    return f" The edited sentences include {listed(parts)}." if parts else ""


def _sentence_change(group: Compared) -> str:
    change, had = group.shift["sentences"], group.before["sentences"]
    if 0 < -change < TINY_SHARE * had:
        return f"{group.label} lost {-change:,} of their {had:,} sentences"
    part = f" ({percent(abs(change) / had)} of theirs)" if had else ""
    return f"{group.label} {'gained' if change > 0 else 'lost'} {counted(abs(change), 'sentence')}{part}"


def _points(group: Compared) -> str:
    return f"{group.label} ({wording.shift_points(group.shift)} points, {group.shift['test']} test)"
