"""Output formats, and writing chunks in them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa
from xopen import xopen

from curate.base.errors import CurateError, suggest
from curate.corpus import writers
from curate.corpus.corpus import Corpus
from curate.corpus.formats import SUFFIXES, split_name
from curate.corpus.layout import Layout
from curate.corpus.source import Format, Source, Style

_WRITERS: dict[Format, type[writers.Writer]] = {
    "parquet": writers.ParquetWriter,
    "arrow": writers.ArrowWriter,
    "jsonl": writers.JsonLinesWriter,
    "json": writers.JsonArrayWriter,
    "csv": writers.CsvWriter,
    "text": writers.TextWriter,
    "wikiextractor": writers.WikiextractorWriter,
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
def open_writer(
    target: Path | BinaryIO, format: OutputFormat, corpus: Corpus | Layout
) -> Iterator[writers.Writer]:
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
        writer = (writers.DeferredParquetWriter if deferred else _WRITERS[format.format])(
            file, layout, format.style
        )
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
        writers.join_parquet(parts, target)
