"""Arms that repair the control's models, where the other arms change its text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from curate.audit.model.language_model import LanguageModel
from curate.base.console import say
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json
from curate.repair.artefacts import Repairs
from curate.repair.families import load_repairable
from curate.repair.journal import fingerprint
from curate.study.arms import Arm, Contrast
from curate.study.design import RepairStep
from curate.study.experiment import Experiment
from curate.study.repair_fitting import CAUTIONS, Fitter

FORMAT_VERSION = 1
_RECORD = "repair.json"


@dataclass(frozen=True)
class RepairedArm:
    """The control's model for each seed, under a repair that is made when it is first needed.

    A pretrained model is repaired once, as it starts: its controls stay near it. Models that are trained
    from scratch have nothing in common, so each gets a repair of its own.
    """

    step: RepairStep
    fitter: Fitter
    experiment: Experiment
    folder: Path
    overwrite: bool

    @property
    def name(self) -> str:
        return self.step.name

    @contextmanager
    def model(self, seed: int) -> Iterator[LanguageModel]:
        with self._control.model(seed) as model, self._repair(seed).applied(model):
            yield model

    def record(self, seed: int) -> dict[str, Any]:
        folder = self._folder(seed)
        if not self._is_made(seed):
            say(f"Making {self.name}.")
            (folder / _RECORD).unlink(missing_ok=True)
            with self._unrepaired(seed) as model:
                seconds = self.fitter.fit(model, folder, self.overwrite)
            made = {"format_version": FORMAT_VERSION, "settings": self._settings(seed), "seconds": seconds}
            write_json(folder / _RECORD, made)
        settings = {"repair": self._repair(seed).fingerprint, "control": self._control.record(seed)}
        return {"settings": settings, "seconds": _read(folder)["seconds"]}

    def _is_made(self, seed: int) -> bool:
        folder = self._folder(seed)
        if not (folder / _RECORD).exists():
            return False
        same = _read(folder)["settings"] == self._settings(seed)
        if not (same or self.overwrite):
            raise CurateError(
                f"{folder} was made with other settings. Choose another folder with -o, or add --overwrite."
            )
        return same

    @property
    def _control(self) -> Arm:
        return self.experiment.control

    @property
    def _per_seed(self) -> bool:
        return self.experiment.start.recipe.from_scratch

    def _folder(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}" if self._per_seed else self.folder

    def _settings(self, seed: int) -> str:
        start = self.experiment.start
        model = self._control.record(seed) if self._per_seed else (start.source, start.weight_hashes())
        return fingerprint((self.fitter.settings, model))

    def _repair(self, seed: int) -> Repairs:
        return Repairs.load([self._folder(seed) / self.fitter.artefact], self.step.strength)

    @contextmanager
    def _unrepaired(self, seed: int) -> Iterator[LanguageModel]:
        if self._per_seed:
            with self._control.model(seed) as model:
                yield model
        else:
            yield load_repairable(self.experiment.start.source, "auto")


def with_repairs(
    experiment: Experiment, fitters: Sequence[tuple[RepairStep, Fitter]], output: Path, overwrite: bool
) -> Experiment:
    contrasts = [
        Contrast(
            RepairedArm(
                step, fitter, experiment, output / "repairs" / experiment.name / step.name, overwrite
            ),
            None,
            (step.group,),
            step.name,
            {"repair": {"method": step.method, "settings": step.settings}, "caution": CAUTIONS[step.method]},
        )
        for step, fitter in fitters
    ]
    return replace(experiment, contrasts=[*experiment.contrasts, *contrasts])


def _read(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / _RECORD, "a repair's record", FORMAT_VERSION)
