"""Arms, as auditing sees them: a model for each seed, however it came to be."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model
from curate.base.errors import CurateError
from curate.study.train.arm_training import read_record


class Arm(Protocol):
    @property
    def name(self) -> str: ...

    def model(self, seed: int) -> AbstractContextManager[LanguageModel]:
        """The model to audit. It need be valid only inside the block."""

    def record(self, seed: int) -> dict[str, Any]:
        """`settings`, which differ whenever the model does; `seconds`, its cost; and any `dose`."""


@dataclass(frozen=True)
class TrainedArm:
    """Models that were trained into `folder`, one for each seed."""

    name: str
    folder: Path
    dtype: str = "float32"

    def model_folder(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}"

    @contextmanager
    def model(self, seed: int) -> Iterator[LanguageModel]:
        yield load_model(self.model_folder(seed).resolve(), "auto", self.dtype)

    def record(self, seed: int) -> dict[str, Any]:
        record = read_record(self.model_folder(seed))
        if not record or not record["finished"]:
            raise CurateError(f"{self.model_folder(seed)} is not trained yet. Run the same command again.")
        return record


@dataclass(frozen=True)
class Contrast:
    """A treated arm, to be compared with the control and with its placebo."""

    arm: Arm
    placebo: Arm | None
    # The groups that it is meant to help.
    targets: tuple[str, ...]
    # Shared by treatments that differ in their detector alone.
    family: str
    # For the report: `steps` and `corpus`, where it changed the corpus.
    about: dict[str, Any]
