"""The input's rows again, from the run folder alone."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa

from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.corpus.chunk import Chunk, as_strings, take
from curate.corpus.corpus import open_corpus
from curate.corpus.layout import Layout
from curate.corpus.write import format_of, open_writer, parse_format
from curate.store.fields import chunk_from, with_texts
from curate.store.folder import FIELDS, REMOVED, RunFolder
from curate.store.ledger import Entry, by_row, by_step, rows_between, rows_with
from curate.store.manifest import Part
from curate.text.edit import splice


def write_restored(run: RunFolder, output: str, overwrite: bool) -> int:
    """Write the input's rows as the file `output`, or to stdout for "-", and return their number."""
    format, path = parse_format("jsonl") if output == "-" else format_of(output), Path(output)
    if format is None:
        raise CurateError(f"{output} is neither a .parquet nor a .jsonl file. Give -o one of those.")
    if path.resolve() in map(Path.resolve, run.corpus_files()) or path.resolve().is_relative_to(
        run.path.resolve()
    ):
        raise CurateError(f"{output} would become part of the run {run.path}. Choose another -o.")
    if output != "-" and path.exists() and not overwrite:
        raise CurateError(f"{output} already exists. Choose another -o, or add --overwrite.")
    rows = 0
    with (
        nullcontext(sys.stdout.buffer) if output == "-" else replacing(path) as target,
        open_writer(target, format, Layout.from_json(run.manifest.layout)) as writer,
    ):
        for chunk in restored(run):
            writer.write(chunk)
            rows += len(chunk)
    return rows


def restored(run: RunFolder) -> Iterator[Chunk]:
    """Every row that the run read, in order. Rejected rows were never read, and stay in rejected.jsonl."""
    if not run.corpus_files():
        raise CurateError(f"{run.path} holds no corpus, so there is nothing to undo. Its input is unchanged.")
    output = _Rows(run, (table for file in run.corpus_files() for table in _tables(file, run)))
    for part in run.manifest.parts:
        yield from _restored_part(run, part, output)
    output.expect_end()


def _restored_part(run: RunFolder, part: Part, output: "_Rows") -> Iterator[Chunk]:
    rows = np.setdiff1d(np.arange(part.first_row, part.end_row), part.rejected_rows)
    layout, ledger = Layout.from_json(run.manifest.layout), run.entries(part)
    size = len(rows) // part.chunks + 1
    removed = _Rows(run, (pa.table(batch) for batch in run.batches(part, REMOVED, size)))
    fields = _Rows(run, (pa.table(batch) for batch in run.batches(part, FIELDS, size)))
    # With the other fields at hand, only the text comes from the output, whatever its format.
    schema = pa.schema({layout.text_column: pa.large_string()}) if FIELDS in part.folders else layout.schema
    for start in range(0, len(rows), size):
        window = rows[start : start + size]
        entries = rows_between(ledger, window[0], window[-1])
        dropped = np.isin(window, rows_with(entries, "drop_row"))
        copied = np.isin(window, rows_with(entries, "copy_row"))
        table = _merged(output, removed, dropped, copied, schema)
        texts = as_strings(table[layout.text_column]).to_pylist()
        for row, own in by_row(entries):
            if not dropped[doc := int(np.searchsorted(window, row))]:
                texts[doc] = _reverted(texts[doc] or "", own, run)
        chunk = (
            chunk_from(fields.take(len(window)), layout)
            if FIELDS in part.folders
            else Chunk.of(table, layout)
        )
        chunk = with_texts(chunk, pa.array(texts, pa.large_string()))
        chunk.source, chunk.rows = part.source, window
        yield chunk


def _merged(
    output: "_Rows", removed: "_Rows", dropped: np.ndarray, copied: np.ndarray, schema: pa.Schema
) -> pa.Table:
    """The output's rows less the copies, with the dropped rows back in their places."""
    repeats = 1 - dropped.astype(np.int64) + copied
    kept, lost = output.take(int(repeats.sum()), schema), removed.take(int(dropped.sum()), schema)
    places = np.where(dropped, len(kept) + np.cumsum(dropped) - 1, np.cumsum(repeats) - repeats)
    return take(pa.concat_tables([kept, lost]), places)


def _reverted(text: str, entries: Sequence[Entry], run: RunFolder) -> str:
    for own in reversed(by_step(entries)):
        if any(entry["op"] == "copy_row" for entry in own):
            continue  # This step edited the copy, and `text` is the original.
        replacements, shift = [], 0
        for entry in own:
            start = entry["start"] + shift
            end = start + len(entry["after"])
            if end > len(text) or text[start:end] != entry["after"]:
                raise _mismatch(run)
            replacements.append((start, end, entry["before"]))
            shift += len(entry["after"]) - len(entry["before"])
        text = splice(text, replacements)
    return text


def _tables(file: Path, run: RunFolder) -> Iterator[pa.Table]:
    return (chunk.table for chunk in open_corpus([file], text_column=run.manifest.text_column).chunks())


class _Rows:
    """Tables, handed out by the number of rows."""

    def __init__(self, run: RunFolder, tables: Iterable[pa.Table]) -> None:
        self._run, self._tables = run, iter(tables)
        self._held = pa.table({})

    def take(self, count: int, schema: pa.Schema | None = None) -> pa.Table:
        pieces = [] if schema is None else [schema.empty_table()]
        while count:
            if not len(self._held):
                self._held = next(self._tables, None)
                if self._held is None:
                    raise _mismatch(self._run)
            piece = self._held.slice(0, min(count, len(self._held)))
            self._held, count = self._held.slice(len(piece)), count - len(piece)
            pieces.append(piece if schema is None else piece.select(schema.names).cast(schema))
        return pa.concat_tables(pieces)

    def expect_end(self) -> None:
        if len(self._held) or any(map(len, self._tables)):
            raise _mismatch(self._run)


def _mismatch(run: RunFolder) -> CurateError:
    return CurateError(
        f"The corpus of {run.path} does not match its ledger, so it was changed after the run. Restore its files."
    )
