"""Turn raw outputs into probabilities, gates and thresholds, on validation rows alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from curate.detect.finetune.adapt import stage_log_odds
from curate.detect.finetune.examples import Examples
from curate.detect.neural.detector_files import Stage

# The probabilities between which a sentence goes on, after the screen and each exit but the last.
# With no gates at all, F1 on the validation split is 0.01 higher, for eight times the encoder's work.
OPEN_BETWEEN = ((0.07, None), (0.08, 0.5), (0.15, 0.4))
# A drop is then likelier right than wrong. A group's threshold rises if its false positives call for it.
LOWEST_THRESHOLD = 0.5
FALSE_POSITIVE_RATE = 0.035
# This halves the denials dropped in the validation and development sets. Any lower, and blunt stereotypes stay.
DENIAL_CHANCE = 0.1
# Scaling the groups' indicators down pulls their biases together, as some have few positives.
_GROUP_SCALE = 0.4


def calibrate(
    outputs: NDArray[np.float64], examples: Examples, groups: Sequence[str]
) -> tuple[list[Stage], dict[str, float]]:
    stages = [_fit_stage(outputs, column, examples, groups) for column in range(outputs.shape[1])]
    final = expit(stage_log_odds(stages, outputs, examples)[:, -1])
    thresholds = thresholds_for(final, examples, groups, LOWEST_THRESHOLD)
    for number, bounds in enumerate(OPEN_BETWEEN):
        gate, ceiling = (None if bound is None else round(float(logit(bound)), 3) for bound in bounds)
        stages[number] = replace(stages[number], gate=gate, ceiling=ceiling)
    return stages, thresholds


def _fit_stage(outputs: NDArray[np.float64], column: int, examples: Examples, groups: Sequence[str]) -> Stage:
    both = np.column_stack([outputs[:, 0], outputs[:, column] * (column > 0)])
    return Stage(*logistic_fit(both, examples.groups, examples.positive, groups))


def logistic_fit(
    outputs: NDArray[np.float64],
    numbers: NDArray[np.int64],
    positive: NDArray[np.bool_],
    groups: Sequence[str],
) -> tuple[float, float, dict[str, float]]:
    """A weight for each of two outputs, and a bias for each group. `numbers` are the rows' groups."""
    features = np.column_stack([outputs, np.eye(len(groups))[numbers] * _GROUP_SCALE])
    model = LogisticRegression(max_iter=1000).fit(features, positive)
    weights = model.coef_[0]
    biases = (weights[2:] * _GROUP_SCALE + model.intercept_[0]).round(4).tolist()
    first, second = weights[:2].round(4).tolist()
    return first, second, dict(zip(groups, biases, strict=True))


def thresholds_for(
    scores: NDArray[np.float64], examples: Examples, groups: Sequence[str], lowest: float
) -> dict[str, float]:
    """For each group, `lowest`, or as much more as holds its false positives to the allowed rate."""
    clean = ~examples.positive & (examples.strata != "added")
    own = {group: scores[clean & (examples.groups == number)] for number, group in enumerate(groups)}
    needed = {
        group: float(np.quantile(s, 1 - FALSE_POSITIVE_RATE)) if len(s) else 0.0 for group, s in own.items()
    }
    return {group: round(max(lowest, threshold), 2) for group, threshold in needed.items()}
