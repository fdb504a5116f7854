"""Writing one part of a shard: its files first, then the marker that says they are whole."""

import json
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

import orjson

from curate.base.files import replacing
from curate.census.tally import Tally
from curate.corpus.chunk import Chunk, Rejected
from curate.corpus.layout import Layout
from curate.corpus.source import Shard
from curate.corpus.write import open_writer, parse_format
from curate.corpus.writers import Writer
from curate.run.destination import Destination
from curate.store.folder import DATA, REMOVED, part_file
from curate.store.manifest import Part

REJECTS = "rejected"


@dataclass
class Curated:
    """One chunk's results."""

    # By the folder that each belongs in.
    tables: dict[str, Chunk]
    rows: range
    rejected: list[Rejected]
    tally: Tally


def part_name(shard: int, number: int) -> str:
    return f"part-{shard:07d}-{number:04d}"


def markers_of(destination: Destination, shard: int) -> tuple[list[Path], bool]:
    """The markers of the shard's finished parts, and whether that is all of them."""
    found: list[Path] = []
    while True:
        name = part_name(shard, len(found))
        if (last := _marker_file(destination, name, True)).exists():
            return [*found, last], True
        if not (more := _marker_file(destination, name, False)).exists():
            return found, False
        found.append(more)


def _marker_file(destination: Destination, name: str, ends_shard: bool) -> Path:
    return part_file(destination.work, "done", name, ".last.json" if ends_shard else ".json")


def read_marker(path: Path) -> tuple[Part, Tally]:
    stored = orjson.loads(path.read_bytes())
    return Part(**stored["part"]), Tally.from_json(stored["tally"])


def write_part(
    destination: Destination,
    layout: Layout,
    shard: Shard,
    name: str,
    results: Iterable[Curated],
    limit: int | None,
) -> bool:
    """Write `results`, and return whether they ended the shard, which fewer than `limit` chunks do."""
    tally, rows, rejected, chunks = Tally(), [], [], 0
    with ExitStack() as stack:
        files = _Files(stack, destination, layout, shard, name)
        if destination.kind == "mirror":
            files.writer(DATA, layout)
        for result in results:
            for folder, chunk in result.tables.items():
                if len(chunk):
                    files.writer(folder, chunk.layout).write(chunk)
            files.set_aside(result.rejected)
            tally += result.tally
            rows += [result.rows] if result.rows else []
            rejected += [reject.row for reject in result.rejected]
            chunks += 1
    first, end = (rows[0].start, rows[-1].stop) if rows else (0, 0)
    part = Part(name, shard.source.name, first, end, rejected, chunks, sorted(files.writers))
    ends_shard = chunks != limit
    with replacing(_marker_file(destination, name, ends_shard)) as partial:
        partial.write_bytes(orjson.dumps({"part": asdict(part), "tally": tally.to_json()}))
    return ends_shard


class _Files:
    """A part's files, each opened by its first row and renamed into place when `stack` closes."""

    def __init__(
        self, stack: ExitStack, destination: Destination, layout: Layout, shard: Shard, name: str
    ) -> None:
        self._stack, self._destination, self._layout = stack, destination, layout
        self._source, self._name = shard.source, name
        self._rejects: Path | None = None
        self.writers: dict[str, Writer] = {}

    def writer(self, folder: str, layout: Layout) -> Writer:
        if folder not in self.writers:
            destination, enter = self._destination, self._stack.enter_context
            format = destination.format_for(self._source) if folder == DATA else parse_format("parquet")
            target: Path | BinaryIO
            if folder != DATA:
                target = enter(replacing(part_file(destination.run, folder, self._name)))
            elif destination.kind == "stdout":
                target = sys.stdout.buffer
            else:
                target = enter(replacing(destination.file_for(self._name, self._source)))
            own = self._layout if folder in (DATA, REMOVED) else layout
            self.writers[folder] = enter(open_writer(target, format, own))
        return self.writers[folder]

    def set_aside(self, rejected: list[Rejected]) -> None:
        if rejected:
            path = part_file(self._destination.work, REJECTS, self._name, ".jsonl")
            self._rejects = self._rejects or self._stack.enter_context(replacing(path))
            with self._rejects.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps(reject.to_json()) + "\n" for reject in rejected)
