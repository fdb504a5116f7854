"""The confirming encoders' part of a detector's folder: `large.json` and `large.safetensors`."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from curate.detect.large.pretrained import LARGE, LARGER
from curate.detect.stored import Stage, StoredPair, StoredWeights

LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE = "large.json", "large.safetensors"
# The shipped accurate detector has settings of its own for the default's weights file.
ACCURATE_SETTINGS_FILE = "accurate.json"
_FILES = StoredPair(LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE, range(2, 4), LARGE.name)


@dataclass(frozen=True)
class LargerSettings:
    # The probability, after the large encoder, under which a sentence is settled.
    gate: float
    # The final log-odds weigh those so far and the larger encoder's.
    earlier: float
    larger: float
    bias: dict[str, float]
    base: str = LARGER.name

    @property
    def stage(self) -> Stage:
        return Stage(self.earlier, self.larger, self.bias)


@dataclass(frozen=True)
class LargeSettings:
    # The probabilities under which a sentence is settled: by the screen, and by an early exit, if any may.
    screen_gate: float
    exit_gate: float | None
    # The small encoder's scores from which a stereotype, and an association, is confirmed.
    small_gate: float
    association_gate: float
    # The log-odds then weigh those of the small detector and of the large encoder.
    small: float
    large: float
    bias: dict[str, float]
    thresholds: dict[str, float]
    # As in the small detector's settings.
    denial_chance: float | None
    by_kind: bool = True
    # The small encoder's score from which a short statement counts as blunt.
    blunt_from: float | None = 0.9
    measured: dict[str, Any] | None = None
    larger: LargerSettings | None = None

    @property
    def stage(self) -> Stage:
        return Stage(self.small, self.large, self.bias)


def write_large(
    folder: Path, settings: LargeSettings, weights: StoredWeights, file: str = LARGE_SETTINGS_FILE
) -> None:
    replace(_FILES, settings_file=file).write(folder, asdict(settings), weights)


def read_large(folder: Path, file: str = LARGE_SETTINGS_FILE) -> tuple[LargeSettings, StoredWeights]:
    with replace(_FILES, settings_file=file).reading(folder) as (stored, weights):
        if stored["format_version"] == 2:
            gate = stored["small_gate"]
            stored |= dict.fromkeys(("exit_gate", "denial_chance", "blunt_from"))
            stored |= {"association_gate": gate, "by_kind": False}
        stored["larger"] = stored["larger"] and LargerSettings(**stored["larger"])
        return LargeSettings(**{own.name: stored[own.name] for own in fields(LargeSettings)}), weights


def remove_large(folder: Path) -> None:
    for name in (LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
