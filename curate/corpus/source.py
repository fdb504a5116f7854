"""An input file, and the parts of it that workers read on their own."""

from dataclasses import dataclass
from typing import Any, NamedTuple

COMPRESSIONS = {"gz": "gz", "gzip": "gz", "bz2": "bz2", "xz": "xz", "zst": "zst", "zstd": "zst"}
# The split of a corpus that has no others, as in `datasets`.
TRAIN = "train"


@dataclass(frozen=True)
class Style:
    """How a file was saved, where its format leaves a choice."""

    encoding: str = "utf-8"
    newline: str = "\n"
    delimiter: str = ","
    quoted: bool = True
    # A space follows each delimiter.
    spaced: bool = False
    # Lines above a table's header, such as a title.
    preamble: int = 0
    # curate wrote it, so a blank row is a row and not a spreadsheet's padding.
    mirrored: bool = False
    codec: str = "zstd"
    arrow_stream: bool = False


@dataclass(frozen=True)
class Source:
    # The path from the folder that all the inputs share, so it is unique in a corpus.
    name: str
    # An absolute path, a URL, or "-".
    location: str
    # Its name in the table of formats.
    format: str
    compression: str | None
    size: int
    fingerprint: str = ""
    style: Style = Style()
    # Its own columns, which may be fewer than the corpus's.
    columns: tuple[str, ...] = ()
    # The split that its data set puts it in, such as "test", if it has splits.
    split: str | None = None
    # The columns that its folders name, as in lang=en/, with their values.
    partition: tuple[tuple[str, Any], ...] = ()

    @property
    def split_name(self) -> str:
        return self.split or TRAIN


class Span(NamedTuple):
    """From `start` up to `stop` (None: the end), in bytes or, in Parquet, in row groups."""

    start: int = 0
    stop: int | None = None
    first_row: int = 0
    first_line: int = 1


WHOLE = Span()


class Section(NamedTuple):
    """A file, or a span of one."""

    source: Source
    size: int
    span: Span = WHOLE
    # How many documents of the corpus come before it.
    position: int = 0
    # How many it held when it was surveyed, or fewer where they were not all counted.
    documents: int = 0


@dataclass(frozen=True)
class Shard:
    """One section of a large file, or several small files of one format and split."""

    index: int
    sections: tuple[Section, ...]

    @property
    def size(self) -> int:
        return sum(section.size for section in self.sections)

    @property
    def is_shared(self) -> bool:
        return len(self.sections) > 1

    @property
    def split(self) -> str:
        return self.sections[0].source.split_name
