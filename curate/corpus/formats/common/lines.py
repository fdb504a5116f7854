"""Text formats with a record to a line, or to a few lines."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.decoding import as_bytes, text_lines, undecodable
from curate.corpus.formats.common.jsonlines import BadRow
from curate.corpus.formats.common.records import Block, RecordFormat, Row, gathered
from curate.corpus.formats.format import Writer
from curate.corpus.schema import Record
from curate.corpus.sizes import CHUNK_BYTES, MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Span
from curate.corpus.streams import Opened, concatenate

_LINE_END = re.compile(r"\r\n?|\n")


class TextWriter(Writer):
    """Writes in the encoding of the file that it mirrors."""

    def start(self) -> None:
        self._encoder = codecs.getincrementalencoder(self.style.encoding)()

    def write_text(self, text: str) -> None:
        try:
            # In pieces, so that a long document is not held once more as bytes.
            for start in range(0, len(text), CHUNK_BYTES):
                self.file.write(self._encoder.encode(text[start : start + CHUNK_BYTES]))
        except UnicodeEncodeError as error:
            raise CurateError(
                f"An edit brings the character {error.object[error.start]!a}, which the input's encoding, "
                f"{self.style.encoding}, can't hold. Leave out --mirror, or save the input as UTF-8."
            ) from error


class _LineWriter(TextWriter):
    format: "LineFormat"

    def write(self, chunk: Chunk) -> None:
        column = self.layout.text_column
        for row, record in zip(chunk.rows.tolist(), self.rows_of(chunk), strict=True):
            try:
                lines = _LINE_END.split(self.format.render(record, column))
                self._check(lines, record[column])
            except (ValueError, KeyError) as error:
                cause = f"it has no {error} field" if isinstance(error, KeyError) else error
                raise CurateError(
                    f"{chunk.source}, row {row} can't be written as .{self.format.suffixes[0]} ({cause}). "
                    "Write Parquet or JSONL instead."
                ) from error
            for line in lines:
                self.write_text(line)
                self.write_text(self.style.newline)

    def _check(self, lines: list[str], text: str | None) -> None:
        """A text that the format can't hold would otherwise be changed or split in silence."""
        *others, last = map(self.format.ends_record, lines)
        column = self.layout.text_column
        record = self.format.parse("\n".join(lines), column) if last and not any(others) else None
        if record is None or record.get(column) != text:
            raise ValueError("its text would not read back the same")


class LineFormat(RecordFormat):
    """Set `suffixes`, and define `parse` and, if the format can be written, `render`.

    curate does the rest: compression, encodings, line ends, rejected rows and the schema.
    """

    writer: type[Writer] | None = _LineWriter
    is_output = True
    holds_columns = False

    def __init__(self) -> None:
        if type(self).render is LineFormat.render:
            self.writer, self.is_output = None, False

    @abstractmethod
    def parse(self, text: str, text_column: str) -> Record | None:
        """A record's fields as JSON values, with its document under `text_column`. None passes over it.

        `text` has no line end after it. A `ValueError` rejects the row, with its message as the reason.
        """

    def render(self, record: Record, text_column: str) -> str:
        """The reverse of `parse`."""
        raise NotImplementedError

    def ends_record(self, line: str) -> bool:
        """Define it if a record has several lines. `parse` then gets them joined by line feeds."""
        return True

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        whole = text_lines(file.data, source.name, source.style.encoding)
        lines = map(lambda number, line: (number, line.rstrip("\r\n")), count(1), whole)
        # Unlike generators and enumerate, map and functions keep no long document alive.
        return gathered(iter(lambda: self._next_row(lines, source, text_column), None))

    def _next_row(
        self, lines: Iterator[tuple[int, str]], source: Source, text_column: str
    ) -> tuple[Row, int, int] | None:
        while record := self._next_record(lines, source.name):
            number, text = record
            if fault := undecodable(text, source.style.encoding):
                return (fault, as_bytes(text)), number, len(text)
            try:
                if (fields := self.parse(text, text_column)) is not None:
                    return fields, number, len(text)
            except ValueError as error:
                return (BadRow(" ".join(str(error).split())), as_bytes(text)), number, len(text)
        return None

    def _next_record(self, lines: Iterator[tuple[int, str]], name: str) -> tuple[int, str] | None:
        """The number of its first line, and its text."""
        held: list[str] = []
        first = size = 0
        for number, line in lines:
            held.append(line)
            first, size = first or number, size + len(line)
            if size > MAX_ROW_BYTES:
                raise too_large(f"{name}, line {first}")
            if self.ends_record(line):
                break
        return (first, "\n".join(held)) if held else None

    def join(self, parts: Sequence[Path], target: Path) -> None:
        concatenate(parts, target)
