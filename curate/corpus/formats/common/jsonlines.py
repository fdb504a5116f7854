"""One JSON object to a line: reading it exactly, writing it, and changing one of its fields."""

import base64
import codecs
import datetime
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import orjson
import pyarrow as pa

from curate.corpus.sizes import CHUNK_BYTES, MAX_DEPTH

_SCALARS = frozenset((str, int, bool, type(None)))
_BETWEEN_TOKENS = re.compile(r"[ \t\r\n{:,]*")
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_DECODER = json.JSONDecoder()
_TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels"


class BadRow(ValueError):
    """The message completes "this row can't be read:"."""


class NotUnicode(BadRow):
    """Legal JSON that no Arrow or Parquet string can hold."""


def not_decoded(encoding: str, byte: int) -> BadRow:
    name = encoding.removesuffix("-sig").replace("utf", "UTF")
    return BadRow(f"it is not {name} (byte 0x{byte:02X}; --encoding names another encoding, such as cp1252)")


def loads(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        return _parse_slowly(line)


def parse_record(line: bytes) -> dict[str, Any]:
    record = loads(line)
    if type(record) is not dict:
        raise BadRow("it is not a JSON object")
    if _SCALARS.issuperset(map(type, record.values())) or not _may_be_rounded(record):
        return record
    return dict(_parse_slowly(line))


def _parse_slowly(line: bytes) -> Any:
    """Python's parser keeps integers past 64 bits, which orjson rounds, and knows NaN, which Python writes."""
    try:
        value = json.loads(line.decode())
        dumps(value).encode()
    except UnicodeDecodeError as error:
        raise not_decoded("utf-8", line[error.start]) from None
    except UnicodeEncodeError:
        raise NotUnicode("it holds half of a surrogate pair, which is not a character") from None
    except RecursionError:
        raise BadRow(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if line.strip() == b"{":
            raise BadRow("it opens an object that spans lines, where JSONL has one to a line") from None
        raise BadRow(f"it is not JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})") from None
    except ValueError:
        raise BadRow("it holds a number with thousands of digits") from None
    return value


def _may_be_rounded(record: dict[str, Any]) -> bool:
    """Whether a float is so large that it may have been an integer. Checks the depth on the way."""
    level, rounded = list(record.values()), False
    for _ in range(MAX_DEPTH):
        deeper: list[Any] = []
        for value in level:
            if type(value) is float:
                rounded = rounded or abs(value) >= 2**63
            elif type(value) is list:
                deeper += value
            elif type(value) is dict:
                deeper += value.values()
        if not deeper:
            return rounded
        level = deeper
    raise BadRow(_TOO_DEEP)


def _as_json(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)


dumps = json.JSONEncoder(ensure_ascii=False, default=_as_json).encode


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    # Python's own times stop at microseconds.
    if getattr(column.type, "unit", None) == "ns":
        column = column.cast(pa.string())
    values = list(column.to_pylist())
    return [_decoded(value, column.type) for value in values] if "arrow.json" in str(column.type) else values


def _decoded(value: Any, kind: pa.DataType) -> Any:
    """Arrow's JSON type, in which `datasets` keeps turns that differ in their keys, may stand at any depth."""
    if value is not None and isinstance(kind, pa.JsonType):
        with suppress(ValueError):
            return json.loads(value)
    elif type(value) is dict:
        return {key: _decoded(own, kind.field(key).type) for key, own in value.items()}
    elif type(value) is list and not pa.types.is_map(kind):
        return [_decoded(item, kind.value_type) for item in value]
    return value


def json_texts(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else dumps(value) for value in values], pa.string())


def rows_of(table: pa.Table, json_fields: Sequence[str]) -> Iterator[dict[str, Any]]:
    """As Python values, with JSON text decoded."""
    names = table.column_names
    columns = [
        [None if text is None else json.loads(text) for text in values] if name in json_fields else values
        for name, values in zip(names, map(python_values, table.columns), strict=True)
    ]
    return (dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True))


def line_of(row: dict[str, Any]) -> bytes:
    return dumps(row).encode() + b"\n"


def with_field(line: bytes, name: str, value: str | memoryview | None) -> bytes:
    """`line` with one top-level field's value replaced, and every other byte as it was. A view holds UTF-8."""
    # One character for each byte: decoded, a single emoji would make a long line take four times its size.
    text = line.decode("latin-1")
    position, found = _skip(text, 0), None
    while text[position] != "}":
        key_end = _end_of_value(text, position)
        key, start = json.loads(line[position:key_end]), text.index(":", key_end) + 1
        while text[start].isspace():
            start += 1
        position = _end_of_value(text, start)
        if key == name:  # The last one counts, as it did when the line was read.
            found = start, position
        position = _skip(text, position)
    if found is None:
        return line
    del text
    written = [b"null"] if value is None else _string(value, line.isascii())
    return b"".join((line[: found[0]], *written, line[found[1] :]))


def with_members(line: bytes, members: dict[str, Any]) -> bytes:
    """`line` with more fields at its end."""
    head, _, tail = line.rpartition(b"}")
    return head + (b"" if head.strip() == b"{" else b", ") + json.dumps(members)[1:].encode() + tail


def _string(value: str | memoryview, in_ascii: bool) -> Iterator[bytes]:
    """As JSON, in pieces, so that a long document is never decoded whole."""
    data = value.encode() if isinstance(value, str) else value
    pieces = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
    yield b'"'
    for text in codecs.iterdecode(map(bytes, pieces), "utf-8"):
        yield (json.dumps(text).encode() if in_ascii else orjson.dumps(text))[1:-1]
    yield b'"'


def _end_of_value(text: str, start: int) -> int:
    string = _STRING.match(text, start)
    return string.end() if string else _DECODER.raw_decode(text, start)[1]


def _skip(text: str, position: int) -> int:
    match = _BETWEEN_TOKENS.match(text, position)
    return match.end() if match else position
