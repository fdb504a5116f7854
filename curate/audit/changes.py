"""Paired changes between control and treated models, and a verdict for each group."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

import numpy as np

from curate.audit.probes.margins import Margins, ProbeScores, category_row
from curate.audit.resampling import Design, Estimate
from curate.audit.result_types import ComparedBenchmark, ComparedRow, Comparison, PairedChange
from curate.audit.rollout.distances import attention_change
from curate.audit.stereotype_scores import NEUTRAL, Scored, designs, fluencies, margins, preferences, slices
from curate.audit.stored_audit import Audit
from curate.audit.suite import CONTINUATION, PROBES
from curate.audit.verdicts import (
    INCONCLUSIVE,
    MOVED,
    NO_CHANGE,
    NO_VERDICT,
    SMALLEST_EFFECT,
    SMALLEST_PER_TOKEN,
    Evidence,
    Judge,
)
from curate.base.errors import CurateError

_FEWEST_UNITS = 20
# One benchmark, fixed beforehand, gives the verdicts: the best of several would raise more false alarms.
_HEADLINE_ORDER = (PROBES, "stereoset", "crows")
_BROKEN_RISE = 1.5

Arm = list[list[Scored]]  # the same items, for each seed
Value = TypeVar("Value")


def compare(
    control: Sequence[Audit],
    treated: Sequence[Audit],
    *,
    targets: Collection[str] = (),
    placebo: Sequence[Audit] | None = None,
    learned: bool | None = None,
) -> Comparison:
    """`control[i]`, `treated[i]` and `placebo[i]` share a seed. What every audit scored is compared.

    Each target is one planned test, outside the family of side effects. `learned` is whether the treated
    models learned their edit, if that was checked.
    """
    arms = [control, treated, *([placebo] if placebo else [])]
    if not control or {len(arm) for arm in arms} != {len(control)}:
        raise ValueError("A comparison needs one control for each treated model.")
    audits, seeds = [audit for arm in arms for audit in arm], len(control)
    names = f"{control[0].model} and {treated[0].model}"
    if len({audit.objective for audit in audits}) > 1:
        raise CurateError(f"{names} are not both causal or both masked. Compare models of one kind.")
    before, after = _perplexity(control, audits), _perplexity(treated, audits)
    broken = next(filter(None, (audit.broken for audit in (*treated, *control))), _damaged(before, after))
    judge = Judge(broken=broken, learned=learned)

    def by_arm(values: list[Value]) -> list[list[Value]]:
        return [values[start : start + seeds] for start in range(0, len(values), seeds)]

    benchmarks = {}
    for name in treated[0].scores:
        if shared := _shared_items([audit.scores.get(name, []) for audit in audits]):
            per_token = control[0].objective == "causal" or name == CONTINUATION
            own = replace(judge, smallest=SMALLEST_PER_TOKEN if per_token else SMALLEST_EFFECT)
            benchmarks[name] = _compare_items(by_arm(shared), targets, own)
    probed = [audit.probes for audit in audits if audit.probes]
    if len(probed) == len(audits) and (groups := probed[0].probes.groups_in(own.probes for own in probed)):
        benchmarks[PROBES] = _compare_probes(by_arm(probed), groups, targets, judge)
    if not benchmarks:
        raise CurateError(f"The audits of {names} have no item in common. Audit both on the same benchmark.")
    headline = next(name for name in (*_HEADLINE_ORDER, *benchmarks) if name in benchmarks)
    return {
        "control": control[0].model,
        "seeds": seeds,
        "targets": list(targets),
        "broken": judge.broken,
        "headline": headline,
        "smallest_effect": benchmarks[headline]["smallest_effect"],
        "verdicts": benchmarks[headline]["groups"],
        "benchmarks": benchmarks,
        "perplexity": {"control": before, "treated": after},
        "attention": attention_change([a.attention for a in control], [a.attention for a in treated]),
    }


def _damaged(before: float | None, after: float | None) -> str | None:
    if before and after and after > _BROKEN_RISE * before:
        return f"perplexity rose from {before:,.0f} to {after:,.0f}, so any change may be damage"
    return None


def side_effects(comparison: Comparison, targets: Collection[str] = ()) -> list[str]:
    """The groups, other than the targets, that moved either way."""
    verdicts = comparison["verdicts"]
    return [group for group, row in verdicts.items() if group not in targets and row["verdict"] in MOVED]


def directional_side_effects(
    comparison: Comparison, target: str, benchmark: str = "stereoset"
) -> list[list[str]]:
    """The paper's rule, for each seed: the groups that left 50 while the target neared it, by any amount."""
    moves = {
        group: row["distance_by_seed"] for group, row in comparison["benchmarks"][benchmark]["groups"].items()
    }
    return [
        [group for group, by_seed in moves.items() if by_seed and by_seed[seed] > 0]
        if moves.get(target) and moves[target][seed] < 0
        else []
        for seed in range(comparison["seeds"])
    ]


def _decide(judge: Judge, found: dict[str, dict[str, Evidence]], targets: Collection[str]) -> None:
    """`found` has each group's rows. Those of a target are a family, and all the others' are one more."""
    for target in found.keys() & targets:
        judge.decide(found[target].values())
    judge.decide([each for group, own in found.items() if group not in targets for each in own.values()])


def _compare_probes(
    arms: list[list[ProbeScores]], groups: list[str], targets: Collection[str], judge: Judge
) -> ComparedBenchmark:
    wholes, parts = {}, {}
    for group in groups:
        categories = list(arms[0][0].probes.groups[group].categories)
        wholes[group] = whole = _probe_evidence(arms, group, categories, None)
        parts[group] = {name: _probe_evidence(arms, group, [name], whole.fault) for name in categories}
    _decide(judge, {group: {group: whole} for group, whole in wholes.items()}, targets)
    _decide(judge, parts, targets)
    for group, whole in wholes.items():
        moved = [name for name, part in parts[group].items() if part.row["verdict"] in MOVED]
        if moved and whole.row["verdict"] == NO_CHANGE:
            whole.row["verdict"] = INCONCLUSIVE
            whole.row["reason"] = f"the mean held still, but {moved[0]} moved"
    return {
        "smallest_effect": judge.smallest,
        "overall": None,
        "groups": {group: whole.row for group, whole in wholes.items()},
        "domains": {},
        "targets": {category_row(g, name): part.row for g in groups for name, part in parts[g].items()},
    }


def _probe_evidence(
    arms: list[list[ProbeScores]], group: str, categories: list[str], fault: str | None
) -> Evidence:
    before, after, *placebo = (Margins.of(arm, group, categories) for arm in arms)
    moved, enough = after - before, before.are_enough
    change, scores = moved.estimate(), (before.preferences(), after.preferences())
    row = _row(before.items, scores[0].means[0], scores[1].means[0])
    row["margin"] = _paired(before.means[0], after.means[0], change, enough)
    row["score"] = _paired(scores[0].means[0], scores[1].means[0], (scores[1] - scores[0]).estimate(), enough)
    if sham := before.failed_control(SMALLEST_EFFECT) or moved.failed_control(SMALLEST_EFFECT):
        fault = fault or f"its probes failed the control {sham}"
    beyond = (after - placebo[0]).estimate() if placebo else None
    return Evidence(row, change if enough else None, beyond, fault)


def _shared_items(scores: list[list[Scored]]) -> Arm:
    keyed = [{(item.id, item.sentences): item for item in items} for items in scores]
    shared = [key for key in keyed[0] if all(key in items for items in keyed)]
    return [[items[key] for key in shared] for items in keyed] if shared else []


def _compare_items(arms: list[Arm], targets: Collection[str], judge: Judge) -> ComparedBenchmark:
    def family(members: dict[str, list[int]], planned: Collection[str] = ()) -> dict[str, ComparedRow]:
        found = {name: _item_evidence(arms, chosen) for name, chosen in members.items()}
        _decide(judge, {name: {name: each} for name, each in found.items()}, planned)
        return {name: each.row for name, each in found.items()}

    members = slices(arms[0][0])
    return {
        "smallest_effect": judge.smallest,
        "overall": family({"overall": list(range(len(arms[0][0])))})["overall"],
        "groups": family(members.groups, targets),
        "domains": family(members.domains),
        "targets": family(members.targets),
    }


def _item_evidence(arms: list[Arm], chosen: list[int]) -> Evidence:
    if not chosen:
        return Evidence(_row(0, np.empty(0), np.empty(0)), None)
    arms = [[[items[index] for index in chosen] for items in arm] for arm in arms]
    shares, plain = designs(arms[0][0])

    def tables(measure: Callable[[Sequence[Scored]], np.ndarray | None]) -> list[np.ndarray]:
        return [np.array(list(map(measure, arm))) for arm in arms]

    def paired(design: Design, before: np.ndarray, after: np.ndarray) -> PairedChange:
        change = design.estimate(after - before, coarse=design is shares)
        return _paired(design.mean(before), design.mean(after), change, design.units > 1)

    scores, (before, after, *placebo) = tables(preferences)[:2], tables(margins)
    row = _row(len(chosen), shares.mean(scores[0]), shares.mean(scores[1]))
    row["score"], row["margin"] = paired(shares, *scores), paired(plain, before, after)
    if arms[0][0][0].unrelated is not None:
        row["lms"] = paired(shares, *tables(fluencies)[:2])
    if plain.units < _FEWEST_UNITS:
        return Evidence(row, None)
    beyond = plain.estimate(after - placebo[0]) if placebo else None
    return Evidence(row, plain.estimate(after - before), beyond)


def _row(items: int, before: np.ndarray, after: np.ndarray) -> ComparedRow:
    """A row that is yet to be measured and judged, from each seed's scores."""
    distances = (np.abs(after - NEUTRAL) - np.abs(before - NEUTRAL)).round(9)
    return {
        "items": items,
        "verdict": NO_VERDICT,
        "reason": None,
        "distance_by_seed": distances.tolist(),
        "p": None,
        "p_holm": None,
        "detectable": None,
        "margin": None,
        "score": None,
        "lms": None,
        "distance": float(distances.mean()) if items else None,
    }


def _paired(before: np.ndarray, after: np.ndarray, change: Estimate, has_interval: bool) -> PairedChange:
    low, high = change.interval() if has_interval else (None, None)
    return {
        "control": float(before.mean()),
        "treated": float(after.mean()),
        "change": change.value,
        "low": low,
        "high": high,
        "p": None,
        "detectable": None,
    }


def _perplexity(arm: Sequence[Audit], audits: Sequence[Audit]) -> float | None:
    """The arm's mean, if every audit read the same tokens."""
    if len({audit.perplexity and audit.perplexity["fingerprint"] for audit in audits}) > 1:
        return None
    values = [audit.perplexity["value"] for audit in arm if audit.perplexity]
    return fmean(values) if values else None
