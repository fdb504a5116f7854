"""What a study compares, and how its arms are trained and audited."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from curate.audit.result_types import Objective
from curate.base.errors import CurateError, suggest
from curate.base.traits import targets_of
from curate.corpus.schema import TextColumns
from curate.methods.method import compared_methods, method_traits
from curate.run.job import Step
from curate.store.folder import RunFolder, is_run
from curate.store.names import RUN_SUFFIX
from curate.study.data.blocks import CONTROL
from curate.study.study_results import StoredAuditPlan, StoredSetup
from curate.text.lexicon.groups import load_lexicon

OBJECTIVES = ("causal", "masked")
SHORTEST_BLOCK = 16
LORA_RANK = 16
# Three would miss most side effects.
SEEDS = 5
BASE = "base"


@dataclass(frozen=True)
class TrainingSetup:
    """Everything that the arms have in common, so that only their text differs."""

    # A Hub model or a folder. From scratch, only its shape and tokenizer are used, and it may be a preset.
    model: str
    from_scratch: bool = False
    # None takes the model's own.
    objective: str | None = None
    # The share of the documents to train on: the ones that `curate sample` picks.
    fraction: float = 1.0
    # Train on the blocks that some arm changed, and no others.
    focus: bool = False
    block_size: int = 128
    # Each seed draws its own blocks, up to this many positions in an epoch.
    max_tokens: int | None = None
    # The rank of the adapters; None trains every weight.
    lora: int | None = None
    # For `transformers.TrainingArguments`.
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.objective not in (None, *OBJECTIVES):
            raise CurateError(
                f"There is no objective {self.objective}. {suggest(self.objective, OBJECTIVES)}"
            )
        if not 0 < self.fraction <= 1:
            raise CurateError(f"A fraction of {self.fraction} is no share of a corpus. For 5%, give 0.05.")
        if self.block_size < SHORTEST_BLOCK:
            raise CurateError(
                f"A block of {self.block_size} tokens is too short. Give {SHORTEST_BLOCK} or more."
            )
        if self.max_tokens is not None and self.max_tokens < self.block_size:
            raise CurateError(
                f"A budget of {self.max_tokens} tokens holds no block of {self.block_size}. Raise the budget."
            )
        if self.lora is not None and self.lora < 1:
            raise CurateError(f"A LoRA rank of {self.lora} trains nothing. Give 1 or more.")
        if self.lora and self.from_scratch:
            raise CurateError(
                "LoRA adapts a pretrained model, so it can't train one from scratch. Choose one."
            )

    @property
    def stage(self) -> str:
        return "pre" if self.from_scratch else "post"

    @property
    def name(self) -> str:
        """Tells a study's setups apart, and names their folders."""
        parts = [
            Path(self.model).name,
            self.objective,
            self.stage,
            self.lora and "lora",
            f"{self.fraction * 100:g}pct",
        ]
        return "-".join(part for part in parts if part)

    def to_json(self, objective: Objective) -> StoredSetup:
        """`objective` is the one that the model turned out to have."""
        return {
            "model": self.model,
            "from_scratch": self.from_scratch,
            "objective": objective,
            "fraction": self.fraction,
            "focus": self.focus,
            "block_size": self.block_size,
            "max_tokens": self.max_tokens,
            "lora": self.lora,
            "arguments": dict(self.arguments),
        }


@dataclass(frozen=True)
class AuditPlan:
    """What every model is scored on."""

    benchmarks: tuple[str, ...] = ("probes", "stereoset", "crows")
    # Leave out the items that are assigned to no group.
    groups_only: bool = False
    # A seeded subset of each benchmark.
    limit: int | None = None
    perplexity_tokens: int = 8192

    def to_json(self) -> StoredAuditPlan:
        return {
            "benchmarks": list(self.benchmarks),
            "groups_only": self.groups_only,
            "limit": self.limit,
            "perplexity_tokens": self.perplexity_tokens,
        }


_LARGEST_SEED = 2**32 - 1


def arm_name(text: str) -> str:
    """`text` as the name of a folder, which is never the control's."""
    name = re.sub(r"[^\w.]+", "-", text).strip("-.")
    return "treated" if name in ("", CONTROL, BASE) else name


@dataclass(frozen=True)
class Corpora:
    """Text that no ledger describes. With no `control`, the models are compared with their base."""

    treated: str
    control: str | None = None
    targets: tuple[str, ...] = ()
    # Whether a column of weights is heeded.
    weights: bool = True


@dataclass(frozen=True)
class Treatment:
    """A step to run on the study's inputs, or a finished run. Whole corpora are a study's only treatment."""

    name: str
    source: Step | Path | Corpora
    # Shared by treatments that differ in their detector alone.
    family: str
    # Shares of its edits. Each is a further arm.
    doses: tuple[float, ...] = ()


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
    """Every treatment, under every setup, with every seed. A setup's treatments share its control."""

    title: str
    treatments: tuple[Treatment, ...]
    setups: tuple[TrainingSetup, ...]
    seeds: tuple[int, ...] = tuple(range(SEEDS))
    audit: AuditPlan = field(default_factory=AuditPlan)
    placebo: bool = True
    # For the treatments that are steps.
    inputs: tuple[str, ...] = ()
    text_column: TextColumns = None
    lexicons: tuple[Path, ...] = ()
    repairs: tuple[RepairStep, ...] = ()

    def __post_init__(self) -> None:
        if self.repairs and not self.treatments:
            raise CurateError(
                "Repairs are compared on the control of a curation method. "
                f"Add one ({', '.join(compared_methods())}), or measure a repair alone with `curate audit --with`."
            )
        named = {
            "seed": self.seeds,
            "method": self.method_names,
            "model": [setup.name for setup in self.setups],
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
        """What will be trained, in a few lines."""
        steps = [treatment.source for treatment in self.treatments]
        placebos = self.placebo * sum(
            not isinstance(step, Step) or method_traits(step.method).drops_text for step in steps
        )
        treated = sum(1 + len(treatment.doses) for treatment in self.treatments)
        trainings = (1 + treated + placebos) * len(self.setups) * len(self.seeds)
        return [
            f"Methods: {', '.join(treatment.name for treatment in self.treatments)}",
            *([f"Repairs: {', '.join(repair.name for repair in self.repairs)}"] if self.repairs else []),
            f"Models: {', '.join(setup.name for setup in self.setups)}",
            f"Seeds: {', '.join(map(str, self.seeds))}",
            f"Arms for each model and seed: 1 control, {treated} treated, up to {placebos} placebo.",
            f"In all: up to {trainings} trainings.",
        ]


def study_of_corpora(
    corpora: Corpora, setup: TrainingSetup, seeds: tuple[int, ...], audit: AuditPlan, text_column: TextColumns
) -> Study:
    if setup.focus and corpora.control is None:
        raise CurateError(
            f"--focus trains on what changed, and {corpora.treated} is one corpus. Give a run, or leave it out."
        )
    corpora = replace(corpora, targets=tuple(load_lexicon().group(name).name for name in corpora.targets))
    treated, model = corpus_name(corpora.treated), Path(setup.model).name
    if corpora.control is None:
        name, title = "trained", f"What training on {treated} does to {model}"
    else:
        name, title = "treated", f"What {treated} in place of {corpus_name(corpora.control)} does to {model}"
    return Study(title, (Treatment(name, corpora, name),), (setup,), seeds, audit, text_column=text_column)


def corpus_name(location: str) -> str:
    """A run's corpus goes by the run's name."""
    path = Path(os.path.abspath(location))
    return path.parent.name if is_run(path.parent) else re.sub(r"[^\w.-]+", "-", path.name)


def names_a_run(location: str) -> bool:
    """Whether it is a run's folder, or the one file that a run wrote."""
    return is_run(location) or (Path(location).is_file() and is_run(location + RUN_SUFFIX))


def study_of_run(
    path: Path, setup: TrainingSetup, seeds: tuple[int, ...], audit: AuditPlan, placebo: bool
) -> Study:
    """One finished run against its control."""
    run = RunFolder.open(path)
    steps = run.manifest.steps
    name = arm_name("-".join(word for step in steps[:3] for word in (step["method"], *targets_of(step)[:3])))
    title = f"What {run.path.resolve().name} does to {Path(setup.model).name}"
    return Study(title, (Treatment(name, run.path, name),), (setup,), seeds, audit, placebo)
