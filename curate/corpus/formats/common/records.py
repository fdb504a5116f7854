"""Formats that are read record by record, and whose schema and row counts take a first pass."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk, Rejected
from curate.corpus.formats.common.decoding import text_style
from curate.corpus.formats.common.jsonlines import BadRow, NotUnicode, dumps, json_texts
from curate.corpus.formats.common.shapes import Shape, absorb_all, schema_of, shapes_of
from curate.corpus.formats.format import Format, Part, Request, Survey, refuse_rejected
from curate.corpus.records.layouts import CONVERSATIONS
from curate.corpus.schema import Layout, Record, named, nested_in, text_candidates
from curate.corpus.sizes import CHUNK_BYTES, MAX_ROW_BYTES, SHARD_BYTES, too_large
from curate.corpus.source import WHOLE, Source, Span, Style
from curate.corpus.streams import Opened, opened

# A record or, if it could not be read, why not and its bytes.
Row = Record | tuple[BadRow, bytes]

_MAX_FIELDS = 2000
_JSON_NAMES = {
    str: "a string",
    int: "a number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


@dataclass
class Block:
    """A chunk's worth of rows."""

    rows: list[Row] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    # Each row's JSON as it was read.
    lines: list[bytes] | None = None
    # The line after its last, if reading can start again there.
    next_line: int | None = None

    def sort_out(
        self, source: str, first_row: int, kinds: Mapping[str, type]
    ) -> tuple[list[int], list[Rejected]]:
        """The indices of the good rows, and the others. `kinds` says what some fields must be, if not null."""
        good, rejected = [], []
        for index, row in enumerate(self.rows):
            if isinstance(row, tuple):
                fault, raw = row
            else:
                for name, kind in kinds.items():
                    if type(value := row.get(name)) is not kind and value is not None:
                        break
                else:
                    good.append(index)
                    continue
                fault = BadRow(f"its {name} field is {_JSON_NAMES[type(value)]}, not {_JSON_NAMES[kind]}")
                raw = self.lines[index] if self.lines else dumps(row).encode()
            line, tolerated = self.line_numbers[index], isinstance(fault, NotUnicode)
            rejected.append(Rejected(source, first_row + index, line, str(fault), raw, tolerated))
        return good, rejected

    def records(self, indices: Iterable[int]) -> list[Record]:
        return [row for index in indices if isinstance(row := self.rows[index], dict)]

    def release(self) -> None:
        """Free the strings, which take up to four bytes a character, though their reader still has the block."""
        for record in self.records(range(len(self.rows))):
            record.clear()

    def chunk(self, source: str, first_row: int, layout: Layout) -> Chunk:
        kinds = _turns(layout.paths, nested_in(layout.schema)) if layout.paths else {layout.text_column: str}
        good, rejected = self.sort_out(source, first_row, kinds)
        records = self.records(good)
        if layout.provisional:
            shapes = {name: Shape() for name in layout.schema.names} | shapes_of(records)
            layout = Layout.of(schema_of(shapes, layout.texts), layout.texts, provisional=True)
        lines = None if self.lines is None else [self.lines[index] for index in good]
        rows = np.array(good, np.int64) + first_row
        return Chunk(table_of(records, layout), layout, source, rows, rejected=rejected, lines=lines)


def table_of(records: list[Record], layout: Layout) -> pa.Table:
    columns = []
    for column in layout.schema:
        values = [record.get(column.name) for record in records]
        columns.append(
            json_texts(values) if column.name in layout.json_fields else pa.array(values, column.type)
        )
    return pa.Table.from_arrays(columns, schema=layout.schema)


class RecordFormat(Format):
    """A subclass cuts a file into blocks of records."""

    def style(self, source: Source, request: Request) -> Style:
        return text_style(source, request.encoding)

    def header(self, source: Source, request: Request) -> list[str]:
        """The columns of a file with no rows."""
        return []

    @abstractmethod
    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        """`text_column` is for formats that don't name their columns."""

    def survey(self, source: Source, request: Request) -> Survey:
        source = replace(source, style=self.style(source, request.checked()))
        shapes = {name: Shape({str}) for name in self.header(source, request)}
        parts, span, rows, documents = [], WHOLE, 0, 0
        with opened(source.location) as file:
            for block in self.blocks(file, source, WHOLE, request.text_column or "text"):
                documents += survey_block(block, source.name, rows, shapes, request)
                rows += len(block.rows)
                block.release()
                end = file.offset()
                if block.next_line and file.is_plain and span.start + SHARD_BYTES <= end < source.size:
                    parts.append(Part(span._replace(stop=end), end - span.start, documents))
                    span, documents = Span(end, None, rows, block.next_line), 0
        return Survey([*parts, Part(span, source.size - span.start, documents)], source.style, shapes=shapes)

    def read(self, source: Source, span: Span, layout: Layout) -> Iterator[Chunk]:
        row, offset = span.first_row, span.start
        with opened(source.location) as file:
            if span.start:
                file.raw.seek(span.start)
            for block in self.blocks(file, source, span, layout.text_column):
                chunk = block.chunk(source.name, row, layout)
                row, chunk.size, offset = row + len(block.rows), file.offset() - offset, file.offset()
                block.release()
                yield chunk
                if offset == span.stop:
                    return


def survey_block(
    block: Block, source: str, first_row: int, shapes: dict[str, Shape], request: Request
) -> int:
    """Add the block's fields to `shapes`, and count its documents."""
    records = block.records(range(len(block.rows)))
    names = {name for record in records for name in record} | shapes.keys()
    if len(names) > _MAX_FIELDS:
        raise CurateError(
            f"{source} has over {_MAX_FIELDS:,} different fields. Nest the rare ones under one field."
        )
    good, rejected = block.sort_out(source, first_row, _kinds(list(names), records, shapes, request))
    if not request.skip_errors:
        refuse_rejected(rejected)
    absorb_all(shapes, shapes_of(block.records(good) if rejected else records))
    return len(good)


def _kinds(
    names: list[str], records: list[Record], shapes: dict[str, Shape], request: Request
) -> dict[str, type]:
    """What the text fields must be, going by the rows so far."""

    def holds(name: str, kind: type) -> bool:
        return kind in shapes.get(name, Shape()).kinds or any(type(row.get(name)) is kind for row in records)

    candidates = [] if isinstance(request.texts, tuple) else text_candidates(names, request.texts)
    paths = candidates or (names if request.texts is None else request.texts)
    turns = _turns(paths, [name for name in named(names, *CONVERSATIONS) if holds(name, list)])
    if turns or len(candidates) != 1:
        return turns
    (name,) = candidates
    is_record = request.texts and not holds(name, str) and (holds(name, list) or holds(name, dict))
    return {} if is_record else {name: str}


def _turns(paths: Iterable[str], nested: Iterable[str]) -> dict[str, type]:
    return dict.fromkeys(named(set(paths) & set(nested), *CONVERSATIONS), list)


def line_blocks(data: BinaryIO, source: str, first_line: int) -> Iterator[tuple[int, list[bytes]]]:
    """Lines with their ends, a chunk's worth at a time, each time with the number of the first."""
    while lines := _whole_lines(data):
        if len(lines[-1]) > MAX_ROW_BYTES:
            raise too_large(f"{source}, line {first_line + len(lines) - 1}")
        yield first_line, lines
        first_line += len(lines)


def _whole_lines(data: BinaryIO) -> list[bytes]:
    block = data.read(CHUNK_BYTES)
    while block and not block.endswith(b"\n") and (rest := data.readline(MAX_ROW_BYTES + 1)):
        block += rest
        if b"\r" not in rest:
            break
    return block.splitlines(keepends=True)


def gathered(rows: Iterable[tuple[Row, int, int]]) -> Iterator[Block]:
    """Blocks from (row, line number, size)."""
    block, total = Block(), 0
    for row, line, size in rows:
        block.rows.append(row)
        block.line_numbers.append(line)
        total += size + 1
        if total >= CHUNK_BYTES:
            yield block
            block, total = Block(), 0
    if block.rows:
        yield block
