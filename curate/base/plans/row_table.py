"""A Parquet file about some rows of a corpus, which is written and read a little at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

Entry = dict[str, Any]
# A source's name, and a row's number in it.
Place = tuple[str, int]

_ROWS_IN_A_GROUP = 10_000


def write_entries(path: Path, schema: pa.Schema, entries: Iterable[Entry]) -> None:
    """Each has a `source` and a `row`. They come in the corpus's order."""
    left = iter(entries)
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while some := list(islice(left, _ROWS_IN_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(some, schema))


def read_entries(paths: Iterable[Path]) -> Iterator[Entry]:
    for path in paths:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            for rows in file.iter_batches(1024, use_threads=False):
                yield from rows.to_pylist()


class RowTable:
    """Holds one row group in memory, so it is quick when places come in order."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # By source: each row group that holds it, with its first and last row there.
        self._spans: dict[str, list[tuple[int, int, int]]] = {}
        self._held: tuple[int, dict[Place, list[Entry]]] = (-1, {})
        with pq.ParquetFile(path) as file:
            for number in range(file.num_row_groups):
                table = file.read_row_group(number, ["source", "row"], use_threads=False)
                for source, own in groupby(table.to_pylist(), itemgetter("source")):
                    rows = [entry["row"] for entry in own]
                    self._spans.setdefault(source, []).append((number, rows[0], rows[-1]))

    def entries(self, places: Sequence[Place]) -> Iterator[tuple[int, Entry]]:
        """Those at `places`, which are in order, each with the index of its place."""
        for source, grouped in groupby(enumerate(places), lambda pair: pair[1][0]):
            own = list(grouped)
            for number, first, last in self._spans.get(source, ()):
                if first <= own[-1][1][1] and own[0][1][1] <= last:
                    held = self._group(number)
                    yield from ((index, entry) for index, place in own for entry in held.get(place, ()))

    def column(self, name: str, places: Sequence[Place], default: float) -> NDArray[np.float64]:
        """A number for each place, where a place has one entry at most."""
        values = np.full(len(places), default, np.float64)
        for index, entry in self.entries(places):
            values[index] = entry[name]
        return values

    def _group(self, number: int) -> dict[Place, list[Entry]]:
        if self._held[0] != number:
            with pq.ParquetFile(self._path) as file:
                entries = file.read_row_group(number, use_threads=False).to_pylist()
            by_place = groupby(entries, itemgetter("source", "row"))
            self._held = number, {place: list(own) for place, own in by_place}
        return self._held[1]
