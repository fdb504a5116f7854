"""A job's steps, applied to one batch after another."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa

from curate.census.tally import Tally
from curate.corpus.chunk import Chunk
from curate.corpus.marks_file import read_marks
from curate.corpus.sizes import CHUNK_BYTES
from curate.corpus.source import Shard
from curate.methods.method import Method, Surveying
from curate.run.job import Step
from curate.run.reruns import Recorded
from curate.text.batch import Batch, Indices
from curate.text.change import Change, Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.scan.sentences import split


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


_DOC = attrgetter("doc")


def kept_sentences(files: Sequence[Path]) -> frozenset[str]:
    return frozenset(mark.text.strip() for file in files for mark in read_marks(file) if mark.wrong)


def spare(batch: Batch, outcome: Outcome, kept: Collection[str]) -> None:
    """Take the edits of `kept` sentences out of `outcome`, and count those sentences."""
    left: list[Edit] = []
    for doc, grouped in groupby(sorted(outcome.edits, key=_DOC), _DOC):
        text, edits, spared = batch.text(doc), [], set()
        spans = split(text)
        for edit in grouped:
            index = bisect_right(spans, edit.start, key=lambda span: span[1])
            if edit.op == "replace" and index < len(spans) and text[slice(*spans[index])] in kept:
                spared.add(index)
            else:
                edits.append(edit)
        if spared:
            outcome.left_alone["marked to keep"] += len(spared)
        # A copy with no edit left would only repeat its original.
        if any(edit.op != "copy_row" for edit in edits):
            left += edits
    outcome.edits = left
    outcome.candidates = [
        edit for edit in outcome.candidates if batch.text(edit.doc)[edit.start : edit.end] not in kept
    ]


@dataclass(frozen=True)
class Pipeline:
    steps: Sequence[Step]
    methods: Sequence[Method]
    drop_empty: bool = False
    # Sentences that no step may edit.
    kept: Collection[str] = frozenset()

    def changes(self, batch: Batch, steps: int | None = None, bundle: Bundle | None = None) -> list[Change]:
        """What each step, or each of the first `steps`, does to what the one before it left."""
        changes: list[Change] = []
        for number in range(len(self.steps) if steps is None else steps):
            changes.append(self._change(number, changes[-1].after if changes else batch, bundle))
        return changes

    def _change(self, number: int, batch: Batch, bundle: Bundle | None) -> Change:
        step, method = self.steps[number], self.methods[number]
        if bundle and isinstance(method, (Surveying, Recorded)):
            outcome = bundle.edits_by_source(method, batch)
        else:
            outcome = method.edits(batch)
        if self.kept:
            spare(batch, outcome, self.kept)
        outcome.edits = settled(batch, outcome.edits)
        change = apply_step(batch, outcome, number, step.method, step.group)
        if self.drop_empty and (emptied := _emptied(change)):
            outcome.edits = sorted(outcome.edits + emptied, key=lambda edit: edit.doc)
            change = apply_step(batch, outcome, number, step.method, step.group)
        return change


def _emptied(change: Change) -> list[Edit]:
    return [
        Edit.drop_row(int(change.origin[doc]), "emptied")
        for doc in change.rewritten.tolist()
        if not change.after.text(doc).strip()
    ]
