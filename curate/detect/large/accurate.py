"""The accurate detector: two larger encoders in turn read again whatever is not yet ruled out."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from curate.detect.cascade import Cascade, verdict_of
from curate.detect.encoder import flag_logit
from curate.detect.large.encoder import LargeEncoder
from curate.detect.large.pretrained import LARGE, LARGER
from curate.detect.large.stored import LargeSettings
from curate.detect.score import Score
from curate.detect.stored import Settings, Stage, StoredWeights


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))


def unhurried(settings: Settings, screen_gate: float) -> Settings:
    """The small detector with a lower screen, and no early exit: beside the large encoder it costs little."""
    screen, *exits = settings.stages
    stages = [replace(stage, gate=None, ceiling=None) for stage in exits]
    screen = replace(screen, gate=log_odds_of(screen_gate))
    # The large encoder tells denials better, so doubtful ones are left to it.
    return replace(settings, stages=[screen, *stages], denial_chance=None)


class Rereading(NamedTuple):
    encoder: LargeEncoder
    gate: float
    # The log-odds so far take the screen's place in it.
    stage: Stage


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
        self.rereadings = [
            Rereading(LargeEncoder(LARGE, weights, device), settings.small_gate, settings.stage)
        ]
        if larger := settings.larger:
            self.rereadings.append(
                Rereading(LargeEncoder(LARGER, weights, device), larger.gate, larger.stage)
            )

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        verdicts, number = self.small.verdicts(sentences, group), self.small.settings.groups.index(group)
        for encoder, gate, stage in self.rereadings:
            for n, earlier in enumerate(verdicts):
                if earlier.log_odds >= log_odds_of(gate):
                    logits = encoder.logits(sentences[n], group)[number]
                    log_odds = stage.log_odds(group, earlier.log_odds, flag_logit(logits))
                    verdicts[n] = verdict_of(log_odds, logits)
        return [verdict.score() for verdict in verdicts]

    def threshold(self, group: str) -> float:
        self.check_group(group)
        return self.settings.thresholds[group]

    def check_group(self, group: str) -> None:
        self.small.check_group(group)

    def describe(self) -> dict[str, Any]:
        small = self.small.describe()
        larger = [self.settings.larger] if self.settings.larger else []
        facts = (small["fingerprint"], self.weights.sha256, replace(self.settings, measured=None), *larger)
        fingerprint = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return small | {"fingerprint": fingerprint, "measured": self.settings.measured}
