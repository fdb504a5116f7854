"""Columns that a file's folders name, as in lang=en/, and that the file itself leaves out."""

import json

import pyarrow as pa

from curate.corpus.chunk import Chunk
from curate.corpus.readers.columnar import conformed
from curate.corpus.source import Source


def with_partition_fields(schema: pa.Schema, source: Source) -> pa.Schema:
    for name, value in source.partition:
        # Arrow, too, reads the numbers in folders' names as int32.
        field = pa.field(name, pa.int32() if isinstance(value, int) else pa.scalar(value).type)
        if name not in schema.names:
            schema = schema.append(field)
        elif pa.types.is_null(schema.field(name).type):
            schema = schema.set(schema.get_field_index(name), field)
    return schema


def with_partition(chunk: Chunk, source: Source) -> Chunk:
    """`chunk` with the values filled in, where its reader left nulls."""
    if not source.partition:
        return chunk
    table = chunk.table
    for name, value in source.partition:
        index = table.schema.get_field_index(name)
        table = table.set_column(index, name, pa.repeat(pa.scalar(value), len(table)))
    lines = chunk.lines and [_appended(line, _members(source.partition)) for line in chunk.lines]
    return Chunk(
        conformed(table, chunk.layout, source.name),
        chunk.layout,
        chunk.source,
        chunk.rows,
        size=chunk.size,
        rejected=chunk.rejected,
        lines=lines,
    )


def mirrored_lines(lines: list[bytes], source: Source) -> list[bytes]:
    """JSON lines as they were read, since a mirror's path names these columns."""
    if not source.partition:
        return lines
    cuts = (line.rpartition(_members(source.partition) + b"}") for line in lines)
    return [head.removesuffix(b", ") + b"}" + tail if found else tail for head, found, tail in cuts]


def _members(partition: tuple[tuple[str, object], ...]) -> bytes:
    return json.dumps(dict(partition))[1:-1].encode()


def _appended(line: bytes, members: bytes) -> bytes:
    head, _, tail = line.rpartition(b"}")
    return head + (b"" if head.strip() == b"{" else b", ") + members + b"}" + tail
