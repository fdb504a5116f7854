"""Reads a study file, and multiplies its lists out into a `Study`."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from curate.base.errors import CurateError, suggest
from curate.base.settings import Table, read_settings
from curate.methods.method import is_method, method_names, method_traits
from curate.run.job import Step
from curate.run.step_methods import resolved
from curate.study.arms.repair_arms import REPAIRS, check_repair
from curate.study.design import AuditPlan, RepairStep, Study, TrainingSetup, Treatment, arm_name
from curate.study.train.arguments import checked_arguments
from curate.text.lexicon.groups import Lexicon, load_lexicon

FORMAT_VERSION = 1

Stage = Literal["pre", "post"]


class _Training(Table):
    objective: str | None = None
    focus: bool = False
    block_size: int = TrainingSetup.block_size
    max_tokens: int | None = None
    lora: int | None = None
    arguments: dict[str, Any] = Field(default={})


class _Model(_Training):
    name: str
    stages: list[Stage] | None = None
    fractions: list[float] | None = None


class _Method(Table, extra="allow"):
    """Any other key is one of the method's own options."""

    method: str
    groups: list[str] | None = None
    doses: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[])

    @pydantic.field_validator("method")
    @classmethod
    def _can_be_studied(cls, name: str) -> str:
        if name in REPAIRS or (is_method(name) and method_traits(name).compared):
            return name
        known = [own for own in method_names() if method_traits(own).compared]
        raise ValueError(f"a study has no method {name}. {suggest(name, (*known, *REPAIRS))}")


class _Audit(Table):
    benchmarks: list[str] = Field(default=list(AuditPlan.benchmarks))
    groups_only: bool = False
    limit: pydantic.PositiveInt | None = None
    perplexity_tokens: pydantic.NonNegativeInt = AuditPlan.perplexity_tokens


class _File(Table):
    format_version: int = FORMAT_VERSION
    title: str | None = None
    inputs: list[str] = Field(default=[])
    text_column: str | list[str] | None = None
    lexicons: list[str] = Field(default=[])
    methods: list[_Method] = Field(default=[])
    runs: list[str] = Field(default=[])
    groups: list[str] = Field(default=[])
    models: list[_Model]
    stages: list[Stage] = Field(default=["post"])
    fractions: list[float] = Field(default=[1.0])
    seeds: list[int] = Field(default=list(Study.seeds))
    placebo: bool = True
    training: _Training = _Training()
    audit: _Audit = _Audit()

    @pydantic.field_validator("models", "methods", mode="before")
    @classmethod
    def _name_alone(cls, entries: Any, info: pydantic.ValidationInfo) -> Any:
        key = "name" if info.field_name == "models" else "method"
        return (
            [{key: e} if isinstance(e, str) else e for e in entries] if isinstance(entries, list) else entries
        )


def read_study(path: Path, inputs: Sequence[str] = ()) -> Study:
    """`inputs`, if there are any, replace the file's own."""
    file = read_settings(path, _File, FORMAT_VERSION)
    setups = [(model, _arguments(file.training, model, path)) for model in file.models]
    try:
        lexicons = tuple(Path(_located(folder, path)) for folder in file.lexicons)
        lexicon = load_lexicon(lexicons)
        runs = [Path(_located(run, path)) for run in file.runs]
        curations = [method for method in file.methods if method.method not in REPAIRS]
        repairs = [method for method in file.methods if method.method in REPAIRS]
        return Study(
            title=file.title or path.name,
            treatments=(
                *(treatment for method in curations for treatment in _treatments(method, file, lexicon)),
                *(Treatment(arm_name(run.name), run, run.name) for run in runs),
            ),
            setups=tuple(
                setup for model, arguments in setups for setup in _setups(model, arguments, file, path)
            ),
            seeds=tuple(file.seeds),
            audit=AuditPlan(tuple(file.audit.benchmarks), **file.audit.model_dump(exclude={"benchmarks"})),
            placebo=file.placebo,
            inputs=tuple(inputs or (_located(source, path) for source in file.inputs)),
            text_column=file.text_column,
            lexicons=lexicons,
            repairs=tuple(step for method in repairs for step in _repairs(method, file, lexicon, path)),
        )
    except CurateError as error:
        raise CurateError(f"{path}: {error}") from error


def _located(location: str, study: Path) -> str:
    """With `$VARIABLES` and `~` filled in, and relative to the study file."""
    location = os.path.expanduser(os.path.expandvars(location))
    if unset := re.match(r"\$\{?(\w+)", location):
        raise CurateError(f"{unset[1]} is not set. Set it, or give the corpus with --input.")
    return location if "://" in location else str(study.parent / location)


def _groups(method: _Method, file: _File, lexicon: Lexicon) -> list[str]:
    groups = file.groups if method.groups is None else method.groups
    if not groups:
        raise CurateError(f"{method.method} has no group to treat. Add groups.")
    return [lexicon.group(name).name for name in groups]


def _repairs(method: _Method, file: _File, lexicon: Lexicon, path: Path) -> Iterator[RepairStep]:
    """A repair's options are not multiplied out. Two entries for one method are told apart by `name`."""
    settings = {key.replace("-", "_"): value for key, value in (method.model_extra or {}).items()}
    if method.doses:
        raise CurateError(f"{method.method} edits no text, so it has no doses. Leave them out.")
    name = settings.pop("name", method.method)
    for key in settings.keys() & {"bbq", "text"}:
        if Path(located := _located(str(settings[key]), path)).is_file():
            settings[key] = located
    for group in _groups(method, file, lexicon):
        step = RepairStep(arm_name(f"{name}-{group}"), method.method, group, settings)
        check_repair(step, lexicon.group(group))
        yield step


def _treatments(method: _Method, file: _File, lexicon: Lexicon) -> Iterator[Treatment]:
    options = {
        key.replace("-", "_"): value if isinstance(value, list) else [value]
        for key, value in (method.model_extra or {}).items()
    }
    for group, *values in product(_groups(method, file, lexicon), *options.values()):
        settings = dict(zip(options, values, strict=True))
        others = {key: value for key, value in settings.items() if key != "detector"}
        name, family = (_named(method.method, group, own) for own in (settings, others))
        doses = tuple(sorted(set(method.doses) - {1}))
        yield Treatment(name, resolved(Step(method.method, group, settings), lexicon), family, doses)


def _named(method: str, group: str, settings: dict[str, Any]) -> str:
    words = [method, group]
    for key, value in settings.items():
        if isinstance(value, bool):
            words += [key] * value
        elif value != "default":
            words += [value] if key in ("detector", "mode") else [key, value]
    return arm_name("-".join(map(str, words)))


def _arguments(shared: _Training, model: _Model, path: Path) -> dict[str, Any]:
    return checked_arguments(shared.arguments | model.arguments, path)


def _setups(model: _Model, arguments: dict[str, Any], file: _File, path: Path) -> Iterator[TrainingSetup]:
    own = model.model_dump(exclude_unset=True, include=set(_Training.model_fields))
    options: dict[str, Any] = file.training.model_dump() | own | {"arguments": arguments}
    local = Path(path.parent, os.path.expanduser(os.path.expandvars(model.name)))
    name = str(local) if local.is_dir() else model.name
    for stage, fraction in product(model.stages or file.stages, model.fractions or file.fractions):
        yield TrainingSetup(name, from_scratch=stage == "pre", fraction=fraction, **options)
