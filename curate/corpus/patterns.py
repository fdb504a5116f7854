"""Globs, matched one name at a time, so that a walk enters only the folders that can hold a match."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

# The names that a path must still match. An empty pattern has matched.
Pattern = tuple[str, ...]
EVERYTHING: Pattern = ("**",)


def parsed(glob: str) -> Pattern:
    parts = tuple(part for part in glob.split("/") if part not in ("", "."))
    return parts + EVERYTHING if glob.endswith("/") else parts


def steps(patterns: Iterable[Pattern], name: str) -> Iterator[tuple[str, Pattern]]:
    """Each part that can match `name` next, with what is then left of its pattern."""
    for pattern in filter(None, patterns):
        part, rest = pattern[0], pattern[1:]
        if part == "**":
            yield part, pattern
            yield from steps([rest], name) if rest else [(part, rest)]
        elif fnmatchcase(name, part):
            yield part, rest


def matches(path: str, pattern: Pattern) -> bool:
    left = {pattern}
    for name in path.split("/"):
        left = {rest for _, rest in steps(left, name)}
    return () in left
