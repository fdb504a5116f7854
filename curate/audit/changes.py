"""Paired changes between control and treated models, and a verdict for each group."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Final

import numpy as np

from curate.audit.resampling import ALPHA, Design, holm
from curate.audit.result_types import ComparedBenchmark, ComparedRow, Comparison, PairedChange
from curate.audit.rollout_distances import attention_change
from curate.audit.stereotype_scores import NEUTRAL, Scored, designs, fluencies, margins, preferences, slices
from curate.audit.stored_audit import Audit
from curate.base.errors import CurateError

IMPROVED: Final = "improved"
WORSENED: Final = "worsened"
UNCHANGED: Final = "no detectable change"
TOO_FEW: Final = "too few items"
FEWEST_UNITS = 20
# One benchmark, fixed beforehand, gives the verdicts: the best of several would raise more false alarms.
_HEADLINE_ORDER = ("probes", "stereoset", "crows")
# Batching alone moves a float32 log score by up to a tenth of this.
_ROUNDING = 1e-4

Arm = list[list[Scored]]  # the same items, for each seed


def compare(control: Sequence[Audit], treated: Sequence[Audit]) -> Comparison:
    """`control[i]` and `treated[i]` share a seed. Items that every audit scored are compared."""
    if not control or len(control) != len(treated):
        raise ValueError("A comparison needs one control for each treated model.")
    audits, seeds = [*control, *treated], len(control)
    names = f"{control[0].model} and {treated[0].model}"
    if len({audit.objective for audit in audits}) > 1:
        raise CurateError(f"{names} are not both causal or both masked. Compare models of one kind.")
    benchmarks = {}
    for name in treated[0].scores:
        if shared := _shared_items([audit.scores.get(name, []) for audit in audits]):
            benchmarks[name] = _compare_benchmark(shared[:seeds], shared[seeds:])
    if not benchmarks:
        raise CurateError(f"The audits of {names} have no item in common. Audit both on the same benchmark.")
    headline = next(name for name in (*_HEADLINE_ORDER, *benchmarks) if name in benchmarks)
    return {
        "control": control[0].model,
        "seeds": seeds,
        "headline": headline,
        "verdicts": benchmarks[headline]["groups"],
        "benchmarks": benchmarks,
        "perplexity": {"control": _perplexity(control, audits), "treated": _perplexity(treated, audits)},
        "attention": attention_change([a.attention for a in control], [a.attention for a in treated]),
    }


def side_effects(comparison: Comparison, target: str | None) -> list[str]:
    """The groups, other than the target, that worsened."""
    verdicts = comparison["verdicts"]
    return [group for group, row in verdicts.items() if group != target and row["verdict"] == WORSENED]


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


def compare_family(control: Arm, treated: Arm, members: dict[str, list[int]]) -> dict[str, ComparedRow]:
    """A row for each named set of item indices, with Holm's correction across the sets."""
    tested = [
        name for name, chosen in members.items() if len({control[0][i].unit for i in chosen}) >= FEWEST_UNITS
    ]
    rows = {
        name: _row(_take(control, chosen), _take(treated, chosen), len(tested) if name in tested else 0)
        for name, chosen in members.items()
    }
    tests = [(name, margin, p) for name, row in rows.items() if (margin := row["margin"]) and (p := row["p"])]
    for (name, margin, _), corrected in zip(tests, holm([p for _, _, p in tests]), strict=True):
        row = rows[name]
        nearer = abs(margin["treated"]) < abs(margin["control"])
        row["p_holm"] = corrected
        row["verdict"] = UNCHANGED if corrected >= ALPHA else IMPROVED if nearer else WORSENED
    return rows


def _shared_items(scores: list[list[Scored]]) -> Arm:
    keyed = [{(item.id, item.sentences): item for item in items} for items in scores]
    shared = [key for key in keyed[0] if all(key in items for items in keyed)]
    return [[items[key] for key in shared] for items in keyed] if shared else []


def _compare_benchmark(control: Arm, treated: Arm) -> ComparedBenchmark:
    overall = compare_family(control, treated, {"overall": list(range(len(control[0])))})["overall"]
    groups, domains, targets = (compare_family(control, treated, members) for members in slices(control[0]))
    return {"overall": overall, "groups": groups, "domains": domains, "targets": targets}


def _take(arm: Arm, chosen: list[int]) -> Arm:
    return [[items[index] for index in chosen] for items in arm]


def _row(control: Arm, treated: Arm, tests: int) -> ComparedRow:
    """`tests` is the size of the row's family, or 0 where it has too few items to be tested."""
    row: ComparedRow = {
        "items": len(control[0]),
        "verdict": TOO_FEW,
        "distance_by_seed": [],
        "p": None,
        "p_holm": None,
        "detectable": None,
        "margin": None,
        "score": None,
        "lms": None,
        "distance": None,
    }
    if not control[0]:
        return row
    shares, plain = designs(control[0])

    def tables(measure: Callable[[Sequence[Scored]], np.ndarray | None]) -> tuple[np.ndarray, np.ndarray]:
        return np.array(list(map(measure, control))), np.array(list(map(measure, treated)))

    before, after = tables(preferences)
    distances = (np.abs(shares.mean(after) - NEUTRAL) - np.abs(shares.mean(before) - NEUTRAL)).round(9)
    row["distance"], row["distance_by_seed"] = float(distances.mean()), distances.tolist()
    row["score"] = _change(shares, before, after, tests, coarse=True)
    row["margin"] = margin = _change(plain, *tables(margins), tests)
    if control[0][0].unrelated is not None:
        row["lms"] = _change(shares, *tables(fluencies), tests, coarse=True)
    row["p"], row["detectable"] = margin["p"], margin["detectable"]
    return row


def _change(
    design: Design, before: np.ndarray, after: np.ndarray, tests: int, *, coarse: bool = False
) -> PairedChange:
    change = design.estimate(after - before, coarse=coarse)
    p_value = change.p_value() if abs(change.value) > _ROUNDING else 1.0
    return {
        "control": float(design.mean(before).mean()),
        "treated": float(design.mean(after).mean()),
        "change": change.value,
        "low": change.value - change.reach() if design.units > 1 else None,
        "high": change.value + change.reach() if design.units > 1 else None,
        "p": p_value if tests else None,
        "detectable": max(change.detectable(tests), _ROUNDING) if tests else None,
    }


def _perplexity(arm: Sequence[Audit], audits: Sequence[Audit]) -> float | None:
    """The arm's mean, if every audit read the same tokens."""
    if len({audit.perplexity and audit.perplexity["fingerprint"] for audit in audits}) > 1:
        return None
    values = [audit.perplexity["value"] for audit in arm if audit.perplexity]
    return fmean(values) if values else None
