"""JSON Lines."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from curate.corpus.chunk import Chunk
from curate.corpus.jsonlines import BadRow, parse_record
from curate.corpus.layout import Layout
from curate.corpus.limits import CHUNK_BYTES
from curate.corpus.readers.decoding import text_lines
from curate.corpus.readers.reader import Request
from curate.corpus.readers.records import Block, RecordReader, line_blocks
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import Opened, head


def json_style(source: Source) -> Style:
    start = head(source.location, 1 << 16)
    return Style(
        json.detect_encoding(start), newline="\r" if b"\r" in start[:-2] and b"\n" not in start else "\n"
    )


def block_of(numbered: Iterable[tuple[int, bytes]]) -> Block:
    block, lines = Block(), []
    for number, line in numbered:
        # On any line, because files get joined with cat.
        line = line.removeprefix(codecs.BOM_UTF8)
        if not line or line.isspace():
            continue
        try:
            block.rows.append(parse_record(line))
        except BadRow as fault:
            block.rows.append((fault, line))
        block.line_numbers.append(number)
        lines.append(line if line.endswith(b"\n") else line + b"\n")
    block.lines = lines
    return block


def blocks_of(numbered: Iterable[tuple[int, str]]) -> Iterator[Block]:
    """For JSON that had to be decoded first."""
    held, total = [], 0
    for number, text in numbered:
        held.append((number, text.encode(errors="surrogateescape")))
        total += len(text)
        if total >= CHUNK_BYTES:
            yield block_of(held)
            held, total = [], 0
    if held:
        yield block_of(held)


def utf8_blocks(data: BinaryIO, name: str, first_line: int = 1) -> Iterator[Block]:
    for number, content in line_blocks(data, name, first_line):
        lines = io.BytesIO(content).readlines()
        block = block_of(enumerate(lines, number))
        block.next_line = number + len(lines)
        yield block


def chunk_of_lines(lines: Iterable[bytes], layout: Layout) -> Chunk:
    """Rebuilds a chunk from the `lines` of others."""
    return block_of(enumerate(lines, 1)).chunk("", 0, layout)


class JsonLinesReader(RecordReader):
    def style(self, source: Source, request: Request) -> Style:
        return json_style(source)

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        if source.style.encoding.startswith("utf-8") and source.style.newline == "\n":
            return utf8_blocks(file.data, source.name, span.first_line)
        return blocks_of(enumerate(text_lines(file, source, source.style.newline), 1))


READER = JsonLinesReader()
