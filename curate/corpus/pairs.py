"""Chunks joined by twos, since part of a batch's cost is the same at any size."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from curate.corpus.chunk import Chunk
from curate.corpus.limits import CHUNK_BYTES


def in_pairs(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """One shard's chunks. Only a first and a second, a third and a fourth, and so on are ever joined."""
    stream = iter(chunks)
    for first in stream:
        if not _can_join(first) or (second := next(stream, None)) is None:
            yield first
        elif first.table.nbytes + second.table.nbytes > 3 * CHUNK_BYTES:
            yield from (first, second)
        else:
            yield _joined(first, second)


def _can_join(chunk: Chunk) -> bool:
    """The same for all of a shard. A subclass puts work off, and joined dictionaries could overflow."""
    layout = chunk.layout
    has_dictionary = any(map(pa.types.is_dictionary, layout.schema.types))
    return type(chunk) is Chunk and chunk.lines is None and not (layout.provisional or has_dictionary)


def _joined(first: Chunk, second: Chunk) -> Chunk:
    both = Chunk(
        pa.concat_tables([first.table, second.table]),
        first.layout,
        first.source,
        np.concatenate([first.rows, second.rows]),
        size=first.size + second.size,
        rejected=first.rejected + second.rejected,
    )
    both.positions, both.joins = np.concatenate([first.positions, second.positions]), 2
    return both
