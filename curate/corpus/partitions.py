"""Columns that folders such as lang=en/ name, and that the files in them leave out."""

import json
import re
from collections.abc import Sequence
from urllib.parse import unquote

import pyarrow as pa

from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.columnar import conformed
from curate.corpus.formats.common.jsonlines import with_members
from curate.corpus.source import Source

Partition = tuple[tuple[str, str | int | None], ...]

_FOLDER = re.compile(r"(?:^|(?<=/))[^/=]+=[^/]*(?=/)")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,9}")


def partitions_of(paths: Sequence[str]) -> list[Partition]:
    """For each path. As in Arrow a column holds int32 if it can, but not if that would turn 007 into 7."""
    folders = [_FOLDER.findall(path) for path in paths]
    pairs = {folder: _parsed(folder) for folder in {folder for own in folders for folder in own}}
    textual = {key for key, value in pairs.values() if value is not None and not _is_int32(value)}
    typed = {
        folder: (key, value if value is None or key in textual else int(value))
        for folder, (key, value) in pairs.items()
    }
    return [tuple(dict(typed[folder] for folder in own).items()) for own in folders]


def _parsed(folder: str) -> tuple[str, str | None]:
    from pyarrow.dataset import HivePartitioning, get_partition_keys

    key = unquote(folder.partition("=")[0])
    expression = HivePartitioning(pa.schema([(key, pa.string())])).parse(f"/{folder}/")
    return key, get_partition_keys(expression).get(key)


def _is_int32(value: str) -> bool:
    return bool(_INTEGER.fullmatch(value)) and -(2**31) <= int(value) < 2**31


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
    lines = chunk.lines and [with_members(line, dict(source.partition)) for line in chunk.lines]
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
