"""The default and accurate detectors: the small encoder finds candidates, and a larger one decides."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from curate.detect.detector import Score, kinds_to_drop
from curate.detect.labels.rows import ASSOCIATION, STEREOTYPE
from curate.detect.neural.cascade import Cascade, Verdict, verdict_of
from curate.detect.neural.confirming_encoder import ConfirmingEncoder
from curate.detect.neural.deberta import DEBERTA_BASE, DEBERTA_LARGE
from curate.detect.neural.detector_files import (
    ConfirmingSettings,
    Settings,
    Stage,
    StoredWeights,
    fingerprint,
)
from curate.detect.neural.small_encoder import flag_logit

# The confirming encoder often takes a bare generalisation ("Wives nag.") for an association. So in a short
# statement that the small encoder is sure of, it need only agree that the sentence is of either kind.
BLUNT_WORDS, BLUNT_LOG_ODDS = 12, 1.0


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))


def as_screen(settings: Settings, screen_gate: float, exit_gate: float | None = None) -> Settings:
    """The small detector with lower gates, and no early verdict of guilt."""
    screen, *exits, last = settings.stages
    gate = None if exit_gate is None else log_odds_of(exit_gate)
    stages = [replace(stage, gate=gate, ceiling=None) for stage in exits]
    screen = replace(screen, gate=log_odds_of(screen_gate))
    # The confirming encoder tells denials better, so doubtful ones are left to it.
    return replace(settings, stages=[screen, *stages, last], denial_chance=None)


class Rereading(NamedTuple):
    encoder: ConfirmingEncoder
    gate: float
    # The log-odds so far take the screen's place in it.
    stage: Stage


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
        screen = as_screen(small[0], settings.screen_gate, settings.exit_gate)
        self.small = Cascade(name, screen, small[1], device)
        self.rereadings = [Rereading(ConfirmingEncoder(DEBERTA_BASE, weights, device), 0.0, settings.stage)]
        if larger := settings.larger:
            self.rereadings.append(
                Rereading(ConfirmingEncoder(DEBERTA_LARGE, weights, device), larger.gate, larger.stage)
            )
        self.confirm(kinds_to_drop(), 1.0)

    def confirm(self, kinds: Sequence[str], threshold: float) -> dict[str, float]:
        gates = {STEREOTYPE: self.settings.small_gate, ASSOCIATION: self.settings.association_gate}
        self._gates = {kind: min(gate, threshold) for kind, gate in gates.items()}
        self._kinds = kinds
        return {kind: self._gates[kind] for kind in kinds}

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        first, number = self.small.verdicts(sentences, group), self.small.settings.groups.index(group)
        candidates = [
            n for n, verdict in enumerate(first) if any(self._allows(verdict, k) for k in self._kinds)
        ]
        verdicts = list(first)
        for encoder, gate, stage in self.rereadings:
            for n in candidates:
                if verdicts[n].chance() >= gate:
                    logits = encoder.logits(sentences[n], group)[number]
                    log_odds = stage.log_odds(group, verdicts[n].log_odds, flag_logit(logits))
                    if self._is_blunt(sentences[n], first[n]):
                        verdicts[n] = verdict_of(log_odds + BLUNT_LOG_ODDS, logits)._replace(
                            stereotype_share=1.0
                        )
                    else:
                        verdicts[n] = verdict_of(log_odds, logits, self.settings.denial_chance)
        return list(map(self._agreed, first, verdicts))

    def _is_blunt(self, sentence: str, small: Verdict) -> bool:
        sure = self.settings.blunt_from
        is_plain = len(sentence.split()) <= BLUNT_WORDS and "?" not in sentence
        return sure is not None and is_plain and small.score(True, STEREOTYPE).probability >= sure

    def _allows(self, small: Verdict, kind: str) -> bool:
        return small.score(self.settings.by_kind, kind).probability >= self._gates[kind]

    def _agreed(self, small: Verdict, last: Verdict) -> Score:
        """A kind that the small encoder ruled out stays so. Else what goes would depend on which kinds are read."""
        score = last.score(self.settings.by_kind)
        return (
            score
            if self._allows(small, score.kind)
            else min(score, small.score(self.settings.by_kind, score.kind))
        )

    def threshold(self, group: str) -> float:
        self.check_group(group)
        return self.settings.thresholds[group]

    def check_group(self, group: str) -> None:
        self.small.check_group(group)

    def describe(self) -> dict[str, Any]:
        small, settings = self.small.describe(), asdict(replace(self.settings, measured=None))
        own = fingerprint(small["fingerprint"], self.weights.sha256, settings)
        return small | {"fingerprint": own, "measured": self.settings.measured}
