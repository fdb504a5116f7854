"""JSON Lines."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import BinaryIO

from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.decoding import as_bytes, encoding_of, text_lines, undecodable
from curate.corpus.formats.common.jsonlines import BadRow, parse_record
from curate.corpus.formats.common.records import Block, RecordFormat, line_blocks
from curate.corpus.formats.format import Request, Writer
from curate.corpus.schema import Layout
from curate.corpus.sizes import CHUNK_BYTES
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import Opened, concatenate, head


def json_encoding(start: bytes, request: Request, name: str) -> str:
    """JSON starts with ASCII, so its first bytes tell UTF-16 and UTF-32 even without a mark."""
    return encoding_of(start, request.encoding or json.detect_encoding(start), name)


def _add(block: Block, number: int, line: bytes, fault: BadRow | None = None) -> None:
    # On any line, because files get joined with cat.
    line = line.removeprefix(codecs.BOM_UTF8)
    if not line or line.isspace():
        return
    try:
        block.rows.append((fault, line) if fault else parse_record(line))
    except BadRow as found:
        block.rows.append((found, line))
    block.line_numbers.append(number)
    assert block.lines is not None
    block.lines.append(line if line.endswith(b"\n") else line + b"\n")


def block_of(numbered: Iterable[tuple[int, bytes]]) -> Block:
    block = Block(lines=[])
    for number, line in numbered:
        _add(block, number, line)
    return block


def blocks_of(numbered: Iterable[tuple[int, str]], encoding: str) -> Iterator[Block]:
    """For JSON that had to be decoded first."""

    def encoded(number: int, text: str) -> tuple[int, bytes, BadRow | None]:
        return number, as_bytes(text), undecodable(text, encoding)

    block, total = Block(lines=[]), 0
    for number, line, fault in starmap(encoded, numbered):
        _add(block, number, line, fault)
        total += len(line)
        if total >= CHUNK_BYTES:
            yield block
            block, total = Block(lines=[]), 0
    if total:
        yield block


def utf8_blocks(data: BinaryIO, name: str, first_line: int = 1) -> Iterator[Block]:
    for number, lines in line_blocks(data, name, first_line):
        block = block_of(enumerate(lines, number))
        block.next_line = number + len(lines)
        yield block


def jsonl_blocks(data: BinaryIO, name: str, style: Style, first_line: int = 1) -> Iterator[Block]:
    # Both ways give the same rows. The first is faster, but holds all that lies between two LFs.
    if style.encoding.startswith("utf-8") and style.newline != "\r":
        return utf8_blocks(data, name, first_line)
    return blocks_of(enumerate(text_lines(data, name, style.encoding), 1), style.encoding)


def chunk_of_lines(lines: Iterable[bytes], layout: Layout) -> Chunk:
    """Rebuilds a chunk from the `lines` of others."""
    return block_of(enumerate(lines, 1)).chunk("", 0, layout)


class JsonLinesWriter(Writer):
    def write(self, chunk: Chunk) -> None:
        self.file.write(b"".join(self.lines_of(chunk)))


class JsonLines(RecordFormat):
    # C4 and Dolma name theirs .json.gz.
    suffixes = ("jsonl", "ndjson", "jl", "json")
    writer = JsonLinesWriter
    is_output = True

    def recognises(self, suffix: str, start: str) -> bool:
        return suffix in self.suffixes if suffix else bool(re.match(r'\{\s*"', start))

    def style(self, source: Source, request: Request) -> Style:
        start = head(source.location, 1 << 16)
        newline = "\r" if b"\r" in start[:-2] and b"\n" not in start else "\n"
        return Style(json_encoding(start, request, source.name), newline)

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        return jsonl_blocks(file.data, source.name, source.style, span.first_line)

    def join(self, parts: Sequence[Path], target: Path) -> None:
        concatenate(parts, target)
