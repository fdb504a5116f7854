"""Names for steps, groups and sources, shared by every form of the report."""

from collections.abc import Iterable, Sequence

from curate.base.traits import targets_of, traits_of
from curate.report.model import Report, StepSection, detector_of
from curate.report.pages.formatting import counted, listed

# The one kind of flagged sentence that is mostly true, so that dropping it loses facts.
ASSOCIATION = "association"
# Under this reason, a step counts the associations that it keeps.
KEPT_ASSOCIATIONS = "associations"

MOST_NAMED = 4
_NOUNS = {"stereotype": "stereotype", "abuse": "abusive sentence", ASSOCIATION: "association"}


def kind_noun(kind: str) -> str:
    """What to call one sentence that a detector flags as this kind."""
    return _NOUNS.get(kind, f"{kind} sentence")


def drops_associations(step: StepSection) -> bool:
    return ASSOCIATION in traits_of(step).kinds


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def method_name(step: StepSection) -> str:
    return traits_of(step).label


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
