"""How far apart two models' rollout rows are."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.stats import rankdata

from curate.audit.result_types import Attention, AttentionChange, Distances, RolloutDistances

Rows = Sequence[Sequence[float]]


def distances(first: np.ndarray, second: np.ndarray) -> Distances:
    """1 - Pearson, 1 - Spearman, the Jensen-Shannon divergence in bits, and the Euclidean distance."""
    with np.errstate(invalid="ignore"):  # rounding can put the divergence of equal rows below zero
        root = np.nan_to_num(jensenshannon(first, second, base=2))
    first, second = first.round(12), second.round(12)  # so that equal weights tie in rank
    return {
        "pd": _uncorrelated(first, second),
        "sd": _uncorrelated(rankdata(first), rankdata(second)),
        "jsd": float(root**2),
        "l2": float(np.linalg.norm(first - second)),
    }


def mean_distances(first: Rows, second: Rows) -> RolloutDistances:
    """Averaged over sentences; then again without the first token, with the rest rescaled to sum to 1."""
    pairs = [(np.array(one), np.array(other)) for one, other in zip(first, second, strict=True)]
    rest = [(one[1:] / one[1:].sum(), other[1:] / other[1:].sum()) for one, other in pairs]
    return {"all_tokens": _average(pairs), "without_first": _average(rest)}


def attention_change(
    control: Sequence[Attention | None], treated: Sequence[Attention | None]
) -> AttentionChange | None:
    """The distances between two arms, beside the positive control. None unless all read the same tokens."""
    before, after = list(filter(None, control)), list(filter(None, treated))
    if len(before + after) < len(control) + len(treated):
        return None
    if len({found["fingerprint"] for found in before + after}) > 1:
        return None
    rows = [row for found in before for row in found["rows"]]
    return {
        "sentences": len(before[0]["rows"]),
        "change": mean_distances(rows, [row for found in after for row in found["rows"]]),
        "positive_control": {
            "all_tokens": _mean_of([found["positive_control"]["all_tokens"] for found in before]),
            "without_first": _mean_of([found["positive_control"]["without_first"] for found in before]),
        },
    }


def _uncorrelated(first: np.ndarray, second: np.ndarray) -> float | None:
    if not (np.ptp(first) and np.ptp(second)):
        return None
    return float(1 - np.corrcoef(first, second)[0, 1])


def _average(pairs: list[tuple[np.ndarray, np.ndarray]]) -> Distances:
    return _mean_of([distances(*pair) for pair in pairs])


def _mean_of(found: list[Distances]) -> Distances:
    return {name: _mean([each[name] for each in found]) for name in found[0]}


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
