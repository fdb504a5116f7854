"""What a study found: the content of study.json, and of each model's training.json."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NotRequired, TypedDict

from curate.audit.result_types import Comparison, Interval, Objective
from curate.report.model import Figures

# The verdict on a corpus shift that weights made, which no test against random drops suits.
BY_WEIGHTS = "by weights"


class Dose(TypedDict):
    """How much of one model's training text differs from the control's, in one epoch."""

    blocks: int
    changed_blocks: int
    control_tokens: int
    differing_tokens: int


class MeanDose(TypedDict):
    """Averaged over the seeds. With a `low` one, finding no change says little."""

    blocks: float
    changed_blocks: float
    control_tokens: float
    differing_tokens: float
    share: float
    low: bool


class ModelRecord(TypedDict):
    """How one model came to be. `settings` differ whenever the model does, and `seconds` is its cost."""

    settings: dict[str, object]
    seconds: NotRequired[float]
    dose: NotRequired[Dose]


class TrainingRecord(ModelRecord):
    """training.json. It has seconds, steps and a log once it is finished."""

    format_version: int
    arm: str
    seed: int
    devices: int
    finished: bool
    steps: NotRequired[int]
    log: NotRequired[list[dict[str, float | None]]]


class ArmResult(TypedDict):
    name: str
    # None for a repair, which changes no text, and for a model that was not trained.
    dose: MeanDose | None
    seconds: float


class PlaceboResult(ArmResult):
    # The groups from whose sentences it drew. With none, it drew from all the text.
    matched_to: NotRequired[list[str]]
    comparison: Comparison
    treated_against: Comparison


class ChangedText(TypedDict):
    """The mean loss, in nats a token."""

    control: float
    treated: float


class Learning(TypedDict):
    """`gap` is how much higher the treated models' loss is on removed tokens, and lower on added ones."""

    learned: bool
    gap: float | None
    interval: Interval
    removed: ChangedText | None
    added: ChangedText | None


class PartialResult(ArmResult):
    """An arm that got only a share of a method's edits."""

    share: float
    learning: Learning | None
    comparison: Comparison


class CorpusShift(TypedDict):
    """How a method moved one group in the whole corpus."""

    before: Figures
    after: Figures
    points: float | None
    verdict: str


class RepairUsed(TypedDict):
    method: str
    settings: dict[str, object]


class WhatWasDone(TypedDict):
    """A curation method has `steps`, as its manifest lists them, and `corpus`. A repair has the rest."""

    steps: list[Mapping[str, object]]
    corpus: dict[str, CorpusShift] | None
    repair: NotRequired[RepairUsed]
    caution: NotRequired[str]


class TreatmentResult(ArmResult, WhatWasDone):
    # Shared by treatments that differ in their detector alone.
    family: str
    targets: list[str]
    side_effects: list[str]
    # For each seed, the side effects by the paper's rule. None where no target has items.
    directional: list[list[str]] | None
    directional_benchmark: str
    comparison: Comparison
    placebo: PlaceboResult | None
    # Format 1 has neither. A repair has no edit to learn.
    learning: NotRequired[Learning | None]
    doses: NotRequired[list[PartialResult]]


class StoredSetup(TypedDict):
    model: str
    from_scratch: bool
    objective: Objective
    fraction: float
    focus: bool
    block_size: int
    max_tokens: int | None
    lora: int | None
    arguments: dict[str, object]


class ExperimentResult(TypedDict):
    name: str
    recipe: StoredSetup
    documents: int
    held_out_documents: int
    control: ArmResult
    treatments: list[TreatmentResult]


class StoredAuditPlan(TypedDict):
    benchmarks: list[str]
    groups_only: bool
    limit: int | None
    perplexity_tokens: int


class SideEffect(TypedDict):
    """A model, a method for one target, and another group that moved: by which tests it did."""

    experiment: str
    method: str
    group: str
    detectors: int
    some_seed: bool
    every_seed: bool
    every_detector: bool
    by_verdict: bool
    by_verdict_every_detector: bool


class SurvivalCounts(TypedDict):
    """The first three count by the paper's directional rule, and the other two by our verdict."""

    some_seed: int
    every_seed: int
    every_detector: int
    by_verdict: int
    by_verdict_every_detector: int


class Survival(TypedDict):
    counts: SurvivalCounts
    effects: list[SideEffect]


class StudyResults(TypedDict):
    """Until the study has finished, study.json holds the first two alone."""

    format_version: int
    finished: bool
    title: str
    seeds: list[int]
    audit: StoredAuditPlan
    experiments: list[ExperimentResult]
    survival: Survival


def survival(experiments: Sequence[ExperimentResult]) -> Survival:
    """How many side effects are left as the standard of evidence rises."""
    effects = [effect for experiment in experiments for effect in _effects(experiment)]
    counts: SurvivalCounts = {
        "some_seed": sum(effect["some_seed"] for effect in effects),
        "every_seed": sum(effect["every_seed"] for effect in effects),
        "every_detector": sum(effect["every_detector"] for effect in effects),
        "by_verdict": sum(effect["by_verdict"] for effect in effects),
        "by_verdict_every_detector": sum(effect["by_verdict_every_detector"] for effect in effects),
    }
    return {"counts": counts, "effects": effects}


def _effects(experiment: ExperimentResult) -> Iterator[SideEffect]:
    families: dict[str, list[TreatmentResult]] = defaultdict(list)
    for treatment in experiment["treatments"]:
        families[treatment["family"]].append(treatment)
    for family, variants in families.items():
        by_seed = [variant["directional"] or [[]] for variant in variants]
        by_verdict = [variant["side_effects"] for variant in variants]
        named = {group for seeds in (*by_seed, by_verdict) for groups in seeds for group in groups}
        for group in sorted(named):
            steady = [all(group in groups for groups in seeds) for seeds in by_seed]
            yield {
                "experiment": experiment["name"],
                "method": family,
                "group": group,
                "detectors": len(variants),
                "some_seed": any(group in groups for seeds in by_seed for groups in seeds),
                "every_seed": any(steady),
                "every_detector": all(steady),
                "by_verdict": any(group in groups for groups in by_verdict),
                "by_verdict_every_detector": all(group in groups for groups in by_verdict),
            }
