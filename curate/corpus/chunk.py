"""Some consecutive rows of one source."""

import base64
import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from curate.corpus.formats.common.jsonlines import python_values, with_field
from curate.corpus.schema import Layout, holds_text, named

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Rejected:
    """A row that could not be read, with its bytes."""

    source: str
    row: int
    line: int | None
    reason: str
    raw: bytes
    # Set aside even without --on-error skip, because the file is not at fault.
    tolerated: bool = False

    @property
    def where(self) -> str:
        return f"{self.source}, row {self.row}" if self.line is None else f"{self.source}, line {self.line}"

    def to_json(self) -> dict[str, Any]:
        content = {"source": self.source, "row": self.row, "line": self.line, "reason": self.reason}
        raw = self.raw.removesuffix(b"\n")
        try:
            return content | {"raw": raw.decode()}
        except UnicodeDecodeError:
            return content | {
                "raw": raw.decode(errors="replace"),
                "raw_base64": base64.b64encode(raw).decode(),
            }


class Chunk:
    def __init__(
        self,
        table: pa.Table,
        layout: Layout,
        source: str,
        rows: Indices,
        *,
        size: int = 0,
        rejected: list[Rejected] | None = None,
        lines: list[bytes] | None = None,
    ) -> None:
        self._table = table
        self.layout = layout
        self.source = source
        # Row numbers in the source, where a rejected row takes a number too.
        self.rows = rows
        # Numbers among the documents of the whole corpus, where it takes none.
        self.positions = rows
        self.size = size
        self.rejected = rejected or []
        # Each row's JSON as it was read, if it was read from JSON.
        self.lines = lines

    @classmethod
    def of(cls, table: pa.Table, layout: Layout, lines: list[bytes] | None = None) -> "Chunk":
        return Chunk(table, layout, "", np.arange(table.num_rows, dtype=np.int64), lines=lines)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def table(self) -> pa.Table:
        return self._table

    @cached_property
    def texts(self) -> pa.Array:
        return as_strings(self.table[self.layout.text_column])

    @cached_property
    def ids(self) -> list[str | None]:
        return self._labels(self._id_column)

    @cached_property
    def titles(self) -> list[str | None]:
        return self._labels(self._column_named("title"))

    def some_texts(self, count: int = 100) -> list[str | None]:
        """The starts of a few, evenly spread, for a quick look."""
        texts = self._table[self.layout.text_column]
        found = (
            utf8_at(as_strings(texts.slice(row, 1)), 0) for row in range(0, len(self), len(self) // count + 1)
        )
        return [None if text is None else str(text[:4000], "utf-8", "ignore") for text in found]

    def edited(
        self, origin: Indices, texts: pa.Array, rewritten: Indices, new_ids: Mapping[int, str]
    ) -> "Chunk":
        """The rows at `origin`, with `texts` as their text. `rewritten` and `new_ids` index the result."""
        table = take(self.table, origin)
        lines = None if self.lines is None else [self.lines[row] for row in origin.tolist()]
        if len(rewritten):
            table = _with_column(table, self.layout.text_column, texts)
            if lines is not None:
                strings = as_strings(texts)
                for row in map(int, rewritten):
                    lines[row] = with_field(lines[row], self.layout.text_column, utf8_at(strings, row))
        if new_ids and (name := self._id_column) and holds_text(table[name].type):
            ids, is_json = as_strings(table[name]).to_pylist(), name in self.layout.json_fields
            for row, new_id in new_ids.items():
                if new_id is not None:
                    ids[row] = json.dumps(new_id) if is_json else new_id
                    if lines is not None:
                        lines[row] = with_field(lines[row], name, new_id)
            table = _with_column(table, name, pa.array(ids, pa.large_string()))
        chunk = Chunk(
            table,
            self.layout,
            self.source,
            self.rows[origin],
            size=self.size,
            rejected=self.rejected,
            lines=lines,
        )
        chunk.positions = self.positions[origin]
        return chunk

    @property
    def _id_column(self) -> str | None:
        return self._column_named("id") or self._column_named("doc_id", "document_id", "_id", "uuid")

    def _column_named(self, *names: str) -> str | None:
        found = [name for name in named(self.layout.schema.names, *names) if name != self.layout.text_column]
        return found[0] if found else None

    def _labels(self, name: str | None) -> list[str | None]:
        if name is None:
            return [None] * len(self)
        values = python_values(self.table[name])
        if name in self.layout.json_fields:
            values = [value and json.loads(value) for value in values]
        return [value if value is None or type(value) is str else str(value) for value in values]


def as_strings(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    column = column.cast(pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def utf8_at(strings: pa.Array, row: int) -> memoryview | None:
    """One text of an `as_strings` array, as a view. Arrow's own indexing copies it."""
    if strings.null_count and strings.slice(row, 1).null_count:
        return None
    _, offsets, data = strings.buffers()
    start, end = struct.unpack_from("2q", offsets, 8 * (strings.offset + row))
    return memoryview(data or b"").cast("B")[start:end]


def from_strings(strings: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_dictionary(kind):
        strings = strings.cast(kind.value_type).dictionary_encode()
    return strings.cast(kind)


def take(table: pa.Table, rows: Indices) -> pa.Table:
    """By slices, which copy nothing and, unlike Arrow's take, work for every type."""
    if not len(rows):
        return table.slice(0, 0)
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    lengths = np.diff(starts, append=len(rows))
    slices = [
        table.slice(start, length)
        for start, length in zip(rows[starts].tolist(), lengths.tolist(), strict=True)
    ]
    return slices[0] if len(slices) == 1 else pa.concat_tables(slices).combine_chunks()


def _with_column(table: pa.Table, name: str, strings: pa.Array) -> pa.Table:
    field = table.schema.field(name)
    if pa.types.is_null(field.type):
        return table
    return table.set_column(table.schema.get_field_index(name), field, from_strings(strings, field.type))
