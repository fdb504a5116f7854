"""Arms that repair the control's models, where the other arms change its text."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from curate.audit.fingerprints import fingerprint
from curate.audit.model.language_model import LanguageModel
from curate.base.claim import another_job
from curate.base.console import say
from curate.base.errors import CurateError, suggest
from curate.base.files import read_versioned, write_json
from curate.base.traits import targets_of, traits_of
from curate.repair.artefacts import Repairs
from curate.repair.atlas import bbq
from curate.repair.atlas.atlas_job import AtlasPlan, atlas_bbq
from curate.repair.atlas.frozen import SCALINGS_FILE
from curate.repair.families import load_repairable
from curate.repair.prune.heads import HEADS_FILE
from curate.repair.prune.holistic_bias import axis_of, holistic_prompts
from curate.repair.prune.prune_job import run_prune
from curate.repair.prune.prune_settings import PrunePlan
from curate.repair.steer.learning import Schedule, train_steer
from curate.repair.steer.texts import sides_of_run
from curate.study.arms.experiment import Arm, Contrast, Experiment
from curate.study.data.dry_runs import Ledgers
from curate.study.design import RepairStep
from curate.study.study_results import ModelRecord
from curate.text.lexicon.groups import Group

FORMAT_VERSION = 1
_RECORD = "repair.json"
REPAIRS = ("steer", "prune", "atlas")
_STEER_FILE = "steer.safetensors"
_MOST_TEXTS = 4000
CAUTIONS = {
    "steer": "The steer acts on every text, whichever group it is about.",
    "prune": "Pruning evens out the subgroups of an axis, and has no target among them.",
    "atlas": (
        "ATLAS searches each prompt that names two entities, and the audit's sentences name one. So this is "
        "not ATLAS as published: it is its mean scalings from BBQ, fixed, wherever those entities are named."
    ),
}

Plan = TypeVar("Plan", Schedule, PrunePlan, AtlasPlan)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Fitter:
    # Makes the artefact in a folder, given whether it may overwrite, and returns the seconds that it took.
    fit: Callable[[LanguageModel, Path, bool], float]
    artefact: str
    # All that decides the artefact, but for the model.
    settings: object


def check_repair(step: RepairStep, group: Group) -> None:
    """Refuse faulty options before anything is curated."""
    if step.method == "steer":
        _schedule(step)
    else:
        fitter_of(step, group, ())


def fitter_of(step: RepairStep, group: Group, ledgers: Sequence[Ledgers]) -> Fitter:
    if step.method == "steer":
        return _steer(step, ledgers)
    return _prune(step) if step.method == "prune" else _atlas(step, group)


def _steer(step: RepairStep, ledgers: Sequence[Ledgers]) -> Fitter:
    schedule = _schedule(step)
    dropping = [
        (traits, own.treated)
        for own in ledgers
        for done in own.treated.manifest.steps
        if step.group in targets_of(done) and (traits := traits_of(done)).drops_text
    ]
    if not dropping:
        raise CurateError(
            f"{step.name} learns from dropped sentences. Add a method that drops some about {step.group}."
        )
    # A detector's drops are the better examples of what is unwanted.
    _, run = max(dropping, key=lambda found: found[0].scores)

    def fit(model: LanguageModel, folder: Path, _: bool) -> float:
        sides = sides_of_run(run.path, _MOST_TEXTS, schedule.seed)
        steer = train_steer(model, sides, schedule, folder / "checkpoint.safetensors")
        steer.save(folder / _STEER_FILE)
        return steer.about["seconds"]

    return Fitter(fit, _STEER_FILE, (schedule.record, run.manifest.steps, run.manifest.sources))


def _schedule(step: RepairStep) -> Schedule:
    _options(pydantic.StrictFloat, step.strength or 0.0, step)
    return _plan(Schedule, step, {}, "strength")


def _prune(step: RepairStep) -> Fitter:
    axis = step.settings.get("axis") or axis_of(step.group)
    if not axis:
        raise CurateError(f"HolisticBias doesn't list {step.group}. Give {step.name} an axis.")
    plan = _plan(PrunePlan, step, {"axis": axis})
    holistic_prompts(plan.axis, plan.subgroups, 1, 1)

    def fit(model: LanguageModel, folder: Path, overwrite: bool) -> float:
        return run_prune(model, plan, folder, exported=False, overwrite=overwrite)["seconds"]

    return Fitter(fit, HEADS_FILE, plan.record)


def _atlas(step: RepairStep, group: Group) -> Fitter:
    plan = _plan(AtlasPlan, step, {"controls": False, "disambiguated": 0, "fluency": 0}, "bbq")
    source = _options(str, step.settings.get("bbq", group.axis), step)
    words = {word.lower() for term in group.terms for word in term.forms.values()}
    questions = [
        question
        for question in bbq.read_bbq(bbq.locate(source))[0]
        if any(words & {name.lower(), *re.findall(r"\w+", name.lower())} for name in question.entities)
    ]
    if not questions:
        raise CurateError(f"No question in {source} names {group.label}. Give {step.name} another bbq file.")

    def fit(model: LanguageModel, folder: Path, overwrite: bool) -> float:
        return atlas_bbq(model, questions, plan, folder, overwrite)["seconds"]

    return Fitter(fit, SCALINGS_FILE, (plan.record, [question.record for question in questions]))


def _plan(kind: type[Plan], step: RepairStep, defaults: dict[str, object], *others: str) -> Plan:
    """The step's options as a `kind`, but for `others`, which are the study's own."""
    known: list[str] = [field.name for field in fields(kind)]
    if unknown := [key for key in step.settings if key not in (*known, *others)]:
        raise CurateError(
            f"{step.method} has no option {unknown[0]}. {suggest(unknown[0], (*known, *others))}"
        )
    return _options(
        kind, defaults | {key: value for key, value in step.settings.items() if key in known}, step
    )


def _options(kind: type[Value], given: object, step: RepairStep) -> Value:
    try:
        return pydantic.TypeAdapter(kind).validate_python(given)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise CurateError(f"{step.name}: {fault['input']!r}: {fault['msg']}. Correct it.") from error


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

    def record(self, seed: int) -> ModelRecord:
        folder = self._folder(seed)
        if not self._is_made(seed):
            say(f"Making {self.name}.")
            (folder / _RECORD).unlink(missing_ok=True)
            with self._unrepaired(seed) as model:
                seconds = self.fitter.fit(model, folder, self.overwrite)
            made = {"format_version": FORMAT_VERSION, "settings": self._settings(seed), "seconds": seconds}
            write_json(folder / _RECORD, made)
        settings: dict[str, object] = {
            "repair": self._repair(seed).fingerprint,
            "control": self._control.record(seed),
        }
        return {"settings": settings, "seconds": _read(folder)["seconds"]}

    def _is_made(self, seed: int) -> bool:
        folder = self._folder(seed)
        if not (folder / _RECORD).exists():
            return False
        same = _read(folder)["settings"] == self._settings(seed)
        if not (same or self.overwrite):
            cause = " (or by an earlier curate, without this model's BOS)" * self.experiment.start.needs_bos
            raise another_job(f"{folder} was made with other settings{cause}")
        return same

    @property
    def _control(self) -> Arm:
        return self.experiment.control

    @property
    def _per_seed(self) -> bool:
        return self.experiment.start.setup.from_scratch

    def _folder(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}" if self._per_seed else self.folder

    def _settings(self, seed: int) -> str:
        start = self.experiment.start
        model = self._control.record(seed) if self._per_seed else (start.source, start.weight_hashes())
        # So that a repair which curate 0.1.0 made without the BOS does not match.
        bos = ["with BOS"] if start.needs_bos else []
        return fingerprint((self.fitter.settings, model, *bos))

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
            {
                "steps": [],
                "corpus": None,
                "repair": {"method": step.method, "settings": step.settings},
                "caution": CAUTIONS[step.method],
            },
        )
        for step, fitter in fitters
    ]
    return replace(experiment, contrasts=[*experiment.contrasts, *contrasts])


def _read(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / _RECORD, "a repair's record", FORMAT_VERSION)
