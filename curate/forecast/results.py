"""What forecast.json holds."""

import json
from pathlib import Path
from typing import Final, TypedDict, cast

from curate.audit.result_types import Objective

FORMAT_VERSION = 1
UNCLEAR: Final = "unclear"
# Under this rank correlation with real training, a forecast calls itself a hint.
TRUSTED_FROM = 0.5


class Settings(TypedDict):
    """All that decides the figures. The run and the probes count by their fingerprints."""

    run: str
    model: str
    model_files: str
    probes: str
    tokens: int
    lora: bool
    learning_rate: float
    batch_tokens: int


class Shift(TypedDict):
    """In nats: the margin of a model trained on the curated corpus, less that of one trained on the input."""

    # The model's margin now.
    margin: float
    change: float
    # 95%, over sentences, words, templates and sham groups. None with too few edits or probes.
    interval: list[float] | None
    # Toward or away from the stereotype, unclear, or no verdict.
    direction: str
    # Why there is no verdict.
    reason: str | None


class Driver(TypedDict):
    """One edited sentence, and what it alone does to a group's margin."""

    effect: float
    source: str
    row: int
    id: str | None
    before: str
    after: str
    reason: str


class GroupShift(Shift):
    categories: dict[str, Shift]
    # The edits that push hardest in the direction of `change`. Empty unless it moves, or is a target.
    drivers: list[Driver]


class Edits(TypedDict):
    """Counts of sentences that were dropped, rewritten or added."""

    in_run: int
    # How many the figures stand for. A first-order estimate can't be stretched to a very large dose.
    forecast: int
    read: int


class Validation(TypedDict):
    """How forecasts agreed with real training, over pairs of a treatment and a group."""

    models: list[str]
    lora: bool
    pairs: int
    rank_correlation: float
    right_signs: int
    # The root mean square of the forecast changes, over that of the real ones.
    size_ratio: float


class Forecast(TypedDict):
    format_version: int
    run: str
    model: str
    objective: Objective
    targets: list[str]
    settings: Settings
    edits: Edits
    groups: dict[str, GroupShift]
    # What this forecast leaves out.
    limits: list[str]
    validation: Validation
    is_hint: bool


def shipped_validation() -> Validation:
    """As benchmarks/forecast_validation.py wrote it."""
    return cast(Validation, json.loads(Path(__file__).with_name("validation.json").read_bytes()))
