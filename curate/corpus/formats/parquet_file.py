"""Parquet."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.columnar import chunks_of, conformed, flat_bytes
from curate.corpus.formats.format import Format, Part, Request, Survey, Writer
from curate.corpus.schema import Layout, unify
from curate.corpus.sizes import CHUNK_BYTES, SHARD_BYTES
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import is_remote, opened


@contextmanager
def _open(source: Source) -> Iterator[pq.ParquetFile]:
    with opened(source.location) as file:
        is_local_file = file.is_plain and not is_remote(source.location)
        # Without these two settings, Arrow reads a whole row group ahead.
        with pq.ParquetFile(
            pa.OSFile(source.location) if is_local_file else file.data, buffer_size=1 << 20, pre_buffer=False
        ) as parquet:
            yield parquet


def batches_of(parquet: pq.ParquetFile, groups: range) -> Iterator[pa.RecordBatch]:
    """The metadata can't tell how large rows are once decoded, so batches start small and grow."""
    # Every batch gets its own copy of a dictionary, so those must be few.
    most = 16384 if any(pa.types.is_dictionary(kind) for kind in parquet.schema_arrow.types) else 256
    size = 4
    for group in groups:
        batches = parquet.iter_batches(size, [group], use_threads=False)
        left = parquet.metadata.row_group(group).num_rows
        for batch in batches:
            left -= len(batch)
            if not left:
                # Arrow holds the last page twice over, which for one long document is a lot.
                batches.close()
            yield batch
            size = max(1, min(most, size * 4, CHUNK_BYTES * len(batch) // max(flat_bytes(batch), 1)))
            parquet.reader.set_batch_size(size)


class ParquetWriter(Writer):
    def start(self) -> None:
        # A dictionary or statistics of whole documents would cost time and save nothing.
        others = [name for name in self.layout.schema.names if name not in self.layout.text_columns]
        self._writer = pq.ParquetWriter(
            self.file,
            self.layout.schema,
            compression=self.style.codec,
            use_dictionary=others,
            write_statistics=others,
            write_batch_size=64,
        )
        self._held: list[pa.Table] = []
        self._held_bytes = 0

    def write(self, chunk: Chunk) -> None:
        if len(chunk):
            self._held.append(self.table_of(chunk))
            self._held_bytes += self._held[-1].nbytes
        if self._held_bytes >= SHARD_BYTES:
            self._write_row_group()

    def finish(self) -> None:
        self._write_row_group()
        self._writer.close()

    def abandon(self) -> None:
        # Arrow would add the footer whenever the writer is collected.
        try:
            self.file.close()
        finally:
            self._writer.is_open = False

    def _write_row_group(self) -> None:
        if self._held:
            self._writer.write_table(pa.concat_tables(self._held))
        self._held, self._held_bytes = [], 0


class Parquet(Format):
    suffixes = ("parquet", "parq", "pq")
    magic = b"PAR1\x15"
    writer = ParquetWriter
    is_output = keeps_types = True
    compressible = False

    def survey(self, source: Source, request: Request) -> Survey:
        with _open(source) as parquet:
            schema = parquet.schema_arrow
            groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
        parts: list[Part] = []
        start = first_row = size = rows = 0
        for index, group in enumerate(groups):
            if size and size + group.total_byte_size // 2 > SHARD_BYTES:
                parts.append(Part(Span(start, index, first_row), size, rows))
                start, first_row, size, rows = index, first_row + rows, 0, 0
            size, rows = size + group.total_byte_size, rows + group.num_rows
        parts.append(Part(Span(start, len(groups), first_row), size, rows))
        codec = groups[0].column(0).compression.lower() if groups and len(schema) else "zstd"
        return Survey(
            parts, Style(codec={"uncompressed": "none", "lz4_raw": "lz4"}.get(codec, codec)), schema
        )

    def read(self, source: Source, span: Span, layout: Layout) -> Iterator[Chunk]:
        with _open(source) as parquet:
            groups = range(span.start, parquet.num_row_groups if span.stop is None else span.stop)
            yield from chunks_of(batches_of(parquet, groups), source.name, span.first_row, layout)

    def join(self, parts: Sequence[Path], target: Path) -> None:
        """Row group by row group, since those that curate writes are small."""
        if len(parts) == 1:
            shutil.copyfile(parts[0], target)
            return
        schema = unify([pq.ParquetFile(part).schema_arrow for part in parts])
        layout = Layout.of(schema, "")
        with pq.ParquetWriter(target, schema, compression="zstd", write_batch_size=64) as writer:
            for part in parts:
                with pq.ParquetFile(part) as file:
                    for group in range(file.num_row_groups):
                        table = file.read_row_group(group, use_threads=False)
                        writer.write_table(conformed(table, layout, part.name))
