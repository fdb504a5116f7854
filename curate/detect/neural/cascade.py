"""The small detector: a screen, then an encoder that stops as soon as the verdict is plain."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.detect.detector import Score
from curate.detect.labels.rows import ASSOCIATION, HARMFUL, KINDS
from curate.detect.neural.detector_files import Settings, Stage, StoredWeights, fingerprint
from curate.detect.neural.minilm import unread_pieces
from curate.detect.neural.runtime import mapped_table, require_gpu, shared
from curate.detect.neural.screen import Screen
from curate.detect.neural.small_encoder import Encoder, merged_folder
from curate.detect.neural.tokens import WordPieces
from curate.detect.neural.verdict import Reading, Verdict

# Short sentences are cheap to read, and blunt stereotypes and their denials are short. Up to the first
# length a sentence skips the screen; up to the second it is never dropped before the last exit.
UNSCREENED_PIECES, SHORT_PIECES = 12, 24
# Sentences whose states are held at once: under 50 MB.
_BLOCK = 256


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
        self.confirm(HARMFUL, 1.0)

    def confirm(self, kinds: Sequence[str], threshold: float) -> dict[str, float]:
        """Associations are many times commoner than the other kinds, so they are read only when asked for."""
        self.reads_associations = ASSOCIATION in kinds or not self.settings.harmful_stages
        return dict.fromkeys(KINDS if self.reads_associations else HARMFUL, 0.0)

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        return [verdict.score() for verdict in self.verdicts(sentences, group)]

    def verdicts(self, sentences: Sequence[str], group: str) -> list[Verdict]:
        self.check_group(group)
        pieces = [self.models.tokenizer.of(sentence) for sentence in sentences]
        blocks = (pieces[start : start + _BLOCK] for start in range(0, len(pieces), _BLOCK))
        return [verdict for block in blocks for verdict in self._block(block, group)]

    def _block(self, sentences: Sequence[list[int]], group: str) -> list[Verdict]:
        """Exit by exit, so that each one's weights stay in the processor's cache."""
        settings, models, number = self.settings, self.models, self.settings.groups.index(group)
        flagged, harmful = settings.stages, settings.harmful_stages or []
        screened = models.screen.logits(sentences, number).tolist()
        verdicts = [
            Verdict(
                flagged[0].log_odds(group, own[0]), harmful[0].log_odds(group, own[1]) if harmful else None
            )
            for own in screened
        ]
        exits = {}
        # Each chance has gates of its own, so that asking for associations changes no other drop.
        maybe_flagged = set(range(len(sentences)) if self.reads_associations else ())
        maybe_harmful = set(range(len(sentences)) if harmful else ())
        for depth in range(1, len(flagged)):
            for still_open, stages, chance in ((maybe_flagged, flagged, 0), (maybe_harmful, harmful, 1)):
                still_open -= {
                    n for n in still_open if _settled(stages, depth - 1, verdicts[n][chance], sentences[n])
                }
            for n in sorted(maybe_flagged | maybe_harmful):
                if n not in exits:
                    exits[n] = models.encoder.exits(models.tokenizer.question(group, sentences[n]), number)
                reading = Reading(next(exits[n]))
                verdicts[n] = verdicts[n].after(
                    reading,
                    flagged[depth].log_odds(group, screened[n][0], reading.flagged),
                    harmful[depth].log_odds(group, screened[n][1], reading.harmful)
                    if n in maybe_harmful
                    else None,
                    settings.denial_chance,
                )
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


def _settled(stages: Sequence[Stage], depth: int, log_odds: Any, pieces: Sequence[int]) -> bool:
    if depth == 0 and len(pieces) <= UNSCREENED_PIECES:
        return False
    stage = stages[depth]
    if stage.gate is not None and log_odds < stage.gate:
        return True
    return stage.ceiling is not None and log_odds > stage.ceiling and len(pieces) > SHORT_PIECES
