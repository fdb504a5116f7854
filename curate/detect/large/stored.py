"""The large encoders' part of a detector's folder: `large.json` and `large.safetensors`."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from curate.detect.large.pretrained import LARGE, LARGER
from curate.detect.stored import SHIPPED, Stage, StoredPair, StoredWeights

FORMAT_VERSION = 2
SHIPPED_LARGE = SHIPPED / "accurate"
LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE = "large.json", "large.safetensors"
_FILES = StoredPair(LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE, FORMAT_VERSION, LARGE.name)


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
    # The probabilities, from the screen and then from the small encoder, under which a sentence is settled.
    screen_gate: float
    small_gate: float
    # The log-odds then weigh those of the small detector and of the large encoder.
    small: float
    large: float
    bias: dict[str, float]
    thresholds: dict[str, float]
    measured: dict[str, Any] | None = None
    # Format 1 has none, and its fingerprint is of a repr without it.
    larger: LargerSettings | None = field(default=None, repr=False)

    @property
    def stage(self) -> Stage:
        return Stage(self.small, self.large, self.bias)


def write_large(folder: Path, settings: LargeSettings, weights: StoredWeights) -> None:
    _FILES.write(folder, asdict(settings), weights)


def read_large(folder: Path) -> tuple[LargeSettings, StoredWeights]:
    with _FILES.reading(folder) as (stored, weights):
        larger = stored["larger"] if stored["format_version"] > 1 else None
        stored["larger"] = None if larger is None else LargerSettings(**larger)
        return LargeSettings(**{own.name: stored[own.name] for own in fields(LargeSettings)}), weights


def remove_large(folder: Path) -> None:
    for name in (LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
