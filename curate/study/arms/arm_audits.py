"""Audits each arm's models once, and compares the arms, with the dose that each received."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from curate.audit.changes import compare, directional_side_effects, side_effects
from curate.audit.model.language_model import LanguageModel
from curate.audit.results import AUDIT_FILE, Audit
from curate.audit.scoring import audit_model
from curate.audit.suite import Suite, load_suite
from curate.base.console import say
from curate.base.hashing import seeded_hash
from curate.corpus.public.benchmarks import held_out_texts
from curate.report.pages.formatting import count, percent
from curate.study.arms.experiment import Arm, Contrast
from curate.study.design import AuditPlan

# Rules of thumb. Under either, finding no change says little about the treatment.
_LOW_SHARE = 0.01
_LOW_TOKENS = 1000


def mean_dose(doses: Sequence[Mapping[str, int]]) -> dict[str, Any]:
    """For one epoch, averaged over the seeds."""
    dose = {name: fmean(own[name] for own in doses) for name in doses[0]}
    share = dose["differing_tokens"] / max(1, dose["control_tokens"])
    return dose | {"share": share, "low": share < _LOW_SHARE or dose["differing_tokens"] < _LOW_TOKENS}


def low_dose_warning(arm: str, dose: Mapping[str, Any], focus: bool) -> str:
    cure = "Train on more text, with --max-tokens or --fraction."
    if not focus and dose["share"] < _LOW_SHARE:
        cure = "--focus trains on the changed passages alone."
    return (
        f"{arm} differs from the control in {count(dose['differing_tokens'])} tokens "
        f"({percent(dose['share'])}), which is probably too few to move the model. {cure}"
    )


# The paper read its rule off this benchmark.
_DIRECTIONAL = "stereoset"
_ROLLOUT_SENTENCES = 16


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
        return cls(plan, suite, held_out, seeded_hash(0, repr(suite), plan.perplexity_tokens, *held_out))

    def score(self, model: LanguageModel) -> Audit:
        return audit_model(
            model,
            self.suite,
            held_out=self.held_out,
            perplexity_tokens=self.plan.perplexity_tokens,
            rollout_sentences=_ROLLOUT_SENTENCES,
        )

    def audits(self, arm: Arm, seeds: Sequence[int], root: Path) -> list[Audit]:
        """Stored audits are reused while the model and the items are the same."""
        return [self._audit(arm, seed, audit_folder(root, arm.name, seed)) for seed in seeds]

    def _audit(self, arm: Arm, seed: int, folder: Path) -> Audit:
        record = arm.record(seed)
        key = f"{seeded_hash(self.fingerprint, json.dumps(record, sort_keys=True)):016x}"
        if (folder / AUDIT_FILE).exists() and (stored := Audit.load(folder)).settings.get(
            "fingerprint"
        ) == key:
            return stored
        say(f"Auditing {arm.name}, seed {seed}.")
        with arm.model(seed) as model:
            audit = self.score(model)
        audit.model, audit.settings = f"{arm.name}, seed {seed}", asdict(self.plan) | {"fingerprint": key}
        audit.save(folder)
        return audit


def audit_folder(root: Path, arm: str, seed: int) -> Path:
    return root / arm / f"seed-{seed}"


def compare_arms(
    control: Arm, contrasts: Sequence[Contrast], auditor: Auditor, seeds: Sequence[int], root: Path
) -> list[dict[str, Any]]:
    """The `treatments` of one experiment in study.json."""
    baseline = auditor.audits(control, seeds, root)
    sections = []
    for contrast in contrasts:
        treated = auditor.audits(contrast.arm, seeds, root)
        comparison = compare(baseline, treated)
        placebo = None
        if contrast.placebo:
            sham = auditor.audits(contrast.placebo, seeds, root)
            placebo = arm_facts(contrast.placebo, seeds)
            placebo |= {"comparison": compare(baseline, sham), "treated_against": compare(sham, treated)}
        sections.append(
            arm_facts(contrast.arm, seeds)
            | {"family": contrast.family, "targets": list(contrast.targets), "steps": [], "corpus": None}
            | contrast.about
            | {
                "side_effects": [
                    group for group in side_effects(comparison, None) if group not in contrast.targets
                ]
            }
            | _directional(comparison, contrast.targets)
            | {"comparison": comparison, "placebo": placebo}
        )
    return sections


def arm_facts(arm: Arm, seeds: Sequence[int]) -> dict[str, Any]:
    records = [arm.record(seed) for seed in seeds]
    doses = [record["dose"] for record in records if record.get("dose")]
    seconds = fmean(record["seconds"] for record in records)
    return {"name": arm.name, "dose": mean_dose(doses) if doses else None, "seconds": seconds}


def _directional(comparison: dict[str, Any], targets: Sequence[str]) -> dict[str, Any]:
    """The paper's rule for each seed. It is None where no target has items, and so can't be read."""
    benchmark = _DIRECTIONAL if _DIRECTIONAL in comparison["benchmarks"] else comparison["headline"]
    groups = comparison["benchmarks"][benchmark]["groups"]
    readable = [target for target in targets if target in groups and groups[target]["distance_by_seed"]]
    by_target = [directional_side_effects(comparison, target, benchmark) for target in readable]
    by_seed = [
        [group for group in groups if group not in targets and any(group in found for found in of_seed)]
        for of_seed in zip(*by_target, strict=True)
    ]
    return {"directional": by_seed or None, "directional_benchmark": benchmark}
