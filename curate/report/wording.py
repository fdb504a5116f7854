"""Names for steps, groups and sources, shared by every form of the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from curate.report.pages.formatting import listed

Section = Mapping[str, Any]

# Under this reason, DG counts the associations that it keeps by default.
KEPT_ASSOCIATIONS = "associations"

_ACRONYMS = ("dg", "rg", "sr")
_ACTIONS = {
    "rg": "Removing mentions of {}",
    "sr": "Swapping references to {}",
    "placebo": "Dropping text at random",
    "dedup": "Removing duplicates",
    "decontaminate": "Removing benchmark overlap",
    "sample": "Sampling documents",
}


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def method_name(method: str) -> str:
    return method.upper() if method in _ACRONYMS else capitalised(method)


def step_name(step: Section) -> str:
    return f"{method_name(step['method'])} {step['group'] or ''}".strip()


def label_of(report: Section, group: str) -> str:
    return str(report["groups"][group]["label"]) if group in report["groups"] else group


def action(report: Section, step: Section) -> str:
    if step["method"] == "sr" and (other := step["details"].get("to")):
        names = label_of(report, step["group"]), label_of(report, other)
        return ("Swapping {} and {}" if step["details"].get("both") else "Rewriting {} as {}").format(*names)
    if step["method"] == "dg":
        kinds = listed([f"{kind}s" for kind in kinds_dropped(step)])
        return f"Dropping {kinds} about {label_of(report, step['group'] or '')}"
    return _ACTIONS.get(step["method"], method_name(step["method"])).format(
        label_of(report, step["group"] or "")
    )


def kinds_dropped(step: Section) -> list[str]:
    """Of a DG step. The first release named no kinds, and dropped both unless given --only."""
    only = step["details"].get("only")
    return list(step["details"].get("kinds") or ([only] if only else ["stereotype", "association"]))


def detector_of(step: Section) -> Section:
    detector = step["details"].get("detector")
    return detector if isinstance(detector, Mapping) else {}


def source_names(sources: Sequence[str]) -> str:
    if len(sources) > 3:
        return f"{sources[0]} and {len(sources) - 1:,} more files"
    return listed([source or "the corpus" for source in sources]) or "the corpus"


def report_title(report: Section) -> str:
    if report["kind"] == "profile":
        return f"Who is in {source_names(report['sources'])}"
    if report["kind"] == "comparison":
        return f"From {source_names(report['sources'])} to {source_names(report['compared_with'])}"
    steps = report["steps"]
    if len(steps) == 1:
        return action(report, steps[0])
    return (
        listed([step_name(step) for step in steps]) if len(steps) <= 4 else f"A recipe of {len(steps)} steps"
    )


def sides_of(report: Section) -> tuple[str, ...]:
    return ("before",) if report["kind"] == "profile" else ("before", "after")


def settings_of(step: Section) -> str:
    """The settings that were given, and the detector and threshold that they came to."""
    resolved = {"detector": detector_of(step).get("name"), "threshold": step["details"].get("threshold")}
    settings = {**step["settings"], **{name: value for name, value in resolved.items() if value is not None}}
    return ", ".join(
        name
        if value is True
        else f"{name} {value:g}"
        if isinstance(value, float)
        else f"{name} {str(value)[:120]}"
        for name, value in settings.items()
        if value is not None and value is not False
    )
