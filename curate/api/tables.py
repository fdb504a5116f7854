"""What a caller holds in memory, as an Arrow table."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from curate.base.errors import CurateError
from curate.corpus.schema import TextColumns

_ACCEPTED = (
    "a string, a list of strings or of records, a dict of columns, or an Arrow, pandas or polars table"
)


def as_table(given: object, text_column: TextColumns) -> tuple[pa.Table, TextColumns]:
    """The table, and where its text is."""
    try:
        if isinstance(given, Mapping):
            return pa.table({name: _column(name, given[name]) for name in given}), text_column
        # A pandas or polars series is a stream too, but has no columns.
        if hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns"):
            return pa.table(given), text_column
        values = _values([given] if isinstance(given, str) else given)
    except (pa.ArrowException, UnicodeError, TypeError, ValueError) as error:
        raise CurateError(
            f"Every text must be a valid string or None, and every column of one type ({error}). "
            "Set the others aside."
        ) from error
    if pa.types.is_struct(values.type):
        return pa.Table.from_struct_array(values), text_column
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if values.type not in (pa.null(), pa.string(), pa.large_string(), pa.string_view()):
        raise CurateError(f"Every text must be a valid string or None, not {values.type}. Give {_ACCEPTED}.")
    return pa.table({"text": values.cast(pa.large_string())}), "text"


def _column(name: object, values: object) -> "pa.Array | pa.ChunkedArray":
    if not _is_sequence(values):
        raise CurateError(
            f"The column {name} is a {type(values).__name__}, not a list. Give one record as [record], "
            "and call datasets.map with batched=True."
        )
    return _values(values)


def _values(given: Any) -> "pa.Array | pa.ChunkedArray":
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return given
    if not _is_sequence(given):
        raise CurateError(f"A Curator can't read a {type(given).__name__}. Give {_ACCEPTED}.")
    # pandas marks a missing text as NaN.
    return pa.array(given if hasattr(given, "__array__") else list(given), from_pandas=True)


def _is_sequence(given: object) -> bool:
    """A set has no order, and the items of the others are not what their owner means."""
    return isinstance(given, Iterable) and not isinstance(
        given, str | bytes | bytearray | Mapping | set | frozenset
    )
