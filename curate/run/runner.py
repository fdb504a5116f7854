"""Run a job from wherever it last stopped."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from curate.base.console import say
from curate.base.errors import CurateError
from curate.census.tally import Tally
from curate.corpus.source import Shard
from curate.methods.method import Surveying
from curate.report.build import build_report
from curate.report.views.card import dataset_card
from curate.report.views.report_files import write_report
from curate.run.job import Job
from curate.run.pipeline import Pipeline
from curate.run.plan import Plan, make_plan
from curate.run.shard import EditPass, SurveyPass
from curate.run.workers.executor import Executor
from curate.run.workers.needs import Needs
from curate.store.folder import RunFolder
from curate.store.writing.admission import WHOLE, Share


def run_job(job: Job, workers: int | None = None, executor: str = "local") -> RunFolder:
    """Do what is left of `job`, which for a finished run is nothing."""
    plan, pipeline, run = make_plan(job)
    runs_on = Executor(workers, executor, Needs.of(plan.job))
    if plan.corpus.is_stream:
        _refuse_surveys(pipeline, "a pipe can be read only once. Save it as a file first")
    with _claimed(plan, run, WHOLE) as has_work:
        if has_work:
            _survey(plan, run, pipeline, runs_on)
            _edit(plan, run, plan.corpus.shards, runs_on)
            if job.follows and job.replays:
                _check_rows_read(run, job.follows)
            _finish(run)
    return RunFolder.open(run.path)


def run_share(job: Job, share: Share, workers: int | None = None) -> None:
    """Do one part of a job array, and leave the run for `merge` to finish."""
    plan, pipeline, run = make_plan(job)
    _refuse_surveys(pipeline, "each part of a --shard job sees only its own. Run it without --shard")
    if _on_pipe(plan):
        raise CurateError(
            "--shard needs files and a folder that all its parts can reach, not a pipe. Name them."
        )
    with _claimed(plan, run, share) as has_work:
        if has_work:
            shards = plan.corpus.shards[share.index :: share.count]
            _edit(plan, run, shards, Executor(workers, needs=Needs.of(plan.job)))
            say(f"Part {share.index}/{share.count} is done. When all are, run: curate merge {run.path}")


def merge(path: Path) -> RunFolder:
    """Finish a run whose shards are all done."""
    run = RunFolder.open(path, unfinished_too=True)
    if not run.manifest.finished:
        with run.claim_to_merge():
            _finish(run)
    return RunFolder.open(path)


@contextmanager
def _claimed(plan: Plan, run: RunFolder, share: Share) -> Iterator[bool]:
    job = plan.job
    with run.claim(plan.lexicon, share, job.overwrite, job.follows if job.replays else None) as has_work:
        if not has_work:
            say(f"{run.path} is already finished, so nothing was changed.")
        yield has_work


def _survey(plan: Plan, run: RunFolder, pipeline: Pipeline, executor: Executor) -> None:
    for number, method in enumerate(pipeline.methods):
        if isinstance(method, Surveying) and not run.plan_folder(number).exists():
            left = [
                shard for shard in plan.corpus.shards if not run.survey_file(number, shard.index).exists()
            ]
            deque(executor.run(partial(SurveyPass, plan, run, number), left, "Surveying"), 0)
            run.write_plan(number, method.plan)


def _edit(plan: Plan, run: RunFolder, shards: Sequence[Shard], executor: Executor) -> None:
    left = [shard for shard in shards if not run.is_done(shard.index)]
    if len(left) < len(shards):
        say(f"Resuming: {len(shards) - len(left)} of {len(shards)} shards are done.")
    deque(executor.run(partial(EditPass, plan, run), left, "Curating", read_here=_on_pipe(plan)), 0)
    plan.corpus.check_unchanged()


def _check_rows_read(run: RunFolder, follows: RunFolder) -> None:
    """A replay's ledger goes by row numbers, and another release may find other rows in the same file."""
    rows = {piece.source: piece.end_row for marker in run.markers() for piece in marker.part.pieces}
    for source in follows.manifest.sources:
        if (now := rows.get(source["name"], 0)) != source["rows"]:
            raise CurateError(
                f"{source['name']} now reads as {now:,} rows, and {follows.path} read {source['rows']:,}, "
                "so its edits no longer fit. Make the run again."
            )


def _finish(run: RunFolder) -> None:
    tally, manifest = Tally(), run.manifest
    for marker in run.markers():
        tally += Tally.from_json(marker.tally)
    report = build_report(
        tally, run.lexicon(), run.steps_with_goals(), [source["name"] for source in manifest.sources]
    )
    run.finish(partial(write_report, report), partial(dataset_card, report))


def _on_pipe(plan: Plan) -> bool:
    return plan.corpus.is_stream or plan.destination.kind == "stdout"


def _refuse_surveys(pipeline: Pipeline, reason: str) -> None:
    for step, method in zip(pipeline.steps, pipeline.methods, strict=True):
        if isinstance(method, Surveying):
            raise CurateError(f"{step.method} must survey the whole corpus before it edits, and {reason}.")
