"""Jobs that follow from a finished run: `apply` makes its decisions again, and `placebo` drops as much at random."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.base.errors import CurateError
from curate.base.plans.goal import WEIGHT
from curate.base.traits import targets_of, traits_of
from curate.corpus.chunk import Chunk
from curate.corpus.schema import Layout
from curate.methods.method import Decider, Revisable, is_method, method_class
from curate.run.job import Job, Step
from curate.run.rules.flagged_documents import MOSTLY_FLAGGED
from curate.run.rules.turns import BREAKAGES
from curate.store.folder import RunFolder
from curate.store.ledger import bare_span, edits_in, rows_with
from curate.store.names import REMOVED, SCORES
from curate.store.replay import Lookup
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import TIDIED, Edit
from curate.text.lexicon.groups import Lexicon

# These are made again from the other edits, which may now be fewer.
_FOLLOW_FROM_EDITS = ("emptied", TIDIED, MOSTLY_FLAGGED, *BREAKAGES)


def check_one_step(run: RunFolder) -> None:
    if len(run.manifest.steps) > 1:
        raise CurateError(
            f"{run.path} has several steps, and each read what the last had left, so their edits can't be "
            "changed afterwards. Give your options to the run itself."
        )


class Recorded:
    """A step that takes its edits from a finished run, or decides again from that run's scores."""

    def __init__(self, job: Job, run: RunFolder, number: int, lexicon: Lexicon) -> None:
        self._number, self._original, step = number, run.manifest.steps[number], job.steps[number]
        self._ledger, self._scores = Lookup(run), Lookup(run, SCORES)
        self._left_alone = run.report()["steps"][number]["left_alone"]
        self.traits = traits_of(self._original)
        if self.traits.weighs:
            self.added_columns, self._weights = pa.schema({WEIGHT: pa.float64()}), run.weights
        self._redecided: Decider | None = None
        if step.settings != self._original["settings"]:
            self._redecided = method_class(step.method).decider(
                lexicon, step.groups, step.settings, self._original["details"]
            )
            self.traits = self._redecided.traits
            self._left_alone = self._redecided.still_left_alone(self._left_alone)
        # Then the ledger stands as it is. The run's release may have tidied by other rules than today's.
        self.is_verbatim = not (
            self._redecided or job.keep or set(job.roles) != set(run.manifest.settings.get("roles") or ())
        )

    def describe(self) -> dict[str, object]:
        return self._redecided.describe() if self._redecided else self._original["details"]

    def edits(self, batch: Batch) -> Outcome:
        candidates = edits_in(self._scores.entries(batch), self._number, batch)
        if self._redecided:
            outcome = self._redecided.edits(batch, candidates)
        else:
            recorded = edits_in(self._ledger.entries(batch), self._number, batch)
            if self.is_verbatim:
                edits = [edit for edit in recorded if edit.reason != "emptied"]
            else:
                edits = [_as_made(edit, batch) for edit in recorded if edit.reason not in _FOLLOW_FROM_EDITS]
            outcome = Outcome(edits, candidates=candidates)
        if self.traits.weighs:
            outcome.columns[WEIGHT] = pa.array(self._weights(batch))
        # These counts are known only for the whole corpus, so its first batch carries them.
        if len(batch) and batch.positions[0] == 0:
            outcome.left_alone.update(self._left_alone)
        return outcome


def _as_made(edit: Edit, batch: Batch) -> Edit:
    """A dropped sentence without its space, which may fall otherwise if its neighbour is now kept."""
    if not edit.drops_sentence:
        return edit
    start, end = bare_span(edit.start, batch.text(edit.doc)[edit.start : edit.end])
    return edit._replace(start=start, end=end)


def apply_job(
    run: RunFolder,
    threshold: float | None = None,
    only: str | None = None,
    associations: bool = False,
    llm_url: str | None = None,
    drop_documents: float | None = None,
) -> Job:
    """Write the corpus that `run` decided on, at another threshold or for other kinds if those are given."""
    for step in run.manifest.steps:
        if "added_columns" in step and not traits_of(step).weighs:
            raise CurateError(
                f"{run.path} does not hold the columns that {step['method']} adds, so it can't be applied. "
                "Run its command again, without --dry-run."
            )
    steps = [
        Step(step["method"], step["group"] or tuple(targets_of(step)) or None, step["settings"])
        for step in run.manifest.steps
    ]
    given = {
        "threshold": threshold,
        "only": only or None,
        "associations": associations or None,
        "llm_url": llm_url,
        "drop_documents": drop_documents,
    }
    if changes := {name: value for name, value in given.items() if value is not None}:
        check_one_step(run)
        name = steps[0].method
        has_scores = traits_of(run.manifest.steps[0]).scores
        if not (has_scores and is_method(name) and isinstance(method := method_class(name), Revisable)):
            raise CurateError(
                f"{run.path} is a run of {name}, which apply can only repeat. Leave out --threshold, --only, "
                "--associations, --drop-documents and --llm-url, or make a new run."
            )
        steps = [replace(steps[0], settings=method.revised(steps[0].settings, changes))]
    settings = run.manifest.settings
    return replace(
        _same_input(run, steps, f"{_name(run)}.applied"),
        seed=settings["seed"],
        drop_empty=settings["drop_empty"],
        roles=settings.get("roles") or (),
        replays=True,
    )


def placebo_job(
    run: RunFolder,
    output: str | Path | None,
    dry_run: bool = False,
    seed: int = 0,
    among: list[str] | None = None,
) -> Job:
    """Drop as much text as `run` did, at random: from all of it, or from what mentions those groups."""
    amount = bytes_dropped(run)
    if amount <= 0:
        raise CurateError(f"{run.path} dropped no text, so it has no placebo. Give a run that did.")
    steps = [Step("placebo", None, {"amount": amount, "among": among})]
    job = _same_input(run, steps, output or f"{_name(run)}.placebo")
    return replace(job, dry_run=dry_run, seed=seed)


def bytes_dropped(run: RunFolder) -> int:
    """Text that a step only rewrote is not counted, though it may have become shorter."""
    dropping = [step["method"] for step in run.manifest.steps if traits_of(step).drops_text]
    if not dropping:
        return 0
    total = 0
    for ledger in run.ledger_by_source():
        ledger = ledger.filter(~np.isin(ledger["row"].to_numpy(), rows_with(ledger, "drop_row")))
        ledger = ledger.filter(pc.is_in(ledger["method"], pa.array(dropping)))
        total += _bytes(ledger["before"]) - _bytes(ledger["after"])
    texts = Layout.from_json(run.manifest.layout).texts
    for part in run.manifest.parts:
        for rows in run.batches(part, REMOVED, 64):
            total += _bytes(Chunk.of(pa.table(rows), Layout.of(rows.schema, texts)).texts)
    return total


def _name(run: RunFolder) -> str:
    return run.path.resolve().name.removesuffix(".dry-run")


def _bytes(texts: pa.Array | pa.ChunkedArray) -> int:
    return pc.sum(pc.binary_length(texts)).as_py() or 0


def _same_input(run: RunFolder, steps: list[Step], output: str | Path) -> Job:
    manifest = run.manifest
    return Job(
        run.inputs(),
        steps,
        output,
        lexicons=[Path(folder) for folder in manifest.lexicons],
        text_column=manifest.text_column,
        on_error=manifest.settings["on_error"],
        encoding=manifest.settings.get("encoding"),
        quoting=manifest.settings.get("quoting"),
        follows=run,
    )
