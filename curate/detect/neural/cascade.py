"""The small detector: a screen, then an encoder that stops as soon as the verdict is plain."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.detect.detector import Score
from curate.detect.labels.rows import ASSOCIATION, KINDS, LABELS, STEREOTYPE
from curate.detect.neural.detector_files import Settings, Stage, StoredWeights, fingerprint
from curate.detect.neural.minilm import unread_pieces
from curate.detect.neural.screen import Screen
from curate.detect.neural.small_encoder import (
    Encoder,
    flag_logit,
    mapped_table,
    merged_folder,
    require_gpu,
    shared,
)
from curate.detect.neural.tokens import WordPieces

# Short sentences are cheap to read, and blunt stereotypes and their denials are short. Up to the first
# length a sentence skips the screen; up to the second it is never dropped before the last exit.
UNSCREENED_PIECES, SHORT_PIECES = 12, 24
# A denial has a stereotype's words, which fools the screen. What the encoder takes for one scores 0.2 at most.
DENIAL_LOG_ODDS = math.log(0.2 / 0.8)
_DENIAL = LABELS.index("counter")
# Sentences whose states are held at once: under 50 MB.
_BLOCK = 256


class Verdict(NamedTuple):
    # That the sentence is of either kind.
    log_odds: float
    # The part of that chance which is a stereotype's.
    stereotype_share: float

    def chance(self) -> float:
        return 0.5 + math.tanh(self.log_odds / 2) / 2

    def score(self, by_kind: bool, kind: str | None = None) -> Score:
        """As its likelier kind, unless one is given. An association's score counts a stereotype as one too."""
        kind = kind or (STEREOTYPE if self.stereotype_share >= 0.5 else ASSOCIATION)
        share = self.stereotype_share if by_kind and kind == STEREOTYPE else 1
        return Score(round(self.chance() * share, 4), kind)


def verdict_of(log_odds: float, logits: NDArray[np.float32], denial_chance: float | None = None) -> Verdict:
    """`logits` are an encoder's, one for each label."""
    if denial_chance is None:
        is_denial = logits.argmax() == _DENIAL
    else:
        is_denial = math.exp(logits[_DENIAL] - np.logaddexp.reduce(logits)) >= denial_chance
    share = math.exp(logits[0] - np.logaddexp.reduce(logits[: len(KINDS)]))
    return Verdict(min(log_odds, DENIAL_LOG_ODDS) if is_denial else log_odds, share)


class Models:
    """The parts of a trained detector, ready to run."""

    def __init__(self, weights: StoredWeights, device: str = "cpu") -> None:
        if device == "cuda":
            require_gpu()
        self._weights = weights
        self.folder: Path = merged_folder(weights, int8=device == "cpu")
        self.encoder = Encoder(self.folder, device)

    @cached_property
    def tokenizer(self) -> WordPieces:
        return WordPieces(self.folder / "tokenizer.json", unread_pieces(self._weights.part("pruning")))

    @cached_property
    def screen(self) -> Screen:
        table = shared(mapped_table, self.folder / "screen.npy")
        return Screen(table, self._weights.part("screen"))


class Cascade:
    settles_mentions = True

    def __init__(self, name: str, settings: Settings, weights: StoredWeights, device: str = "cpu") -> None:
        self.name, self.settings, self.weights, self.device = name, settings, weights, device
        self.models = Models(weights, device)

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        return [verdict.score(self.settings.by_kind) for verdict in self.verdicts(sentences, group)]

    def verdicts(self, sentences: Sequence[str], group: str) -> list[Verdict]:
        self.check_group(group)
        pieces = [self.models.tokenizer.of(sentence) for sentence in sentences]
        blocks = (pieces[start : start + _BLOCK] for start in range(0, len(pieces), _BLOCK))
        return [verdict for block in blocks for verdict in self._block(block, group)]

    def _block(self, sentences: Sequence[list[int]], group: str) -> list[Verdict]:
        """Exit by exit, so that each one's weights stay in the processor's cache."""
        (first, *later), models, number = self.settings.stages, self.models, self.settings.groups.index(group)
        screened = models.screen.logits(sentences, number).tolist()
        # The screen tells no kinds apart, so what it stops gets the milder one.
        verdicts = [Verdict(first.log_odds(group, logit), 0.0) for logit in screened]
        unsettled = {
            n: models.encoder.exits(models.tokenizer.question(group, pieces), number)
            for n, pieces in enumerate(sentences)
            if len(pieces) <= UNSCREENED_PIECES or not _settled(first, verdicts[n].log_odds, pieces)
        }
        for stage in later:
            for n, exits in list(unsettled.items()):
                logits = next(exits)
                log_odds = stage.log_odds(group, screened[n], flag_logit(logits))
                verdicts[n] = verdict_of(log_odds, logits, self.settings.denial_chance)
                if _settled(stage, verdicts[n].log_odds, sentences[n]):
                    del unsettled[n]
        return verdicts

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
        settings = asdict(replace(self.settings, measured=None))
        return {
            "name": self.name,
            "fingerprint": fingerprint(self.weights.sha256, settings, self.device),
            "uses_lexicon_attributes": False,
            "measured": self.settings.measured,
        }


def _settled(stage: Stage, log_odds: float, pieces: Sequence[int]) -> bool:
    if stage.gate is not None and log_odds < stage.gate:
        return True
    return stage.ceiling is not None and log_odds > stage.ceiling and len(pieces) > SHORT_PIECES
