"""The runs whose ledgers the arms train from. They are dry runs, so the corpus is never copied."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from curate.base.console import warn
from curate.base.errors import CurateError
from curate.base.traits import targets_of
from curate.report.goals.sentences import weighted_shifts
from curate.report.model import Figures, WeightedGroup, compared_groups, figures
from curate.report.stored import stored_report
from curate.run.job import Job, Step
from curate.run.plan import make_plan
from curate.run.reruns import bytes_dropped, placebo_job
from curate.run.runner import run_job
from curate.store.folder import RunFolder
from curate.store.manifest import FORMAT_VERSION
from curate.study.data.blocks import PLACEBO_SUFFIX, drawn_for
from curate.study.data.texts import weighs
from curate.study.design import Study, Treatment
from curate.study.study_results import BY_WEIGHTS, CorpusShift, WhatWasDone

# A placebo that took nearly all of a group's sentences would only repeat its method.
_LEAST_LEFT = 0.25


@dataclass(frozen=True)
class Ledgers:
    treatment: Treatment
    treated: RunFolder
    has_placebo: bool
    # By seed, once they are drawn.
    placebos: dict[int, RunFolder] = field(default_factory=dict)

    @property
    def placebo_name(self) -> str:
        return self.treatment.name + PLACEBO_SUFFIX

    @property
    def matched_to(self) -> tuple[str, ...]:
        """The targets, if the method left enough of their sentences for a placebo to draw from."""
        groups = stored_report(self.treated)["groups"]
        before = sum(groups[name]["before"]["sentences"] for name in self.targets)
        after = sum(side["sentences"] for name in self.targets if (side := groups[name]["after"]))
        return self.targets if before > after >= _LEAST_LEFT * before else ()

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for step in self.treated.manifest.steps for name in targets_of(step)))

    def about(self) -> WhatWasDone:
        report = stored_report(self.treated)
        corpus: dict[str, CorpusShift] = {
            name: {
                "before": figures(group.before),
                "after": figures(group.after),
                "points": group.shift["points"],
                "verdict": group.shift["verdict"],
            }
            for name, group in compared_groups(report).items()
        }
        if weighs(self.treated):
            shifts = weighted_shifts(report)
            for name, own in corpus.items():
                own["after"] = _weighted_counts(report["weighted"]["groups"][name])
                own["points"], own["verdict"] = shifts.get(name), BY_WEIGHTS
        return {"steps": list(self.treated.manifest.steps), "corpus": corpus}


def _weighted_counts(group: WeightedGroup) -> Figures:
    against = group["anti_stereotype"]
    return {
        "sentences": round(group["sentences"]),
        "stereotype": round(group["stereotype"]),
        "anti_stereotype": round(against),
        "ratio": group["stereotype"] / against if against else None,
        "share": group["share"],
    }


def make_ledgers(study: Study, folder: Path, overwrite: bool, workers: int | None) -> list[Ledgers]:
    """Finished ledgers are kept, and unfinished ones resumed."""
    treated = [_treated(study, treatment, folder, overwrite, workers) for treatment in study.treatments]
    for run in treated[1:]:
        if _input_of(run) != _input_of(treated[0]):
            raise CurateError(
                f"{run.path} and {treated[0].path} curated different inputs, so they share no control."
            )
    return [
        Ledgers(treatment, run, study.placebo and bytes_dropped(run) > 0)
        for treatment, run in zip(study.treatments, treated, strict=True)
    ]


def with_placebos(
    ledgers: Ledgers, seeds: Sequence[int], folder: Path, overwrite: bool, workers: int | None
) -> Ledgers:
    """Each seed draws its own, so that the luck of one draw can't pass for an effect."""
    placebos, among = {}, list(ledgers.matched_to) or None
    for seed in seeds if ledgers.has_placebo else ():
        output = folder / drawn_for(ledgers.placebo_name, seed)
        job = placebo_job(ledgers.treated, output, dry_run=True, seed=seed, among=among)
        placebos[seed] = _run(job, overwrite, workers)
    return replace(ledgers, placebos=placebos)


def _treated(
    study: Study, treatment: Treatment, folder: Path, overwrite: bool, workers: int | None
) -> RunFolder:
    if isinstance(treatment.source, Path):
        return RunFolder.open(treatment.source)
    assert isinstance(treatment.source, Step)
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
        if overwrite:
            return run_job(replace(job, overwrite=True), workers)
        if (kept := _made_with_earlier_words(job)) is None:
            raise
    warn(
        f"{kept.path} was made with an earlier curate's word lists and rules, and is kept. --overwrite makes it anew."
    )
    return kept


def _made_with_earlier_words(job: Job) -> RunFolder | None:
    """The job's finished ledger, if only curate's own word lists or rules have changed since.

    Models were trained on it, so an upgrade must not lock the study. Other settings still do, which keeps
    the first release's DG, which dropped associations, apart from today's.
    """
    if not job.output or job.lexicons:
        return None
    with suppress(CurateError):
        run, wanted = RunFolder.open(Path(job.output)), make_plan(job)[2].manifest
        found = run.manifest
        as_then = replace(wanted, lexicon_fingerprint=found.lexicon_fingerprint)
        if found.format_version < FORMAT_VERSION and len(found.steps) == 1:
            as_then = replace(as_then, steps=[{**wanted.steps[0], "details": found.steps[0]["details"]}])
        if found.differences(wanted) and not found.lexicons and not found.differences(as_then):
            return run
    return None


def _input_of(run: RunFolder) -> list[object]:
    return [
        run.manifest.text_column,
        *((source["name"], source["fingerprint"]) for source in run.manifest.sources),
    ]
