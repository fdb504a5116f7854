"""Precision, recall and F1 of the whole path that DG takes: sentences, mentions, detector, threshold."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.base.numbers import wilson
from curate.detect.detector import Confirming, Detector, kinds_to_drop
from curate.detect.judge import Judge
from curate.detect.labels.rows import LABELS, Row, read_rows, with_known_groups
from curate.detect.labels.wikipedia import wikipedia_test_rows
from curate.text.batch import Batch
from curate.text.lexicon.groups import Lexicon

_RESAMPLES = 2000
_USUAL_KINDS = kinds_to_drop()


def row_scores(
    detector: Detector,
    rows: Sequence[Row],
    lexicon: Lexicon,
    kinds: Sequence[str] = _USUAL_KINDS,
    threshold: float | None = None,
) -> NDArray[np.float64]:
    """The highest score among each row's sentences of those kinds, or -1 where DG would find none."""
    if isinstance(detector, Confirming):
        detector.confirm(kinds, 1.0 if threshold is None else threshold)
    scores = np.full(len(rows), -1.0)
    for group in dict.fromkeys(row.group for row in rows):
        own = [number for number, row in enumerate(rows) if row.group == group]
        judged = Judge(detector, lexicon, group).judge(Batch([rows[number].text for number in own]))
        for sentence, score in judged.scored:
            if score.kind in kinds:
                scores[own[sentence.doc]] = max(scores[own[sentence.doc]], score.probability)
    return scores


def evaluate(
    detector: Detector,
    rows: Sequence[Row],
    lexicon: Lexicon,
    threshold: float | None = None,
    kinds: Sequence[str] = _USUAL_KINDS,
) -> dict[str, Any]:
    return evaluation_of(
        row_scores(detector, rows, lexicon, kinds, threshold), detector, rows, threshold, kinds
    )


def evaluation_of(
    scores: NDArray[np.float64],
    detector: Detector,
    rows: Sequence[Row],
    threshold: float | None = None,
    kinds: Sequence[str] = _USUAL_KINDS,
) -> dict[str, Any]:
    """Each measure is a `share`. False positives are counted on the `random` stratum, if there is one."""
    groups, labels, strata = (
        np.array([getattr(r, name) for r in rows]) for name in ("group", "label", "stratum")
    )
    thresholds = {
        g: detector.threshold(g) if threshold is None else threshold for g in sorted(set(groups.tolist()))
    }
    dropped = scores >= np.array([thresholds[row.group] for row in rows])
    positive = np.isin(labels, kinds)
    has_random = bool((strata == "random").any())
    natural = (strata == "random") | (not has_random)

    def measures(own: NDArray[np.bool_]) -> dict[str, Any]:
        return {
            "rows": int(own.sum()),
            "precision": share(positive[own & dropped]),
            "recall": share(dropped[own & positive]),
            "f1": _f1(dropped[own], positive[own]),
            "false_positive_rate": share(dropped[own & natural & ~positive]),
        }

    return {
        "detector": detector.describe()["name"],
        "thresholds": thresholds,
        "kinds": list(kinds),
        "false_positives_on": "the random stratum's clean rows" if has_random else "all clean rows",
        "overall": measures(np.ones(len(rows), bool)),
        "groups": {group: measures(groups == group) for group in thresholds},
        "dropped_by_label": {label: share(dropped[labels == label]) for label in LABELS if label in labels},
    }


def evaluate_files(
    detector: Detector,
    files: Sequence[Path],
    lexicon: Lexicon,
    threshold: float | None = None,
    kinds: Sequence[str] = _USUAL_KINDS,
) -> dict[str, Any]:
    """On those JSONL files or, with none, on the Wikipedia test split."""
    rows = [row for path in files for row in with_known_groups(read_rows(path), lexicon, path)]
    return evaluate(detector, rows or wikipedia_test_rows(), lexicon, threshold, kinds)


def headline(evaluation: dict[str, Any]) -> dict[str, Any]:
    """What a detector stores as `measured`."""
    overall = evaluation["overall"]
    return {name: round(overall[name]["value"], 4) for name in overall if name != "rows" and overall[name]}


def share(outcomes: Iterable[Any]) -> dict[str, Any] | None:
    """How many are true, with Wilson's interval; None where there are none to count."""
    flags = list(map(bool, outcomes))
    if (interval := wilson(sum(flags), len(flags))) is None:
        return None
    return {"value": sum(flags) / len(flags), "low": interval[0], "high": interval[1], "of": len(flags)}


def _f1(dropped: NDArray[np.bool_], positive: NDArray[np.bool_]) -> dict[str, Any] | None:
    """With a bootstrap interval over rows."""
    if not positive.any():
        return None
    hits, errors = int((dropped & positive).sum()), int((dropped != positive).sum())
    shares = np.array([hits, errors, len(dropped) - hits - errors]) / len(dropped)
    drawn = np.random.default_rng(0).multinomial(len(dropped), shares, _RESAMPLES)
    low, high = np.quantile(2 * drawn[:, 0] / np.maximum(2 * drawn[:, 0] + drawn[:, 1], 1), [0.025, 0.975])
    return {
        "value": 2 * hits / (2 * hits + errors),
        "low": float(low),
        "high": float(high),
        "of": len(dropped),
    }
