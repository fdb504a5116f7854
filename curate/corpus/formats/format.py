"""What a file format provides: its suffixes, a reader and, where it can be written, a writer."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from curate.base.errors import CurateError, suggest
from curate.corpus.chunk import Chunk, Rejected
from curate.corpus.formats.common.jsonlines import line_of, rows_of
from curate.corpus.formats.common.shapes import Shape
from curate.corpus.schema import Layout, Texts, nested_in
from curate.corpus.source import Source, Span, Style


class Request(NamedTuple):
    texts: Texts | None
    skip_errors: bool
    # False for the last source: no document comes after it, so its own need not be counted.
    needs_count: bool = True
    # What the user said of how text files were saved.
    encoding: str | None = None
    quoting: str | None = None
    # The file is one that --mirror wrote.
    mirrored: bool = False

    @property
    def text_column(self) -> str | None:
        """The first that was asked for."""
        return self.texts[0] if isinstance(self.texts, tuple) else self.texts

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

    @property
    def nested(self) -> set[str]:
        """The columns that hold lists or objects."""
        if self.schema is None:
            return {name for name, shape in self.shapes.items() if shape.is_nested}
        return nested_in(self.schema)


class Writer(ABC):
    """Writes chunks to one open file."""

    def __init__(self, format: "Format", file: BinaryIO, layout: Layout, style: Style) -> None:
        self.format, self.file, self.layout, self.style = format, file, layout, style
        self.start()

    def start(self) -> None:
        return

    @abstractmethod
    def write(self, chunk: Chunk) -> None: ...

    def finish(self) -> None:
        return

    def abandon(self) -> None:
        """Let go of what it holds, without making the file look whole."""
        return

    def table_of(self, chunk: Chunk) -> pa.Table:
        """The chunk in this file's columns, which under --mirror are its source's own."""
        table = chunk.table
        if table.schema.equals(self.layout.schema):
            return table
        return table.select(self.layout.schema.names).cast(self.layout.schema)

    def rows_of(self, chunk: Chunk) -> Iterator[dict[str, Any]]:
        return rows_of(
            chunk.table if self.layout.provisional else self.table_of(chunk), chunk.layout.json_fields
        )

    def lines_of(self, chunk: Chunk) -> Iterable[bytes]:
        return map(line_of, self.rows_of(chunk)) if chunk.lines is None else chunk.lines


class Format(ABC):
    """One kind of file. For lines or records of text, `LineFormat` does most of the work."""

    # In lower case, without the dot. New files get the first.
    suffixes: tuple[str, ...] = ()
    # First bytes that settle the format, whatever the file is named.
    magic: bytes | None = None
    # None if the format can only be read. --mirror then writes JSONL.
    writer: type[Writer] | None = None
    # Whether --format and -o can choose it for any corpus, which needs `join`. If not, only --mirror writes it.
    is_output: bool = False
    # Whether a file gives back every Arrow type as it was written.
    keeps_types: bool = False
    # Whether it has a place for any column, such as one that a method adds.
    holds_columns: bool = True
    # Whether a whole file may be compressed, as in .jsonl.gz.
    compressible: bool = True
    # Whether reading strips markup, which is slow, and which a later release may do differently.
    strips_markup: bool = False

    def recognises(self, suffix: str, start: str) -> bool:
        """Whether a file that opens with `start` is in this format. `suffix` is "" if no format has it."""
        return suffix in self.suffixes

    @abstractmethod
    def survey(self, source: Source, request: Request) -> Survey:
        """A first look: the file's columns, how it was saved, and the parts that can be read apart."""

    @abstractmethod
    def read(self, source: Source, span: Span, layout: Layout) -> Iterator[Chunk]:
        """The rows of one part, in the corpus's schema."""

    def join(self, parts: Sequence[Path], target: Path) -> None:
        """Make one file of several that its writer wrote."""
        raise NotImplementedError(f"{type(self).__name__} sets is_output, so it must define join")


def refuse_rejected(rejected: list[Rejected]) -> None:
    for row in rejected:
        if not row.tolerated:
            raise CurateError(
                f"{row.where} can't be read: {row.reason}. Fix it, or set such rows aside with --on-error skip."
            )
