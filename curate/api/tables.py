"""What a caller holds in memory, as an Arrow table."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa

from curate.base.errors import CurateError
from curate.corpus.formats.common.jsonlines import python_values
from curate.corpus.formats.common.shapes import Shape
from curate.corpus.records.layouts import CONVERSATIONS, is_turn
from curate.corpus.schema import TextColumns, named

_ACCEPTED = (
    "a string, a list of strings or of records, a dict of columns, or an Arrow, pandas or polars table"
)
_AS_RECORDS = "Give one record as [record], and call datasets.map with batched=True."


def as_table(given: object, text_column: TextColumns) -> tuple[pa.Table, TextColumns]:
    """The table, and where its text is."""
    try:
        rows = _read(given)
    except (pa.ArrowException, UnicodeError, TypeError, ValueError) as error:
        raise CurateError(
            f"Every text must be a valid string or None, and every column of one type and length ({error}). "
            "Set the others aside."
        ) from error
    if isinstance(rows, pa.Table):
        _check_shape(rows, text_column)
        return rows, text_column
    if pa.types.is_dictionary(rows.type):
        rows = rows.cast(pa.dictionary(rows.type.index_type, pa.large_string())).cast(pa.large_string())
    if rows.type not in (pa.null(), pa.string(), pa.large_string(), pa.string_view()):
        raise CurateError(
            f"Every text must be a valid string or None, not {rows.type}. Give {_ACCEPTED}. "
            'Conversations go in a column, as in {"messages": conversations}.'
        )
    return pa.table({"text": rows.cast(pa.large_string())}), "text"


def _read(given: Any) -> "pa.Table | pa.Array | pa.ChunkedArray":
    if isinstance(given, Mapping):
        return pa.table({name: _column(name, given[name]) for name in given})
    # A pandas or polars series is a stream too, but has no columns.
    if hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns"):
        return _of_frame(given)
    if isinstance(given, str):
        given = [given]
    if not _is_sequence(given):
        raise CurateError(f"A Curator can't read the type {type(given).__name__}. Give {_ACCEPTED}.")
    if not hasattr(given, "__array__"):
        given = list(given)
        if any(given) and all(type(row) is dict for row in given):
            names = dict.fromkeys(chain.from_iterable(given))
            return pa.table({name: _values([row.get(name) for row in given]) for name in names})
    values = _values(given)
    return pa.Table.from_struct_array(values) if pa.types.is_struct(values.type) else values


def _of_frame(frame: Any) -> pa.Table:
    objects = frame.select_dtypes(object, exclude="string") if hasattr(frame, "select_dtypes") else {}
    as_json = {name: own for name in objects if (own := _as_json(list(objects[name]))) is not None}
    table = pa.table(frame.assign(**dict.fromkeys(as_json)) if as_json else frame)
    for name, values in as_json.items():
        table = table.set_column(table.column_names.index(name), name, values)
    for index, field in enumerate(table.schema):
        # polars' categories, which Arrow can't decode.
        if pa.types.is_dictionary(field.type) and field.type.value_type == pa.string_view():
            kind = pa.dictionary(field.type.index_type, pa.large_string(), field.type.ordered)
            table = table.set_column(index, field.with_type(kind), table[index].cast(kind))
    return table


def _check_shape(table: pa.Table, text_column: TextColumns) -> None:
    """Turns that were taken for rows would be edited one by one, whatever their roles."""
    names = table.column_names
    if len(set(names)) < len(names):
        raise CurateError(f"Two columns are named {max(names, key=names.count)}. Rename one.")
    if text_column:
        return
    if is_turn(names) and not named(names, "text"):
        raise CurateError(
            'These are the turns of one conversation. Give [{"messages": turns}], '
            "or name a text_column to curate each on its own."
        )
    for name in named(names, *CONVERSATIONS):
        if any(isinstance(first, dict) and is_turn(first) for first in python_values(table[name][:1])):
            raise CurateError(f"The column {name} holds turns, not lists of turns. {_AS_RECORDS}")


def _column(name: object, values: object) -> "pa.Array | pa.ChunkedArray":
    if not _is_sequence(values):
        raise CurateError(f"The column {name} is a {type(values).__name__}, not a list. {_AS_RECORDS}")
    return _values(values)


def _values(given: Any) -> "pa.Array | pa.ChunkedArray":
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return given
    if not hasattr(given, "__array__") and (as_json := _as_json(given := list(given))) is not None:
        return as_json
    # pandas marks a missing text as NaN.
    return pa.array(given, from_pandas=True)


def _as_json(values: list[Any]) -> pa.Array | None:
    """For lists and dicts of no one type. A struct would give each tool call the arguments of all."""
    present = [None if type(value) is float and value != value else value for value in values]
    if (shape := Shape.of(present)).is_nested and shape.arrow_type() is None:
        with suppress(TypeError):
            texts = [None if own is None else json.dumps(own, ensure_ascii=False) for own in present]
            return pa.array(texts, pa.json_())
    return None


def _is_sequence(given: object) -> bool:
    """A set has no order, and the items of the others are not what their owner means."""
    return isinstance(given, Iterable) and not isinstance(
        given, str | bytes | bytearray | Mapping | set | frozenset
    )
