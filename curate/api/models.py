"""Auditing and training models. torch is imported only when one of these is called."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curate.api.options import PathLike, Paths, local_paths, names, paths, plan_of
from curate.base.console import results, say
from curate.base.errors import CurateError, require_extra
from curate.corpus.schema import TextColumns

if TYPE_CHECKING:
    from curate.audit.result_types import AuditReport
    from curate.forecast.results import Forecast
    from curate.repair.artefacts import Repairs
    from curate.study.cost import Cheaper
    from curate.study.design import Study
    from curate.study.study_results import StudyResults


def audit_model(
    model: PathLike,
    *,
    against: PathLike | None = None,
    repairs: Paths = (),
    strength: float | None = None,
    benchmark: str | Sequence[str] = (),
    stereoset: PathLike | None = None,
    crows: PathLike | None = None,
    probes: PathLike | None = None,
    bbq: Paths = (),
    bold: Paths = (),
    sentiment_scorer: str = "vader",
    toxicity_scorer: str = "profanity-check",
    output: PathLike | None = None,
    overwrite: bool = False,
    show: bool = False,
    **options: Any,
) -> "AuditReport":
    """As `curate audit`, whose --with is `repairs`. Returns the content of audit.json."""
    from curate.audit.audit_job import PAGE_FILE, AuditJob, run_audit
    from curate.audit.behaviour.tasks import BBQ, BOLD, TaskOptions
    from curate.audit.suite import BENCHMARKS
    from curate.audit.views.audit_views import print_audit

    model, artefacts = os.fspath(model), local_paths(repairs)
    repair = _repair(model, artefacts, strength)
    named = [name.strip().lower() for own in names(benchmark or BENCHMARKS) for name in own.split(",")]
    named += [name for name, given in ((BBQ, bbq), (BOLD, bold)) if given]
    job = plan_of(
        AuditJob,
        options,
        model=model,
        against=os.fspath(against) if against else model if repair else None,
        benchmarks=tuple(dict.fromkeys(named)),
        files={"stereoset": stereoset, "crows": crows, "probes": probes},
        tasks=TaskOptions(paths(bbq), local_paths(bold), sentiment_scorer, toxicity_scorer),
    )
    folder = Path(output or job.default_output)
    if artefacts and not output:
        folder = folder.with_suffix(f".with-{artefacts[0].resolve().name.removesuffix('.safetensors')}.audit")
    report = run_audit(job, folder, overwrite=overwrite, repair=repair)
    if show:
        print_audit(report, results)
        say(f"Open {folder / PAGE_FILE} for every target and interval.")
    return report


def _repair(model: str, artefacts: list[Path], strength: float | None) -> "Repairs | None":
    if not artefacts:
        if strength is not None:
            raise CurateError("--strength is for a steer. Give one with --with, or leave it out.")
        return None
    require_extra("train", "transformers", "curate audit")
    from curate.repair.artefacts import Repairs
    from curate.repair.families import check_family

    repair = Repairs.load(artefacts, strength)
    check_family(model)
    repair.warn_if_foreign(model)
    return repair


def forecast_run(
    run: PathLike,
    *,
    model: PathLike,
    output: PathLike | None = None,
    overwrite: bool = False,
    show: bool = False,
    **options: Any,
) -> "Forecast":
    """As `curate forecast`. Returns the content of forecast.json."""
    from curate.forecast.forecast_job import PAGE_FILE, ForecastJob, run_forecast
    from curate.forecast.views import print_forecast

    job = plan_of(ForecastJob, options, run=Path(run), model=os.fspath(model))
    folder = Path(output or job.default_output)
    found = run_forecast(job, folder, overwrite=overwrite)
    if show:
        print_forecast(found, results)
        say(f"Open {folder / PAGE_FILE} for every category, and more of the edits.")
    return found


def _as_keywords(changes: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in changes.items())


def train_and_audit(
    source: PathLike | None = None,
    *,
    model: PathLike | None = None,
    control: PathLike | None = None,
    treated: PathLike | None = None,
    group: str | Sequence[str] = (),
    text_column: TextColumns = None,
    weights: bool = True,
    from_scratch: bool = False,
    objective: str | None = None,
    seeds: int | None = None,
    fraction: float = 1.0,
    focus: bool = False,
    max_tokens: int | None = None,
    block_size: int = 128,
    lora: bool = False,
    lora_rank: int | None = None,
    epochs: float | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    training_args: PathLike | None = None,
    placebo: bool = True,
    benchmark: str | Sequence[str] = (),
    groups_only: bool = False,
    limit: int | None = None,
    perplexity_tokens: int = 8192,
    output: PathLike | None = None,
    estimate: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    show: bool = False,
    advise: Callable[[Mapping[str, object]], str] = _as_keywords,
) -> "StudyResults | None":
    """As `curate train-and-audit`. Returns the content of study.json, or None after an estimate.

    `advise` words the cheaper options that a long training is offered.
    """
    if [source is None] * 2 != [control is not None, treated is not None]:
        raise CurateError("Give one run or corpus, or else two corpora, with --control and --treated.")
    if model is None and not from_scratch:
        raise CurateError("Name a model to train, such as --model distilgpt2, or give --from-scratch.")
    require_extra("train", "accelerate", "Training")
    from curate.study import design
    from curate.study.train.arguments import read_arguments

    flags = {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "learning_rate": learning_rate,
    }
    recipe = design.TrainingSetup(
        os.fspath(model or "tiny"),
        from_scratch=from_scratch,
        objective=objective,
        fraction=fraction,
        focus=focus,
        block_size=block_size,
        max_tokens=max_tokens,
        lora=design.LORA_RANK if lora and lora_rank is None else lora_rank,
        arguments=(read_arguments(Path(training_args)) if training_args else {})
        | {name: value for name, value in flags.items() if value is not None},
    )
    benchmarks = names(benchmark or design.AuditPlan.benchmarks)
    audit = design.AuditPlan(benchmarks, groups_only, limit, perplexity_tokens)
    text, before = os.fspath(source or treated or ""), os.fspath(control) if control else None
    if of_run := bool(source and design.names_a_run(text)):
        if group or text_column or not weights:
            raise CurateError(
                f"{text} is a run, which knows its groups and columns. Leave out --group, --text-column "
                "and --no-weights."
            )
        name = Path(text).resolve().name
        planned = design.study_of_run(Path(text), recipe, tuple(range(seeds or design.SEEDS)), audit, placebo)
    else:
        corpora = design.Corpora(text, before, names(group), weights)
        name, number = design.corpus_name(text), seeds or (1 if source else design.SEEDS)
        name += f".vs-{design.corpus_name(before)}" if before else ".alone"
        planned = design.study_of_corpora(corpora, recipe, tuple(range(number)), audit, text_column)
    folder = Path(output or f"{name}.{recipe.name}")

    def cheaper_options(cheaper: "Cheaper") -> str:
        changes = {
            "output": f"{folder}.small",
            "max_tokens": cheaper.max_tokens,
            "fraction": cheaper.fraction,
            "focus": bool(focus or control or of_run),
            "benchmark": cheaper.audit.benchmarks,
            "perplexity_tokens": cheaper.audit.perplexity_tokens,
            "estimate": False,
        }
        return advise(changes)

    how = {"estimate_only": estimate, "overwrite": overwrite, "workers": workers, "advise": cheaper_options}
    return _studied(planned, folder, show, **how)


def run_study(
    file: PathLike,
    inputs: Paths = (),
    *,
    output: PathLike | None = None,
    estimate: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    show: bool = False,
) -> "StudyResults | None":
    """As `curate study`. Returns the content of study.json, or None after an estimate."""
    folder = Path(output or f"{Path(file).stem}.study")
    study = study_in(file, inputs)
    return _studied(study, folder, show, estimate_only=estimate, overwrite=overwrite, workers=workers)


def study_in(file: PathLike, inputs: Paths) -> "Study":
    require_extra("train", "accelerate", "A study")
    from curate.study.study_file import read_study

    return read_study(Path(file), paths(inputs))


def _studied(study: "Study", folder: Path, show: bool, **how: Any) -> "StudyResults | None":
    from curate.study import study_job
    from curate.study.views.study_views import print_study

    found = study_job.run_study(study, folder, **how)
    if found and show:
        print_study(found, folder, results)
    return found
