"""A corpus's columns: which holds the text, their types, and one schema for files that differ."""

import base64
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from curate.base.errors import CurateError
from curate.corpus.records.layouts import CONVERSATIONS, column_of, recognised

# As the user names them: columns, or paths into them. None finds them by their names.
TextColumns = str | Sequence[str] | None
# As they were found: the one column of a plain corpus, or the paths of a record's texts.
Texts = str | tuple[str, ...]
Record = dict[str, Any]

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
    # Where a row keeps its texts, if it has several. `text_column` is then only the first of their columns.
    paths: tuple[str, ...] = ()
    # The columns that a method put after the input's own.
    added: tuple[str, ...] = ()

    @classmethod
    def of(cls, schema: pa.Schema, texts: Texts, provisional: bool = False) -> "Layout":
        json_fields = tuple(field.name for field in schema if is_json(field))
        if isinstance(texts, str):
            return cls(schema, texts, json_fields, provisional)
        return cls(schema, column_of(texts[0], schema.names), json_fields, provisional, texts)

    @property
    def texts(self) -> Texts:
        return self.paths or self.text_column

    @property
    def text_columns(self) -> list[str]:
        names = self.schema.names
        columns = (column_of(path, names) for path in self.paths or [self.text_column])
        return [column for column in dict.fromkeys(columns) if column in names]

    def adding(self, columns: Iterable[pa.Field]) -> "Layout":
        for column in columns:
            if column.name in self.schema.names:
                raise CurateError(
                    f"The input already has a column named {column.name}, which this run would add. "
                    "Rename or remove that column first."
                )
            self = replace(self, schema=self.schema.append(column), added=(*self.added, column.name))
        return self

    def to_json(self) -> dict[str, Any]:
        """`columns` is for people; `arrow_schema` is the whole schema in Arrow's IPC format."""
        return {
            "columns": {field.name: str(field.type) for field in self.schema},
            "text_column": self.text_column,
            "paths": list(self.paths),
            "json_fields": list(self.json_fields),
            "provisional": self.provisional,
            "arrow_schema": base64.b64encode(self.schema.serialize()).decode(),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Layout":
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(content["arrow_schema"])))
        fields, paths = tuple(content["json_fields"]), tuple(content.get("paths", ()))
        return cls(schema, content["text_column"], fields, content["provisional"], paths)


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


def as_asked(wanted: TextColumns) -> Texts | None:
    paths = (wanted,) if isinstance(wanted, str) else tuple(dict.fromkeys(wanted or ()))
    return paths if len(paths) > 1 else next(filter(None, paths), None)


def nested_in(schema: pa.Schema) -> set[str]:
    return {
        field.name
        for field in schema
        if is_json(field) or pa.types.is_nested(field.type) or isinstance(field.type, pa.JsonType)
    }


def choose_texts(source: str, columns: Sequence[str], wanted: TextColumns, nested: Collection[str]) -> Texts:
    """`nested` are the columns that hold lists or objects."""
    wanted = as_asked(wanted)
    candidates = [] if isinstance(wanted, tuple) else text_candidates(columns, wanted)
    if len(candidates) == 1:
        return (candidates[0],) if wanted and candidates[0] in nested else candidates[0]
    problem = "more than one column that could be its text" if candidates else "no text column"
    if wanted and not candidates:
        paths = (wanted,) if isinstance(wanted, str) else wanted
        if not (missing := [path for path in paths if column_of(path, columns) not in columns]):
            return paths
        problem = f"no column named {missing[0]}"
    elif not candidates:
        if found := recognised(columns, nested):
            return found
        if flat := named(columns, *CONVERSATIONS):
            problem += (
                f", and {flat[0]} holds no lists of turns (if they are saved as text, decode them first)"
            )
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
        for column in schema:
            by_name.setdefault(column.name, []).append(column)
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
