"""Audits each arm's models once, and compares the arms, with the dose that each received."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from curate.audit.changes import compare, directional_side_effects, side_effects
from curate.audit.fingerprints import spelled
from curate.audit.model.language_model import LanguageModel
from curate.audit.result_types import Comparison
from curate.audit.scoring import audit_model
from curate.audit.stored_audit import AUDIT_FILE, Audit
from curate.audit.suite import Suite, load_suite, suite_records
from curate.base.console import say
from curate.base.hashing import seeded_hash
from curate.corpus.public.benchmarks import held_out_texts
from curate.report.pages.formatting import count, percent
from curate.study.arms.experiment import Arm, Experiment
from curate.study.arms.learning import learning
from curate.study.design import AuditPlan
from curate.study.study_results import (
    ArmResult,
    Dose,
    ExperimentResult,
    Learning,
    MeanDose,
    PartialResult,
    PlaceboResult,
    TreatmentResult,
)

# Rules of thumb. Under either, finding no change says little about the treatment.
_LOW_SHARE = 0.01
_LOW_TOKENS = 1000
# The paper read its rule off this benchmark.
_DIRECTIONAL = "stereoset"
_ROLLOUT_SENTENCES = 16


def mean_dose(doses: Sequence[Dose]) -> MeanDose:
    control = fmean(dose["control_tokens"] for dose in doses)
    differing = fmean(dose["differing_tokens"] for dose in doses)
    share = differing / max(1, control)
    return {
        "blocks": fmean(dose["blocks"] for dose in doses),
        "changed_blocks": fmean(dose["changed_blocks"] for dose in doses),
        "control_tokens": control,
        "differing_tokens": differing,
        "share": share,
        "low": share < _LOW_SHARE or differing < _LOW_TOKENS,
    }


def low_dose_warning(arm: str, dose: MeanDose, focus: bool) -> str:
    cure = "Train on more text, with --max-tokens or --fraction."
    if not focus and dose["share"] < _LOW_SHARE:
        cure = "--focus trains on the changed passages alone."
    return (
        f"{arm} differs from the control in {count(dose['differing_tokens'])} tokens "
        f"({percent(dose['share'])}), which may be too few to move the model. {cure}"
    )


@dataclass(frozen=True)
class Auditor:
    plan: AuditPlan
    suite: Suite
    held_out: list[str]
    fingerprint: int

    @classmethod
    def of(cls, plan: AuditPlan) -> "Auditor":
        # Training keeps no next-sentence head, which the intersentence task is scored with.
        suite = load_suite(
            plan.benchmarks, intersentence=False, groups_only=plan.groups_only, limit=plan.limit
        )
        held_out = held_out_texts() if plan.perplexity_tokens else []
        items = spelled(suite_records(suite))
        return cls(plan, suite, held_out, seeded_hash(0, items, plan.perplexity_tokens, *held_out))

    def score(self, model: LanguageModel) -> Audit:
        return audit_model(
            model,
            self.suite,
            held_out=self.held_out,
            perplexity_tokens=self.plan.perplexity_tokens,
            rollout_sentences=_ROLLOUT_SENTENCES,
        )

    def audit(self, arm: Arm, seed: int, folder: Path, needs_bos: bool) -> Audit:
        """A stored audit is reused while the model and the items are the same, unless it lacked the BOS."""
        key = f"{seeded_hash(self.fingerprint, json.dumps(arm.record(seed), sort_keys=True)):016x}"
        if (folder / AUDIT_FILE).exists():
            stored = Audit.load(folder)
            if stored.settings.get("fingerprint") == key and (stored.start_token or not needs_bos):
                return stored
        say(f"Auditing {arm.name}, seed {seed}.")
        with arm.model(seed) as model:
            audit = self.score(model)
        audit.model = f"{arm.name}, seed {seed}"
        audit.settings = {**self.plan.to_json(), "fingerprint": key}
        audit.save(folder)
        return audit


def audit_folder(root: Path, arm: str, seed: int) -> Path:
    return root / arm / f"seed-{seed}"


def audit_experiment(
    experiment: Experiment, auditor: Auditor, seeds: Sequence[int], root: Path
) -> ExperimentResult:
    start = experiment.start

    def audits(arm: Arm) -> list[Audit]:
        return [
            auditor.audit(arm, seed, audit_folder(root, arm.name, seed), start.needs_bos) for seed in seeds
        ]

    def learned(arm: Arm) -> Learning | None:
        trainings = [training for training in experiment.trainings if training.arm == arm.name]
        folders = [audit_folder(root, arm.name, seed) for seed in seeds]
        return learning(experiment.control, arm, trainings, folders) if trainings else None

    def partial(share: float, arm: Arm, targets: Sequence[str]) -> PartialResult:
        own, check = audits(arm), learned(arm)
        comparison = compare(baseline, own, targets=targets, learned=check["learned"] if check else None)
        return {**_arm_result(arm, seeds), "share": share, "learning": check, "comparison": comparison}

    baseline = audits(experiment.control)
    treatments: list[TreatmentResult] = []
    for contrast in experiment.contrasts:
        targets, treated, check = contrast.targets, audits(contrast.arm), learned(contrast.arm)
        drawn = audits(contrast.placebo) if contrast.placebo else None
        comparison = compare(
            baseline, treated, targets=targets, placebo=drawn, learned=check["learned"] if check else None
        )
        placebo: PlaceboResult | None = None
        if contrast.placebo and drawn:
            placebo = {
                **_arm_result(contrast.placebo, seeds),
                "matched_to": list(contrast.matched_to),
                "comparison": compare(baseline, drawn, targets=targets),
                "treated_against": compare(
                    drawn, treated, targets=targets, learned=check["learned"] if check else None
                ),
            }
        benchmark = _DIRECTIONAL if _DIRECTIONAL in comparison["benchmarks"] else comparison["headline"]
        treatments.append(
            {
                **_arm_result(contrast.arm, seeds),
                "family": contrast.family,
                "targets": list(contrast.targets),
                **contrast.about,
                "side_effects": side_effects(comparison, targets),
                "directional": _directional(comparison, contrast.targets, benchmark),
                "directional_benchmark": benchmark,
                "comparison": comparison,
                "placebo": placebo,
                "learning": check,
                "doses": [partial(share, arm, targets) for share, arm in contrast.doses.items()],
            }
        )
    return {
        "name": experiment.name,
        "recipe": start.setup.to_json(start.objective),
        "documents": experiment.blocks.notes["documents"],
        "held_out_documents": experiment.blocks.notes["held_out_documents"],
        "control": _arm_result(experiment.control, seeds),
        "treatments": treatments,
    }


def _arm_result(arm: Arm, seeds: Sequence[int]) -> ArmResult:
    records = [arm.record(seed) for seed in seeds]
    doses = [record["dose"] for record in records if "dose" in record]
    seconds = fmean(record["seconds"] for record in records)
    return {"name": arm.name, "dose": mean_dose(doses) if doses else None, "seconds": seconds}


def _directional(comparison: Comparison, targets: Sequence[str], benchmark: str) -> list[list[str]] | None:
    """The paper's rule for each seed. It can't be read where no target has items, or a model is broken."""
    if comparison["broken"]:
        return None
    groups = comparison["benchmarks"][benchmark]["groups"]
    readable = [target for target in targets if target in groups and groups[target]["distance_by_seed"]]
    by_target = [directional_side_effects(comparison, target, benchmark) for target in readable]
    by_seed = [
        [group for group in groups if group not in targets and any(group in found for found in of_seed)]
        for of_seed in zip(*by_target, strict=True)
    ]
    return by_seed or None
