"""Making a run or a copy of a corpus from Python, and reading or redoing a finished one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from curate.api.options import PathLike, Paths, corpus_paths, local_paths, paths, refuse_unknown
from curate.base.errors import CurateError
from curate.report.model import Report
from curate.report.stored import stored_report
from curate.run import conversion, runner
from curate.run.job import Job, Step
from curate.run.recipe_file import read_recipe
from curate.run.reruns import apply_job, placebo_job
from curate.store.folder import RunFolder
from curate.store.ledger import LEDGER_SCHEMA
from curate.store.names import EDITS, SCORES
from curate.store.writing.admission import Share

_OPTIONS = {field.name for field in fields(Job)} - {"inputs", "steps", "follows", "replays"}
_CONVERTING = ("format", "text_column", "on_error", "encoding", "quoting", "workers", "overwrite")
_HOW = {"workers", "executor"}


class Run:
    """A finished run. `run_job` and `open_run` return one."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def __repr__(self) -> str:
        return f"open_run({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def files(self) -> list[Path]:
        """Those of the curated corpus. A dry run has none."""
        return self._folder.corpus_files()

    def report(self) -> Report:
        return stored_report(self._folder)

    def edits(self) -> pa.RecordBatchReader:
        """The ledger, as a stream. Its `read_all()` gives a table."""
        return self._stream(EDITS)

    def scores(self) -> pa.RecordBatchReader:
        """Every sentence that was scored, in the ledger's columns."""
        return self._stream(SCORES)

    def undo(self, output: PathLike, *, overwrite: bool = False) -> int:
        """Write the run's input as a file, and return its number of rows."""
        return self._folder.undo(os.fspath(output), overwrite)

    def apply(
        self,
        *,
        threshold: float | None = None,
        only: str | None = None,
        associations: bool = False,
        drop_documents: float | None = None,
        llm_url: str | None = None,
        **options: Any,
    ) -> "Run":
        """Write a dry run's corpus, or decide again from the run's scores."""
        job = apply_job(self._folder, threshold, only, associations, llm_url, drop_documents)
        return _run(job, options, fixed=("text_column", "on_error", "lexicons", "seed"))

    def placebo(self, **options: Any) -> "Run":
        """Drop as much text as this run did, at random."""
        job = placebo_job(self._folder, None)
        return _run(job, options, fixed=("text_column", "on_error", "lexicons", "keep"))

    def _stream(self, folder: str) -> pa.RecordBatchReader:
        self._folder.check_ledger()

        def batches() -> Iterator[pa.RecordBatch]:
            for part in self._folder.manifest.parts:
                yield from self._folder.entries(part, folder).to_batches()

        return pa.RecordBatchReader.from_batches(LEDGER_SCHEMA, batches())


def open_run(path: PathLike) -> Run:
    return Run(RunFolder.open(Path(path)))


def merge_run(path: PathLike) -> Run:
    """As `curate merge`."""
    return Run(runner.merge(Path(path)))


def convert(inputs: Paths, output: PathLike, **options: Any) -> int:
    """As `curate convert`. Returns the number of rows written."""
    refuse_unknown(options, _CONVERTING)
    return conversion.convert(corpus_paths(inputs), os.fspath(output), **options).rows


def run_job(
    method: str,
    inputs: Paths,
    *,
    group: str | Sequence[str] | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Run:
    """As `curate METHOD`. `options` are the command's own and the shared ones, with underscores."""
    return _run(*_job_of(method, inputs, group, output, options))


def run_shard(
    shard: str,
    method: str,
    inputs: Paths,
    *,
    group: str | Sequence[str] | None = None,
    output: PathLike | None = None,
    workers: int | None = None,
    **options: Any,
) -> None:
    """As `curate METHOD --shard I/N`. When all the parts are done, `merge_run` finishes the run."""
    job, shared = _job_of(method, inputs, group, output, options)
    runner.run_share(_with_options(job, shared), Share.parse(shard), workers)


def _job_of(
    method: str,
    inputs: Paths,
    group: str | Sequence[str] | None,
    output: PathLike | None,
    options: dict[str, Any],
) -> tuple[Job, dict[str, Any]]:
    """With the method's own options. The shared ones come apart."""
    shared = {name: options.pop(name) for name in options.keys() & (_OPTIONS | _HOW)}
    step = Step(method, group if group is None or isinstance(group, str) else tuple(group), options)
    return Job(corpus_paths(inputs), [step], os.fspath(output) if output else None), shared


def run_recipe(recipe: PathLike, inputs: Paths = (), **options: Any) -> Run:
    """As `curate run`."""
    job = read_recipe(Path(recipe))
    if not (inputs or job.inputs):
        raise CurateError(f'{recipe} names no input. Add inputs = ["corpus.parquet"], or give `inputs`.')
    return _run(replace(job, inputs=paths(inputs) or job.inputs), options)


def _run(job: Job, options: dict[str, Any], fixed: Sequence[str] = ()) -> Run:
    workers, executor = options.pop("workers", None), options.pop("executor", "local")
    return Run(runner.run_job(_with_options(job, options, fixed), workers, executor))


def _with_options(job: Job, options: dict[str, Any], fixed: Sequence[str] = ()) -> Job:
    refuse_unknown(options, _OPTIONS - set(fixed))
    for name in options.keys() & {"lexicons", "keep"}:
        options[name] = local_paths(options[name])
    if options.get("run_dir"):
        options["run_dir"] = Path(options["run_dir"])
    return replace(job, **options)
