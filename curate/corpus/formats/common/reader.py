"""What a format's reader provides."""

import codecs
import importlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import pyarrow as pa

from curate.base.errors import CurateError, suggest
from curate.corpus.chunk import Chunk, Rejected
from curate.corpus.schema import Layout, Shape
from curate.corpus.source import Format, Source, Span, Style


class Request(NamedTuple):
    text_column: str | None
    skip_errors: bool
    # False for the last source: no document comes after it, so its own need not be counted.
    needs_count: bool = True
    # What the user said of how text files were saved.
    encoding: str | None = None
    quoting: str | None = None

    def checked(self) -> "Request":
        """With the encoding under Python's own name for it."""
        if self.quoting not in (None, "csv", "none"):
            raise CurateError(f"--quoting can't be {self.quoting}. {suggest(self.quoting, ('csv', 'none'))}")
        if self.encoding is None:
            return self
        try:
            "a".encode(self.encoding, "replace")  # Unlike a look-up, this refuses codecs such as zip.
        except (LookupError, ValueError):
            raise CurateError(
                f"--encoding can't be {self.encoding}. Give a name such as cp1252, latin-1 or utf-16-le."
            ) from None
        return self._replace(encoding=codecs.lookup(self.encoding).name)


class Part(NamedTuple):
    span: Span
    size: int
    documents: int


@dataclass
class Survey:
    """What a first look at a file found: a schema or, where its format has none, its fields' shapes."""

    parts: list[Part]
    style: Style
    schema: pa.Schema | None = None
    shapes: dict[str, Shape] = field(default_factory=dict)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.shapes if self.schema is None else self.schema.names)


class Reader(Protocol):
    def survey(self, source: Source, request: Request) -> Survey: ...

    def read(self, source: Source, span: Span, layout: Layout) -> Iterator[Chunk]: ...


def reader_for(format: Format) -> Reader:
    """Imported on demand, so that a worker loads the libraries of its own format alone."""
    reader: Reader = importlib.import_module(f"curate.corpus.formats.{format}_file").READER
    return reader


def refuse_rejected(rejected: list[Rejected]) -> None:
    for row in rejected:
        if not row.tolerated:
            raise CurateError(
                f"{row.where} can't be read: {row.reason}. Fix it, or set such rows aside with --on-error skip."
            )
