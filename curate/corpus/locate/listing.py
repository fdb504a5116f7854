"""What is in a folder, local or remote, and which names a glob matches. A listing that fails is an error."""

import os
import posixpath
import stat
from collections.abc import Hashable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from curate.corpus.streams import file_system, hub_copy, is_hub_file, is_remote, reading


class Entry(NamedTuple):
    location: str
    kind: Literal["file", "folder", "other"]
    size: int
    # Changes whenever the file is written.
    version: str
    # The same for every link to it.
    identity: Hashable


def joined(folder: str, relative: str) -> str:
    if not is_remote(folder):
        return os.path.abspath(os.path.join(folder, relative))
    protocol, _, path = folder.partition("://")
    return f"{protocol}://{posixpath.normpath(posixpath.join(path, relative))}"


def entry_at(location: str) -> Entry:
    if not is_remote(location):
        return _local(os.path.abspath(location))
    if is_hub_file(location) and _hub_is_offline() and (copy := hub_copy(location)).is_file():
        return Entry(location, "file", copy.stat().st_size, "", location)
    return _remote(location, _ask(location, "info"))


def entries_in(folder: str) -> dict[str, Entry]:
    """By name, in order."""
    with reading(folder):
        if not is_remote(folder):
            return {name: _local_or_broken(joined(folder, name)) for name in sorted(os.listdir(folder))}
        # Some stores list a marker for the folder itself.
        listed = [info for info in _ask(folder, "ls", detail=True) if not _is_at(info, folder)]
        named = {posixpath.basename(info["name"].rstrip("/")): info for info in listed}
        return {name: _remote(joined(folder, name), named[name]) for name in sorted(named)}


def _local(path: str) -> Entry:
    status = os.stat(path)
    kinds: dict[int, Literal["file", "folder"]] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}
    identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
    kind = kinds.get(stat.S_IFMT(status.st_mode)) or "other"
    return Entry(path, kind, status.st_size, str(status.st_mtime_ns), identity)


def _local_or_broken(path: str) -> Entry:
    """A link to nothing is an error only once it is to be read."""
    try:
        return _local(path)
    except OSError:
        return Entry(path, "file", 0, "", path)


def _remote(location: str, info: dict[str, Any]) -> Entry:
    version = next((str(info[key]) for key in ("blob_id", "ETag", "etag", "mtime") if info.get(key)), "")
    kind: Literal["file", "folder"] = "folder" if info["type"] == "directory" else "file"
    return Entry(location, kind, info["size"] or 0, version, location)


def _is_at(info: dict[str, Any], location: str) -> bool:
    return bool(info["name"].split("://")[-1].strip("/") == location.partition("://")[2].strip("/"))


def _ask(location: str, method: str, **options: Any) -> Any:
    system, path = file_system(location)
    if not location.startswith("hf://"):
        return getattr(system, method)(path, **options)
    from curate.base.fetching.hub import ask_hub

    return ask_hub(location, lambda: getattr(system, method)(path, **options))


def _hub_is_offline() -> bool:
    from huggingface_hub import constants

    return constants.HF_HUB_OFFLINE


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
