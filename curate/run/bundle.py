"""The chunks of small files as one batch, since a batch costs much the same for one row as for a thousand."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from curate.census.tally import Tally
from curate.corpus.chunk import Chunk
from curate.corpus.limits import CHUNK_BYTES
from curate.corpus.source import Shard
from curate.methods.method import Method
from curate.text.batch import Batch, Indices
from curate.text.change import Outcome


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
        outcome = Outcome()
        for source, docs in self.by_source(batch.rows):
            if len(docs):
                own, first = batch.take(docs), int(docs[0])
                own.source, own.rows = source, self._rows[own.rows]
                found = method.edits(own)
                outcome.edits += [edit._replace(doc=edit.doc + first) for edit in found.edits]
                outcome.candidates += [edit._replace(doc=edit.doc + first) for edit in found.candidates]
                outcome.left_alone.update(found.left_alone)
        return outcome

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
