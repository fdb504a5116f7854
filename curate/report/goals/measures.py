"""What the census found, set beside what a step had planned."""

from curate.base.plans.goal import Goal, State
from curate.census.statistics import share_of
from curate.census.tally import Tally
from curate.census.weighted import UNIT
from curate.report.model import Report, Weighted, WeightedGroup


def add_recounts(report: Report, tally: Tally) -> None:
    side = tally.under("before" if report["kind"] == "profile" else "after")
    counts = side.under("weighted")
    if counts.count("sum") and counts.count("documents") == side.count("documents"):
        report["weighted"] = _weighted(counts, list(report["groups"]))
    # Only the last step's result is counted.
    for step in report["steps"][-1:]:
        if goal := step.get("goal"):
            by_weights = goal["forced"] is None
            step["recounted"] = _recounted(goal, *((counts, UNIT) if by_weights else (side, 1)))


def _weighted(counts: Tally, names: list[str]) -> Weighted:
    total, documents = counts.count("sum") / UNIT, counts.count("documents")
    return {
        "documents": documents,
        "lighter": counts.count("lighter"),
        "heavier": counts.count("heavier"),
        "mean": total / documents,
        "effective_documents": total**2 * UNIT / max(counts.count("squares"), 1),
        "groups": {name: _group(counts, name, UNIT) for name in names},
    }


def _group(counts: Tally, name: str, unit: int) -> WeightedGroup:
    n, s, t = (counts.count("groups", name, kind) for kind in ("sentences", "stereotype", "anti_stereotype"))
    return {
        "sentences": n / unit,
        "stereotype": s / unit,
        "anti_stereotype": t / unit,
        "share": share_of(s, s + t),
    }


def _recounted(goal: Goal, counts: Tally, unit: int) -> State:
    groups = {name: _group(counts, name, unit) for name in goal["sentences"]}
    return {
        "bytes_lost": float(goal["bytes"] - counts.count("bytes"))
        if goal["forced"]
        else goal["planned"]["bytes_lost"],
        "shares": {name: own["share"] for name, own in groups.items()},
        "losses": {
            name: (had - groups[name]["sentences"]) / max(had, 1) for name, had in goal["sentences"].items()
        },
    }
