"""Jobs that follow from a finished run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.base.errors import CurateError
from curate.corpus.chunk import as_strings
from curate.run.job import Job, Step
from curate.run.recorded import check_one_step
from curate.store.folder import REMOVED, RunFolder
from curate.store.ledger import rows_with
from curate.store.replay import inputs_of


def apply_job(
    run: RunFolder, threshold: float | None = None, only: str | None = None, associations: bool = False
) -> Job:
    """Write the corpus that `run` decided on, at another threshold or for other kinds if those are given."""
    steps = [Step(step["method"], step["group"], step["settings"]) for step in run.manifest.steps]
    if threshold is not None or only or associations:
        check_one_step(run)
        if steps[0].method != "dg":
            raise CurateError(
                f"{run.path} is not a dg run, so it has no scores. Leave out --threshold, --only and --associations."
            )
        # The first release had no such setting, and dropped associations unless given --only.
        revised = {"associations": not steps[0].settings["only"], **steps[0].settings}
        if only or associations:
            revised |= {"only": only, "associations": associations}
        if threshold is not None:
            revised["threshold"] = threshold
        steps = [replace(steps[0], settings=revised)]
    settings = run.manifest.settings
    return replace(
        _same_input(run, steps, f"{_name(run)}.applied"),
        seed=settings["seed"],
        drop_empty=settings["drop_empty"],
        replays=True,
    )


def placebo_job(run: RunFolder, output: str | Path | None, dry_run: bool = False, seed: int = 0) -> Job:
    """Drop as much text as `run` did, at random."""
    amount = 0 if all(step["method"] == "sr" for step in run.manifest.steps) else bytes_dropped(run)
    if amount <= 0:
        raise CurateError(f"{run.path} dropped no text, so it has no placebo. Give a run that did.")
    steps = [Step("placebo", None, {"amount": amount})]
    job = _same_input(run, steps, output or f"{_name(run)}.placebo")
    return replace(job, dry_run=dry_run, seed=seed)


def bytes_dropped(run: RunFolder) -> int:
    total = 0
    for ledger in run.ledger_by_source():
        ledger = ledger.filter(~np.isin(ledger["row"].to_numpy(), rows_with(ledger, "drop_row")))
        ledger = ledger.filter(pc.not_equal(ledger["method"], "sr"))
        total += _bytes(ledger["before"]) - _bytes(ledger["after"])
    for part in run.manifest.parts:
        total += sum(
            _bytes(as_strings(rows[run.manifest.text_column])) for rows in run.batches(part, REMOVED, 64)
        )
    return total


def _name(run: RunFolder) -> str:
    return run.path.resolve().name.removesuffix(".dry-run")


def _bytes(texts: pa.Array | pa.ChunkedArray) -> int:
    return pc.sum(pc.binary_length(texts)).as_py() or 0


def _same_input(run: RunFolder, steps: list[Step], output: str | Path) -> Job:
    manifest = run.manifest
    return Job(
        inputs_of(run),
        steps,
        output,
        lexicons=[Path(folder) for folder in manifest.lexicons],
        text_column=manifest.text_column,
        on_error=manifest.settings["on_error"],
        encoding=manifest.settings.get("encoding"),
        quoting=manifest.settings.get("quoting"),
        follows=run,
    )
