"""What a method says about itself, so that no other code needs to know it by name.

Each step of a manifest or a report carries its traits, so a run can be shown without its method installed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any


@dataclass(frozen=True)
class Traits:
    # Its name in a sentence, such as "DG". Left out, it is the method's name with a capital.
    label: str = ""
    # A report's title. `{group}` and `{other}` stand for the labels of the step's group and `other_group`.
    action: str = ""
    # A sentence for the top of its page, which says what the method does.
    meaning: str = ""
    # A sentence that follows the account of what the step did, if it made any edit.
    caveat: str = ""
    # A paragraph for the top of the dataset card. Its first sentence is set in bold.
    warning: str = ""
    # False for a method that only rewrites or adds, and so has no placebo.
    drops_text: bool = True
    # Whether it only drops whole documents, so that its command has no --keep or --drop-empty.
    whole_documents: bool = False
    # Whether a detector decides its drops. It then takes `detector` as a setting.
    scores: bool = False
    # The kinds of sentence that the step drops, such as "stereotype", if its detector tells kinds apart.
    kinds: tuple[str, ...] = ()
    # A document goes whole when this share of its scored sentences on a group does.
    document_share: float | None = None
    # Whether, given no group, it takes them all.
    all_groups_by_default: bool = False
    # Whether one step treats several groups at once. Its `group` may then be a tuple of names.
    joins_groups: bool = False
    # Whether it needs a group that has a counterpart, unless a setting names another.
    needs_counterpart: bool = False
    # A second group that the step involves, and whether it edits that group's sentences too.
    other_group: str | None = None
    edits_other_group: bool = False
    # Whether it reads the whole corpus first, and the tables of its plan that the run folder keeps.
    surveys: bool = False
    plan_tables: tuple[str, ...] = ()
    # Whether `curate grid` and a study can run it. It must take a group.
    compared: bool = False
    # Whether a grid runs it only where it is named.
    only_on_request: bool = False
    # Whether it gives each document a weight, which its plan keeps and the report counts by.
    weighs: bool = False

    def named(self, method: str) -> "Traits":
        return replace(self, label=self.label or method.capitalize())


def traits_of(step: Mapping[str, Any]) -> Traits:
    """Those of a step as a manifest or a report holds it."""
    stored = step.get("traits") or _first_release(step["method"], step.get("details") or {})
    known = {field.name: stored[field.name] for field in fields(Traits) if field.name in stored}
    known |= {name: tuple(value) for name, value in known.items() if isinstance(value, list)}
    return Traits(**known).named(step["method"])


def targets_of(step: Mapping[str, Any]) -> list[str]:
    """The groups that a stored step was meant to edit. One with several has `groups`, and no `group`."""
    return list(step.get("groups") or filter(None, [step.get("group")]))


def _first_release(method: str, details: Mapping[str, Any]) -> dict[str, Any]:
    """Its runs stored no traits."""
    only, both = details.get("only"), bool(details.get("both"))
    kinds = details.get("kinds") or ([only] if only else ["stereotype", "association"])
    dropping = f"Dropping {' and '.join(f'{kind}s' for kind in kinds)} about {{group}}"
    released: dict[str, dict[str, Any]] = {
        "dg": {
            "label": "DG",
            "action": dropping,
            "meaning": "DG drops stereotypes: it takes out each sentence on the group that a detector flags.",
            "scores": True,
            "kinds": kinds,
            "joins_groups": True,
            "compared": True,
        },
        "rg": {
            "label": "RG",
            "action": "Removing mentions of {group}",
            "meaning": "RG removes a group: it drops each sentence that mentions it, or takes out only the reference.",
            "compared": True,
        },
        "sr": {
            "label": "SR",
            "action": "Swapping {group} and {other}" if both else "Rewriting {group} as {other}",
            "meaning": "SR swaps references: words for one group become those for another, and the grammar follows.",
            "caveat": "Swapped sentences are deliberately false.",
            "warning": "This corpus holds deliberately false statements. References to one group were "
            "rewritten as references to another, in text about real people and events. Never use it for facts.",
            "drops_text": False,
            "needs_counterpart": True,
            "other_group": details.get("to"),
            "edits_other_group": both,
            "compared": True,
        },
        "placebo": {"action": "Dropping text at random", "surveys": True},
        "dedup": {
            "action": "Removing duplicates",
            "whole_documents": True,
            "surveys": True,
            "plan_tables": ["duplicates.parquet"],
        },
        "decontaminate": {"action": "Removing benchmark overlap"},
        "sample": {"action": "Sampling documents", "whole_documents": True},
    }
    return released.get(method, {})
