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
        screened = self.models.screen.logits(pieces, self.settings.groups.index(group))
        return [self._one(own, logit, group) for own, logit in zip(pieces, screened.tolist(), strict=True)]

    def _one(self, pieces: list[int], screened: float, group: str) -> Score:
        first, *later = self.settings.stages
        # The screen tells no kinds apart, so what it stops gets the milder one.
        log_odds, kind = first.log_odds(group, screened), KINDS[1]
        if len(pieces) <= UNSCREENED_PIECES or not _settled(first, log_odds, pieces):
            question = self.models.tokenizer.question(group, pieces)
            exits = self.models.encoder.exits(question, self.settings.groups.index(group))
            for stage, logits in zip(later, exits, strict=True):
                log_odds = stage.log_odds(group, screened, flag_logit(logits))
                if LABELS[logits.argmax()] == "counter":
                    log_odds = min(log_odds, DENIAL_LOG_ODDS)
                kind = KINDS[logits[: len(KINDS)].argmax()]
                if _settled(stage, log_odds, pieces):
                    break
        return Score(round(0.5 + math.tanh(log_odds / 2) / 2, 4), kind)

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
