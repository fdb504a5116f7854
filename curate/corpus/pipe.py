"""JSONL on a pipe, which can be read only once."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any, cast

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.records import Block, survey_block
from curate.corpus.formats.format import Part, Request, Survey
from curate.corpus.formats.jsonl_file import json_encoding, jsonl_blocks
from curate.corpus.formats.recognise import refuse_stand_in
from curate.corpus.records.layouts import texts_in
from curate.corpus.schema import Layout, Record
from curate.corpus.source import WHOLE, Source, Style
from curate.corpus.streams import decompressed, open_raw

_FIRST_ROWS = 5000


class Pipe:
    def __init__(self) -> None:
        self._blocks: Iterator[Block] | None = None
        self.first_records: list[Record] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """The pipe stays with the process that opened it."""
        return Pipe, ()

    def survey(self, source: Source, request: Request) -> Survey:
        """Looks at the first rows, and keeps them for `read`."""
        if source.location == "-" and sys.stdin.isatty():
            raise CurateError(
                "The input is -, but nothing is piped in. Pipe JSONL to curate, or name a file."
            )
        blocks, survey = _blocks(source, request.checked()), Survey([Part(WHOLE, 0, 0)], Style())
        first = next((block for block in blocks if block.rows), Block(lines=[]))
        survey_block(first, source.name, 0, survey.shapes, request)
        self._blocks = chain([first], blocks)
        self.first_records = first.records(range(min(len(first.rows), _FIRST_ROWS)))
        return survey

    def first_texts(self, layout: Layout) -> list[str]:
        paths = layout.paths or [layout.text_column]
        return [text[:4000] for record in self.first_records[:100] for _, _, text in texts_in(record, paths)]

    def read(self, source: Source, layout: Layout) -> Iterator[Chunk]:
        blocks, self._blocks, row = self._blocks, None, 0
        if blocks is None:
            raise CurateError(
                "This needs to read its input twice, which a pipe can't do. Save it as a file first."
            )
        for block in blocks:
            chunk = block.chunk(source.name, row, layout)
            chunk.size = sum(map(len, block.lines or ()))
            row += len(block.rows)
            block.release()
            yield chunk


def _blocks(source: Source, request: Request) -> Iterator[Block]:
    with ExitStack() as stack:
        raw = sys.stdin.buffer if source.location == "-" else stack.enter_context(open_raw(source.location))
        data = io.BufferedReader(cast(io.RawIOBase, decompressed(raw)))
        stack.callback(data.detach)
        start = data.peek()
        refuse_stand_in(source.name, start)
        yield from jsonl_blocks(data, source.name, Style(json_encoding(start, request, source.name)))
