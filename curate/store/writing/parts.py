"""Writing one part of a shard: its files first, then the marker that says they are whole."""

import json
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol, Self

from curate.base.files import replacing, write_text
from curate.base.hashing import file_sha256
from curate.corpus.chunk import Chunk, Rejected
from curate.corpus.output import Writer, open_writer, parse_format
from curate.corpus.partitions import mirrored_lines
from curate.corpus.schema import Layout
from curate.corpus.source import Shard, Source
from curate.store.manifest import Part, Piece
from curate.store.names import DATA, part_file, part_name
from curate.store.writing.destination import Destination

REJECTS = "rejected"


class Counts(Protocol):
    """What the store needs of a tally."""

    def __iadd__(self, other: Self) -> Self: ...

    def to_json(self) -> dict[str, Any]: ...


@dataclass
class Results:
    """What became of some consecutive rows."""

    # By the folder that each belongs in.
    tables: dict[str, Chunk]
    # Under --mirror, the corpus's rows, by source.
    mirrored: list[tuple[str, Chunk]]
    pieces: list[Piece]
    rejected: list[Rejected]
    tally: Counts


class Marker(NamedTuple):
    part: Part
    tally: dict[str, Any]
    # Of the part's files, by their paths from the run folder.
    checksums: dict[str, str]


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


def read_marker(path: Path) -> Marker:
    stored = json.loads(path.read_bytes())
    return Marker(Part.from_json(stored["part"]), stored["tally"], stored["checksums"])


def is_done(destination: Destination, shard: int) -> bool:
    """Parts whose files were lost or changed while the run stood still are forgotten, and so done again."""
    markers, finished = markers_of(destination, shard)
    for number, marker in enumerate(markers):
        if not _is_intact(destination, marker):
            for later in reversed(markers[number:]):
                later.unlink()
            return False
    return finished


def _is_intact(destination: Destination, marker: Path) -> bool:
    try:
        checksums = json.loads(marker.read_bytes())["checksums"]
        return all(file_sha256(destination.run / name) == checksum for name, checksum in checksums.items())
    except (FileNotFoundError, ValueError):
        return False


def write_part(
    destination: Destination,
    layout: Layout,
    shard: Shard,
    number: int,
    results: Iterable[Results],
    tally: Counts,
    limit: int | None,
) -> bool:
    """`tally` is an empty one. Returns whether the shard has ended, as it has with fewer than `limit` results."""
    name, chunks = part_name(shard.index, number), 0
    pieces: list[Piece] = []
    with ExitStack() as stack:
        files = _Files(stack, destination, layout, shard, name)
        for result in results:
            for folder, chunk in result.tables.items():
                if len(chunk):
                    files.writer(folder, chunk.layout).write(chunk)
            for source, chunk in result.mirrored:
                files.mirror(source, chunk)
            files.set_aside(result.rejected)
            tally += result.tally
            for piece in result.pieces:
                joins = pieces and pieces[-1].source == piece.source
                pieces.append(_joined(pieces.pop(), piece) if joins else piece)
            chunks += 1
        if destination.kind == "mirror":
            files.mirror_the_rest()
    ends_shard = chunks != limit
    marker = {
        "part": asdict(Part(name, pieces, chunks, sorted(files.writers))),
        "tally": tally.to_json(),
        "checksums": {destination.relative(path): file_sha256(path) for path in files.paths},
    }
    write_text(_marker_file(destination, name, ends_shard), json.dumps(marker))
    return ends_shard


def _joined(first: Piece, second: Piece) -> Piece:
    return Piece(first.source, first.first_row, second.end_row, first.rejected_rows + second.rejected_rows)


class _Files:
    """A part's files, each opened by its first row and renamed into place when `stack` closes."""

    def __init__(
        self, stack: ExitStack, destination: Destination, layout: Layout, shard: Shard, name: str
    ) -> None:
        self._stack, self._destination, self._layout, self._name = stack, destination, layout, name
        self._source = shard.sections[0].source
        self._unmirrored = (section.source for section in shard.sections)
        # One mirrored file is open at a time.
        self._mirroring = stack.enter_context(ExitStack())
        self._rejects: Path | None = None
        self.writers: dict[str, Writer] = {}
        self.paths: list[Path] = []

    def writer(self, folder: str, layout: Layout) -> Writer:
        if folder == DATA and DATA not in self.writers:
            self._open_data(self._source, self._stack)
        elif folder not in self.writers:
            target = self._partial(part_file(self._destination.run, folder, self._name), self._stack)
            self.writers[folder] = self._stack.enter_context(
                open_writer(target, parse_format("parquet"), layout)
            )
        return self.writers[folder]

    def mirror(self, source: str, chunk: Chunk) -> None:
        """Files with no rows are mirrored on the way to `source`."""
        while DATA not in self.writers or self._source.name != source:
            self._start_mirror(next(self._unmirrored))
        if len(chunk):
            chunk.lines = chunk.lines and mirrored_lines(chunk.lines, self._source)
            self.writers[DATA].write(chunk)

    def mirror_the_rest(self) -> None:
        for source in self._unmirrored:
            self._start_mirror(source)

    def set_aside(self, rejected: list[Rejected]) -> None:
        if rejected:
            path = part_file(self._destination.work, REJECTS, self._name, ".jsonl")
            self._rejects = self._rejects or self._partial(path, self._stack)
            with self._rejects.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps(reject.to_json()) + "\n" for reject in rejected)

    def _start_mirror(self, source: Source) -> None:
        self._mirroring.close()
        self._source = source
        self._open_data(source, self._mirroring)

    def _open_data(self, source: Source, stack: ExitStack) -> None:
        destination = self._destination
        target: Path | BinaryIO
        if destination.kind == "stdout":
            target = sys.stdout.buffer
        else:
            target = self._partial(destination.file_for(self._name, source), stack)
        self.writers[DATA] = stack.enter_context(
            open_writer(target, destination.format_for(source), self._layout)
        )

    def _partial(self, path: Path, stack: ExitStack) -> Path:
        self.paths.append(path)
        return stack.enter_context(replacing(path))
