"""How a study makes each kind of repair for a group."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pydantic

from curate.audit.model.language_model import LanguageModel
from curate.base.errors import CurateError, suggest
from curate.repair.atlas import bbq
from curate.repair.atlas.atlas_job import AtlasPlan, atlas_bbq
from curate.repair.atlas.frozen import SCALINGS_FILE
from curate.repair.prune.heads import HEADS_FILE
from curate.repair.prune.holistic_bias import axis_of, holistic_prompts
from curate.repair.prune.prune_job import run_prune
from curate.repair.prune.prune_settings import PrunePlan
from curate.repair.steer.learning import Schedule, train_steer
from curate.repair.steer.texts import sides_of_run
from curate.study.data.dry_runs import Ledgers
from curate.study.design import RepairStep
from curate.text.lexicon.groups import Group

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


@dataclass(frozen=True)
class Fitter:
    # Makes the artefact in a folder, given whether it may overwrite, and returns the seconds that it took.
    fit: Callable[[LanguageModel, Path, bool], float]
    artefact: str
    # All that decides the artefact, but for the model.
    settings: Any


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
    runs = (
        own.treated
        for method in ("dg", "rg")
        for own in ledgers
        if any((s["method"], s["group"]) == (method, step.group) for s in own.treated.manifest.steps)
    )
    if (run := next(runs, None)) is None:
        raise CurateError(
            f"{step.name} learns from dropped sentences. Add dg or rg for {step.group} to the study."
        )

    def fit(model: LanguageModel, folder: Path, _: bool) -> float:
        sides = sides_of_run(run.path, _MOST_TEXTS, schedule.seed)
        steer = train_steer(model, sides, schedule, folder / "checkpoint.safetensors")
        steer.save(folder / _STEER_FILE)
        return steer.about["seconds"]

    return Fitter(fit, _STEER_FILE, (schedule, run.manifest.steps, run.manifest.sources))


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

    return Fitter(fit, HEADS_FILE, plan)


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

    return Fitter(fit, SCALINGS_FILE, (plan, questions))


def _plan(kind: Any, step: RepairStep, defaults: dict[str, Any], *others: str) -> Any:
    """The step's options as a `kind`, but for `others`, which are the study's own."""
    known = [field.name for field in fields(kind)]
    if unknown := [key for key in step.settings if key not in (*known, *others)]:
        raise CurateError(
            f"{step.method} has no option {unknown[0]}. {suggest(unknown[0], (*known, *others))}"
        )
    return _options(
        kind, defaults | {key: value for key, value in step.settings.items() if key in known}, step
    )


def _options(kind: Any, given: Any, step: RepairStep) -> Any:
    try:
        return pydantic.TypeAdapter(kind).validate_python(given)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise CurateError(f"{step.name}: {fault['input']!r}: {fault['msg']}. Correct it.") from error
