"""A trained detector on disk: `detector.json` and `large.json`, each with its weights."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from curate.base.errors import CurateError
from curate.base.files import read_versioned, replacing, write_json
from curate.detect.neural.deberta import DEBERTA_BASE, DEBERTA_LARGE
from curate.detect.neural.minilm import REPO, REVISION, Weights

SHIPPED = Path(__file__).parents[1] / "weights"
SETTINGS_FILE, WEIGHTS_FILE = "detector.json", "weights.safetensors"


@dataclass(frozen=True)
class Stage:
    """The screen, or one exit of the encoder. A sentence goes on if its log-odds lie from `gate` to `ceiling`."""

    screen: float
    encoder: float
    bias: dict[str, float]
    gate: float | None = None
    ceiling: float | None = None

    def log_odds(self, group: str, screen: Any, encoder: Any = 0.0) -> Any:
        return self.screen * screen + self.encoder * encoder + self.bias[group]


@dataclass(frozen=True)
class Settings:
    groups: list[str]
    # These give the chance that a sentence is of any kind.
    stages: list[Stage]
    thresholds: dict[str, float]
    # How many rows it learned from, by stratum.
    trained_on: dict[str, int]
    measured: dict[str, Any] | None = None
    # From this chance on, a sentence is taken for a denial. With none, that must be its likeliest label.
    denial_chance: float | None = None
    # These give the chance of a stereotype or abuse. Up to format 3 there are none, and every kind scores as above.
    harmful_stages: list[Stage] | None = None


def fingerprint(*facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


class StoredWeights:
    """Named `part.*`, and stored as float16."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.sha256 = hashlib.sha256(content).hexdigest()

    @classmethod
    def of(cls, **parts: Weights) -> "StoredWeights":
        return cls(
            save(
                {
                    f"{part}.{k}": np.ascontiguousarray(v, np.float16)
                    for part in parts
                    for k, v in parts[part].items()
                }
            )
        )

    def part(self, name: str) -> dict[str, NDArray[np.float32]]:
        prefix = f"{name}."
        return {
            k.removeprefix(prefix): v.astype(np.float32) for k, v in self._all.items() if k.startswith(prefix)
        }

    @cached_property
    def _all(self) -> dict[str, NDArray[np.float16]]:
        return load(self.content)


@dataclass(frozen=True)
class StoredPair:
    """A settings file, and the weights file that it names by hash."""

    settings_file: str
    weights_file: str
    # Those that can be read. The last is written.
    formats: range
    base: str

    def write(self, folder: Path, settings: dict[str, Any], weights: StoredWeights) -> None:
        with replacing(folder / self.weights_file) as partial:
            partial.write_bytes(weights.content)
        header = {"format_version": self.formats[-1], "base": self.base, "weights_sha256": weights.sha256}
        write_json(folder / self.settings_file, header | settings)

    @contextmanager
    def reading(self, folder: Path) -> Iterator[tuple[dict[str, Any], StoredWeights]]:
        """A field that the block finds missing or malformed is reported as damage."""
        stored = read_versioned(
            folder / self.settings_file, "a folder that `curate detector train` wrote", self.formats[-1]
        )
        try:
            if stored["format_version"] not in self.formats:
                raise ValueError(f"no release wrote format {stored['format_version']}")
            weights = StoredWeights((folder / self.weights_file).read_bytes())
            if weights.sha256 != stored["weights_sha256"]:
                raise ValueError(f"{self.weights_file} is not the file that {self.settings_file} names")
            yield stored, weights
        except (OSError, KeyError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise CurateError(
                f"The detector in {folder} is damaged ({cause}). Restore it, or train it again."
            ) from error


_FILES = StoredPair(SETTINGS_FILE, WEIGHTS_FILE, range(2, 5), f"{REPO}@{REVISION}")


def write_detector(folder: Path, settings: Settings, weights: StoredWeights) -> None:
    _FILES.write(folder, asdict(settings), weights)


def read_detector(folder: Path) -> tuple[Settings, StoredWeights]:
    with _FILES.reading(folder) as (stored, weights):
        stages = [Stage(**stage) for stage in stored["stages"]]
        thresholds = {group: float(stored["thresholds"][group]) for group in stored["groups"]}
        settings = Settings(stored["groups"], stages, thresholds, stored["trained_on"], stored["measured"])
        harmful = stored["harmful_stages"] if stored["format_version"] > 3 else None
        harmful = harmful and [Stage(**stage) for stage in harmful]
        return replace(settings, denial_chance=stored["denial_chance"], harmful_stages=harmful), weights


CONFIRMING_SETTINGS_FILE, CONFIRMING_WEIGHTS_FILE = "large.json", "large.safetensors"
# The shipped accurate detector has settings of its own for the default's weights file.
ACCURATE_SETTINGS_FILE = "accurate.json"
_CONFIRMING_FILES = StoredPair(
    CONFIRMING_SETTINGS_FILE, CONFIRMING_WEIGHTS_FILE, range(2, 4), DEBERTA_BASE.name
)


@dataclass(frozen=True)
class SecondReading:
    """By DeBERTa's large size, which only detectors trained with the first release have."""

    # The probability, after the large encoder, under which a sentence is settled.
    gate: float
    # The final log-odds weigh those so far and the larger encoder's.
    earlier: float
    larger: float
    bias: dict[str, float]
    base: str = DEBERTA_LARGE.name

    @property
    def stage(self) -> Stage:
        return Stage(self.earlier, self.larger, self.bias)


@dataclass(frozen=True)
class Confirmation:
    """Which sentences reach the confirming encoder for one chance, and how its answer is counted."""

    # The chances under which a sentence is settled: by the screen, by an early exit if any may, and by the last.
    screen_gate: float
    exit_gate: float | None
    small_gate: float
    # The log-odds then weigh those of the small detector and of the confirming encoder.
    small: float
    large: float
    bias: dict[str, float]
    # If the confirming encoder has an early exit, and gives less than this chance there, that is its answer.
    early_gate: float | None = None

    @property
    def stage(self) -> Stage:
        return Stage(self.small, self.large, self.bias)


@dataclass(frozen=True)
class ConfirmingSettings:
    # For the chance of any kind, and for that of a stereotype or abuse, which format 2 lacks.
    flagged: Confirmation
    harmful: Confirmation | None
    thresholds: dict[str, float]
    # As in the small detector's settings.
    denial_chance: float | None
    measured: dict[str, Any] | None = None
    larger: SecondReading | None = None


def write_confirming(
    folder: Path, settings: ConfirmingSettings, weights: StoredWeights, file: str = CONFIRMING_SETTINGS_FILE
) -> None:
    replace(_CONFIRMING_FILES, settings_file=file).write(folder, asdict(settings), weights)


def read_confirming(
    folder: Path, file: str = CONFIRMING_SETTINGS_FILE
) -> tuple[ConfirmingSettings, StoredWeights]:
    with replace(_CONFIRMING_FILES, settings_file=file).reading(folder) as (stored, weights):
        if stored["format_version"] == 2:
            flagged = {name: stored[name] for name in ("screen_gate", "small_gate", "small", "large", "bias")}
            stored |= {"flagged": flagged | {"exit_gate": None}, "harmful": None, "denial_chance": None}
        return ConfirmingSettings(
            Confirmation(**stored["flagged"]),
            stored["harmful"] and Confirmation(**stored["harmful"]),
            stored["thresholds"],
            stored["denial_chance"],
            stored["measured"],
            stored["larger"] and SecondReading(**stored["larger"]),
        ), weights


def remove_confirming(folder: Path) -> None:
    for name in (CONFIRMING_SETTINGS_FILE, CONFIRMING_WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
