"""The input's rows again, from a run's corpus and its ledger."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk, records_in, take
from curate.corpus.corpus import open_corpus
from curate.corpus.records.layouts import texts_in
from curate.corpus.records.strings import string_at
from curate.corpus.schema import Layout, TextColumns, is_json
from curate.store.fields import chunk_from, with_texts
from curate.store.ledger import (
    LEDGER_SCHEMA,
    Entry,
    by_row,
    by_source,
    by_step,
    naming,
    rows_between,
    rows_with,
)
from curate.store.manifest import Part
from curate.store.names import FIELDS, REMOVED
from curate.text.change import copy_id
from curate.text.edit import splice

if TYPE_CHECKING:
    from curate.store.folder import RunFolder

# The encoding and quoting of one file, where they are known.
Reading = dict[str, str]


def restored_rows(run: "RunFolder") -> Iterator[Chunk]:
    output = _Rows(run, _tables(run))
    for part in run.manifest.parts:
        yield from _restored_part(run, part, output)
    output.expect_end()


def _restored_part(run: "RunFolder", part: Part, output: "_Rows") -> Iterator[Chunk]:
    layout = Layout.from_json(run.manifest.layout)
    ledgers = defaultdict(LEDGER_SCHEMA.empty_table, by_source(run.entries(part)))
    size = sum(piece.end_row - piece.first_row for piece in part.pieces) // part.chunks + 1
    removed = _Rows(run, (pa.table(batch) for batch in run.batches(part, REMOVED, size)))
    fields = _Rows(run, (pa.table(batch) for batch in run.batches(part, FIELDS, size)))
    for source, window in _windows(part, size):
        entries = rows_between(ledgers[source], window[0], window[-1])
        dropped = np.isin(window, rows_with(entries, "drop_row"))
        repeats = 1 - dropped.astype(np.int64) + np.isin(window, rows_with(entries, "copy_row"))
        kept = output.pieces(int(repeats.sum()))
        tables = [*kept, *removed.pieces(int(dropped.sum()))]
        # Where in `tables` each row of the input is: the copies are passed over, and the dropped rows come last.
        places = np.where(dropped, repeats.sum() + np.cumsum(dropped) - 1, np.cumsum(repeats) - repeats)
        if FIELDS in part.folders:
            # With the other fields at hand, only the text comes from the output, whatever its format.
            chunk = chunk_from(fields.take(len(window)), layout)
            if not run.manifest.checksums:
                _check_fields(kept, chunk, dropped, repeats, run)
        else:
            chunk = Chunk.of(take(_as_one(tables, layout.schema, run), places), layout)
        edits = {}
        for row, own in by_row(entries):
            doc = int(np.searchsorted(window, row))
            if own[0]["id"] not in (None, chunk.ids[doc], copy_id(chunk.ids[doc])):
                raise mismatch(run)
            if not dropped[doc]:
                edits[doc] = _of_original(own)
        chunk = (_with_records if layout.paths else _with_documents)(chunk, tables, places, edits, run)
        chunk.source, chunk.rows = source, window
        yield chunk


def _with_documents(
    chunk: Chunk, tables: list[pa.Table], places: np.ndarray, edits: dict[int, list[Entry]], run: "RunFolder"
) -> Chunk:
    schema = pa.schema({chunk.layout.text_column: pa.large_string()})
    texts = take(_as_one(tables, schema, run), places)[0].to_pylist()
    for doc, entries in edits.items():
        if entries:
            texts[doc] = _reverted(texts[doc] or "", entries, run)
    return with_texts(chunk, pa.array(texts, pa.large_string()))


def _with_records(
    chunk: Chunk, tables: list[pa.Table], places: np.ndarray, edits: dict[int, list[Entry]], run: "RunFolder"
) -> Chunk:
    rows = [row for table in tables for row in records_in(table, chunk.layout.paths)]
    return chunk.with_strings(
        {
            doc: {
                place: _reverted(string_at(rows[places[doc]], place), naming(place, edits.get(doc, ())), run)
                for place, _, _ in texts_in(record, chunk.layout.paths)
            }
            for doc, record in enumerate(chunk.records())
        }
    )


def _windows(part: Part, size: int) -> Iterator[tuple[str, np.ndarray]]:
    for piece in part.pieces:
        rows = np.setdiff1d(np.arange(piece.first_row, piece.end_row), piece.rejected_rows)
        yield from ((piece.source, rows[start : start + size]) for start in range(0, len(rows), size))


def _check_fields(
    kept: list[pa.Table], fields: Chunk, dropped: np.ndarray, repeats: np.ndarray, run: "RunFolder"
) -> None:
    """The corpus's plain strings and whole numbers must be those of the rows that should stand there."""
    places = (np.cumsum(repeats) - repeats)[~dropped].tolist()
    for field in fields.layout.schema:
        is_plain = field.type in (pa.string(), pa.large_string()) or pa.types.is_integer(field.type)
        if not is_plain or field.name in (fields.layout.text_column, *fields.layout.json_fields):
            continue
        if all(field.name in table.column_names and not is_json(table.field(field.name)) for table in kept):
            found = [value for table in kept for value in table[field.name].to_pylist()]
            wanted = compress(fields.table[field.name].to_pylist(), ~dropped)
            if any(
                value is not None and str(found[place]) != str(value)
                for place, value in zip(places, wanted, strict=True)
            ):
                raise mismatch(run)


def _of_original(entries: Sequence[Entry]) -> list[Entry]:
    """Less the steps that edited a copy of the row."""
    copying = {entry["step"] for entry in entries if entry["op"] == "copy_row"}
    return [entry for entry in entries if entry["step"] not in copying]


def _reverted(text: str, entries: Sequence[Entry], run: "RunFolder") -> str:
    for own in reversed(by_step(entries)):
        replacements, shift = [], 0
        for entry in own:
            start = entry["start"] + shift
            end = start + len(entry["after"])
            if end > len(text) or text[start:end] != entry["after"]:
                raise mismatch(run)
            replacements.append((start, end, entry["before"]))
            shift += len(entry["after"]) - len(entry["before"])
        text = splice(text, replacements)
    return text


def _tables(run: "RunFolder") -> Iterator[pa.Table]:
    for file, reading in zip(run.corpus_files(), run.corpus_readings, strict=True):
        yield from (chunk.table for chunk in chunks_in(file, run.manifest.text_column, reading))


def chunks_in(file: Path, text_column: TextColumns, reading: Reading) -> Iterator[Chunk]:
    encoding, quoting = reading.get("encoding"), reading.get("quoting")
    return open_corpus(
        [file], text_column=text_column, encoding=encoding, quoting=quoting, mirrored=True
    ).chunks()


def _as_one(tables: list[pa.Table], schema: pa.Schema, run: "RunFolder") -> pa.Table:
    try:
        cast = [table.select(schema.names).cast(schema) for table in tables]
    except (KeyError, ValueError, pa.ArrowException) as error:
        raise mismatch(run) from error
    return pa.concat_tables(cast)


class _Rows:
    """Tables, handed out by the number of rows."""

    def __init__(self, run: "RunFolder", tables: Iterable[pa.Table]) -> None:
        self._run, self._tables = run, iter(tables)
        self._held = pa.table({})

    def pieces(self, count: int) -> list[pa.Table]:
        pieces = []
        while count:
            if not len(self._held):
                self._held = next(self._tables, None)
                if self._held is None:
                    raise mismatch(self._run)
            pieces.append(self._held.slice(0, min(count, len(self._held))))
            self._held, count = self._held.slice(len(pieces[-1])), count - len(pieces[-1])
        return pieces

    def take(self, count: int) -> pa.Table:
        return pa.concat_tables(self.pieces(count))

    def expect_end(self) -> None:
        if len(self._held) or any(map(len, self._tables)):
            raise mismatch(self._run)


def mismatch(run: "RunFolder") -> CurateError:
    return CurateError(
        f"The corpus of {run.path} has changed since the run, and does not match its ledger. "
        "Restore its files, or make the run again with --overwrite."
    )
