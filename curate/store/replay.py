"""A run's input, read again, with its ledger applied."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from curate.base.traits import targets_of
from curate.corpus.chunk import Chunk
from curate.store.folder import RunFolder
from curate.store.ledger import LEDGER_SCHEMA, by_source, edits_in, rows_between
from curate.store.manifest import Part, Piece
from curate.store.names import EDITS, SCORES
from curate.text.batch import Batch
from curate.text.change import Change, Outcome, apply_step


class Lookup:
    """Holds one part in memory, so it is quick when batches come in order."""

    def __init__(self, run: RunFolder, folder: str = EDITS) -> None:
        self._run, self._folder = run, folder
        self._pieces: dict[str, list[tuple[Piece, Part]]] = defaultdict(list)
        for part in run.manifest.parts:
            for piece in part.pieces:
                self._pieces[piece.source].append((piece, part))
        self._held: tuple[str, dict[str, pa.Table]] = ("", {})
        self._none = LEDGER_SCHEMA.empty_table()

    def entries(self, batch: Batch) -> pa.Table:
        found = [self._none]
        if len(batch):
            first, last = int(batch.rows[0]), int(batch.rows[-1])
            pieces = self._pieces[batch.source]
            begin = bisect_right(pieces, first, key=lambda pair: pair[0].end_row)
            for _, part in pieces[begin : bisect_right(pieces, last, key=lambda pair: pair[0].first_row)]:
                if self._held[0] != part.name:
                    self._held = (part.name, by_source(self._run.entries(part, self._folder)))
                found.append(rows_between(self._held[1].get(batch.source, self._none), first, last))
        return pa.concat_tables(found)


def batch_of(chunk: Chunk) -> Batch:
    return Batch(
        chunk.texts,
        source=chunk.source,
        rows=chunk.rows,
        positions=chunk.positions,
        ids=chunk.ids,
        titles=chunk.titles,
        fields=chunk.fields,
    )


class Replayer:
    """Given a batch of a run's input, says what each step did to it."""

    def __init__(self, run: RunFolder) -> None:
        self._steps, self._ledger, self._scores = run.manifest.steps, Lookup(run), Lookup(run, SCORES)

    def __call__(self, batch: Batch) -> list[Change]:
        entries, scored, changes = self._ledger.entries(batch), self._scores.entries(batch), []
        for number, step in enumerate(self._steps):
            outcome = Outcome(edits_in(entries, number, batch), candidates=edits_in(scored, number, batch))
            changes.append(apply_step(batch, outcome, number, step["method"], *targets_of(step)))
            batch = changes[-1].after
        return changes


def replay(run: RunFolder) -> Iterator[tuple[Batch, list[Change]]]:
    """Each batch of the input, and what each step did to it."""
    changes_to = Replayer(run)
    return ((batch, changes_to(batch)) for batch in map(batch_of, run.open_input().chunks()))
