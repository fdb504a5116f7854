"""From files, folders, globs, addresses and run folders to a list of sources."""

import glob
import hashlib
import json
import os
import posixpath
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from curate.base.console import warn
from curate.base.errors import CurateError
from curate.corpus.formats import format_in, split_name, unknown_format
from curate.corpus.source import Source
from curate.corpus.streams import file_system, is_remote, open_raw, reading

# What tools leave beside their data.
_CLUTTER = re.compile(
    r"[._].*|~\$.*|(readme|licen[cs]e|notice|changelog|(md5|sha\d*)sums?)(\.(txt|rst|html))?|.*\.(md|crc|lock|py)"
    r"|(dataset_infos?|dataset_dict|state|manifest)\.json|.*-multistream-index.*|.*\.rejected\.jsonl",
    re.IGNORECASE,
)
_HASH_WHOLE_UP_TO = 1 << 30


class _File(NamedTuple):
    location: str
    size: int
    # Changes whenever the file is written.
    version: str
    # The folder that its name is taken from.
    root: str
    # Named by the user, not just found in a folder.
    asked_for: bool


class Found(NamedTuple):
    sources: list[Source]
    # What a run folder among the inputs says its text column is.
    text_column: str | None = None
    is_stream: bool = False


def find_sources(inputs: Sequence[str | Path]) -> Found:
    given = [str(item).removeprefix("file://") for item in inputs]
    if not given:
        raise CurateError("There is no input. Name a file, a folder, or - for a pipe.")
    if any(map(_is_pipe, given)):
        if len(given) > 1:
            raise CurateError(
                "A pipe can't be read along with other inputs. Join them with cat, or save it first."
            )
        return Found([Source("stdin", given[0], "jsonl", None, 0, "pipe")], is_stream=True)
    files: dict[str, _File] = {}
    text_column = None
    for item in given:
        with reading(item):
            manifest = _finished_run(item)
            found = list(
                _run_files(item, manifest) if manifest else _remote(item) if is_remote(item) else _local(item)
            )
        if not found:
            raise CurateError(f"{item} holds no corpus files. Check the path.")
        text_column = text_column or (manifest or {}).get("text_column")
        files |= {file.location: file for file in found if file.location not in files}
    sources = list(_sources(list(files.values())))
    if not sources:
        raise CurateError(f"{', '.join(given)} holds no files in a format that curate reads. Check the path.")
    return Found(sources, text_column)


def _sources(files: list[_File]) -> Iterator[Source]:
    shared = posixpath.commonpath([_as_path(file.root) for file in files])
    hash_whole = sum(file.size for file in files) <= _HASH_WHOLE_UP_TO
    skipped = []
    for file in files:
        name = posixpath.relpath(_as_path(file.location), shared)
        with reading(file.location if is_remote(file.location) else name):
            format = format_in(name, file.location)
            if format:
                yield Source(
                    name,
                    file.location,
                    format,
                    split_name(name)[2],
                    file.size,
                    _fingerprint(file, hash_whole),
                )
            elif file.asked_for:
                raise unknown_format(name)
            else:
                skipped.append(name)
    if skipped and len(skipped) < len(files):
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        warn(f"Left out {', '.join(skipped[:3])}{more}: not in a format that curate reads.")


def _fingerprint(file: _File, hash_whole: bool) -> str:
    """The content's hash or, where that would take long, the size and the time of the last change."""
    if hash_whole and not (is_remote(file.location) and file.version):
        with open_raw(file.location) as content:
            return str(hashlib.file_digest(content, "sha256").hexdigest())  # type: ignore[call-overload]
    return f"{file.size}-{file.version}"


def _as_path(location: str) -> str:
    return "/" + location.replace("://", "/").replace(os.sep, "/").lstrip("/")


def _is_pipe(item: str) -> bool:
    if item in ("-", "/dev/stdin"):
        return True
    return os.path.exists(item) and stat.S_ISFIFO(os.stat(item).st_mode)


def _manifest(folder: str) -> dict[str, Any] | None:
    try:
        content = json.loads(Path(folder, "manifest.json").read_bytes())
    except (OSError, ValueError):
        return None
    return content if isinstance(content, dict) and {"format_version", "finished"} <= content.keys() else None


def _finished_run(item: str) -> dict[str, Any] | None:
    """The manifest, if `item` is a run folder. An unfinished run is refused, and so is its data folder."""
    manifest = _manifest(item)
    folder = Path(os.path.abspath(item))
    owner = manifest or (_manifest(str(folder.parent)) if folder.name == "data" else None)
    if owner and not owner["finished"]:
        raise CurateError(
            f"{item} is from an unfinished run. Run the command that began it again, to finish it."
        )
    return manifest


def _run_files(folder: str, manifest: dict[str, Any]) -> Iterator[_File]:
    paths = [
        os.path.abspath(Path(folder, name)) for name in (manifest.get("output") or {}).get("files") or ()
    ]
    if not paths:
        raise CurateError(
            f"{folder} is a run that wrote no corpus there. Write one with: curate apply {folder} -o OUT"
        )
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    for path in paths:
        with reading(path):
            yield _local_file(path, root, asked_for=True)


def _local_file(path: str, root: str, asked_for: bool) -> _File:
    status = os.stat(path)
    return _File(
        os.path.abspath(path), status.st_size, str(status.st_mtime_ns), os.path.abspath(root), asked_for
    )


def _local(item: str) -> Iterator[_File]:
    item = os.path.expanduser(item)
    if os.path.isdir(item):
        yield from _walk(item, item)
    elif os.path.exists(item) or not glob.has_magic(item):
        yield _local_file(item, os.path.dirname(item), asked_for=True)
    else:
        matches, root = sorted(glob.glob(item, recursive=True)), _before_wildcards(item)
        if not matches:
            raise CurateError(f"No file matches {item}. Check the pattern.")
        for match in matches:
            if os.path.isdir(match):
                yield from _walk(match, root)
            elif not _CLUTTER.fullmatch(os.path.basename(match)):
                yield _local_file(match, root, asked_for=False)


def _walk(folder: str, root: str, above: frozenset[str] = frozenset()) -> Iterator[_File]:
    """Leaves out earlier runs' folders, which hold the same documents again."""
    real = os.path.realpath(folder)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name) if real not in above else ():
        if _CLUTTER.fullmatch(entry.name):
            continue
        if not entry.is_dir():
            with reading(entry.path):
                yield _local_file(entry.path, root, asked_for=False)
        elif not _manifest(entry.path):
            yield from _walk(entry.path, root, above | {real})


def _before_wildcards(pattern: str) -> str:
    return os.path.dirname(re.split(r"[*?[]", pattern)[0])


def _remote(item: str) -> Iterator[_File]:
    protocol = item.partition("://")[0]
    system, item = file_system(protocol), item.rstrip("/")
    if glob.has_magic(item):
        entries, root = system.glob(item, detail=True), _before_wildcards(item)
    elif (info := system.info(item))["type"] == "directory":
        entries, root = system.find(item, detail=True), item
    else:
        entries, root = {item: info}, posixpath.dirname(item)
    for path, info in sorted(entries.items()):
        location = path if is_remote(path) else f"{protocol}://{path.lstrip('/')}"
        parts = posixpath.relpath(_as_path(location), _as_path(root)).split("/")
        if info["type"] == "file" and (location == item or not any(map(_CLUTTER.fullmatch, parts))):
            version = next(
                (str(info[key]) for key in ("blob_id", "ETag", "etag", "mtime") if info.get(key)), ""
            )
            yield _File(location, info["size"] or 0, version, root, asked_for=location == item)
