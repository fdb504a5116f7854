"""Arrow batches of any size, cut and joined into chunks in the corpus's schema."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk, Indices, Rejected, as_strings, from_strings, take
from curate.corpus.formats.common.jsonlines import json_texts, line_of, python_values, rows_of
from curate.corpus.schema import Layout, is_json
from curate.corpus.sizes import COLUMNAR_CHUNK_BYTES, MAX_ROW_BYTES, too_large


def chunks_of(
    batches: Iterable[pa.RecordBatch], source: str, first_row: int, layout: Layout
) -> Iterator[Chunk]:
    for batch in _evened(batches, source, first_row, _plain(layout)):
        table = pa.Table.from_batches([batch])
        rows = np.arange(first_row, first_row + len(batch), dtype=np.int64)
        rejected = _not_utf8(table, source, first_row, layout)
        if rejected:
            rows = np.setdiff1d(rows, [row.row for row in rejected])
            table = take(table, rows - first_row)
        yield Chunk(
            conformed(table, layout, source), layout, source, rows, size=batch.nbytes, rejected=rejected
        )
        first_row += len(batch)


def _plain(layout: Layout) -> str | None:
    return None if layout.paths else layout.text_column


def flat_bytes(batch: pa.RecordBatch, but: str | None = None) -> int:
    """Leaves out dictionaries, which don't grow with the number of rows."""
    return sum(
        column.nbytes
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
        if name != but and not pa.types.is_dictionary(column.type)
    )


def conformed(table: pa.Table, layout: Layout, source: str) -> pa.Table:
    columns = []
    for field in layout.schema:
        if field.name not in table.schema.names:
            columns.append(pa.nulls(len(table), field.type))
        elif is_json(field) and not is_json(table.schema.field(field.name)):
            columns.append(json_texts(python_values(table[field.name])))
        else:
            try:
                column = table[field.name]
                columns.append(column if column.type == field.type else column.cast(field.type))
            except pa.ArrowException as error:
                raise CurateError(
                    f"{source} has values in {field.name} that don't fit {field.type}, which the other files need. "
                    "Give that column one type in all the files."
                ) from error
    return pa.Table.from_arrays(columns, schema=layout.schema)


def _evened(
    batches: Iterable[pa.RecordBatch], source: str, row: int, text_column: str | None
) -> Iterator[pa.RecordBatch]:
    held: list[pa.RecordBatch] = []
    room = COLUMNAR_CHUNK_BYTES
    for batch in filter(len, batches):
        lengths = np.zeros(len(batch), np.int64) if text_column is None else _lengths(batch[text_column])
        if lengths.max() > MAX_ROW_BYTES:
            raise too_large(f"{source}, row {row + lengths.argmax()}")
        ends = np.cumsum(lengths + flat_bytes(batch, but=text_column) // len(batch) + 8)
        start = used = 0
        while start < len(batch):
            stop = min(int(np.searchsorted(ends, used + room)) + 1, len(batch))
            held.append(_own_text(batch.slice(start, stop - start), text_column))
            start, used, room = stop, int(ends[stop - 1]), room - (int(ends[stop - 1]) - used)
            if room <= 0:
                # A part is copied, so that a chunk sent to a worker doesn't drag a large batch along.
                is_whole = len(held) == 1 and len(held[0]) == len(batch) == 1
                yield held[0] if is_whole else pa.concat_batches(held)
                held, room = [], COLUMNAR_CHUNK_BYTES
        row += len(batch)
    if held:
        yield pa.concat_batches(held)


def _lengths(texts: pa.Array) -> Indices:
    if pa.types.is_dictionary(texts.type):
        return np.append(_lengths(texts.dictionary), 0)[
            texts.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        ]
    if texts.type == pa.string_view():
        return np.frombuffer(texts.buffers()[1], np.int32)[texts.offset * 4 :: 4][: len(texts)].astype(
            np.int64
        )
    if pa.types.is_null(texts.type) or not len(texts):
        return np.zeros(len(texts), np.int64)
    width = np.dtype(np.int32 if texts.type in (pa.string(), pa.binary()) else np.int64)
    offsets = np.frombuffer(texts.buffers()[1], width, len(texts) + 1, texts.offset * width.itemsize)
    return np.diff(offsets).astype(np.int64)


def _own_text(batch: pa.RecordBatch, text_column: str | None) -> pa.RecordBatch:
    """A slice of a dictionary or of views still holds the text of every row that it came with."""
    if text_column is None:
        return batch
    field = batch.schema.field(text_column)
    if not (pa.types.is_dictionary(field.type) or field.type == pa.string_view()):
        return batch
    texts = batch[text_column]
    texts = texts.dictionary_decode() if pa.types.is_dictionary(field.type) else texts
    return batch.set_column(
        batch.schema.get_field_index(text_column), field, from_strings(as_strings(texts), field.type)
    )


def _not_utf8(table: pa.Table, source: str, first_row: int, layout: Layout) -> list[Rejected]:
    """Arrow trusts a file's word that a column is UTF-8."""
    if _is_utf8(table, _plain(layout)):
        return []
    rejected = []
    for index in range(len(table)):
        if not _is_utf8(row := table.slice(index, 1), _plain(layout)):
            as_bytes = [c.cast(pa.large_binary()) if _is_broken(c) else c for c in row.columns]
            raw = line_of(next(rows_of(pa.table(as_bytes, row.column_names), ())))
            rejected.append(Rejected(source, first_row + index, None, "it is not UTF-8", raw))
    return rejected


def _is_utf8(table: pa.Table, text_column: str | None) -> bool:
    try:
        table.validate(full=True)
        if text_column is not None:
            as_strings(table[text_column])
    except pa.ArrowInvalid:
        return False
    return True


def _is_broken(column: pa.ChunkedArray) -> bool:
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return True
    return False
