"""The rows of many small files as one batch, since each batch has a fixed cost."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol, runtime_checkable

import numpy as np
import pyarrow as pa

from curate.census.tally import Tally
from curate.corpus.chunk import Chunk
from curate.corpus.sizes import CHUNK_BYTES
from curate.corpus.source import Shard
from curate.methods.method import Method, Surveying
from curate.text.batch import Batch, Indices
from curate.text.change import Outcome


@runtime_checkable
class Placed(Protocol):
    """A surveying method that can take rows of several files at once, given each one's source and number."""

    def survey_at(self, batch: Batch, places: Sequence[tuple[str, int]]) -> pa.Table: ...

    def edits_at(self, batch: Batch, places: Sequence[tuple[str, int]]) -> Outcome: ...


class Bundle:
    """`joined` numbers the rows of several chunks from 0. The methods here give them their own places back."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks
        self._starts = np.cumsum([0, *map(len, chunks)])
        self._rows = np.concatenate([chunk.rows for chunk in chunks])

    def joined(self) -> Chunk:
        first = self.chunks[0]
        if len(self.chunks) == 1:
            return first
        lines = list(chain.from_iterable(chunk.lines or () for chunk in self.chunks))
        table = pa.concat_tables([chunk.table for chunk in self.chunks]).combine_chunks()
        joined = Chunk.of(table, first.layout, lines or None)
        joined.source = first.source
        joined.positions = np.concatenate([chunk.positions for chunk in self.chunks])
        return joined

    def by_source(self, rows: Indices) -> Iterator[tuple[str, Indices]]:
        """Each chunk's source, and which of `rows` came from it."""
        cuts = rows.searchsorted(self._starts) if len(self.chunks) > 1 else (0, len(rows))
        for number, chunk in enumerate(self.chunks):
            yield chunk.source, np.arange(cuts[number], cuts[number + 1], dtype=np.int64)

    def edits_by_source(self, method: Method, batch: Batch) -> Outcome:
        """For a method that looks rows up by their source and number."""
        if len(self.chunks) == 1:
            return method.edits(batch)
        if isinstance(method, Placed):
            return method.edits_at(batch, self._places(batch))
        outcome = Outcome()
        columns: dict[str, list[pa.Array]] = {}
        for first, own in self._apart(batch):
            found = method.edits(own)
            outcome.add(found, first)
            for name, values in found.columns.items():
                columns.setdefault(name, []).append(values)
        outcome.columns = {name: pa.concat_arrays(parts) for name, parts in columns.items()}
        return outcome

    def survey_by_source(self, method: Surveying, batch: Batch) -> pa.Table:
        if len(self.chunks) == 1 or not len(batch):
            return method.survey(batch)
        if isinstance(method, Placed):
            return method.survey_at(batch, self._places(batch))
        return pa.concat_tables(method.survey(own) for _, own in self._apart(batch)).combine_chunks()

    def _apart(self, batch: Batch) -> Iterator[tuple[int, Batch]]:
        """Each source's rows as a batch of their own, and where in `batch` they start."""
        for source, docs in self.by_source(batch.rows):
            if len(docs):
                own = batch.take(docs)
                own.source, own.rows, own.roles = source, self._rows[own.rows], batch.roles
                yield int(docs[0]), own

    def _places(self, batch: Batch) -> list[tuple[str, int]]:
        sources = (self.chunks[owner].source for owner in self._owners(batch.rows).tolist())
        return list(zip(sources, self._rows[batch.rows].tolist(), strict=True))

    def placed_entries(self, ledger: pa.Table) -> pa.Table:
        if len(self.chunks) == 1:
            return ledger
        rows = ledger["row"].to_numpy()
        sources = pa.array([chunk.source for chunk in self.chunks], pa.string()).take(self._owners(rows))
        for name, values in (("source", sources), ("row", pa.array(self._rows[rows]))):
            ledger = ledger.set_column(ledger.schema.get_field_index(name), name, values)
        return ledger

    def placed_tally(self, tally: Tally) -> Tally:
        tally.add_rejected(sum(len(chunk.rejected) for chunk in self.chunks))
        if len(self.chunks) > 1:
            for samples in tally.samples.values():
                owners = self._owners(np.array([sample.row for sample in samples], np.int64))
                samples[:] = [
                    sample._replace(source=self.chunks[owner].source, row=int(self._rows[sample.row]))
                    for sample, owner in zip(samples, owners.tolist(), strict=True)
                ]
        return tally

    def _owners(self, rows: Indices) -> Indices:
        return self._starts.searchsorted(rows, "right") - 1


def bundles(shard: Shard, chunks: Iterable[Chunk]) -> Iterator[Bundle]:
    held: list[Chunk] = []
    size = 0
    for chunk in chunks:
        held.append(chunk)
        size += chunk.table.nbytes if shard.is_shared else CHUNK_BYTES
        if size >= CHUNK_BYTES:
            yield Bundle(held)
            held, size = [], 0
    if held:
        yield Bundle(held)
