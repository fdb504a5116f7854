"""Changing the strings at some places in a row, and nothing else."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson
import pyarrow as pa

from curate.base.record import Place
from curate.corpus.formats.common.jsonlines import dumps

_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{},]')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.")
# One accented letter, so that a line still shows whether it escapes such letters.
STAND_IN = "é"


def string_at(row: Any, place: Place) -> Any:
    for key in place:
        row = row[key]
    return row


def cells_with(column: pa.ChunkedArray, strings: Iterable[Mapping[Place, str]], is_json: bool) -> pa.Array:
    """Each cell with its strings put in. Their places start below the column."""
    cells = []
    for cell, own in zip(column.to_pylist(), strings, strict=True):
        value = json.loads(cell) if is_json and own else cell
        for place, text in own.items():
            value = _put(value, None if is_json else column.type, place, text)
        cells.append(dumps(value) if is_json and own else value)
    return pa.array(cells, _storage(column.type)).cast(column.type)


def _put(value: Any, kind: pa.DataType | None, place: Place, text: str) -> Any:
    if isinstance(kind, pa.JsonType) and (place or value.lstrip().startswith('"')):
        return line_with(f"[{value}]".encode(), {(0, *place): text})[1:-1].decode()
    if not place:
        return text
    key = place[0]
    inner = None if kind is None else kind.field(key if isinstance(key, str) else 0).type
    value[key] = _put(value[key], inner, place[1:], text)
    return value


def _storage(kind: pa.DataType) -> pa.DataType:
    """Arrow builds no extension type inside a list or a struct."""
    if isinstance(kind, pa.BaseExtensionType):
        return _storage(kind.storage_type)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_storage(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_storage(kind.value_type))
    return kind


def line_with(line: bytes, strings: Mapping[Place, str]) -> bytes:
    """A line of JSON with those strings put in, each character escaped as the old string had it."""
    in_ascii, new = line.isascii(), {}
    for place, token in _literals(line).items():
        if place in strings and orjson.loads(token[0]) != strings[place]:
            old = token[0].decode()
            spellings = {json.loads(f'"{escape}"'): escape for escape in set(_ESCAPE.findall(old))}
            spelled = (
                spellings.get(letter) or _literal(letter, in_ascii and not letter.isascii()).decode()[1:-1]
                for letter in strings[place]
            )
            is_usual = _is_usual(token[0], in_ascii)
            new[token.span()] = (
                _literal(strings[place], in_ascii) if is_usual else f'"{"".join(spelled)}"'.encode()
            )
    return b"".join(_spliced(line, new))


def line_without(line: bytes, places: Iterable[Place]) -> bytes:
    """With a stand-in for each string that `line_with` would write back byte for byte."""
    in_ascii, literals = line.isascii(), _literals(line)
    tokens = (literals[place] for place in places)
    new = {token.span(): _literal(STAND_IN, in_ascii) for token in tokens if _is_usual(token[0], in_ascii)}
    return b"".join(_spliced(line, new))


def _literal(text: str, in_ascii: bool) -> bytes:
    return json.dumps(text).encode() if in_ascii else orjson.dumps(text)


def _is_usual(literal: bytes, in_ascii: bool) -> bool:
    return _literal(orjson.loads(literal), in_ascii) == literal


def _literals(line: bytes) -> dict[Place, re.Match[bytes]]:
    """Each string that is a value. Of two with one key the last counts, as it did when the line was read."""
    found = {}
    # None stands for a key that is yet to come.
    place: list[Any] = []
    for token in _TOKEN.finditer(line):
        first = line[token.start()]
        if first == ord('"'):
            if place[-1] is None:
                place[-1] = orjson.loads(token[0])
            else:
                found[tuple(place)] = token
        elif first == ord(","):
            place[-1] = place[-1] + 1 if type(place[-1]) is int else None
        elif first in b"[{":
            place.append(0 if first == ord("[") else None)
        else:
            place.pop()
    return found


def _spliced(line: bytes, new: Mapping[tuple[int, int], bytes]) -> Iterator[bytes]:
    position = 0
    for (start, end), literal in sorted(new.items()):
        yield from (line[position:start], literal)
        position = end
    yield line[position:]
