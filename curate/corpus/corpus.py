"""Any input, as shards of chunks in one schema."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from curate.base.console import printable, warn_once
from curate.base.errors import CurateError, suggest
from curate.base.record import ASSISTANT, USER
from curate.corpus.chunk import Chunk, Rejected
from curate.corpus.columns import layout_of, texts_of, wrapped
from curate.corpus.english_check import plainly_not_english
from curate.corpus.formats.format import Part, Request, Survey, refuse_rejected
from curate.corpus.formats.table import format_named
from curate.corpus.locate.inputs import find_sources
from curate.corpus.partitions import with_partition
from curate.corpus.pipe import Pipe
from curate.corpus.records.layouts import KNOWN_COLUMNS, texts_in
from curate.corpus.schema import (
    Layout,
    TextColumns,
    as_asked,
    named,
)
from curate.corpus.source import WHOLE, Section, Shard, Source
from curate.corpus.streams import is_remote, reading

# Small enough that a few megabytes of small files still keep several workers busy.
SHARED_BYTES = 1 << 20
_SHARED_FILES = 1000


def shards_of(sources: Sequence[Source], surveys: Sequence[Survey], cut_files: bool) -> tuple[Shard, ...]:
    groups: list[list[Section]] = []
    room = 0
    for section in _sections(sources, surveys, cut_files):
        if groups and section.size <= room and _may_follow(groups[-1], section):
            groups[-1].append(section)
            room -= section.size
        else:
            groups.append([section])
            room = SHARED_BYTES - section.size
    return tuple(Shard(index, tuple(group)) for index, group in enumerate(groups))


def _may_follow(group: list[Section], section: Section) -> bool:
    """They will share output files, which hold one split, and rows in one form."""
    last, source = group[-1].source, section.source
    return (
        len(group) < _SHARED_FILES
        and last is not source
        and (last.format, last.split_name) == (source.format, source.split_name)
    )


def _sections(sources: Sequence[Source], surveys: Sequence[Survey], cut_files: bool) -> Iterator[Section]:
    position = 0
    for source, survey in zip(sources, surveys, strict=True):
        whole = Part(
            WHOLE, sum(part.size for part in survey.parts), sum(part.documents for part in survey.parts)
        )
        for part in survey.parts if cut_files else [whole]:
            yield Section(source, part.size, part.span, position, part.documents)
            position += part.documents


@dataclass(frozen=True)
class Corpus:
    sources: tuple[Source, ...]
    shards: tuple[Shard, ...]
    layout: Layout
    skip_errors: bool = False
    pipe: Pipe | None = None
    # When each local file had last been written, as the corpus was opened.
    written_at: Mapping[str, int] = field(default_factory=dict)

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

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(source.split_name for source in self.sources))

    def only(self, split: str) -> "Corpus":
        if split not in self.splits:
            raise CurateError(
                f"The input has no {split} split, only {', '.join(self.splits)}. Give one that has it."
            )
        return replace(
            self,
            sources=tuple(source for source in self.sources if source.split_name == split),
            shards=tuple(shard for shard in self.shards if shard.split == split),
        )

    def read(self, shard: Shard) -> Iterator[Chunk]:
        """The shard's chunks, each of one source, whose sizes add up to its own."""
        for section in shard.sections:
            try:
                yield from self._read(section)
            except Exception:
                # A file that changes under a reader can make it fail in any way.
                self._check_unchanged(section.source)
                raise

    def check_unchanged(self) -> None:
        """For the end of a pass: a file may change after it was read."""
        for source in self.sources:
            self._check_unchanged(source)

    def _check_unchanged(self, source: Source) -> None:
        if (then := self.written_at.get(source.location)) is not None:
            try:
                now = os.stat(source.location)
            except FileNotFoundError:
                raise _changed(source) from None
            if (now.st_size, now.st_mtime_ns) != (source.size, then):
                raise _changed(source)

    def _read(self, section: Section) -> Iterator[Chunk]:
        source, position, left = section.source, section.position, section.size
        rejected: list[Rejected] = []
        rows = 0
        with reading(_label(source)):
            if self.pipe:
                chunks = self.pipe.read(source, self.layout)
            else:
                chunks = format_named(source.format).read(source, section.span, self.layout)
            for chunk in chunks:
                self._check_unchanged(source)
                if not self.skip_errors:
                    refuse_rejected(chunk.rejected)
                _refuse_wrapped(chunk.rejected)
                chunk = with_partition(chunk, source)
                chunk.positions = np.arange(position, position + len(chunk), dtype=np.int64)
                position += len(chunk)
                rows, rejected = rows + len(chunk) + len(chunk.rejected), rejected or chunk.rejected
                if not self.pipe:
                    chunk.size = min(chunk.size, left)
                    left -= chunk.size
                yield chunk
        self._check_unchanged(source)
        if rows < section.documents:
            raise _changed(source)
        if self.pipe and rejected and position == section.position:
            raise _all_rejected(rejected)

    def chunks(self) -> Iterator[Chunk]:
        for shard in self.shards:
            yield from self.read(shard)
        self.check_unchanged()


def open_corpus(
    inputs: Sequence[str | Path],
    *,
    text_column: TextColumns = None,
    on_error: str = "stop",
    encoding: str | None = None,
    quoting: str | None = None,
    split: bool = True,
    mirrored: bool = False,
    recorded: Sequence[Mapping[str, Any]] | None = None,
) -> Corpus:
    """Find the files, fix one schema and cut the shards. `split=False` cuts no file.

    With `recorded`, the sources in a run's manifest, the files are those that the run read.
    `mirrored` says that --mirror wrote them, so that no row is passed over as padding.
    """
    if on_error not in ("stop", "skip"):
        raise CurateError(f"--on-error can't be {on_error}. {suggest(on_error, ('stop', 'skip'))}")
    found = find_sources([inputs] if isinstance(inputs, str | Path) else inputs, recorded)
    request = Request(
        as_asked(text_column or found.text_column),
        on_error == "skip",
        encoding=encoding,
        quoting=quoting,
        mirrored=mirrored,
    ).checked()
    pipe = Pipe() if found.is_stream else None
    written_at = {} if pipe else _times_written(found.sources)
    # The first release chose these file by file, so a run's record of a file has the last word.
    saved = {
        record["name"]: {key: record[key] for key in ("encoding", "quoting") if key in record}
        for record in recorded or ()
    }

    def survey(source: Source) -> Survey:
        with reading(_label(source)):
            own = request._replace(needs_count=source is not found.sources[-1], **saved.get(source.name, {}))
            return (pipe or format_named(source.format)).survey(source, own)

    surveys = _side_by_side(survey, found.sources)
    sources = tuple(map(_as_surveyed, found.sources, surveys))
    is_known = mirrored or recorded is not None or not text_column
    texts = texts_of(sources, surveys, text_column or found.text_column, is_known)
    if pipe and isinstance(texts, tuple) and not text_column:
        # Its later rows may be of another layout.
        texts = tuple(next(iter(named(texts, name)), name) for name in KNOWN_COLUMNS)
    layout = layout_of(sources, surveys, texts, found.is_stream)
    shards = shards_of(sources, surveys, split)
    corpus = Corpus(sources, shards, layout, request.skip_errors, pipe, written_at)
    corpus.check_unchanged()
    if not pipe and (request.skip_errors or not any(source.columns for source in sources)):
        _check_some_text(corpus)
    if layout.paths and not mirrored:
        _check_paths(corpus, [layout.paths] if is_known else [(path,) for path in layout.paths])
    _check_language(corpus)
    return corpus


def _times_written(sources: Sequence[Source]) -> dict[str, int]:
    local = (source.location for source in sources if not is_remote(source.location))
    return {location: os.stat(location).st_mtime_ns for location in local}


def _changed(source: Source) -> CurateError:
    return CurateError(
        f"{_label(source)} was cut short or changed while curate read it. "
        "Restore it, or wait until it is whole, and run this again."
    )


def _as_surveyed(source: Source, survey: Survey) -> Source:
    """A column that the file holds itself wins over a folder's name."""
    partition = tuple(pair for pair in source.partition if pair[0] not in survey.columns)
    return replace(source, style=survey.style, columns=survey.columns, partition=partition)


def _check_some_text(corpus: Corpus) -> None:
    """Reads up to the first text. If all rows are rejected, the fault is the input's shape, not a row's."""
    rejected: list[Rejected] = []
    with closing(cast(Any, corpus.chunks())) as chunks:
        for chunk in chunks:
            if len(chunk) and any(text is not None for text in chunk.some_texts(len(chunk) + 1)):
                return
            rejected = rejected or chunk.rejected
    if rejected:
        raise _all_rejected(rejected)


def _check_paths(corpus: Corpus, missing: list[tuple[str, ...]]) -> None:
    """Reads until each of these sets of paths has led to a string. One that never does would edit nothing."""
    rows, pipe = 0, corpus.pipe
    with closing(cast(Any, corpus.chunks())) as chunks:
        for row in pipe.first_records if pipe else (row for chunk in chunks for row in chunk.records()):
            rows += 1
            if not (missing := [paths for paths in missing if not texts_in(row, paths)]):
                return
    if rows:
        which = f"None of the first {rows:,} rows" if pipe else "No row"
        raise CurateError(
            f"{which} of {corpus.sources[0].name} has a text in {', '.join(missing[0])}. Give --text-column the "
            "path to its strings, such as turns.text for the text of each item in the list turns."
        )


def _refuse_wrapped(rejected: list[Rejected]) -> None:
    """The last row of {"data": [...]} may pass for a line of JSONL, and skipping would then keep it alone."""
    opening = [row for number, row in enumerate(rejected[:20]) if row.row == number]
    start = b"".join(row.raw[:200].rstrip() + b"\n" for row in opening).decode(errors="replace")
    if start.lstrip().startswith("{") and (wrapper := re.search(r'"(\w+)"\s*:\s*\[\n\s*(\{|$)', start)):
        raise wrapped(opening[0].source, wrapper[1])


def _all_rejected(rejected: list[Rejected]) -> CurateError:
    first = rejected[0]
    opening = " ".join(printable(first.raw[:80].decode(errors="replace")).split())
    return CurateError(
        f"No row of the input can be read. In {first.where}, {first.reason}; it begins: {opening} "
        "Each row needs its text as one string: name that field with --text-column, or reshape the file."
    )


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


def _check_language(corpus: Corpus) -> None:
    """Samples the start of the first, the middle and the last source."""
    if corpus.pipe:
        _warn_unless_english("stdin", corpus.pipe.first_texts(corpus.layout))
        return
    for source in dict.fromkeys(corpus.sources[index] for index in (0, len(corpus.sources) // 2, -1)):
        first = next(own for shard in corpus.shards for own in shard.sections if own.source is source)
        with closing(cast(Any, corpus.read(Shard(0, (first,))))) as chunks:
            if (chunk := next(chunks, None)) is not None:
                _warn_unless_english(source.name, chunk.some_texts())
                _warn_unless_asked(chunk)


def _warn_unless_asked(chunk: Chunk) -> None:
    """A speaker of an unknown name counts as the assistant."""
    rows = islice(chunk.records(), 100) if chunk.layout.paths else ()
    # A bare `chosen` and `rejected` are no turns, and have no speaker.
    roles = [[text.role for text in texts_in(row, chunk.layout.paths) if text.place[1:]] for row in rows]
    if any(own.count(ASSISTANT) > 1 for own in roles) and not any(USER in own for own in roles):
        warn_once(
            f"No speaker in {chunk.source} is named user or human, so all its turns count as the assistant's. "
            "If some are the user's, rename their speaker."
        )


def _warn_unless_english(name: str, texts: Sequence[str | None]) -> None:
    if plainly_not_english(" ".join(text[:1000] for text in texts if text)):
        warn_once(
            f"{name} does not look like English. The lexicons are English, so they will find little or nothing in it.",
            texts[0],
        )
