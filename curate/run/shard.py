"""The shard functions: what a worker does with its piece of the corpus, on any executor."""

from collections.abc import Iterable
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
import pyarrow as pa

from curate.census.census import Census
from curate.census.samples import Shortlist
from curate.census.tally import Tally
from curate.corpus.chunk import Chunk
from curate.corpus.source import Shard
from curate.methods.method import Rehearsing, Surveying
from curate.run.bundle import Bundle, bundles
from curate.run.pipeline import Pipeline
from curate.run.plan import Plan
from curate.run.workers.executor import counted
from curate.run.workers.processes import Advance, Spread
from curate.store.fields import fields_of
from curate.store.folder import RunFolder
from curate.store.ledger import LEDGER_LAYOUT, ledger_of, scores_of
from curate.store.manifest import Piece
from curate.store.names import DATA, EDITS, FIELDS, REMOVED, SCORES
from curate.store.replay import batch_of
from curate.store.rows import curated
from curate.store.writing.parts import Results
from curate.text.change import provenance

# 128 to 300 MB of text: the most work that a kill can cost a worker.
CHUNKS_PER_PART = 32


class _Pass:
    """`process` handles one chunk; `run_shard` gets a shard's chunks handled, here or by `spread`."""

    def __init__(self, plan: Plan, run: RunFolder, steps: int, advance: Advance) -> None:
        self._plan, self._run, self._advance = plan, run, advance
        self._pipeline: Pipeline = plan.pipeline()
        for number, method in enumerate(self._pipeline.methods[:steps]):
            if isinstance(method, Surveying):
                method.follow(run.plan_folder(number))


class SurveyPass(_Pass):
    """Gathers what one step must know of the whole corpus, as the steps before it leave it."""

    def __init__(self, plan: Plan, run: RunFolder, step: int, advance: Advance) -> None:
        super().__init__(plan, run, step, advance)
        self._step = step
        if isinstance(method := self._pipeline.methods[step], Rehearsing):
            method.rehearse_with(partial(self._pipeline.applied, step))

    def process(self, bundle: Bundle) -> pa.Table:
        batch, method = batch_of(bundle.joined()), self._pipeline.methods[self._step]
        assert isinstance(method, Surveying)
        changes = self._pipeline.changes(batch, self._step, bundle)
        received = changes[-1].after if changes else batch
        received.roles = self._pipeline.roles_of(self._step)
        return bundle.survey_by_source(method, received)

    def run_shard(self, shard: Shard, spread: Spread | None = None) -> None:
        layout = self._plan.corpus.layout
        no_rows = pa.table([pa.nulls(0, kind) for kind in layout.schema.types], schema=layout.schema)
        schema = self.process(Bundle([Chunk.of(no_rows, layout)])).schema
        left: Iterable[Any] = bundles(shard, counted(self._plan.corpus.read(shard), self._advance))
        tables = spread(left) if spread else map(self.process, left)
        self._run.write_survey(self._step, shard.index, schema, tables)


class EditPass(_Pass):
    def __init__(self, plan: Plan, run: RunFolder, advance: Advance) -> None:
        super().__init__(plan, run, len(plan.job.steps), advance)
        self._census, self._shortlist = Census(plan.lexicon, plan.job.seed), Shortlist()

    def process(self, bundle: Bundle) -> Results:
        chunk, destination = bundle.joined(), self._run.destination
        batch = batch_of(chunk)
        changes = self._pipeline.changes(batch, bundle=bundle)
        tally = bundle.placed_tally(self._census.tally(batch, changes, self._shortlist))
        dropped = np.setdiff1d(np.arange(len(batch)), provenance(changes)[0])
        tables = {
            EDITS: Chunk.of(bundle.placed_entries(ledger_of(changes)), LEDGER_LAYOUT),
            SCORES: Chunk.of(bundle.placed_entries(scores_of(changes)), LEDGER_LAYOUT),
            REMOVED: chunk.take(dropped),
        }
        for change in changes:
            change.before.free_memory()
        if destination.corpus and (chunk.lines is not None or not destination.keeps_types):
            tables[FIELDS] = fields_of(chunk)
        mirrored = []
        if destination.kind != "none":
            data = curated(chunk, changes)
            if destination.kind == "mirror":
                mirrored = [(source, data.take(docs)) for source, docs in bundle.by_source(data.rows)]
            else:
                tables[DATA] = data
        pieces = [piece for own in bundle.chunks if (piece := _piece(own))]
        return Results(
            tables, mirrored, pieces, [row for own in bundle.chunks for row in own.rejected], tally
        )

    def run_shard(self, shard: Shard, spread: Spread | None = None) -> None:
        destination, corpus = self._run.destination, self._plan.corpus
        # A mirrored file is written whole, and a pipe's schema is known only at its end.
        limit = None if destination.kind == "mirror" or corpus.is_stream else CHUNKS_PER_PART
        if (first := self._run.next_part(shard.index)) is None:
            return
        chunks = counted(corpus.read(shard), self._advance)
        left: Iterable[Any] = islice(bundles(shard, chunks), first * CHUNKS_PER_PART, None)
        results = spread(left) if spread else map(self.process, left)
        layout = corpus.layout.adding(self._pipeline.added_columns)
        for number in count(first):
            if self._run.write_part(layout, shard, number, islice(results, limit), Tally(), limit):
                return


def _piece(chunk: Chunk) -> Piece | None:
    rejected = [reject.row for reject in chunk.rejected]
    numbers = [*chunk.rows[:1].tolist(), *chunk.rows[-1:].tolist(), *rejected]
    return Piece(chunk.source, min(numbers), max(numbers) + 1, rejected) if numbers else None
