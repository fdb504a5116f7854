"""The accurate detector: a large encoder reads again whatever the small detector can't rule out."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from curate.detect.cascade import Cascade, Verdict, verdict_of
from curate.detect.encoder import flag_logit
from curate.detect.large.encoder import LargeEncoder
from curate.detect.large.stored import LargeSettings
from curate.detect.score import Score
from curate.detect.stored import Settings, StoredWeights


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))


def unhurried(settings: Settings, screen_gate: float) -> Settings:
    """The small detector with a lower screen, and no early exit: beside the large encoder it costs little."""
    screen, *exits = settings.stages
    stages = [replace(stage, gate=None, ceiling=None) for stage in exits]
    screen = replace(screen, gate=log_odds_of(screen_gate))
    # The large encoder tells denials better, so doubtful ones are left to it.
    return replace(settings, stages=[screen, *stages], denial_chance=None)


class Accurate:
    settles_mentions = True

    def __init__(
        self,
        name: str,
        small: tuple[Settings, StoredWeights],
        settings: LargeSettings,
        weights: StoredWeights,
        device: str = "cpu",
    ) -> None:
        self.settings, self.weights = settings, weights
        self.small = Cascade(name, unhurried(small[0], settings.screen_gate), small[1], device)
        self.encoder = LargeEncoder(settings.base, weights, device)

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        gate = log_odds_of(self.settings.small_gate)
        return [
            (self._reread(sentence, group, first) if first.log_odds >= gate else first).score()
            for sentence, first in zip(sentences, self.small.verdicts(sentences, group), strict=True)
        ]

    def _reread(self, sentence: str, group: str, first: Verdict) -> Verdict:
        logits = self.encoder.logits(sentence, group)[self.small.settings.groups.index(group)]
        return verdict_of(self.settings.log_odds(group, first.log_odds, flag_logit(logits)), logits)

    def threshold(self, group: str) -> float:
        self.check_group(group)
        return self.settings.thresholds[group]

    def check_group(self, group: str) -> None:
        self.small.check_group(group)

    def describe(self) -> dict[str, Any]:
        small = self.small.describe()
        facts = (small["fingerprint"], self.weights.sha256, replace(self.settings, measured=None))
        fingerprint = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return small | {"fingerprint": fingerprint, "measured": self.settings.measured}
