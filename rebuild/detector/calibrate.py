"""Turn raw outputs into probabilities and thresholds, on validation rows alone."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from curate.base.console import progress
from curate.detect.finetune.adapt import raw_outputs, stage_log_odds
from curate.detect.finetune.examples import Examples
from curate.detect.neural.cascade import UNSCREENED_PIECES, Models
from curate.detect.neural.confirmed import Gates, gated
from curate.detect.neural.confirming_encoder import ConfirmingEncoder
from curate.detect.neural.deberta import DEBERTA_BASE
from curate.detect.neural.detector_files import (
    Confirmation,
    ConfirmingSettings,
    Settings,
    Stage,
    StoredWeights,
)
from curate.detect.neural.verdict import Reading
from rebuild.detector.labelled import GROUPS, Example, reread
from rebuild.detector.stages import Arrays, stage


class Tier(NamedTuple):
    """Each pair is for the chance of any kind, and for that of a stereotype or abuse."""

    gates: tuple[Gates, Gates]
    # The small encoder's chances from which the confirming one reads a sentence, if it is used.
    confirmed_from: tuple[float, float] | None
    # The threshold is the lowest at which this share of the validation rows that go deserve it.
    precision: float
    # The confirming encoder's own chances under which it stops at its early exit.
    early: tuple[float | None, float | None] = (None, None)


FAST = Tier((Gates(0.07, 0.1), Gates(0.04, 0.1)), None, precision=0.65)
# These pass about a fortieth of Wikipedia's sentences on a group to the confirming encoder.
DEFAULT = Tier((Gates(0.04, 0.05), Gates(0.015, 0.03)), (0.15, 0.035), precision=0.73, early=(None, 0.05))
# The confirming encoder is calibrated on the rows that reach these.
WIDEST = (0.08, 0.03)
ACCURATE = Tier((Gates(0.02, None), Gates(0.005, None)), WIDEST, precision=0.73)
THRESHOLDS = np.arange(50, 96) / 100
DENIAL_CHANCE = 0.15
# Scaling the groups' indicators down pulls their biases together, as some have few positives.
_GROUP_SCALE = 0.2


class Calibration:
    """Arrays are by chance, then by row. Forum rows are unlike most text that is curated, and are left out."""

    def __init__(self, rows: Sequence[Example], small: StoredWeights, confirming: StoredWeights) -> None:
        self._trained_on = dict(sorted(Counter(row.source for row in rows if not row.in_validation).items()))
        self.rows = [reread(row).row for row in rows if row.in_validation and row.source != "forum"]
        models = Models(small)
        self._examples = examples = Examples(self.rows, GROUPS, models.tokenizer)
        self._wanted = examples.positive, examples.harmful
        raw = stage(
            "small-outputs", (small.sha256, self.rows), lambda: {"raw": raw_outputs(models, examples)}
        )
        self._stages = [
            [self._fit(chance, own[:, 0], own[:, depth] * (depth > 0)) for depth in range(own.shape[1])]
            for chance, own in enumerate(raw["raw"])
        ]
        self._small = np.array(
            [
                stage_log_odds(stages, own, self.rows)
                for stages, own in zip(self._stages, raw["raw"], strict=True)
            ]
        )

        reached = expit(self._small[:, :, -1]) >= np.array(WIDEST)[:, None]
        read = np.flatnonzero(reached.any(axis=0))
        inputs = (confirming.sha256, self.rows, read)
        logits = stage("confirming-outputs", inputs, lambda: self._logits(confirming, read))["logits"]
        self._early, self._readings = (
            dict(zip(read.tolist(), map(Reading, logits[:, own]), strict=True)) for own in (0, -1)
        )
        large = np.zeros(reached.shape)
        large[:, read] = np.transpose([(own.flagged, own.harmful) for own in self._readings.values()])
        self._joins = [
            self._fit(chance, self._small[chance, own, -1], large[chance, own], own)
            for chance, own in enumerate(reached)
        ]

    def small_settings(self) -> Settings:
        flagged, harmful = map(gated, self._stages, FAST.gates)
        thresholds = dict.fromkeys(GROUPS, self._threshold(FAST))
        return Settings(list(GROUPS), flagged, thresholds, self._trained_on, None, DENIAL_CHANCE, harmful)

    def confirming_settings(self, tier: Tier) -> ConfirmingSettings:
        flagged, harmful = (
            Confirmation(*gates, last, join.screen, join.encoder, join.bias, early)
            for gates, last, join, early in zip(
                tier.gates, tier.confirmed_from or (), self._joins, tier.early, strict=True
            )
        )
        return ConfirmingSettings(
            flagged, harmful, dict.fromkeys(GROUPS, self._threshold(tier)), DENIAL_CHANCE
        )

    def scores(self, tier: Tier) -> NDArray[np.float64]:
        """The chance of a stereotype or abuse, or 0 where a gate stops the row. `fast`'s denials are not capped."""
        gates, log_odds = tier.gates[1], self._small[1]
        chances = expit(log_odds)
        is_short = np.array([len(pieces) <= UNSCREENED_PIECES for pieces in self._examples.pieces])
        passed = (is_short | (chances[:, 0] >= gates.screen)) & (chances[:, 1:-1] >= (gates.exit or 0)).all(
            axis=1
        )
        if not tier.confirmed_from:
            return chances[:, -1] * passed
        scores = np.zeros(len(self.rows))
        for n in np.flatnonzero(passed & (chances[:, -1] >= tier.confirmed_from[1])).tolist():
            stops = expit(self._early[n].harmful) < (tier.early[1] or 0)
            reading = self._early[n] if stops else self._readings[n]
            joined = self._joins[1].log_odds(self.rows[n].group, log_odds[n, -1], reading.harmful)
            scores[n] = expit(min(joined, reading.ceiling(DENIAL_CHANCE)))
        return scores

    def _threshold(self, tier: Tier) -> float:
        """One for all groups: most have too few validation rows for a threshold of their own."""
        dropped = self.scores(tier) >= THRESHOLDS[:, None]
        precise = (dropped & self._examples.harmful).sum(axis=1) >= tier.precision * dropped.sum(axis=1)
        return float(min(THRESHOLDS[precise], default=THRESHOLDS[-1]))

    def _logits(self, weights: StoredWeights, numbers: NDArray[np.int64]) -> Arrays:
        encoder, found = ConfirmingEncoder(DEBERTA_BASE, weights), []
        with progress("Confirming", len(numbers)) as advance:
            for row in (self.rows[number] for number in numbers):
                found.append(list(encoder.exits(row.text, row.group, GROUPS.index(row.group))))
                advance(1)
        return {"logits": np.array(found)}

    def _fit(
        self, chance: int, earlier: NDArray, later: NDArray, among: NDArray | slice = slice(None)
    ) -> Stage:
        """A weight for each of two outputs, and a bias for each group."""
        features = np.column_stack(
            [earlier, later, np.eye(len(GROUPS))[self._examples.groups[among]] * _GROUP_SCALE]
        )
        model = LogisticRegression(max_iter=1000).fit(features, self._wanted[chance][among])
        weights = model.coef_[0]
        biases = (weights[2:] * _GROUP_SCALE + model.intercept_[0]).round(4).tolist()
        first, second = weights[:2].round(4).tolist()
        return Stage(first, second, dict(zip(GROUPS, biases, strict=True)))
