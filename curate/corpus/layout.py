"""A corpus's columns: which holds the text, and one schema for files that differ."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from curate.base.errors import CurateError

_OTHER_TEXT_NAMES = ("content", "contents", "body", "raw_content", "document")
# Travels with the field through Parquet, so a later run knows to decode it.
_JSON_MARK = {b"curate.encoding": b"json"}


@dataclass(frozen=True)
class Layout:
    schema: pa.Schema
    text_column: str
    # Fields that have no single Parquet type, and so hold JSON text.
    json_fields: tuple[str, ...] = ()
    # True for a pipe, whose later rows may bring other fields: each chunk then has a schema of its own.
    provisional: bool = False

    @classmethod
    def of(cls, schema: pa.Schema, text_column: str, provisional: bool = False) -> "Layout":
        return cls(schema, text_column, tuple(field.name for field in schema if is_json(field)), provisional)

    def to_json(self) -> dict[str, Any]:
        """`columns` is for people; `arrow_schema` is the whole schema in Arrow's IPC format."""
        return {
            "columns": {field.name: str(field.type) for field in self.schema},
            "text_column": self.text_column,
            "json_fields": list(self.json_fields),
            "provisional": self.provisional,
            "arrow_schema": base64.b64encode(self.schema.serialize()).decode(),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Layout":
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(content["arrow_schema"])))
        return cls(schema, content["text_column"], tuple(content["json_fields"]), content["provisional"])


def json_field(name: str) -> pa.Field:
    return pa.field(name, pa.string(), metadata=_JSON_MARK)


def is_json(field: pa.Field) -> bool:
    return (field.metadata or {}).items() >= _JSON_MARK.items()


def named(columns: Iterable[str], *names: str) -> list[str]:
    """The columns that have one of these lower-case names, in any letter case."""
    return [column for column in columns if column.strip().lower() in names]


def text_candidates(columns: Sequence[str], wanted: str | None) -> list[str]:
    if (exact := wanted or "text") in columns:
        return [exact]
    if wanted:
        return named(columns, wanted.strip().lower())
    return named(columns, "text") or named(columns, *_OTHER_TEXT_NAMES)


def choose_text_column(source: str, columns: Sequence[str], wanted: str | None) -> str:
    candidates = text_candidates(columns, wanted)
    if len(candidates) == 1:
        return candidates[0]
    problem = "more than one column that could be its text" if candidates else "no text column"
    if wanted and not candidates:
        problem = f"no column named {wanted}"
    listed = ", ".join(" ".join(name.split())[:40] for name in columns[:30]) + ", ..." * (len(columns) > 30)
    raise CurateError(f"{source} has {problem}. Its columns are: {listed}. Choose one with --text-column.")


def holds_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return holds_text(kind.value_type)
    return kind in (
        pa.string(),
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.large_binary(),
        pa.null(),
    )


def unify(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """A schema that holds every row of all of these, with the columns in the order first seen."""
    if all(schema.equals(schemas[0]) for schema in schemas):
        return schemas[0].with_metadata(schemas[0].metadata or {})
    by_name: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for field in schema:
            by_name.setdefault(field.name, []).append(field)
    # These two describe the first file's columns, and would mislead their readers now.
    kept = {k: v for k, v in (schemas[0].metadata or {}).items() if k not in (b"pandas", b"huggingface")}
    return pa.schema([_unify_field(fields, len(schemas)) for fields in by_name.values()], kept)


def _unify_field(fields: list[pa.Field], files: int) -> pa.Field:
    first, kinds = fields[0], {field.type for field in fields} - {pa.null()}
    if any(map(is_json, fields)):
        return json_field(first.name)
    try:
        merged = pa.unify_schemas([pa.schema([f]) for f in fields], promote_options="permissive").field(0)
    except pa.ArrowException:
        merged = (
            pa.field(first.name, pa.large_string()) if all(map(holds_text, kinds)) else json_field(first.name)
        )
    return merged.with_nullable(True) if len(fields) < files else merged
