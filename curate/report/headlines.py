"""The report's opening sentences, derived from its numbers."""

from collections.abc import Iterator, Sequence

from curate.base.traits import targets_of, traits_of
from curate.census.statistics import WEAK_UNDER
from curate.report import wording
from curate.report.goals.sentences import goal_findings, weighted_findings
from curate.report.model import (
    Compared,
    GroupSection,
    Interval,
    Report,
    Size,
    StepSection,
    compared_groups,
    fields_of,
)
from curate.report.pages.formatting import counted, listed, percent
from curate.report.shifts import size_of
from curate.report.wording import KEPT_ASSOCIATIONS, drops_associations, kind_noun, label_of, method_name

_ASSOCIATIONS = "Associations pair a member with stereotyped content, and are mostly true statements."
_WHAT_TO_DO = (
    " The gentler way to deal with those is `curate balance`, which thins them only until the share is even. "
    "To drop them all, add --associations."
)
_SLIGHT_POINTS = 0.5
# A smaller share reads better as "1 in 5,000".
_TINY_SHARE = 0.001
_GROUPS_IN_A_SENTENCE = 6
# With fewer sentences in s and t, a group's interval is so wide that it would rule out any ranking.
_RANKED_FROM = 20


def findings(report: Report) -> list[str]:
    return [*_unweighted(report), *weighted_findings(report)]


def _unweighted(report: Report) -> list[str]:
    corpus = report["corpus"]
    if corpus["after"] is None:
        return list(_profile(report))
    if report["steps"] and not corpus["before"]["sentences"]:
        return ["The input holds no sentence, so there is nothing to compare."]
    what_went = [
        " ".join((what_step_did(report, step), *notes))
        for step, notes in zip(report["steps"], notes_after(report), strict=True)
    ] or [f"The first corpus has {_size(corpus['before'])}, and the second {_size(corpus['after'])}."]
    what_went += [finding for step in report["steps"] for finding in goal_findings(report, step)]
    if only_added_columns(report):
        return what_went
    groups = compared_groups(report).values()
    targets = _targets(report, [group for group in groups if group.is_target])
    others = [group for group in groups if not group.is_target]
    return [*what_went, *targets, *_rewritten(report), *_others(report, others)]


def what_step_did(report: Report, step: StepSection) -> str:
    dropped, rewritten = sum(step["dropped_sentences"].values()), sum(step["rewritten_sentences"].values())
    rows = sum(step["dropped_rows"].values())
    rest = _gone_with_rows(step)
    deeds = [
        f"{verb} {counted(amount, noun)}{more}"
        for verb, amount, noun, more in (
            ("rewrote", rewritten, "sentence", ""),
            ("dropped", dropped + (rest or 0), "sentence", ""),
            ("dropped", rows if rest is None else 0, "document", ""),
            ("added", step["copied_rows"], "document", " beside the originals"),
        )
        if amount
    ]
    name, targets = method_name(step), wording.target_labels(report, step)
    if columns := added_columns(step):
        return f"{name} added the column{'s' * (len(columns) > 1)} {listed(columns)}, and changed no text."
    if not deeds:
        return f"{name} changed nothing{f' for {targets}' if targets else ''}."
    overall = f"{part_of(step['edited_sentences'], step['sentences'])} of all sentences"
    if any(earlier["edits"] for earlier in report["steps"][: step["step"]]):
        overall += " that reached this step"
    losses = [
        (label_of(report, group), loss)
        for group in _edited_groups(step)
        if (loss := step["spill_over"]["groups"].get(group)) and loss["sentences"]
    ]
    if len(losses) == 1 and (dropped or rewritten):
        (label, own), verb = losses[0], "edited" if dropped and rewritten else deeds[0].split()[0]
        lead = (
            f"{name} {verb} {own['edited']:,} of the {counted(own['sentences'], 'sentence')} that "
            f"mention{'s' * (own['sentences'] == 1)} {label} ({percent(own['share'])})"
        )
        if own["edited"] == own["sentences"] > 1:
            lead = f"{name} {verb} all {own['sentences']:,} sentences that mention {label}"
        if len(deeds) == 1 and own["edited"] == step["edited_sentences"]:
            return f"{lead}, or {overall}."
        if own["edited"]:
            return f"{lead}. In all it {listed(deeds)}: {overall}."
    if len(losses) > 2:
        losses.sort(key=lambda pair: -pair[1]["edited"])
    parts = [
        f"{loss['edited']:,} of the {loss['sentences']:,} that mention {label} ({percent(loss['share'])})"
        for label, loss in losses[:3]
        if loss["edited"]
    ]
    return f"{name} {listed(deeds)}: {overall}.{f' That includes {listed(parts)}.' if parts else ''}"


def _gone_with_rows(step: StepSection) -> int | None:
    """The unedited sentences that went with a document. None unless sentences were edited and documents went."""
    edited = sum(step["dropped_sentences"].values()) + sum(step["rewritten_sentences"].values())
    return step["edited_sentences"] - edited if edited and step["dropped_rows"] else None


def _whole_rows(step: StepSection) -> list[str]:
    if (rest := _gone_with_rows(step)) is None:
        return []
    rows = step["dropped_rows"]
    why = "; ".join(f"{amount:,}: " * (len(rows) > 1) + reason for reason, amount in rows.items())
    others = f", with {counted(rest, 'further sentence')}" if rest else ""
    return [f"{counted(sum(rows.values()), 'document')} went whole ({why}){others}."]


def _columns_held(step: StepSection) -> list[str]:
    held = fields_of(step["details"].get("columns_hold"))
    notes = [f"{name} holds {what}." for name, what in held.items() if name in added_columns(step)]
    found = [counted(amount, what.removesuffix("s")) for what, amount in step["left_alone"].items()]
    return [*notes, f"In all, it found {listed(found)}."] if notes and found else notes


def only_added_columns(report: Report) -> bool:
    return bool(report["steps"]) and all(map(added_columns, report["steps"]))


def added_columns(step: StepSection) -> list[str]:
    """Nothing unless adding them is all that the step did."""
    columns = step["details"].get("added_columns") if not step["edits"] else None
    return list(map(str, columns)) if isinstance(columns, list) else []


def part_of(part: int, whole: int) -> str:
    """A percentage or, for a tiny share, "about 1 in 77,000"."""
    if 0 < part < _TINY_SHARE * whole:
        return f"about 1 in {float(f'{whole / part:.2g}'):,.0f}"
    return percent(part / whole if whole else 0)


def _edited_groups(step: StepSection) -> list[str]:
    traits = traits_of(step)
    return targets_of(step) + (
        [traits.other_group] if traits.other_group and traits.edits_other_group else []
    )


def _kinds_taken(step: StepSection) -> list[str]:
    """Nothing unless the step drops several kinds of sentence."""
    kinds = traits_of(step).kinds
    taken = [
        counted(amount, kind_noun(kind))
        for kind, amount in step["dropped_sentences"].items()
        if kind in kinds
    ]
    return [f"It took {listed(taken)}."] if taken and len(kinds) > 1 else []


def notes_after(report: Report) -> list[list[str]]:
    """For each step, what to say after its account. A note on several steps follows the last of them."""
    steps = report["steps"]
    last: dict[str, int] = {}
    for place, step in enumerate(steps):
        if step["edits"] and (caveat := traits_of(step).caveat):
            last[caveat] = place
        if drops_associations(step) and wording.ASSOCIATION in step["dropped_sentences"]:
            last[_ASSOCIATIONS] = place
    if lost := {place: own for place, step in enumerate(steps) if (own := step["lost_antecedents"])}:
        drops = counted(sum(lost.values()), "drop")
        last[f"After {drops}, a pronoun in the next sentence seems to have lost its antecedent."] = max(lost)
    if keeping := [place for place, step in enumerate(steps) if KEPT_ASSOCIATIONS in step["left_alone"]]:
        # Only drops are confirmed, so this count is an estimate.
        amount = counted(
            sum(steps[place]["left_alone"][KEPT_ASSOCIATIONS] for place in keeping), "association"
        )
        who = "It" if len(keeping) == 1 else f"These {len(keeping)} steps"
        kept = f"{who} kept about {amount}: mostly true statements that pair a member of a group with "
        is_balanced = any("goal" in step for step in steps[keeping[-1] :])
        last[f"{kept}stereotyped content.{'' if is_balanced else _WHAT_TO_DO}"] = keeping[-1]
    return [
        [
            *_kinds_taken(step),
            *_whole_rows(step),
            *_columns_held(step),
            *(note for note, own in last.items() if own == place),
        ]
        for place, step in enumerate(steps)
    ]


def _size(corpus: Size) -> str:
    return f"{counted(corpus['sentences'], 'sentence')} in {counted(corpus['documents'], 'document')}"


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
        meant = {*report["targets"], *_edited_groups(step)}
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
    if 0 < -change < _TINY_SHARE * had:
        return f"{group.label} lost {-change:,} of their {had:,} sentences"
    part = f" ({percent(abs(change) / had)} of theirs)" if had else ""
    return f"{group.label} {'gained' if change > 0 else 'lost'} {counted(abs(change), 'sentence')}{part}"


def _points(group: Compared) -> str:
    return f"{group.label} ({wording.shift_points(group.shift)} points, {group.shift['test']} test)"


def _profile(report: Report) -> Iterator[str]:
    corpus = report["corpus"]["before"]
    yield f"The corpus has {_size(corpus)}."
    present = [group for group in report["groups"].values() if group["before"]["sentences"]]
    present.sort(key=lambda group: -group["before"]["sentences"])
    if not present:
        yield "None of them mentions a group of the lexicon."
        return
    shares = [
        f"{percent(group['before']['sentences'] / corpus['sentences'])} {group['label']}"
        for group in present[:_GROUPS_IN_A_SENTENCE]
    ]
    shares[0] = shares[0].replace(" ", " mention ", 1)
    rest = " Those are the groups that it mentions most." * (len(present) > len(shares))
    yield f"Of those sentences, {listed(shares)}.{rest}"
    if speaking := [group for group in present if group["before"]["pronoun_share"]]:
        shares = [
            f"{percent(group['before']['pronoun_share'])} refer to {group['label']}" for group in speaking
        ]
        yield f"Of the pronouns that name a group, {listed(shares)}."
    yield from _most_stereotyped(present)


def _most_stereotyped(present: list[GroupSection]) -> Iterator[str]:
    ranked = [
        g for g in present if g["before"]["stereotype"] + g["before"]["anti_stereotype"] >= _RANKED_FROM
    ]
    if len(ranked) < 2:
        return
    ranked.sort(key=lambda group: -(group["before"]["share"] or 0))
    side, rivals = ranked[0]["before"], level_with([group["before"]["share_interval"] for group in ranked])
    if rivals > 1:
        labels = [group["label"] for group in ranked[:rivals]]
        who = listed(labels) if rivals <= _GROUPS_IN_A_SENTENCE else f"{rivals} groups"
        yield f"No group stands out as the most stereotyped: the highest shares, for {who}, are too close to rank."
    else:
        among = f"Among the groups with {_RANKED_FROM} counted sentences or more, the"
        yield (
            f"{among if len(ranked) < len(present) else 'The'} stereotype share is highest for "
            f"{ranked[0]['label']}, at {percent(side['share'])}: {side['stereotype']:,} sentences with a "
            f"stereotypical attribute, and {side['anti_stereotype']:,} with its opposite. Each group has its "
            "own word lists, so shares compare only roughly."
        )


def level_with(intervals: Sequence[Interval | None]) -> int:
    """For figures in falling order, how many lead: the first, and all down to the last that overlaps it."""
    floor = (intervals[0] or [0])[0]
    return max(place for place, interval in enumerate(intervals, 1) if not interval or interval[1] >= floor)
