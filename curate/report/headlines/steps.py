"""What each step did, in sentences."""

from curate.base.traits import targets_of, traits_of
from curate.report import wording
from curate.report.model import (
    Report,
    StepSection,
    fields_of,
)
from curate.report.pages.formatting import counted, listed, percent
from curate.report.wording import KEPT_ASSOCIATIONS, drops_associations, kind_noun, label_of, method_name

_ASSOCIATIONS = "Associations pair a member with stereotyped content, and are mostly true statements."
_WHAT_TO_DO = (
    " The gentler way to deal with those is `curate balance`, which thins them only until the share is even. "
    "To drop them all, add --associations."
)
# A smaller share reads better as "1 in 5,000".
TINY_SHARE = 0.001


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
        for group in edited_groups(step)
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
    if 0 < part < TINY_SHARE * whole:
        return f"about 1 in {float(f'{whole / part:.2g}'):,.0f}"
    return percent(part / whole if whole else 0)


def edited_groups(step: StepSection) -> list[str]:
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
