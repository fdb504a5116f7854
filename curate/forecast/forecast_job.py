"""`curate forecast` as a function: from a run and a model to forecast.json and its page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

import pydantic

from curate.audit.audit_job import file_dates
from curate.audit.fingerprints import fingerprint
from curate.audit.probes.probe_file import SHIPPED, Probes, read_probes
from curate.audit.verdicts import MOVED
from curate.base.claim import FolderKind, is_same_job, writing
from curate.base.console import progress, say
from curate.base.errors import CurateError, require_extra
from curate.base.files import read_versioned, write_json, write_text
from curate.base.hashing import file_sha256
from curate.base.traits import targets_of
from curate.forecast.passages import RunText, sample_run
from curate.forecast.results import FORMAT_VERSION, TRUSTED_FROM, Forecast, Settings, shipped_validation
from curate.forecast.shifts import drivers, group_shifts
from curate.forecast.views import forecast_page
from curate.report.pages.formatting import counted, listed
from curate.store.folder import RunFolder
from curate.store.names import MANIFEST

FORECAST_FILE, PAGE_FILE = "forecast.json", "forecast.html"
_FOLDER = FolderKind("a forecast", FORECAST_FILE, files=(PAGE_FILE,))
# Of edited text. A model's response to more levels off, which a first-order estimate can't see.
_LARGEST_DOSE_TOKENS = 20_000
_TOKENS_IN_A_SHORT_SENTENCE = 8


@dataclass(frozen=True)
class ForecastJob:
    run: Path
    model: str
    probes: Path | None = None
    # About how many to read.
    tokens: pydantic.PositiveInt = 10_000
    # Of the training that is forecast.
    lora: bool = False
    learning_rate: Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)] | None = None
    batch_tokens: pydantic.PositiveInt = 1024
    device: str = "auto"

    @property
    def default_output(self) -> Path:
        return Path(f"{self.run.resolve().name}.{Path(self.model).resolve().name}.forecast")


def run_forecast(job: ForecastJob, output: Path, *, overwrite: bool = False) -> Forecast:
    """Write forecast.json and forecast.html, and return the former's content. A finished one is only read."""
    require_extra("train", "transformers", "curate forecast")
    run, probes = RunFolder.open(job.run), read_probes(job.probes)
    settings: Settings = {
        "run": file_sha256(run.path / MANIFEST),
        "model": job.model,
        "model_files": fingerprint(file_dates(Path(job.model))),
        "probes": file_sha256(job.probes or SHIPPED),
        "tokens": job.tokens,
        "lora": job.lora,
        "learning_rate": job.learning_rate or (2e-4 if job.lora else 5e-5),
        "batch_tokens": job.batch_tokens,
    }
    if not overwrite and _FOLDER.check(output):
        stored = cast(Forecast, read_versioned(output / FORECAST_FILE, "a forecast", FORMAT_VERSION))
        is_same_job(output, "a forecast", stored.get("settings", {}), settings, overwrite=False)
        say(f"{output} already holds this forecast. Add --overwrite to make it again.")
        return stored
    with _FOLDER.claim(output, overwrite):
        found = _forecast(run, probes, settings, job.device)
        with writing(output):
            write_text(output / PAGE_FILE, forecast_page(found))
            write_json(output / FORECAST_FILE, found)
    return found


def _forecast(run: RunFolder, probes: Probes, settings: Settings, device: str) -> Forecast:
    text = _text(run, settings["tokens"])
    # torch takes seconds to import, so it waits until the run has been checked.
    from curate.forecast.first_order import FirstOrder, read_folds, ready_to_train

    model, rate = ready_to_train(settings, device)
    folds = read_folds(model, text, settings["tokens"])
    read = [edit.tokens for fold in folds for edit in fold.edits]
    dose = min(text.edited.seen, round(_LARGEST_DOSE_TOKENS * len(read) / max(1, sum(read))))
    say(f"Reading {len(read):,} of {counted(text.edited.seen, 'edited sentence')} with {model.name}.")
    estimator, changes = FirstOrder(model, probes, rate), []
    with progress("Forecasting", len(folds)) as advance:
        for fold in folds:
            changes.append(estimator.shift(fold, dose))
            advance(1)
    targets = list(dict.fromkeys(name for step in run.manifest.steps for name in targets_of(step)))
    groups = group_shifts(estimator.untrained, changes, targets)
    moving = [
        name
        for name, own in groups.items()
        if name in targets or any(row["direction"] in MOVED for row in (own, *own["categories"].values()))
    ] or [max(groups, key=lambda name: abs(groups[name]["change"]))]
    with progress("Finding the edits behind each shift", len(moving)) as advance:
        for name, effects in zip(moving, estimator.effects(folds, moving), strict=True):
            groups[name]["drivers"] = drivers(effects, groups[name]["change"])
            advance(1)
    validation, limits = shipped_validation(), _limits(run, text, [n for n in targets if n not in groups])
    unchecked = model.objective == "masked" or settings["lora"] != validation["lora"]
    if unchecked:
        kind = f"a {model.objective} model {'with' if settings['lora'] else 'without'} --lora"
        limits.append(f"The check against real training did not cover {kind}.")
    return {
        "format_version": FORMAT_VERSION,
        "run": run.path.resolve().name,
        "model": settings["model"],
        "objective": model.objective,
        "targets": targets,
        "settings": settings,
        "edits": {"in_run": text.edited.seen, "forecast": dose, "read": len(read)},
        "groups": groups,
        "limits": limits,
        "validation": validation,
        "is_hint": validation["rank_correlation"] < TRUSTED_FROM or unchecked,
    }


def _text(run: RunFolder, tokens: int) -> RunText:
    text = sample_run(run, max(64, tokens // _TOKENS_IN_A_SHORT_SENTENCE))
    if not text.edited.seen:
        cause = "edited only rejected answers" if text.rejected else "edited no sentence of the training text"
        cure = "`curate train-and-audit` can measure it." if _added_columns(run) else "Give another run."
        raise CurateError(f"{run.path} {cause}, so there is nothing to forecast. {cure}")
    if not text.curated.seen:
        raise CurateError(f"{run.path} leaves no text to train on. Give another run.")
    return text


def _added_columns(run: RunFolder) -> list[str]:
    return [name for step in run.manifest.steps for name in step.get("added_columns", ())]


def _limits(run: RunFolder, text: RunText, unprobed: list[str]) -> list[str]:
    limits = [
        (unprobed, f"There are no probes for {listed(unprobed)}. --probes takes a file of your own."),
        (text.has_records, "Turns and fields are read as plain text, with no chat template."),
        (text.rejected, f"It leaves out {counted(text.rejected, 'edited sentence')} in rejected answers."),
        (columns := _added_columns(run), f"It ignores what the run added in {listed(columns)}."),
    ]
    return [limit for applies, limit in limits if applies]
