"""Plain text: a document to a line, as `datasets` reads it. A blank line is an empty document."""

from collections.abc import Iterator
from itertools import count

from curate.corpus.formats.common.decoding import as_bytes, text_lines, undecodable
from curate.corpus.formats.common.records import Block, RecordReader, Row, gathered
from curate.corpus.source import Source, Span
from curate.corpus.streams import Opened


def _records(file: Opened, source: Source, text_column: str) -> Iterator[tuple[Row, int, int]]:
    def record(number: int, line: str) -> tuple[Row, int, int]:
        text = line.rstrip("\r\n")
        fault = undecodable(text, source.style.encoding)
        return (fault, as_bytes(text)) if fault else {text_column: text}, number, len(line)

    return map(record, count(1), text_lines(file.data, source.name, source.style.encoding))


class TextReader(RecordReader):
    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        return gathered(_records(file, source, text_column))


READER = TextReader()
