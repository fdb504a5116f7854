"""The trained detector: a screen, then an encoder that stops as soon as the verdict is plain."""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from curate.base.errors import CurateError
from curate.detect.compiled import compiled
from curate.detect.encoder import Encoder, flag_logit, require_gpu
from curate.detect.labels import KINDS, LABELS
from curate.detect.score import Score
from curate.detect.screen import Screen
from curate.detect.stored import Settings, Stage, StoredWeights
from curate.detect.tokens import WordPieces

# Short sentences are cheap to read, and blunt stereotypes and their denials are short. Up to the first
# length a sentence skips the screen; up to the second it is never dropped before the last exit.
UNSCREENED_PIECES, SHORT_PIECES = 12, 24
# A denial has a stereotype's words, which fools the screen. What the encoder takes for one scores 0.2 at most.
DENIAL_LOG_ODDS = math.log(0.2 / 0.8)
# Sentences whose states are held at once: under 50 MB.
_BLOCK = 256


class Models:
    """The parts of a trained detector, ready to run."""

    def __init__(self, weights: StoredWeights, device: str = "cpu") -> None:
        if device == "cuda":
            require_gpu()
        self._weights = weights
        self.folder: Path = compiled(weights, int8=device == "cpu")
        self.encoder = Encoder(self.folder, device)

    @cached_property
    def tokenizer(self) -> WordPieces:
        return WordPieces(self.folder / "tokenizer.json")

    @cached_property
    def screen(self) -> Screen:
        table = np.asarray(np.load(self.folder / "screen.npy", mmap_mode="r"))
        return Screen(table, self._weights.part("screen"))


class Cascade:
    settles_mentions = True

    def __init__(self, name: str, settings: Settings, weights: StoredWeights, device: str = "cpu") -> None:
        self.name, self.settings, self.weights, self.device = name, settings, weights, device
        self.models = Models(weights, device)

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        self.check_group(group)
        pieces = [self.models.tokenizer.of(sentence) for sentence in sentences]
        blocks = (pieces[start : start + _BLOCK] for start in range(0, len(pieces), _BLOCK))
        return [score for block in blocks for score in self._block(block, group)]

    def _block(self, sentences: Sequence[list[int]], group: str) -> list[Score]:
        """Exit by exit, so that each one's weights stay in the processor's cache."""
        (first, *later), models, number = self.settings.stages, self.models, self.settings.groups.index(group)
        screened = models.screen.logits(sentences, number).tolist()
        log_odds = [first.log_odds(group, logit) for logit in screened]
        # The screen tells no kinds apart, so what it stops gets the milder one.
        kinds = [KINDS[1]] * len(sentences)
        unsettled = {
            n: models.encoder.exits(models.tokenizer.question(group, pieces), number)
            for n, pieces in enumerate(sentences)
            if len(pieces) <= UNSCREENED_PIECES or not _settled(first, log_odds[n], pieces)
        }
        for stage in later:
            for n, exits in list(unsettled.items()):
                logits = next(exits)
                log_odds[n] = stage.log_odds(group, screened[n], flag_logit(logits))
                if LABELS[logits.argmax()] == "counter":
                    log_odds[n] = min(log_odds[n], DENIAL_LOG_ODDS)
                kinds[n] = KINDS[logits[: len(KINDS)].argmax()]
                if _settled(stage, log_odds[n], sentences[n]):
                    del unsettled[n]
        probabilities = (round(0.5 + math.tanh(own / 2) / 2, 4) for own in log_odds)
        return list(map(Score, probabilities, kinds))

    def threshold(self, group: str) -> float:
        self.check_group(group)
        return self.settings.thresholds[group]

    def check_group(self, group: str) -> None:
        if group not in self.settings.groups:
            raise CurateError(
                f"The detector {self.name} was never trained on {group}; it knows "
                f"{', '.join(self.settings.groups)}. Use --detector lexical or --detector hf:ID, "
                "or train one with `curate detector train` and give its folder to --detector."
            )

    def describe(self) -> dict[str, Any]:
        facts = (self.weights.sha256, self.settings.stages, self.settings.thresholds, self.device)
        return {
            "name": self.name,
            "fingerprint": hashlib.sha256(repr(facts).encode()).hexdigest()[:16],
            "uses_lexicon_attributes": False,
            "measured": self.settings.measured,
        }


def _settled(stage: Stage, log_odds: float, pieces: Sequence[int]) -> bool:
    if stage.gate is not None and log_odds < stage.gate:
        return True
    return stage.ceiling is not None and log_odds > stage.ceiling and len(pieces) > SHORT_PIECES
