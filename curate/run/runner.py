"""Run a job from wherever it last stopped."""

import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from filelock import BaseFileLock

from curate.base.console import say
from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.corpus.source import Shard
from curate.methods.method import Surveying
from curate.run.job import Job
from curate.run.pipeline import Pipeline
from curate.run.plan import Plan, make_plan
from curate.run.shard import EditPass, SurveyPass, plan_folder, survey_file
from curate.run.workers.executor import Executor
from curate.run.workers.needs import Needs
from curate.store.folder import RunFolder
from curate.store.kept_lexicon import keep_lexicon
from curate.store.manifest import Manifest
from curate.store.writing.claim import Verdict, clear, judge, unfinishable
from curate.store.writing.destination import Destination
from curate.store.writing.finish import finish
from curate.store.writing.locks import WHOLE, Share, claim, setting_up
from curate.store.writing.own_files import clear_work, plan_tables
from curate.store.writing.parts import is_done, markers_of, read_marker


def run_job(job: Job, workers: int | None = None, executor: str = "local") -> RunFolder:
    """Do what is left of `job`, which for a finished run is nothing."""
    runs_on = Executor(workers, executor, Needs.of(job))
    plan, pipeline, manifest = make_plan(job)
    if plan.corpus.is_stream:
        _refuse_surveys(pipeline, "a pipe can be read only once. Save it as a file first")
    with _claimed(plan, manifest, WHOLE) as verdict:
        if verdict != "finished":
            _survey(plan, pipeline, runs_on)
            _edit(plan, plan.corpus.shards, runs_on)
            plan.corpus.check_unchanged()
            _check_rows_read(plan, manifest)
            finish(plan.destination, manifest)
    return RunFolder.open(plan.destination.shown)


def run_share(job: Job, share: Share, workers: int | None = None) -> None:
    """Do one part of a job array, and leave the run for `merge` to finish."""
    plan, pipeline, manifest = make_plan(job)
    _refuse_surveys(pipeline, "each part of a --shard job sees only its own. Run it without --shard")
    if _on_pipe(plan):
        raise CurateError(
            "--shard needs files and a folder that all its parts can reach, not a pipe. Name them."
        )
    with _claimed(plan, manifest, share) as verdict:
        if verdict != "finished":
            _edit(
                plan, plan.corpus.shards[share.index :: share.count], Executor(workers, needs=Needs.of(job))
            )
            plan.corpus.check_unchanged()
            say(
                f"Part {share.index}/{share.count} is done. When all are, run: curate merge {plan.destination.shown}"
            )


def merge(run: Path) -> RunFolder:
    """Finish a run whose shards are all done."""
    manifest = Manifest.load(run)
    if not manifest.finished:
        if reason := unfinishable(manifest, version("curate-lm")):
            raise CurateError(f"{run} {reason}. Run its command again with --overwrite.")
        destination = Destination.of_run(run, manifest.output)
        with setting_up(destination.locks):
            lock = claim(destination.locks, WHOLE, run)
        with _writing(destination, lock):
            if left := [shard for shard in range(manifest.shards) if not is_done(destination, shard)]:
                raise CurateError(
                    f"{run} has {len(left)} of its {manifest.shards} shards still to do, first of all shard {left[0]}. "
                    "Run the missing parts (--shard I/N does the shards that leave I when divided by N), then merge."
                )
            finish(destination, manifest)
    return RunFolder.open(run)


@contextmanager
def _claimed(plan: Plan, manifest: Manifest, share: Share) -> Iterator[Verdict]:
    """Hold `share` of the output, cleared and with its first manifest written if the job starts anew."""
    destination, locks = plan.destination, plan.destination.locks
    # Judged before the lock too, so that a refusal or a finished run leaves no trace.
    if (verdict := judge(destination, manifest, plan.job.overwrite)) == "finished":
        clear_work(destination.run, manifest, locks_too=True)
        say(f"{destination.shown} is already finished, so nothing was changed.")
        yield verdict
        return
    with setting_up(locks):
        verdict = judge(destination, manifest, plan.job.overwrite)
        if verdict in ("start", "replace"):
            with _writing(destination, claim(locks, WHOLE, destination.shown)):
                if verdict == "replace":
                    clear(destination)
                manifest.save(destination.run)
        lock = claim(locks, share, destination.shown)
    with _writing(destination, lock):
        if verdict != "finished":
            keep_lexicon(destination.run, plan.lexicon)
            _carry_plan_tables(plan)
        yield verdict


def _carry_plan_tables(plan: Plan) -> None:
    """A replay makes no survey, so it keeps the record of the run that it follows."""
    if plan.job.follows and plan.job.replays:
        for name in plan_tables(plan.job.follows.manifest):
            with replacing(plan.destination.run / name) as copy:
                shutil.copyfile(plan.job.follows.path / name, copy)


def _check_rows_read(plan: Plan, manifest: Manifest) -> None:
    """A replay's ledger goes by row numbers, and another release may find other rows in the same file."""
    if not (plan.job.follows and plan.job.replays):
        return
    markers = (path for shard in range(manifest.shards) for path in markers_of(plan.destination, shard)[0])
    rows = {piece.source: piece.end_row for path in markers for piece in read_marker(path).part.pieces}
    for source in plan.job.follows.manifest.sources:
        if (now := rows.get(source["name"], 0)) != source["rows"]:
            raise CurateError(
                f"{source['name']} now reads as {now:,} rows, and {plan.job.follows.path} read {source['rows']:,}, "
                "so its edits no longer fit. Make the run again."
            )


@contextmanager
def _writing(destination: Destination, lock: BaseFileLock) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CurateError(
            f"{destination.shown} can't be written ({error.strerror or error}). "
            "Mend that, then run the same command again: finished work is kept."
        ) from error
    finally:
        lock.release()


def _survey(plan: Plan, pipeline: Pipeline, executor: Executor) -> None:
    for number, method in enumerate(pipeline.methods):
        folder = plan_folder(plan, number)
        if not isinstance(method, Surveying) or folder.exists():
            continue
        files = {shard.index: survey_file(plan, number, shard) for shard in plan.corpus.shards}
        left = [shard for shard in plan.corpus.shards if not files[shard.index].exists()]
        deque(executor.run(partial(SurveyPass, plan, number), left, "Surveying"), 0)
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        method.plan(list(files.values()), draft)
        draft.rename(folder)


def _edit(plan: Plan, shards: Sequence[Shard], executor: Executor) -> None:
    left = _unfinished(plan, shards)
    if len(left) < len(shards):
        say(f"Resuming: {len(shards) - len(left)} of {len(shards)} shards are done.")
    deque(executor.run(partial(EditPass, plan), left, "Curating", read_here=_on_pipe(plan)), 0)


def _unfinished(plan: Plan, shards: Sequence[Shard]) -> list[Shard]:
    return [shard for shard in shards if not is_done(plan.destination, shard.index)]


def _on_pipe(plan: Plan) -> bool:
    return plan.corpus.is_stream or plan.destination.kind == "stdout"


def _refuse_surveys(pipeline: Pipeline, reason: str) -> None:
    for step, method in zip(pipeline.steps, pipeline.methods, strict=True):
        if isinstance(method, Surveying):
            raise CurateError(f"{step.method} must survey the whole corpus before it edits, and {reason}.")
