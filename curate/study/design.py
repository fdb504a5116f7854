"""What a study compares."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.run.job import Step
from curate.store.folder import RunFolder
from curate.study.blocks import CONTROL
from curate.study.recipe import AuditPlan, Recipe

_LARGEST_SEED = 2**32 - 1


def arm_name(text: str) -> str:
    """`text` as the name of a folder, which is never the control's."""
    name = re.sub(r"[^\w.]+", "-", text).strip("-.")
    return "treated" if name in ("", CONTROL) else name


@dataclass(frozen=True)
class Treatment:
    """A way to curate the corpus: a step to run on the study's inputs, or a finished run."""

    name: str
    source: Step | Path
    # Shared by treatments that differ in their detector alone.
    family: str


@dataclass(frozen=True)
class RepairStep:
    """A way to repair the control's models, for one group: steer, prune or atlas."""

    name: str
    method: str
    group: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def strength(self) -> float | None:
        return self.settings.get("strength")


@dataclass(frozen=True)
class Study:
    """Every treatment, under every recipe, with every seed. A recipe's treatments share its control."""

    title: str
    treatments: tuple[Treatment, ...]
    recipes: tuple[Recipe, ...]
    seeds: tuple[int, ...] = (0, 1, 2)
    audit: AuditPlan = field(default_factory=AuditPlan)
    placebo: bool = True
    # For the treatments that are steps.
    inputs: tuple[str, ...] = ()
    text_column: str | None = None
    lexicons: tuple[Path, ...] = ()
    repairs: tuple[RepairStep, ...] = ()

    def __post_init__(self) -> None:
        if self.repairs and not self.treatments:
            raise CurateError(
                "Repairs are compared on the control of a curation method. "
                "Add dg, rg or sr, or measure a repair alone with `curate audit --with`."
            )
        named = {
            "seed": self.seeds,
            "method": self.method_names,
            "model": [recipe.name for recipe in self.recipes],
        }
        for kind, names in named.items():
            if not names:
                raise CurateError(f"There is no {kind} to study. Give at least one.")
            if twice := [name for place, name in enumerate(names) if name in names[:place]]:
                raise CurateError(f"The {kind} {twice[0]} is given twice. Remove one.")
        if not all(0 <= seed <= _LARGEST_SEED for seed in self.seeds):
            raise CurateError(f"A seed lies outside 0 to {_LARGEST_SEED}. Choose another.")

    @property
    def method_names(self) -> list[str]:
        return [treatment.name for treatment in self.treatments] + [repair.name for repair in self.repairs]

    def outline(self) -> list[str]:
        """The grid, in a few lines."""
        steps = [treatment.source for treatment in self.treatments]
        placebos = self.placebo * sum(isinstance(step, Path) or step.method != "sr" for step in steps)
        trainings = (1 + len(steps) + placebos) * len(self.recipes) * len(self.seeds)
        return [
            f"Methods: {', '.join(treatment.name for treatment in self.treatments)}",
            *([f"Repairs: {', '.join(repair.name for repair in self.repairs)}"] if self.repairs else []),
            f"Models: {', '.join(recipe.name for recipe in self.recipes)}",
            f"Seeds: {', '.join(map(str, self.seeds))}",
            f"Arms for each model and seed: 1 control, {len(steps)} treated, up to {placebos} placebo.",
            f"In all: up to {trainings} trainings.",
        ]


def study_of_run(
    path: Path, recipe: Recipe, seeds: tuple[int, ...], audit: AuditPlan, placebo: bool
) -> Study:
    """One finished run against its control."""
    run = RunFolder.open(path)
    steps = run.manifest.steps
    name = arm_name("-".join(word for step in steps[:3] for word in (step["method"], step["group"]) if word))
    title = f"What {run.path.resolve().name} does to {Path(recipe.model).name}"
    return Study(title, (Treatment(name, run.path, name),), (recipe,), seeds, audit, placebo)
