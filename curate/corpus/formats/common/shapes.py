"""The types of JSON records' fields, learned from their values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pyarrow as pa

from curate.corpus.schema import Record, Texts, json_field

# Parquet's readers refuse schemas that nest far, so deeper values are stored as JSON text.
_TYPED_DEPTH = 12
_EXACT_IN_FLOAT = 2**53


@dataclass
class Shape:
    """What has been seen at one place in the records."""

    kinds: set[type] = field(default_factory=set)
    least: int = 0
    most: int = 0
    # An object's members or, under the name "", a list's items.
    parts: dict[str, "Shape"] = field(default_factory=dict)
    irregular: bool = False

    @classmethod
    def of(cls, values: Sequence[Any], depth: int = 0) -> "Shape":
        shape = cls(set(map(type, values)) - {type(None)})
        if int in shape.kinds:
            integers = [value for value in values if type(value) is int]
            shape.least, shape.most = min(integers), max(integers)
        elif shape.kinds == {list} and depth < _TYPED_DEPTH:
            shape.parts[""] = cls.of(list(chain.from_iterable(filter(None, values))), depth + 1)
        elif shape.kinds == {dict} and depth < _TYPED_DEPTH:
            objects = [value for value in values if value is not None]
            keys = objects[0].keys()
            # A struct would give every object every key.
            if all(value.keys() == keys for value in objects):
                shape.parts = {key: cls.of([value[key] for value in objects], depth + 1) for key in keys}
        shape.irregular = shape.is_nested and not shape.parts
        return shape

    @property
    def is_nested(self) -> bool:
        return bool(self.kinds & {list, dict})

    def absorb(self, other: "Shape") -> None:
        differ = bool(self.parts and other.parts) and self.parts.keys() != other.parts.keys()
        self.irregular |= other.irregular or differ
        self.kinds |= other.kinds
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        if not self.irregular:
            absorb_all(self.parts, other.parts)

    def arrow_type(self) -> pa.DataType | None:
        if self.irregular:
            return None
        if self.kinds == {int}:
            if self.least >= -(2**63) and self.most < 2**63:
                return pa.int64()
            return pa.uint64() if self.least >= 0 and self.most < 2**64 else None
        if self.kinds in ({float}, {int, float}):
            return pa.float64() if max(-self.least, self.most) <= _EXACT_IN_FLOAT else None
        if self.kinds in ({list}, {dict}):
            parts = {name: part.arrow_type() for name, part in self.parts.items()}
            if any(kind is None for kind in parts.values()):
                return None
            return pa.list_(parts[""]) if list in self.kinds else pa.struct(parts)
        if len(self.kinds) > 1:
            return None
        return pa.string() if str in self.kinds else pa.bool_() if self.kinds else pa.null()


def shapes_of(records: Sequence[Record]) -> dict[str, Shape]:
    """A shape for each field, in the order first seen."""
    names = dict.fromkeys(chain.from_iterable(records))
    return {name: Shape.of([record.get(name) for record in records]) for name in names}


def absorb_all(shapes: dict[str, Shape], others: dict[str, Shape]) -> None:
    for name, other in others.items():
        shapes.setdefault(name, Shape()).absorb(other)


def schema_of(shapes: dict[str, Shape], texts: Texts) -> pa.Schema:
    kinds = {name: shape.arrow_type() for name, shape in shapes.items()}
    kinds |= {texts: pa.string()} if isinstance(texts, str) else {}
    return pa.schema([json_field(name) if kind is None else (name, kind) for name, kind in kinds.items()])
