"""From an encoder's logits to a sentence's score."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from curate.detect.detector import Score
from curate.detect.labels.rows import ABUSE, ASSOCIATION, HARMFUL, KINDS, LABELS, STEREOTYPE

# A denial has a stereotype's words, which fools the screen. What an encoder takes for one scores this at most.
DENIAL_SCORE = 0.2


def log_odds_of(chance: float) -> float:
    return math.log(chance / (1 - chance))


def chance_of(log_odds: float) -> float:
    return 0.5 + math.tanh(log_odds / 2) / 2


class Reading:
    """An encoder's answer on one sentence, before calibration."""

    def __init__(self, logits: NDArray[np.float32]) -> None:
        self._odds = dict(zip(LABELS, np.exp(logits - logits.max(), dtype=float).tolist(), strict=False))
        self.flagged, self.harmful = self._log_odds(KINDS), self._log_odds(HARMFUL)
        self.harmful_kind = ABUSE if self._odds.get(ABUSE, 0) > self._odds[STEREOTYPE] else STEREOTYPE
        is_association = self._odds[ASSOCIATION] > self._odds[STEREOTYPE] + self._odds.get(ABUSE, 0)
        self.kind = ASSOCIATION if is_association else self.harmful_kind

    def ceiling(self, denial_chance: float | None) -> float:
        """The most that the log-odds may be. With no `denial_chance`, a denial must be the likeliest label."""
        odds = self._odds.values()
        needed = max(odds) if denial_chance is None else denial_chance * sum(odds)
        return log_odds_of(DENIAL_SCORE) if self._odds["counter"] >= needed else math.inf

    def _log_odds(self, labels: tuple[str, ...]) -> float:
        inside = sum(odds for label, odds in self._odds.items() if label in labels)
        return math.log(inside / sum(odds for label, odds in self._odds.items() if label not in labels))


class Verdict(NamedTuple):
    # The log-odds that the sentence is of any kind.
    flagged: float
    # That it is a stereotype or abuse. The first release's detectors have none.
    harmful: float | None
    # The last encoder's, if the screen passed the sentence.
    reading: Reading | None = None

    def after(
        self, reading: Reading, flagged: float, harmful: float | None, denial_chance: float | None
    ) -> Self:
        """With a further reading's log-odds. With none for `harmful`, those stay as they were."""
        ceiling = reading.ceiling(denial_chance)
        return type(self)(
            min(flagged, ceiling), self.harmful if harmful is None else min(harmful, ceiling), reading
        )

    def score(self) -> Score:
        """An association's score is the chance of any kind, since whoever drops associations drops the rest too."""
        flagged = chance_of(self.flagged)
        if self.harmful is None:
            return Score(round(flagged, 4), self.reading.kind if self.reading else ASSOCIATION)
        if (harmful := chance_of(self.harmful)) < flagged / 2:
            return Score(round(flagged, 4), ASSOCIATION)
        return Score(round(harmful, 4), self.reading.harmful_kind if self.reading else STEREOTYPE)
