"""The large encoder's part of a detector's folder: `large.json` and `large.safetensors`."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from curate.base.files import read_versioned, replacing, write_json
from curate.detect.large.pretrained import REPO, REVISION
from curate.detect.stored import SHIPPED, StoredWeights, checked_weights, reading

FORMAT_VERSION = 1
SHIPPED_LARGE = SHIPPED / "accurate"
LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE = "large.json", "large.safetensors"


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
    with replacing(folder / LARGE_WEIGHTS_FILE) as partial:
        partial.write_bytes(weights.content)
    header = {
        "format_version": FORMAT_VERSION,
        "base": f"{REPO}@{REVISION}",
        "weights_sha256": weights.sha256,
    }
    write_json(folder / LARGE_SETTINGS_FILE, header | asdict(settings))


def read_large(folder: Path) -> tuple[LargeSettings, StoredWeights]:
    stored = read_versioned(
        folder / LARGE_SETTINGS_FILE, "a folder that `curate detector train` wrote", FORMAT_VERSION
    )
    with reading(folder):
        weights = checked_weights(folder / LARGE_WEIGHTS_FILE, stored["weights_sha256"], LARGE_SETTINGS_FILE)
        return LargeSettings(**{field.name: stored[field.name] for field in fields(LargeSettings)}), weights


def remove_large(folder: Path) -> None:
    for name in (LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
