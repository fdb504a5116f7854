"""Arrow's file format (Feather), and its stream format, in which `datasets` saves."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.columnar import chunks_of
from curate.corpus.formats.format import Format, Part, Request, Survey, Writer
from curate.corpus.schema import Layout
from curate.corpus.source import WHOLE, Source, Span, Style
from curate.corpus.streams import head, opened


@contextmanager
def _open(source: Source, is_stream: bool) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    with opened(source.location) as file:
        if is_stream:
            stream = pa.ipc.open_stream(file.data, options=options)
            yield stream.schema, iter(stream)
        else:
            reader = pa.ipc.open_file(file.data, options=options)
            yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))


def _checked(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The format is raw memory, so a damaged offset would otherwise be followed."""
    batch.validate(full=True)
    return batch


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


class Arrow(Format):
    suffixes = ("arrow", "arrows", "feather", "ipc")
    magic = b"ARROW1\0\0"
    writer = ArrowWriter
    keeps_types = True

    def survey(self, source: Source, request: Request) -> Survey:
        is_stream = head(source.location, 6) != b"ARROW1"
        with _open(source, is_stream) as (schema, batches):
            rows = sum(map(len, batches)) if request.needs_count else 0
        return Survey([Part(WHOLE, source.size, rows)], Style(arrow_stream=is_stream), schema)

    def read(self, source: Source, span: Span, layout: Layout) -> Iterator[Chunk]:
        with _open(source, source.style.arrow_stream) as (_, batches):
            yield from chunks_of(map(_checked, batches), source.name, 0, layout)
