"""Columns that a file's folders name, as in lang=en/, and that the file itself leaves out."""

import json

import pyarrow as pa

from curate.corpus.chunk import Chunk
from curate.corpus.readers.columnar import conformed
from curate.corpus.source import Source


def with_partition_fields(schema: pa.Schema, source: Source) -> pa.Schema:
    for name, value in source.partition:
        if name not in schema.names:
            schema = schema.append(pa.field(name, pa.scalar(value).type))
        elif pa.types.is_null(schema.field(name).type):
            schema = schema.set(schema.get_field_index(name), pa.field(name, pa.scalar(value).type))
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


def beyond_path(source: Source) -> tuple[tuple[str, object], ...]:
    """Those that a mirror must hold in its file, since the folders that it mirrors don't name them."""
    named = {folder.partition("=")[0] for folder in source.relative_path.split("/")[:-1] if "=" in folder}
    return tuple(pair for pair in source.partition if pair[0] not in named)


def mirrored_lines(lines: list[bytes], source: Source) -> list[bytes]:
    """JSON lines without the columns that their mirrored path names."""
    added, kept = _members(source.partition), _members(beyond_path(source))
    if added == kept:
        return lines
    bare = []
    for line in lines:
        head, found, tail = line.rpartition(added + b"}")
        bare.append(head.removesuffix(b", ") + b"}" + tail if found else line)
    return [_appended(line, kept) for line in bare] if kept else bare


def _members(partition: tuple[tuple[str, object], ...]) -> bytes:
    return json.dumps(dict(partition), default=str)[1:-1].encode()


def _appended(line: bytes, members: bytes) -> bytes:
    head, _, tail = line.rpartition(b"}")
    return head + (b"" if head.strip() == b"{" else b", ") + members + b"}" + tail
