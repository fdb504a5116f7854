"""Any input, as shards of chunks in one schema."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from curate.base.console import warn
from curate.base.errors import CurateError, suggest
from curate.corpus.chunk import Chunk
from curate.corpus.language import plainly_not_english
from curate.corpus.layout import Layout, choose_text_column, holds_text, is_json, unify
from curate.corpus.locate import find_sources
from curate.corpus.pipe import Pipe
from curate.corpus.readers.reader import Part, Request, Survey, reader_for, refuse_rejected
from curate.corpus.shapes import Shape, absorb_all, schema_of
from curate.corpus.source import WHOLE, Shard, Source
from curate.corpus.streams import is_remote, reading


@dataclass(frozen=True)
class Corpus:
    sources: tuple[Source, ...]
    shards: tuple[Shard, ...]
    layout: Layout
    skip_errors: bool = False
    pipe: Pipe | None = None

    @property
    def schema(self) -> pa.Schema:
        return self.layout.schema

    @property
    def text_column(self) -> str:
        return self.layout.text_column

    @property
    def json_fields(self) -> tuple[str, ...]:
        return self.layout.json_fields

    @property
    def is_stream(self) -> bool:
        return self.pipe is not None

    def read(self, shard: Shard) -> Iterator[Chunk]:
        """The shard's chunks, whose sizes add up to its own."""
        position, left = shard.position, shard.size
        with reading(_label(shard.source)):
            if self.pipe:
                chunks = self.pipe.read(shard.source, self.layout)
            else:
                chunks = reader_for(shard.source.format).read(shard.source, shard.span, self.layout)
            for chunk in chunks:
                if not self.skip_errors:
                    refuse_rejected(chunk.rejected)
                chunk.positions = np.arange(position, position + len(chunk), dtype=np.int64)
                position += len(chunk)
                if not self.pipe:
                    chunk.size = min(chunk.size, left)
                    left -= chunk.size
                yield chunk

    def chunks(self) -> Iterator[Chunk]:
        for shard in self.shards:
            yield from self.read(shard)


def open_corpus(
    inputs: Sequence[str | Path],
    *,
    text_column: str | None = None,
    on_error: str = "stop",
    encoding: str | None = None,
    quoting: str | None = None,
    split: bool = True,
) -> Corpus:
    """Find the files, fix one schema and cut the shards. `split=False` gives one shard for each file."""
    if on_error not in ("stop", "skip"):
        raise CurateError(f"--on-error can't be {on_error}. {suggest(on_error, ('stop', 'skip'))}")
    found = find_sources([inputs] if isinstance(inputs, str | Path) else inputs)
    request = Request(
        text_column or found.text_column, on_error == "skip", encoding=encoding, quoting=quoting
    )
    pipe = Pipe() if found.is_stream else None

    def survey(source: Source) -> Survey:
        with reading(_label(source)):
            own = request._replace(needs_count=source is not found.sources[-1])
            return (pipe or reader_for(source.format)).survey(source, own)

    surveys = _side_by_side(survey, found.sources)
    sources = tuple(
        replace(source, style=own.style, columns=own.columns)
        for source, own in zip(found.sources, surveys, strict=True)
    )
    layout = _layout(sources, surveys, request.text_column, found.is_stream)
    corpus = Corpus(sources, tuple(_shards(sources, surveys, split)), layout, request.skip_errors, pipe)
    _check_language(corpus)
    return corpus


def _side_by_side(function: Callable[[Source], Survey], sources: list[Source]) -> list[Survey]:
    """Threads, since the wait is for disks, networks and decompressors."""
    if len(sources) == 1:
        return [function(sources[0])]
    pool = ThreadPoolExecutor(4)
    try:
        return list(pool.map(function, sources))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _label(source: Source) -> str:
    return source.location if is_remote(source.location) else source.name


def _layout(
    sources: Sequence[Source], surveys: list[Survey], wanted: str | None, provisional: bool
) -> Layout:
    # A file with no rows may have no columns either.
    filled = [source for source in sources if source.columns]
    text_column = (
        choose_text_column(filled[0].name, filled[0].columns, wanted) if filled else wanted or "text"
    )
    shapes: dict[str, Shape] = {}
    for source, survey in zip(sources, surveys, strict=True):
        if source.columns:
            _check_columns(source, survey, text_column, filled[0].name)
        absorb_all(shapes, survey.shapes)
    inferred = schema_of(shapes, text_column)
    schemas = [inferred if s.schema is None else s.schema for s in surveys if s.columns] or [inferred]
    return Layout.of(unify(schemas), text_column, provisional)


def _check_columns(source: Source, survey: Survey, text_column: str, first: str) -> None:
    if text_column not in source.columns:
        raise CurateError(
            f"{source.name} has no column named {text_column}, which {first} has. "
            "Rename its text column, or leave the file out."
        )
    if len(set(source.columns)) < len(source.columns):
        twice = next(name for name in source.columns if source.columns.count(name) > 1)
        raise CurateError(f"{source.name} has two columns named {twice}. Rename one of them.")
    field = None if survey.schema is None else survey.schema.field(text_column)
    if field is not None and (is_json(field) or not holds_text(field.type)):
        raise CurateError(
            f"{source.name} holds {'JSON' if is_json(field) else field.type}, not text, in {text_column}. "
            f"Its columns are: {', '.join(source.columns)}. Choose one with --text-column."
        )


def _shards(sources: Sequence[Source], surveys: list[Survey], split: bool) -> Iterator[Shard]:
    index = position = 0
    for source, survey in zip(sources, surveys, strict=True):
        whole = Part(
            WHOLE, sum(part.size for part in survey.parts), sum(part.documents for part in survey.parts)
        )
        for part in survey.parts if split else [whole]:
            yield Shard(index, source, part.size, part.span, position)
            index, position = index + 1, position + part.documents


def _check_language(corpus: Corpus) -> None:
    """Samples the start of the first, the middle and the last source."""
    if corpus.pipe:
        _warn_unless_english("stdin", corpus.pipe.first_texts(corpus.text_column))
        return
    for source in dict.fromkeys(corpus.sources[index] for index in (0, len(corpus.sources) // 2, -1)):
        shard = next(shard for shard in corpus.shards if shard.source is source)
        with closing(cast(Any, corpus.read(shard))) as chunks:
            if (chunk := next(chunks, None)) is not None:
                _warn_unless_english(source.name, chunk.some_texts())


def _warn_unless_english(name: str, texts: Sequence[str | None]) -> None:
    if plainly_not_english(" ".join(text[:1000] for text in texts if text)):
        _warn_once(name, texts[0])


@cache
def _warn_once(name: str, start: str | None) -> None:
    warn(
        f"{name} does not look like English. The lexicons are English, so they will find little or nothing in it."
    )
