"""Some consecutive rows of one source."""

import base64
import json
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from curate.base.record import Field, Place
from curate.corpus.formats.common.jsonlines import (
    loads,
    python_values,
    rows_of,
    with_field,
    with_members,
)
from curate.corpus.records.document import document_of
from curate.corpus.records.strings import cells_with, line_with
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
        """One document for each row."""
        if self.layout.paths:
            return pa.array([text for text, _ in self._documents], pa.large_string())
        return as_strings(self.table[self.layout.text_column])

    @property
    def fields(self) -> list[list[Field]] | None:
        """Those of each document, if the rows are records."""
        return [fields for _, fields in self._documents] if self.layout.paths else None

    @cached_property
    def _documents(self) -> list[tuple[str | None, list[Field]]]:
        return [document_of(row, self.layout.paths) for row in self.records()]

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row as Python values, with at least the columns that make its document."""
        if self.lines is not None:
            return map(loads, self.lines)
        return records_in(self.table, self.layout.paths)

    @cached_property
    def ids(self) -> list[str | None]:
        return self.labels(self.id_column)

    @cached_property
    def titles(self) -> list[str | None]:
        return self.labels(self.title_column)

    def some_texts(self, count: int = 100) -> list[str | None]:
        """The starts of a few, evenly spread, for a quick look."""
        rows = np.arange(0, len(self), len(self) // count + 1)
        if self.layout.paths:
            return [text and text[:4000] for text in self.take(rows).texts.to_pylist()]
        texts = self._table[self.layout.text_column]
        found = (utf8_at(as_strings(texts.slice(row, 1)), 0) for row in rows.tolist())
        return [None if text is None else str(text[:4000], "utf-8", "ignore") for text in found]

    def take(self, rows: Indices) -> "Chunk":
        lines = None if self.lines is None else [self.lines[row] for row in rows.tolist()]
        chunk = self._as(take(self.table, rows), lines)
        chunk.rows, chunk.positions = self.rows[rows], self.positions[rows]
        return chunk

    def with_texts(self, texts: pa.Array, rewritten: Indices) -> "Chunk":
        """With `texts` in the one text column. Only those of the `rewritten` rows are new."""
        if not len(rewritten):
            return self
        if lines := self.lines and list(self.lines):
            strings = as_strings(texts)
            for row in map(int, rewritten):
                lines[row] = with_field(lines[row], self.layout.text_column, utf8_at(strings, row))
        return self._as(_with_column(self.table, self.layout.text_column, texts), lines)

    def with_strings(self, strings: Mapping[int, Mapping[Place, str]]) -> "Chunk":
        """With new strings in some records, by row in rising order and by place."""
        table, rows = self.table, np.fromiter(strings, np.int64)
        picks = np.arange(len(self))
        picks[rows] = len(self) + np.arange(len(rows))
        for name in {str(place[0]) for own in strings.values() for place in own}:
            column = table.select([name])
            below = ({place[1:]: own[place] for place in own if place[0] == name} for own in strings.values())
            new = cells_with(take(column, rows)[0], below, name in self.layout.json_fields)
            merged = take(pa.concat_tables([column, pa.table([new], schema=column.schema)]), picks)
            table = table.set_column(table.schema.get_field_index(name), column.field(0), merged[0])
        lines = self.lines and [
            line_with(line, strings[row]) if row in strings else line for row, line in enumerate(self.lines)
        ]
        return self._as(table, lines)

    def with_labels(self, name: str | None, labels: Mapping[int, str | None]) -> "Chunk":
        """With new values, by row, in a column such as the id's, if it can hold text."""
        if not (labels and name and holds_text(self.table[name].type)):
            return self
        values, lines = as_strings(self.table[name]).to_pylist(), self.lines and list(self.lines)
        for row, label in labels.items():
            if label is not None:
                values[row] = json.dumps(label) if name in self.layout.json_fields else label
                if lines:
                    lines[row] = with_field(lines[row], name, label)
        return self._as(_with_column(self.table, name, pa.array(values, pa.large_string())), lines)

    def with_columns(self, added: pa.Table) -> "Chunk":
        layout = self.layout.adding(added.schema)
        lines = self.lines and list(map(with_members, self.lines, rows_of(added, ())))
        chunk = self._as(pa.table([*self.table.columns, *added.columns], schema=layout.schema), lines)
        chunk.layout = layout
        return chunk

    def _as(self, table: pa.Table, lines: list[bytes] | None) -> "Chunk":
        chunk = Chunk(
            table, self.layout, self.source, self.rows, size=self.size, rejected=self.rejected, lines=lines
        )
        chunk.positions = self.positions
        return chunk

    @property
    def id_column(self) -> str | None:
        return self._column_named("id") or self._column_named("doc_id", "document_id", "_id", "uuid")

    @property
    def title_column(self) -> str | None:
        return self._column_named("title")

    def _column_named(self, *names: str) -> str | None:
        found = [
            name for name in named(self.layout.schema.names, *names) if name not in self.layout.text_columns
        ]
        return found[0] if found else None

    def labels(self, name: str | None) -> list[str | None]:
        """Any column's values as strings."""
        if name is None:
            return [None] * len(self)
        values = python_values(self.table[name])
        if name in self.layout.json_fields:
            values = [value and json.loads(value) for value in values]
        return [value if value is None or type(value) is str else str(value) for value in values]


def records_in(table: pa.Table, paths: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """The columns that make each row's document. The label says whether a completion is to be learned."""
    layout = Layout.of(table.schema, (*paths, "label"))
    if not layout.text_columns:
        return ({} for _ in range(len(table)))
    return rows_of(table.select(layout.text_columns), layout.json_fields)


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
