"""Which format an output is in, and opening and joining its files."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa
from xopen import xopen

from curate.base.errors import CurateError, suggest
from curate.corpus.chunk import Chunk
from curate.corpus.corpus import Corpus
from curate.corpus.formats.common.shapes import Shape, absorb_all, schema_of, shapes_of
from curate.corpus.formats.format import Format, Writer
from curate.corpus.formats.jsonl_file import utf8_blocks
from curate.corpus.formats.recognise import split_name
from curate.corpus.formats.table import JSONL, all_formats, format_named, formats_with
from curate.corpus.schema import Layout
from curate.corpus.source import COMPRESSIONS, Source, Style

_SPLIT = "{split}"


@dataclass(frozen=True)
class OutputFormat:
    # Its name in the table of formats.
    format: str
    compression: str | None = None
    style: Style = field(default_factory=Style)
    # Only these columns, for a file that mirrors one source among others that have more.
    columns: tuple[str, ...] = ()

    @property
    def kind(self) -> Format:
        return format_named(self.format)

    @property
    def name(self) -> str:
        """As --format takes it and files end in it, such as jsonl.gz."""
        return ".".join(filter(None, (next(iter(self.kind.suffixes), self.format), self.compression)))

    @property
    def suffix(self) -> str:
        return f".{self.name}"

    def __str__(self) -> str:
        return self.name


def parse_format(name: str) -> OutputFormat:
    format = format_of(f"x.{name.lstrip('.')}")
    if format is None:
        raise CurateError(f"--format can't be {name}. {suggest(name, output_names())}")
    return format


def output_names() -> list[str]:
    """What --format takes."""
    return [
        OutputFormat(name, compression).name
        for name, format in all_formats()
        if format.is_output
        for compression in (None, *dict.fromkeys(COMPRESSIONS.values() if format.compressible else ()))
    ]


def format_of(path: str | Path) -> OutputFormat | None:
    """The format that a name such as `x.jsonl.gz` asks for, if any corpus can be written in it."""
    _, suffix, compression = split_name(Path(path).name)
    for name, format in formats_with(suffix):
        if format.is_output and (format.compressible or not compression):
            return OutputFormat(name, compression)
        # A plain .json would be expected to hold one array; compressed, it is a usual name for JSONL.
        if format.writer and not compression:
            break
    return None


def is_mirror_only(path: Path) -> bool:
    """Whether the name is that of a format which only --mirror writes."""
    formats = formats_with(path.suffix[1:].lower())
    return format_of(path) is None and any(format.writer for _, format in formats)


def mirror_format(source: Source) -> OutputFormat:
    """The source's own format or, if that can only be read, JSONL."""
    name = source.format if format_named(source.format).writer else JSONL
    compression = source.compression if format_named(name).compressible else None
    return OutputFormat(name, compression, source.style, source.columns)


def mirror_path(source: Source) -> str:
    format = format_named(source.format)
    if format.writer:
        return source.name
    stem, suffix, _ = split_name(source.name)
    return stem + ("" if suffix in (*format.suffixes, "") else f".{suffix}") + mirror_format(source).suffix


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


def _new_writer(format: Format, file: BinaryIO, layout: Layout, style: Style) -> Writer:
    assert format.writer
    return format.writer(format, file, layout, style)


class _DeferredWriter(Writer):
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
            layout = Layout.of(schema_of(shapes, self.layout.texts), self.layout.texts)
            writer = _new_writer(self.format, self.file, layout, self.style)
            waiting.seek(0)
            for block in utf8_blocks(waiting, "stdin"):
                writer.write(block.chunk("stdin", 0, layout))
            writer.finish()

    def abandon(self) -> None:
        self._waiting.close()


@contextmanager
def open_writer(target: Path | BinaryIO, format: OutputFormat, corpus: Corpus | Layout) -> Iterator[Writer]:
    """The same chunks always give the same bytes, and no chunks give a valid, empty file."""
    layout = corpus.layout if isinstance(corpus, Corpus) else corpus
    if format.columns and format.columns != tuple(layout.schema.names):
        own = [layout.schema.field(name) for name in (*format.columns, *layout.added)]
        layout = Layout.of(pa.schema(own, layout.schema.metadata), layout.texts)
    with ExitStack() as stack:
        file = stack.enter_context(open(target, "wb")) if isinstance(target, str | Path) else target
        if format.compression:
            compressed = xopen(file, "wb", threads=0, format=format.compression)
            file = cast(BinaryIO, stack.enter_context(compressed))
            # zstd writes no frame at all unless a write, even of nothing, gets past the buffer.
            getattr(file, "raw", file).write(b"")
        new = _DeferredWriter if layout.provisional and format.kind.keeps_types else _new_writer
        writer = new(format.kind, file, layout, format.style)
        try:
            yield writer
            writer.finish()
        except BaseException:
            writer.abandon()
            raise
        file.flush()


def join_files(parts: Sequence[Path], target: Path, format: OutputFormat) -> None:
    """One file from several, in order."""
    format.kind.join(parts, target)
