"""Cut a corpus into shards: a large file into several, and small files into one."""

from collections.abc import Iterator, Sequence

from curate.corpus.readers.reader import Part, Survey
from curate.corpus.source import WHOLE, Section, Shard, Source

# Small enough that a few megabytes of small files still keep several workers busy.
SHARED_BYTES = 1 << 20
_SHARED_FILES = 1000


def shards_of(sources: Sequence[Source], surveys: Sequence[Survey], cut_files: bool) -> tuple[Shard, ...]:
    groups: list[list[Section]] = []
    room = 0
    for section in _sections(sources, surveys, cut_files):
        if groups and section.size <= room and _may_follow(groups[-1], section):
            groups[-1].append(section)
            room -= section.size
        else:
            groups.append([section])
            room = SHARED_BYTES - section.size
    return tuple(Shard(index, tuple(group)) for index, group in enumerate(groups))


def _may_follow(group: list[Section], section: Section) -> bool:
    """They will share output files, which hold one split, and rows in one form."""
    last, source = group[-1].source, section.source
    return (
        len(group) < _SHARED_FILES
        and last is not source
        and (last.format, last.split_name) == (source.format, source.split_name)
    )


def _sections(sources: Sequence[Source], surveys: Sequence[Survey], cut_files: bool) -> Iterator[Section]:
    position = 0
    for source, survey in zip(sources, surveys, strict=True):
        whole = Part(
            WHOLE, sum(part.size for part in survey.parts), sum(part.documents for part in survey.parts)
        )
        for part in survey.parts if cut_files else [whole]:
            yield Section(source, part.size, part.span, position, part.documents)
            position += part.documents
