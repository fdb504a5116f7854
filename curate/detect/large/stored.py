"""The large encoder's part of a detector's folder: `large.json` and `large.safetensors`."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from curate.detect.large.pretrained import REPO, REVISION
from curate.detect.stored import SHIPPED, StoredPair, StoredWeights

FORMAT_VERSION = 1
SHIPPED_LARGE = SHIPPED / "accurate"
LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE = "large.json", "large.safetensors"
_FILES = StoredPair(LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE, FORMAT_VERSION, f"{REPO}@{REVISION}")


@dataclass(frozen=True)
class LargeSettings:
    # The probabilities, from the screen and then from the small encoder, under which a sentence is settled.
    screen_gate: float
    small_gate: float
    # The final log-odds weigh those of the small detector and of the large encoder.
    small: float
    large: float
    bias: dict[str, float]
    thresholds: dict[str, float]
    measured: dict[str, Any] | None = None

    def log_odds(self, group: str, small: float, large: float) -> float:
        return self.small * small + self.large * large + self.bias[group]


def write_large(folder: Path, settings: LargeSettings, weights: StoredWeights) -> None:
    _FILES.write(folder, asdict(settings), weights)


def read_large(folder: Path) -> tuple[LargeSettings, StoredWeights]:
    with _FILES.reading(folder) as (stored, weights):
        return LargeSettings(**{field.name: stored[field.name] for field in fields(LargeSettings)}), weights


def remove_large(folder: Path) -> None:
    for name in (LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
