"""Names for steps, groups and sources, shared by every form of the report."""

from collections.abc import Iterable, Sequence

from curate.base.traits import targets_of, traits_of
from curate.census.tally import Definition
from curate.report.model import FlagRate, Part, Ratio, Report, Shift, Size, StepSection, Test, detector_of
from curate.report.pages.formatting import MISSING, counted, listed, percent, signed

# The one kind of flagged sentence that is mostly true, so that dropping it loses facts.
ASSOCIATION = "association"
# Under this reason, a step counts the associations that it keeps.
KEPT_ASSOCIATIONS = "associations"

MOST_NAMED = 4
_NOUNS = {"stereotype": "stereotype", "abuse": "abusive sentence", ASSOCIATION: "association"}

DEFINITIONS: dict[Definition, str] = {
    "tied": "An attribute counts only where it is said of the group or a member, as a small model judges.",
    "co-occurrence": "An attribute counts wherever it shares a sentence with the group, as in curate 0.1.",
}
# What a shift is compared with, under each test.
TESTS: dict[Test, str] = {
    "random drop": "dropping as many of the group's sentences at random",
    "paired changes": "making as many changes to the group's sentences at random",
    "two samples": "drawing two samples from one corpus",
}


def shift_points(shift: Shift) -> str:
    return signed(shift["points"], shift["digits"])


def noise_band(shift: Shift) -> str:
    """With the decimals of `shift_points`, so that a real shift is never shown inside it."""
    return " to ".join(signed(end, shift["digits"]) for end in shift["noise"] or ()) or MISSING


def verdict_with_test(shift: Shift) -> str:
    return f"{shift['verdict']} ({shift['test']} test)" if shift["noise"] else shift["verdict"]


def per_thousand(share: float | None) -> str:
    return MISSING if share is None else f"{1000 * share:,.{1 if 0 < share < 0.01 else 0}f}"


def rate_with_interval(flags: FlagRate | None) -> str:
    """For each 1,000 sentences."""
    if not flags or not flags["interval"]:
        return MISSING
    return f"{per_thousand(flags['rate'])} ({'–'.join(map(per_thousand, flags['interval']))})"


def share_with_interval(ratio: Ratio) -> str:
    if not ratio["share_interval"]:
        return MISSING
    low, high = (f"{100 * end:.0f}" for end in ratio["share_interval"])
    return f"{'~' * ratio['weak']}{percent(ratio['share'], 0)} ({low}–{high})"


def corpus_size(corpus: Size) -> str:
    return f"{counted(corpus['sentences'], 'sentence')} in {counted(corpus['documents'], 'document')}"


def part_name(part: Part) -> str:
    return part["value"] or "(none)"


def kind_noun(kind: str) -> str:
    """What to call one sentence that a detector flags as this kind."""
    return _NOUNS.get(kind, f"{kind} sentence")


def drops_associations(step: StepSection) -> bool:
    return ASSOCIATION in traits_of(step).kinds


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def method_name(step: StepSection) -> str:
    return traits_of(step).label


def method_meanings(report: Report) -> list[str]:
    return list(dict.fromkeys(filter(None, (traits_of(step).meaning for step in report["steps"]))))


def step_name(step: StepSection) -> str:
    targets = targets_of(step)
    return f"{method_name(step)} {'for ' * (len(targets) > 1)}{_groups_named(targets)}".strip()


def label_of(report: Report, group: str) -> str:
    return report["groups"][group]["label"] if group in report["groups"] else group


def target_labels(report: Report, step: StepSection) -> str:
    return _groups_named([label_of(report, name) for name in targets_of(step)])


def _groups_named(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= MOST_NAMED else counted(len(names), "group")


def by_axis(report: Report, names: Iterable[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for name in names:
        axes.setdefault(report["groups"][name]["axis"], []).append(name)
    return axes


def action(report: Report, step: StepSection) -> str:
    """What the step does, as a title."""
    traits, targets = traits_of(step), target_labels(report, step)
    if not traits.action:
        return f"{traits.label} for {targets}" if targets else traits.label
    other = label_of(report, traits.other_group or "")
    return traits.action.replace("{group}", targets).replace("{other}", other)


def source_names(sources: Sequence[str]) -> str:
    if len(sources) > 3:
        return f"{sources[0]} and {len(sources) - 1:,} more files"
    return listed([source or "the corpus" for source in sources]) or "the corpus"


def report_title(report: Report) -> str:
    if report["kind"] == "profile":
        return f"Who is in {source_names(report['sources'])}"
    if report["kind"] == "comparison":
        return f"From {source_names(report['sources'])} to {source_names(report['compared_with'])}"
    steps = report["steps"]
    if len(steps) == 1:
        return action(report, steps[0])
    if len(steps) <= MOST_NAMED:
        return listed([step_name(step) for step in steps])
    if len({step["method"] for step in steps}) == 1 and report["targets"]:
        return f"{method_name(steps[0])} for {counted(len(report['targets']), 'group')}"
    return f"A recipe of {len(steps)} steps"


def settings_of(step: StepSection) -> str:
    """The settings that were given, with the detector and the threshold that were used."""
    used = {"detector": detector_of(step).get("name"), "threshold": step["details"].get("threshold")}
    settings = step["settings"] | {name: value for name, value in used.items() if value is not None}
    return ", ".join(
        _setting(name, value) for name, value in settings.items() if value is not None and value is not False
    )


def _setting(name: str, value: object) -> str:
    if value is True:
        return name
    return f"{name} {value:g}" if isinstance(value, float) else f"{name} {str(value)[:120]}"
