"""The default and accurate detectors: the small encoder finds candidates, and a larger one decides."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from curate.detect.detector import Score
from curate.detect.labels.rows import ASSOCIATION, HARMFUL
from curate.detect.neural.cascade import Cascade
from curate.detect.neural.confirming_encoder import ConfirmingEncoder
from curate.detect.neural.deberta import DEBERTA_BASE, DEBERTA_LARGE
from curate.detect.neural.detector_files import (
    ConfirmingSettings,
    Settings,
    Stage,
    StoredWeights,
    fingerprint,
)
from curate.detect.neural.verdict import Reading, Verdict, chance_of, log_odds_of


class Gates(NamedTuple):
    """The chances under which a sentence is settled: by the screen, and by an early exit if any may."""

    screen: float
    exit: float | None


def as_screen(small: Settings, flagged: Gates, harmful: Gates | None = None) -> Settings:
    """The small detector with other gates, before a model that tells denials better."""
    return replace(
        small,
        stages=gated(small.stages, flagged),
        harmful_stages=harmful and gated(small.harmful_stages or [], harmful),
        denial_chance=None,
    )


def gated(stages: Sequence[Stage], gates: Gates) -> list[Stage]:
    chances = (gates.screen, *[gates.exit] * (len(stages) - 2), None)
    return [
        replace(stage, gate=chance and log_odds_of(chance), ceiling=None)
        for stage, chance in zip(stages, chances, strict=True)
    ]


class Confirmed:
    settles_mentions = True

    def __init__(
        self,
        name: str,
        small: tuple[Settings, StoredWeights],
        settings: ConfirmingSettings,
        weights: StoredWeights,
        device: str = "cpu",
    ) -> None:
        self.settings, self.weights = settings, weights
        gates = [Gates(own.screen_gate, own.exit_gate) for own in (settings.flagged, settings.harmful) if own]
        self.small = Cascade(name, as_screen(small[0], *gates), small[1], device)
        self._encoder = ConfirmingEncoder(DEBERTA_BASE, weights, device)
        self._larger = ConfirmingEncoder(DEBERTA_LARGE, weights, device) if settings.larger else None
        self.confirm(HARMFUL, 1.0)

    def confirm(self, kinds: Sequence[str], threshold: float) -> dict[str, float]:
        flagged, harmful = self.settings.flagged, self.settings.harmful or self.settings.flagged
        self._flagged_gate, self._harmful_gate = (
            min(own.small_gate, threshold) for own in (flagged, harmful)
        )
        read = self.small.confirm(kinds, threshold)
        return {kind: self._flagged_gate if kind == ASSOCIATION else self._harmful_gate for kind in read}

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        verdicts = zip(sentences, self.small.verdicts(sentences, group), strict=True)
        return [self._confirmed(sentence, group, small).score() for sentence, small in verdicts]

    def _confirmed(self, sentence: str, group: str, small: Verdict) -> Verdict:
        settings, number = self.settings, self.small.settings.groups.index(group)
        maybe_harmful = small.harmful is not None and chance_of(small.harmful) >= self._harmful_gate
        maybe_flagged = self.small.reads_associations and chance_of(small.flagged) >= self._flagged_gate
        if not (maybe_harmful or maybe_flagged):
            return small
        harmful = None
        for reading in map(Reading, self._encoder.exits(sentence, group, number)):
            if maybe_harmful and settings.harmful:
                harmful = settings.harmful.stage.log_odds(group, small.harmful, reading.harmful)
                maybe_harmful = chance_of(reading.harmful) >= (settings.harmful.early_gate or 0)
            maybe_flagged &= chance_of(reading.flagged) >= (settings.flagged.early_gate or 0)
            if not (maybe_harmful or maybe_flagged):
                break
        flagged = settings.flagged.stage.log_odds(group, small.flagged, reading.flagged)
        verdict = small.after(reading, flagged, harmful, settings.denial_chance)
        if self._larger and settings.larger and chance_of(verdict.flagged) >= settings.larger.gate:
            reading = Reading(*self._larger.exits(sentence, group, number))
            flagged = settings.larger.stage.log_odds(group, verdict.flagged, reading.flagged)
            return verdict.after(reading, flagged, None, settings.denial_chance)
        return verdict

    def threshold(self, group: str) -> float:
        self.check_group(group)
        return self.settings.thresholds[group]

    def check_group(self, group: str) -> None:
        self.small.check_group(group)

    def describe(self) -> dict[str, Any]:
        small, settings = self.small.describe(), asdict(replace(self.settings, measured=None))
        own = fingerprint(small["fingerprint"], self.weights.sha256, settings)
        return small | {"fingerprint": own, "measured": self.settings.measured}
