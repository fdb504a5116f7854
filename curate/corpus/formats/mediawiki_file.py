"""MediaWiki XML dumps: the newest revision of each article, as prose."""

import bz2
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import BinaryIO, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from curate.base.machine import usable_cores
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.records import table_of
from curate.corpus.formats.format import Format, Part, Request, Survey
from curate.corpus.schema import Layout
from curate.corpus.sizes import CHUNK_BYTES, MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import head, open_raw, opened

SCHEMA = pa.schema([(name, pa.string()) for name in ("id", "url", "title", "text")])
# A bzip2 stream's header and its first block's. Ten bytes don't turn up by chance.
_STREAM_START = re.compile(rb"BZh[1-9]1AY&SY")
_SHARD_COMPRESSED_BYTES = 4 << 20
_READ_BYTES = 1 << 16


class Page(NamedTuple):
    id: str
    title: str
    wikitext: str


class _Articles(Chunk):
    """Strips the markup on first use, so that workers do it even where one process reads for them all."""

    @cached_property
    def table(self) -> pa.Table:
        from curate.corpus.wikitext.prose import to_prose

        index = self._table.schema.get_field_index("text")
        field = self._table.schema.field(index)
        prose = [to_prose(wikitext) for wikitext in self._table["text"].to_pylist()]
        return self._table.set_column(index, field, pa.array(prose, field.type))


def _xml(source: Source, span: Span) -> Iterator[tuple[bytes, int]]:
    """The span as a document of its own, in pieces, each with how far into the file it ends."""
    if span.start:
        yield b"<mediawiki>", span.start
    if span.start or span.stop is not None:
        yield from _streams(source, span)
    else:
        with opened(source.location) as file:
            while data := file.data.read(_READ_BYTES):
                yield data, file.offset()
    if span.stop is not None:
        yield b"</mediawiki>", span.stop


def _streams(source: Source, span: Span) -> Iterator[tuple[bytes, int]]:
    stop = source.size if span.stop is None else span.stop
    with open_raw(source.location) as raw:
        raw.seek(span.start)
        stream, data = bz2.BZ2Decompressor(), b""
        while True:
            if stream.eof:
                if not (data := stream.unused_data) and raw.tell() == stop:
                    return
                stream = bz2.BZ2Decompressor()
            if (
                stream.needs_input
                and not data
                and not (data := raw.read(min(_READ_BYTES, stop - raw.tell())))
            ):
                raise EOFError("a bzip2 stream ends early")
            yield stream.decompress(data, 1 << 20), raw.tell()
            data = b""


def _pages(source: Source, span: Span) -> Iterator[tuple[Page, int]]:
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(("start", "end"))
    root, wikitext, pending = None, "", 0
    for data, offset in _xml(source, span):
        parser.feed(data)
        pending += len(data)
        if pending > MAX_ROW_BYTES:
            raise too_large(f"{source.name}, a page near byte {offset:,},")
        for event, element in parser.read_events():  # type: ignore[misc]
            assert isinstance(element, ElementTree.Element)
            root = element if root is None else root
            tag = element.tag.rpartition("}")[2] if event == "end" else ""
            if tag == "revision":
                wikitext, pending = element.findtext("{*}text", ""), 0
                element.clear()
            elif tag == "page":
                if _is_article(element, wikitext):
                    yield (
                        Page(element.findtext("{*}id", ""), element.findtext("{*}title", ""), wikitext),
                        offset,
                    )
                wikitext, pending = "", 0
                root.clear()
    parser.close()


def _is_article(page: ElementTree.Element, wikitext: str) -> bool:
    is_redirect = page.find("{*}redirect") is not None or wikitext.lstrip()[:9].upper() == "#REDIRECT"
    return page.findtext("{*}ns", "0").strip() == "0" and not is_redirect


def _cuts(raw: BinaryIO, size: int) -> Iterator[int]:
    """Where a multistream dump can be split: at streams that begin with a page."""
    position = _SHARD_COMPRESSED_BYTES
    while position < size:
        raw.seek(position)
        window = raw.read(_SHARD_COMPRESSED_BYTES)
        start = next((position + m.start() for m in _STREAM_START.finditer(window)), None)
        if start is not None and _starts_with_page(raw, start):
            yield start
        elif position >= 3 * _SHARD_COMPRESSED_BYTES and start is None:
            return
        position = (start or position) + _SHARD_COMPRESSED_BYTES


def _starts_with_page(raw: BinaryIO, start: int) -> bool:
    raw.seek(start)
    return bz2.BZ2Decompressor().decompress(raw.read(1 << 20), 64).lstrip().startswith(b"<page>")


def _count(source: Source, span: Span) -> int:
    return sum(1 for _ in _pages(source, span))


def _site(source: Source) -> str | None:
    base = re.search(rb"<base>([^<]*/)[^</]*</base>", head(source.location, 4096))
    return base[1].decode(errors="replace") if base else None


class MediaWiki(Format):
    suffixes = ("xml",)
    strips_markup = True

    def recognises(self, suffix: str, start: str) -> bool:
        return suffix in ("", *self.suffixes) and bool(re.match(r"(<\?xml[^>]*>\s*)?<mediawiki", start))

    def survey(self, source: Source, request: Request) -> Survey:
        with open_raw(source.location) as raw:
            cuts = list(_cuts(raw, source.size)) if raw.read(3) == b"BZh" else []
        spans = [Span(start or 0, stop) for start, stop in pairwise([None, *cuts, None])]
        # A row's number needs the count of all before it. Decompressing frees the GIL, so threads do.
        pool = ThreadPoolExecutor(min(8, usable_cores()))
        try:
            counts = list(pool.map(partial(_count, source), spans if request.needs_count else spans[:-1]))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        counts.append(0)
        parts = [
            Part(span._replace(first_row=first_row), (span.stop or source.size) - span.start, count)
            for span, count, first_row in zip(spans, counts, accumulate(counts, initial=0), strict=False)
        ]
        return Survey(parts, Style(), SCHEMA)

    def read(self, source: Source, span: Span, layout: Layout) -> Iterator[Chunk]:
        site, row, done = _site(source), span.first_row, span.start
        for pages, offset in _grouped(_pages(source, span)):
            records = [
                {
                    "id": id,
                    "url": site and site + quote(title.replace(" ", "_"), ";@$!*(),/:"),
                    "title": title,
                    "text": text,
                }
                for id, title, text in pages
            ]
            rows = np.arange(row, row + len(pages), dtype=np.int64)
            yield _Articles(table_of(records, layout), layout, source.name, rows, size=offset - done)
            row, done = row + len(pages), offset


def _grouped(pages: Iterator[tuple[Page, int]]) -> Iterator[tuple[list[Page], int]]:
    """Smaller than other chunks, because stripping markup is slow and workers should finish together."""
    held, total, offset = [], 0, 0
    for page, offset in pages:
        held.append(page)
        total += len(page.wikitext) + 100
        if total >= CHUNK_BYTES // 2:
            yield held, offset
            held, total = [], 0
    if held:
        yield held, offset
