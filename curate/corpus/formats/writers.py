"""Output formats, and one small writer for each."""

import codecs
import csv
import html
import io
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from curate.base.errors import CurateError, suggest
from curate.corpus.chunk import Chunk
from curate.corpus.corpus import Corpus
from curate.corpus.formats.common.columnar import conformed
from curate.corpus.formats.common.jsonlines import line_of, rows_of
from curate.corpus.formats.jsonl_file import utf8_blocks
from curate.corpus.formats.recognise import SUFFIXES, split_name
from curate.corpus.schema import Layout, Shape, absorb_all, schema_of, shapes_of, unify
from curate.corpus.sizes import SHARD_BYTES
from curate.corpus.source import Format, Source, Style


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


_WRITERS: dict[Format, type[Writer]] = {
    "parquet": ParquetWriter,
    "arrow": ArrowWriter,
    "jsonl": JsonLinesWriter,
    "json": JsonArrayWriter,
    "csv": CsvWriter,
    "text": TextWriter,
    "wikiextractor": WikiextractorWriter,
}
_SPLIT = "{split}"
_CHOICES = ("parquet", "jsonl", "jsonl.gz", "jsonl.bz2", "jsonl.xz", "jsonl.zst")


@dataclass(frozen=True)
class OutputFormat:
    format: Format
    compression: str | None = None
    style: Style = field(default_factory=Style)
    # Only these columns, for a file that mirrors one source among others that have more.
    columns: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.format + (f".{self.compression}" if self.compression else "")

    @property
    def suffix(self) -> str:
        return f".{self.name}"

    def __str__(self) -> str:
        return self.name


def parse_format(name: str) -> OutputFormat:
    format = format_of(f"x.{name.lstrip('.')}")
    if format is None:
        raise CurateError(f"--format can't be {name}. {suggest(name, _CHOICES)}")
    return format


def format_of(path: str | Path) -> OutputFormat | None:
    """The format that a name such as `x.jsonl.gz` asks for, if it is Parquet or JSONL."""
    _, suffix, compression = split_name(Path(path).name)
    if SUFFIXES.get(suffix) == "parquet" and not compression:
        return OutputFormat("parquet")
    # A plain .json would be expected to hold one array; compressed, it is how C4 and Dolma name JSONL.
    if SUFFIXES.get(suffix) == "jsonl" and (compression or suffix != "json"):
        return OutputFormat("jsonl", compression)
    return None


def mirror_format(source: Source) -> OutputFormat:
    """The source's own format. A dump's markup can't be put back, so a dump becomes JSONL."""
    format: Format = "jsonl" if source.format == "mediawiki" else source.format
    compression = None if format == "parquet" else source.compression
    return OutputFormat(format, compression, source.style, source.columns)


def mirror_path(source: Source) -> str:
    if source.format != "mediawiki":
        return source.relative_path
    stem, suffix, _ = split_name(source.relative_path)
    return stem + ("" if suffix in ("xml", "") else f".{suffix}") + mirror_format(source).suffix


def files_by_split(output: str, splits: Sequence[str]) -> dict[str, str]:
    """The file for each split: `output`, with the split's name in place of {split}."""
    if len(splits) > 1 and _SPLIT not in output:
        stem, suffix, compression = split_name("corpus.jsonl" if output == "-" else output)
        example = ".".join(filter(None, (f"{stem}-{_SPLIT}", suffix, compression)))
        raise CurateError(f"{merging_splits(output, splits)} For a file for each, give -o '{example}'.")
    return {split: output.replace(_SPLIT, split) for split in splits}


def merging_splits(output: object, splits: Sequence[str]) -> str:
    place = "one pipe" if str(output) == "-" else f"the one file {output}"
    return f"The corpus has the splits {', '.join(splits)}, which {place} would merge."


@contextmanager
def open_writer(target: Path | BinaryIO, format: OutputFormat, corpus: Corpus | Layout) -> Iterator[Writer]:
    """The same chunks always give the same bytes, and no chunks give a valid, empty file."""
    layout = corpus.layout if isinstance(corpus, Corpus) else corpus
    if format.columns and format.columns != tuple(layout.schema.names):
        own = pa.schema([layout.schema.field(name) for name in format.columns], layout.schema.metadata)
        layout = Layout.of(own, layout.text_column)
    deferred = layout.provisional and format.format == "parquet"
    with ExitStack() as stack:
        file = stack.enter_context(open(target, "wb")) if isinstance(target, str | Path) else target
        if format.compression:
            compressed = xopen(file, "wb", threads=0, format=format.compression)
            file = cast(BinaryIO, stack.enter_context(compressed))
            # zstd writes no frame at all unless a write, even of nothing, gets past the buffer.
            getattr(file, "raw", file).write(b"")
        writer = (DeferredParquetWriter if deferred else _WRITERS[format.format])(file, layout, format.style)
        try:
            yield writer
            writer.finish()
        except BaseException:
            writer.abandon()
            raise
        file.flush()


def join_files(parts: Sequence[Path], target: Path, format: OutputFormat) -> None:
    """One Parquet or JSONL file from several, in order."""
    if format.format == "jsonl":
        # Every one of the compressions allows its streams to be laid end to end.
        with open(target, "wb") as joined:
            for part in parts:
                with open(part, "rb") as file:
                    shutil.copyfileobj(file, joined)
    elif len(parts) == 1:
        shutil.copyfile(parts[0], target)
    else:
        join_parquet(parts, target)
