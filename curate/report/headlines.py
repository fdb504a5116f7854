"""The report's opening sentences, derived from its numbers."""

from collections.abc import Iterator

from curate.census.statistics import WEAK_UNDER, share_of
from curate.report.group_section import NO_DATA, RANDOM_DROP, REAL, TOO_FEW, UNCHANGED
from curate.report.pages import formatting
from curate.report.pages.formatting import counted, decimal, listed, percent
from curate.report.wording import KEPT_ASSOCIATIONS, Section, kinds_dropped, label_of, method_name, step_name

_ASSOCIATIONS = " Associations pair a member with stereotyped content, and are mostly true statements."
_SLIGHT_POINTS = 0.5


def findings(report: Section) -> list[str]:
    if report["kind"] == "profile":
        return list(_profile(report))
    what_went = [what_step_did(report, step) + caveat(report, step) for step in report["steps"]] or [
        _size_change(report)
    ]
    if report["steps"] and not report["corpus"]["before"]["sentences"]:
        return ["The input holds no sentence, so there is nothing to compare."]
    targets = [_target(report["groups"][name], report["circular"]) for name in report["targets"]]
    others = [group for group in report["groups"].values() if not group["is_target"]]
    return [*what_went, *targets, *_rewritten(report), *_others(report, others)]


def what_step_did(report: Section, step: Section) -> str:
    dropped, rewritten, rows = (
        sum(step[name].values()) for name in ("dropped_sentences", "rewritten_sentences", "dropped_rows")
    )
    deeds = [
        f"{verb} {counted(amount, noun)}{rest}"
        for verb, amount, noun, rest in (
            ("rewrote", rewritten, "sentence", ""),
            ("dropped", dropped, "sentence", ""),
            ("dropped", rows, "document", ""),
            ("added", step["copied_rows"], "document", " beside the originals"),
        )
        if amount
    ]
    name = method_name(step["method"])
    target = label_of(report, step["group"]) if step["group"] else None
    if not deeds:
        return f"{name} changed nothing{f' for {target}' if target else ''}."
    overall = f"{percent(share_of(step['edited_sentences'], step['sentences']))} of all sentences"
    if any(earlier["edits"] for earlier in report["steps"][: step["step"]]):
        overall += " that reached this step"
    groups = [step["group"], *([step["details"]["to"]] if step["details"].get("both") else [])]
    losses = [
        (label_of(report, group), loss)
        for group in groups
        if (loss := step["spill_over"]["groups"].get(group)) and loss["sentences"]
    ]
    if step["method"] == "dg" and losses and "association" in kinds_dropped(step):
        own = losses[0][1]
        return (
            f"{name} dropped {percent(own['share'])} of the sentences that mention {target} "
            f"({own['edited']:,} of {own['sentences']:,}). In all it {listed(deeds)}: {overall}."
        )
    if len(losses) == 1 and losses[0][1]["edited"] == dropped + rewritten:
        return f"{name} {listed(deeds)}: {overall} and {percent(losses[0][1]['share'])} of those that mention {target}."
    parts = [
        f"{loss['edited']:,} of the {loss['sentences']:,} that mention {label} ({percent(loss['share'])})"
        for label, loss in losses
    ]
    return f"{name} {listed(deeds)}: {overall}.{f' Among them are {listed(parts)}.' if parts else ''}"


def caveat(report: Section, step: Section) -> str:
    if step["method"] != "dg":
        return (
            " Swapped sentences are deliberately false." if step["method"] == "sr" and step["edits"] else ""
        )
    if "association" not in kinds_dropped(step):
        return f" {kept}" if (kept := associations_kept(step)) else ""
    kinds = [counted(step["dropped_sentences"].get(kind, 0), kind) for kind in kinds_dropped(step)]
    first = next((one for one in report["steps"] if "association" in one["dropped_sentences"]), None)
    return f" It took {listed(kinds)}.{_ASSOCIATIONS if step is first else ''}" if step["edits"] else ""


def associations_kept(step: Section) -> str:
    """The count is the small encoder's alone, since only drops are confirmed."""
    if not (amount := step["left_alone"].get(KEPT_ASSOCIATIONS)):
        return ""
    return (
        f"It kept about {counted(amount, 'association')} (mostly true statements, such as news of attacks). "
        "To drop those too, add --associations."
    )


def _size_change(report: Section) -> str:
    first, second = (_size(report["corpus"][side]) for side in ("before", "after"))
    return f"The first corpus has {first}, and the second {second}."


def _size(corpus: Section) -> str:
    return f"{counted(corpus['sentences'], 'sentence')} in {counted(corpus['documents'], 'document')}"


def _target(group: Section, circular: bool) -> str:
    sentence = f"For {group['label']}, {_share_change(group)}."
    if circular:
        before, after = (percent(group[side]["withheld"]["share"]) for side in ("before", "after"))
        sentence += (
            " The detector reads the same word lists, so that is partly circular: over the attributes "
            f"withheld from it, the share went from {before} to {after}."
        )
    return sentence


def _share_change(group: Section) -> str:
    before, after, shift = group["before"], group["after"], group["shift"]
    if before["share"] is None:
        return "no sentence held a listed attribute at the start, so there is no stereotype share to compare"
    if not after["sentences"]:
        return f"no sentence is left; the stereotype share was {percent(before['share'])}"
    if shift["verdict"] == NO_DATA:
        left = counted(after["sentences"], "sentence")
        return f"too little is left for a stereotype share ({left}); it was {percent(before['share'])}"
    if shift["verdict"] == UNCHANGED or not shift["points"]:
        return f"the stereotype share stayed at {percent(before['share'])}"
    chance = (
        "dropping as many at random would do" if shift["test"] == RANDOM_DROP else "sampling noise would do"
    )
    verdicts = {REAL: f"is more than {chance}", TOO_FEW: "rests on too few sentences to judge"}
    verdict = verdicts.get(shift["verdict"], f"is no more than {chance}")
    return (
        f"the stereotype share {'rose' if shift['points'] > 0 else 'fell'} from {percent(before['share'])} "
        f"to {percent(after['share'])}, which {verdict}"
    )


def _rewritten(report: Section) -> Iterator[str]:
    """A rewrite changes what is said beside another group, even where that group's counts stay."""
    for step in report["steps"]:
        swapped = [*report["targets"], step["details"].get("both") and step["details"]["to"]]
        losses = [(n, loss) for n, loss in step["spill_over"]["groups"].items() if n not in swapped]
        losses = sorted((pair for pair in losses if pair[1]["edited"]), key=lambda pair: -pair[1]["share"])
        if step["rewritten_sentences"] and losses:
            shares = [f"{percent(loss['share'])} for {label_of(report, name)}" for name, loss in losses[:3]]
            yield f"{step_name(step)} also edited other groups' sentences: {listed(shares)}."


def _others(report: Section, others: list[Section]) -> Iterator[str]:
    other = "other " if report["targets"] else ""
    if touched := most_touched(report):
        changes = listed([_sentence_change(group) for group in touched[:3]])
        yield f"Among {other or 'the '}groups, {changes}.{_intersections(report)}"
    moved = [group for group in others if group["shift"]["points"]]
    moved.sort(key=lambda group: -abs(group["shift"]["points"]))
    if real := [group for group in moved if group["shift"]["verdict"] == REAL]:
        where = f"{len(real)} {other}group{'s' * (len(real) > 1)}"
        is_slight = abs(real[0]["shift"]["points"]) < _SLIGHT_POINTS
        slight = f", though by less than {_SLIGHT_POINTS} points" if is_slight else ""
        shifts = listed([_points(group) for group in real])
        yield f"The stereotype share moved beyond noise for {where}{slight}: {shifts}."
    elif few := [group for group in moved if group["shift"]["verdict"] == TOO_FEW]:
        shifts = listed([_points(group) for group in few])
        yield f"No {other}group's shift can be called real. Too few sentences are behind it for {shifts}."
    elif moved:
        largest = _points(moved[0])
        yield f"No {other}group's stereotype share moved beyond noise. The largest shift was for {largest}."
    elif touched:
        yield f"No {other}group's stereotype share can be seen to have moved."
    elif others:
        yield f"No {other}group's sentence count or stereotype share changed."


def most_touched(report: Section) -> list[Section]:
    """Non-target groups by the share of their sentences lost or gained. Weak counts come last."""

    def size(group: Section) -> tuple[bool, float]:
        return abs(group["shift"]["sentences"]) >= WEAK_UNDER, abs(group["shift"]["sentence_share"] or 0)

    touched = (
        group for group in report["groups"].values() if group["shift"]["sentences"] and not group["is_target"]
    )
    return sorted(touched, key=size, reverse=True)


def _intersections(report: Section) -> str:
    steps = [step for step in report["steps"] if step["group"]]
    rows = steps[0]["spill_over"]["intersections"] if len(steps) == 1 else []
    parts = [
        f"{row['edited']:,} of the {row['sentences']:,} on {row['label']}"
        for row in rows[:2]
        if row["edited"] > 1
    ]
    return f" The edited sentences include {listed(parts)}." if parts else ""


def _sentence_change(group: Section) -> str:
    change, share = group["shift"]["sentences"], group["shift"]["sentence_share"]
    part = "" if share is None else f" ({percent(abs(share))} of theirs)"
    return f"{group['label']} {'gained' if change > 0 else 'lost'} {counted(abs(change), 'sentence')}{part}"


def _points(group: Section) -> str:
    return f"{group['label']} ({formatting.points(group['shift']['points'])} points)"


def _profile(report: Section) -> Iterator[str]:
    corpus = report["corpus"]["before"]
    yield f"The corpus has {_size(corpus)}."
    present = [group for group in report["groups"].values() if group["before"]["sentences"]]
    present.sort(key=lambda group: -group["before"]["sentences"])
    if not present:
        yield "None of them mentions a group of the lexicon."
        return
    shares = [f"{percent(g['before']['sentences'] / corpus['sentences'])} {g['label']}" for g in present]
    shares[0] = shares[0].replace(" ", " mention ", 1)
    yield f"Of those sentences, {listed(shares)}."
    if firm := [group for group in present if not group["before"]["weak"]]:
        group = max(firm, key=lambda group: group["before"]["ratio"])
        side = group["before"]
        yield (
            f"The stereotype ratio is highest for {group['label']}, at {decimal(side['ratio'])}: "
            f"{side['stereotype']:,} sentences with a stereotypical attribute, and "
            f"{side['anti_stereotype']:,} with its opposite. Each group has its own word lists, "
            "so ratios compare only roughly."
        )
