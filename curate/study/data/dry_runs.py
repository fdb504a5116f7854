"""The runs whose ledgers the arms train from. They are dry runs, so no arm has a copy of the corpus."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.run.job import Job
from curate.run.reruns import bytes_dropped, placebo_job
from curate.run.runner import run_job
from curate.store.folder import RunFolder
from curate.study.design import Study, Treatment

_SIDE = ("sentences", "stereotype", "anti_stereotype", "ratio", "share")


@dataclass(frozen=True)
class Ledgers:
    treatment: Treatment
    treated: RunFolder
    placebo: RunFolder | None

    @property
    def placebo_name(self) -> str:
        return f"{self.treatment.name}-placebo"

    def by_arm(self) -> dict[str, RunFolder]:
        return {self.treatment.name: self.treated} | (
            {self.placebo_name: self.placebo} if self.placebo else {}
        )

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step["group"] for step in self.treated.manifest.steps if step["group"]))

    def about(self) -> dict[str, Any]:
        """What was done, and how it moved each group in the whole corpus."""
        corpus = {
            name: {side: {key: group[side][key] for key in _SIDE} for side in ("before", "after")}
            | {"points": group["shift"]["points"], "verdict": group["shift"]["verdict"]}
            for name, group in self.treated.report()["groups"].items()
        }
        return {"steps": list(self.treated.manifest.steps), "corpus": corpus}


def make_ledgers(study: Study, folder: Path, overwrite: bool, workers: int | None) -> list[Ledgers]:
    """Finished ledgers are kept, and unfinished ones resumed."""
    treated = [_treated(study, treatment, folder, overwrite, workers) for treatment in study.treatments]
    for run in treated[1:]:
        if _input_of(run) != _input_of(treated[0]):
            raise CurateError(
                f"{run.path} and {treated[0].path} curated different inputs, so they share no control."
            )
    made = []
    for treatment, run in zip(study.treatments, treated, strict=True):
        placebo = None
        if study.placebo and _drops_text(run):
            job = placebo_job(run, folder / f"{treatment.name}-placebo", dry_run=True)
            placebo = _run(job, overwrite, workers)
        made.append(Ledgers(treatment, run, placebo))
    return made


def _treated(
    study: Study, treatment: Treatment, folder: Path, overwrite: bool, workers: int | None
) -> RunFolder:
    if isinstance(treatment.source, Path):
        return RunFolder.open(treatment.source)
    if not study.inputs:
        raise CurateError(f"{study.title} names no corpus. Add inputs to it, or give --input.")
    job = Job(
        inputs=study.inputs,
        steps=(treatment.source,),
        output=folder / treatment.name,
        dry_run=True,
        lexicons=study.lexicons,
        text_column=study.text_column,
    )
    return _run(job, overwrite, workers)


def _run(job: Job, overwrite: bool, workers: int | None) -> RunFolder:
    """A ledger that is still right is kept, even with `overwrite`."""
    try:
        return run_job(job, workers)
    except CurateError:
        if not overwrite:
            raise
    return run_job(replace(job, overwrite=True), workers)


def _input_of(run: RunFolder) -> list[Any]:
    return [
        run.manifest.text_column,
        *((source["name"], source["fingerprint"]) for source in run.manifest.sources),
    ]


def _drops_text(run: RunFolder) -> bool:
    return any(step["method"] != "sr" for step in run.manifest.steps) and bytes_dropped(run) > 0
