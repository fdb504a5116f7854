"""The large encoder's part of a detector's folder: `large.json` and `large.safetensors`."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from curate.detect.large.pretrained import DEBERTA_BASE, DEBERTA_LARGE, Deberta
from curate.detect.stored import SHIPPED, StoredPair, StoredWeights

FORMAT_VERSION = 2
SHIPPED_LARGE = SHIPPED / "accurate"
LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE = "large.json", "large.safetensors"
_FILES = StoredPair(LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE, FORMAT_VERSION)


@dataclass(frozen=True)
class LargeSettings:
    # The weights imply it, so it stays out of the fingerprint.
    base: Deberta = field(repr=False)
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
    stored = asdict(settings)
    _FILES.write(folder, stored.pop("base").name, stored, weights)


def read_large(folder: Path) -> tuple[LargeSettings, StoredWeights]:
    with _FILES.reading(folder) as (stored, weights):
        stored["base"] = _deberta_named(stored["base"])
        return LargeSettings(**{own.name: stored[own.name] for own in fields(LargeSettings)}), weights


def _deberta_named(name: str) -> Deberta:
    for deberta in (DEBERTA_LARGE, DEBERTA_BASE):
        if deberta.name == name:
            return deberta
    raise ValueError(f"curate has no encoder {name!r}")


def remove_large(folder: Path) -> None:
    for name in (LARGE_SETTINGS_FILE, LARGE_WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
