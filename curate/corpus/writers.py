"""One small writer for each output format. Each takes chunks, and `finish` completes a valid file."""

import codecs
import csv
import html
import io
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.jsonlines import line_of, rows_of
from curate.corpus.layout import Layout, unify
from curate.corpus.limits import SHARD_BYTES
from curate.corpus.readers.columnar import conformed
from curate.corpus.readers.jsonl_file import utf8_blocks
from curate.corpus.shapes import Shape, absorb_all, schema_of, shapes_of
from curate.corpus.source import Style


class Writer(ABC):
    def __init__(self, file: BinaryIO, layout: Layout, style: Style) -> None:
        self.file, self.layout, self.style = file, layout, style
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


class ParquetWriter(Writer):
    def start(self) -> None:
        # A dictionary or statistics of whole documents would cost time and save nothing.
        others = [name for name in self.layout.schema.names if name != self.layout.text_column]
        self._writer = pq.ParquetWriter(
            self.file,
            self.layout.schema,
            compression=self.style.codec,
            use_dictionary=others,
            write_statistics=others,
            write_batch_size=64,
        )
        self._held: list[pa.Table] = []
        self._held_bytes = 0

    def write(self, chunk: Chunk) -> None:
        if len(chunk):
            self._held.append(self.table_of(chunk))
            self._held_bytes += self._held[-1].nbytes
        if self._held_bytes >= SHARD_BYTES:
            self._write_row_group()

    def finish(self) -> None:
        self._write_row_group()
        self._writer.close()

    def abandon(self) -> None:
        # Arrow would add the footer whenever the writer is collected.
        try:
            self.file.close()
        finally:
            self._writer.is_open = False

    def _write_row_group(self) -> None:
        if self._held:
            self._writer.write_table(pa.concat_tables(self._held))
        self._held, self._held_bytes = [], 0


class DeferredParquetWriter(Writer):
    """For a pipe, whose schema is known only at its end: the rows wait in a temporary file."""

    def start(self) -> None:
        self._waiting = tempfile.TemporaryFile()  # noqa: SIM115

    def write(self, chunk: Chunk) -> None:
        self._waiting.writelines(self.lines_of(chunk))

    def finish(self) -> None:
        with self._waiting as waiting:
            shapes = {name: Shape() for name in self.layout.schema.names}
            waiting.seek(0)
            for block in utf8_blocks(waiting, "stdin"):
                absorb_all(shapes, shapes_of(block.records(range(len(block.rows)))))
            layout = Layout.of(schema_of(shapes, self.layout.text_column), self.layout.text_column)
            writer = ParquetWriter(self.file, layout, self.style)
            waiting.seek(0)
            for block in utf8_blocks(waiting, "stdin"):
                writer.write(block.chunk("stdin", 0, layout))
            writer.finish()

    def abandon(self) -> None:
        self._waiting.close()


class ArrowWriter(Writer):
    def start(self) -> None:
        # The file format can't change a dictionary between batches.
        has_dictionary = any(map(pa.types.is_dictionary, self.layout.schema.types))
        new = pa.ipc.new_stream if self.style.arrow_stream or has_dictionary else pa.ipc.new_file
        self._writer = new(self.file, self.layout.schema)

    def write(self, chunk: Chunk) -> None:
        self._writer.write_table(self.table_of(chunk))

    def finish(self) -> None:
        self._writer.close()


class JsonLinesWriter(Writer):
    def write(self, chunk: Chunk) -> None:
        self.file.write(b"".join(self.lines_of(chunk)))


class JsonArrayWriter(Writer):
    def start(self) -> None:
        self.file.write(b"[")
        self._separator = b"\n"

    def write(self, chunk: Chunk) -> None:
        for line in self.lines_of(chunk):
            self.file.write(self._separator + line.rstrip())
            self._separator = b",\n"

    def finish(self) -> None:
        self.file.write(b"\n]\n")


class _EncodingWriter(Writer):
    def start(self) -> None:
        self._encoder = codecs.getincrementalencoder(self.style.encoding)()

    def write_text(self, text: str) -> None:
        try:
            self.file.write(self._encoder.encode(text))
        except UnicodeEncodeError as error:
            raise CurateError(
                f"An edit brings the character {text[error.start]!a}, which the input's encoding, "
                f"{self.style.encoding}, can't hold. Leave out --mirror, or save the input as UTF-8."
            ) from error


class CsvWriter(_EncodingWriter):
    def start(self) -> None:
        super().start()
        self._write_rows([self.layout.schema.names])

    def write(self, chunk: Chunk) -> None:
        self._write_rows(row.values() for row in self.rows_of(chunk))

    def _write_rows(self, rows: Iterable[Iterable[object]]) -> None:
        delimiter, newline = self.style.delimiter, self.style.newline
        for row in rows:
            line, cells = io.StringIO(), ["" if cell is None else str(cell) for cell in row]
            if self.style.quoted:
                # Only a line end's own characters make Python 3.11 quote a cell, so name both.
                csv.writer(line, delimiter=delimiter, lineterminator="\r\n").writerow(cells)
            self.write_text((line.getvalue()[:-2] or delimiter.join(cells)) + newline)


class TextWriter(_EncodingWriter):
    def write(self, chunk: Chunk) -> None:
        self.write_text("".join((text or "") + self.style.newline for text in chunk.texts.to_pylist()))


class WikiextractorWriter(Writer):
    def write(self, chunk: Chunk) -> None:
        for row in self.rows_of(chunk):
            text = row.pop(self.layout.text_column) or ""
            attributes = "".join(
                f' {name}="{_escaped(value)}"' for name, value in row.items() if value is not None
            )
            self.file.write(f"<doc{attributes}>\n{text}\n\n</doc>\n".encode())


def _escaped(value: str) -> str:
    return html.escape(value, quote=False).replace('"', "&quot;")


def join_parquet(parts: Sequence[Path], target: Path) -> None:
    """Row group by row group, since those that curate writes are small."""
    schema = unify([pq.ParquetFile(part).schema_arrow for part in parts])
    layout = Layout.of(schema, "")
    with pq.ParquetWriter(target, schema, compression="zstd", write_batch_size=64) as writer:
        for part in parts:
            with pq.ParquetFile(part) as file:
                for group in range(file.num_row_groups):
                    table = file.read_row_group(group, use_threads=False)
                    writer.write_table(conformed(table, layout, part.name))
