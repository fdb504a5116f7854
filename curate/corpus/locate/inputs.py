"""From files, folders, globs, addresses and run folders to a list of sources."""

import glob
import hashlib
import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from curate.base.console import say, warn
from curate.base.errors import CurateError
from curate.corpus.formats.recognise import format_in, split_name, unknown_format
from curate.corpus.formats.table import JSONL, is_data_suffix
from curate.corpus.locate.indexes import (
    Listed,
    listed_by_index,
    owners_of,
    refuse_table,
    run_files,
    run_manifest,
)
from curate.corpus.locate.listing import EVERYTHING, Entry, Pattern, entries_in, entry_at, joined, parsed
from curate.corpus.locate.splits import splits_by_name, splits_of_shards
from curate.corpus.locate.walk import LeftOut, walk
from curate.corpus.partitions import partitions_of
from curate.corpus.source import TRAIN, Source
from curate.corpus.streams import hub_copy, is_hub_file, is_remote, open_raw, reading

_HASH_WHOLE_UP_TO = 1 << 30
_MOST_NAMED = 10
_UNKNOWN_FORMAT = "not in a format that curate reads"


class Found(NamedTuple):
    sources: list[Source]
    # What a run folder among the inputs says its text column is.
    text_column: str | list[str] | None = None
    is_stream: bool = False


class _Input(NamedTuple):
    given: str
    # The folder that its files' names start from.
    root: str
    # What to walk the root for or, if that is empty, the files that it names.
    pattern: Pattern = ()
    files: Listed | None = None
    text_column: str | list[str] | None = None


class _File(NamedTuple):
    entry: Entry
    origin: _Input
    split: str | None


def find_sources(inputs: Sequence[str | Path], recorded: Sequence[Mapping[str, Any]] | None = None) -> Found:
    """With `recorded`, a manifest's sources, the files that the run read are found, by whatever rules it had."""
    given = [str(item).removeprefix("file://") for item in inputs]
    if not given:
        raise CurateError("There is no input. Name a file, a folder, or - for a pipe.")
    if any(map(_is_pipe, given)):
        if len(given) > 1:
            raise CurateError(
                "A pipe can't be read along with other inputs. Join them with cat, or save it first."
            )
        return Found([Source("stdin", given[0], JSONL, None, 0, "pipe")], is_stream=True)
    resolved = list(map(_resolved, given))
    shared = posixpath.commonpath([_as_path(item.root) for item in resolved])
    if recorded is None:
        sources = _discovered(resolved, shared)
    else:
        sources = [_as_recorded(record, resolved, shared) for record in recorded]
    return Found(sources, next((item.text_column for item in resolved if item.text_column), None))


def _is_pipe(item: str) -> bool:
    if item in ("-", "/dev/stdin"):
        return True
    return os.path.exists(item) and stat.S_ISFIFO(os.stat(item).st_mode)


def _resolved(given: str) -> _Input:
    item = given.rstrip("/") if is_remote(given) else os.path.expanduser(given)
    is_web_address = item.startswith(("http://", "https://")) and "*" not in item
    if glob.has_magic(item) and not is_web_address and not os.path.exists(item):
        item = item.replace(os.sep, "/")
        start = re.split(r"[*?[]", item)[0].rfind("/") + 1
        if item[:start].endswith("://"):
            raise CurateError(f"{given} has a wildcard before its first folder. Spell that part out.")
        return _Input(given, joined(item[:start], "."), parsed(item[start:]))
    with reading(given):
        entry = entry_at(item)
    if entry.kind != "folder":
        return _Input(given, _parent(entry.location), files={entry.location: None})
    if (manifest := run_manifest(entries_in(entry.location))) is None:
        return _Input(given, entry.location, EVERYTHING)
    _refuse_unfinished(given, manifest)
    files = {joined(entry.location, path): split for path, split in run_files(manifest).items()}
    if not files:
        raise CurateError(
            f"{given} is a run that wrote no corpus there. Write one with: curate apply {given} -o OUT"
        )
    first = next(iter(files))
    shared = posixpath.commonpath([_as_path(_parent(location)) for location in files])
    root = joined(first, posixpath.relpath(shared, _as_path(first)))
    return _Input(given, root, files=files, text_column=manifest.get("text_column"))


def _refuse_unfinished(given: str, manifest: Mapping[str, Any] | None) -> None:
    if manifest == {}:
        raise CurateError(
            f"{given} is from a run whose manifest.json is damaged. Restore it, or make the run again."
        )
    if manifest and not manifest["finished"]:
        raise CurateError(
            f"{given} is from an unfinished run. Run the command that began it again, to finish it."
        )


def _discovered(inputs: list[_Input], shared: str) -> list[Source]:
    left_out: LeftOut = {}
    files = _each_once([file for item in inputs for file in _files_of(item, left_out, shared)], left_out)
    hash_whole = sum(file.entry.size for file in files) <= _HASH_WHOLE_UP_TO
    readable = []
    for file in files:
        name, asked_for = _name(file.entry.location, shared), not file.origin.pattern
        if (asked_for or _worth_a_look(file.entry)) and (source := _source(name, file.entry, hash_whole)):
            readable.append((file, source))
        elif asked_for:
            raise unknown_format(name)
        else:
            left_out[file.entry.location] = _UNKNOWN_FORMAT
    if not readable:
        given = ", ".join(item.given for item in inputs)
        notes = " ".join(_notes(left_out, shared))
        raise CurateError(f"{given} holds no files in a format that curate reads. {notes} Check the path.")
    for note in _notes(left_out, shared):
        (warn if _UNKNOWN_FORMAT in note else say)(note)
    names = [source.name for _, source in readable]
    splits = _splits([file for file, _ in readable], names)
    with reading(inputs[0].given):
        partitions = partitions_of(names)
    return [
        replace(source, split=split, partition=partition)
        for (_, source), split, partition in zip(readable, splits, partitions, strict=True)
    ]


def _files_of(item: _Input, left_out: LeftOut, shared: str) -> Iterator[_File]:
    for location, split in (item.files or {}).items():
        with reading(location):
            yield _File(entry_at(location), item, split)
    if not item.pattern:
        return
    with reading(item.root):
        root = entry_at(item.root)
    owners = dict(owners_of(item.root))
    for folder, entries in owners.items():
        refuse_table(folder, entries)
        _refuse_unfinished(item.given, run_manifest(entries))
    own: LeftOut = {}
    hits = walk(root, item.pattern, own)
    if not hits:
        is_folder = item.pattern == EVERYTHING
        fault = f"{item.given} holds no corpus files." if is_folder else f"No file matches {item.given}."
        raise CurateError(
            " ".join((fault, *_notes(own, shared), f"Check the {'path' if is_folder else 'pattern'}."))
        )
    left_out |= own
    splits: Listed = {}
    for folder, entries in list(owners.items())[1:]:
        paths = {_name(hit.entry.location, _as_path(folder)): hit.path for hit in hits}
        # What the index says of other parts of its data set is no concern here.
        with suppress(CurateError):
            _, listed = listed_by_index(entries, list(paths)) or ("", {})
            splits |= {paths[path]: split for path, split in listed.items() if path in paths}
    yield from (_File(hit.entry, item, splits.get(hit.path) or hit.split) for hit in hits)


def _each_once(files: list[_File], left_out: LeftOut) -> list[_File]:
    """In their order. Of several ways to one file, its own path wins over a link."""

    def is_link(file: _File) -> bool:
        location, root = file.entry.location, file.origin.root
        if is_remote(location):
            return False
        return os.path.realpath(location) != joined(os.path.realpath(root), os.path.relpath(location, root))

    ways: dict[Hashable, list[_File]] = defaultdict(list)
    for file in files:
        ways[file.entry.identity].append(file)
    kept = []
    for same in ways.values():
        kept.append(min(same, key=is_link) if len(same) > 1 else same[0])
        left_out |= {file.entry.location: "the same file as another input" for file in same}
        del left_out[kept[-1].entry.location]
    return kept


def _worth_a_look(entry: Entry) -> bool:
    """A file on the Hub is downloaded whole, so there its name must allow that it is data."""
    suffix = split_name(posixpath.basename(entry.location))[1].partition("-")[0]
    return not is_hub_file(entry.location) or is_data_suffix(suffix) or not suffix.isalpha()


def _source(name: str, entry: Entry, hash_whole: bool) -> Source | None:
    """Its fingerprint is the content's hash or, where that would take long, the size and the version."""
    location = entry.location
    with reading(location if is_remote(location) else name):
        if is_hub_file(location) and hub_copy(location).stat().st_size != entry.size:
            hub_copy(location, again=True)
        if not (format := format_in(name, location)):
            return None
        fingerprint = f"{entry.size}-{entry.version}"
        if hash_whole and not (is_remote(location) and entry.version):
            with open_raw(location) as content:
                fingerprint = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
    return Source(name, location, format, split_name(name)[2], entry.size, fingerprint)


def _splits(files: list[_File], names: list[str]) -> list[str | None]:
    """None for all, unless some file is outside train."""
    if len(files) == 1 and not files[0].origin.pattern:
        by_name = splits_of_shards(names)
    elif None in (by_name := splits_by_name(names)):
        # Then the folders above the inputs, such as /home/dev, are not about splits.
        by_name = splits_by_name(list(map(_path_in_input, files, names)))
    splits = [file.split or split for file, split in zip(files, by_name, strict=True)]
    if set(splits) <= {TRAIN, None}:
        return [None] * len(files)
    if loose := [name for name, split in zip(names, splits, strict=True) if not split]:
        held_out = [
            f"{name} ({split})"
            for name, split in zip(names, splits, strict=True)
            if split not in (TRAIN, None)
        ]
        say(f"Kept apart from train: {_some(held_out)}. In no split, and so in train: {_some(loose)}.")
    return [split or TRAIN for split in splits]


def _path_in_input(file: _File, name: str) -> str:
    """The end of `name`, from the folder that the user named."""
    depth = _name(file.entry.location, _as_path(file.origin.root)).count("/") + 1
    return "/".join(name.split("/")[-depth - bool(file.origin.pattern) :])


def _as_recorded(record: Mapping[str, Any], inputs: list[_Input], shared: str) -> Source:
    name = record["name"]
    below = {
        item.root: posixpath.relpath(posixpath.join(shared, name), _as_path(item.root)) for item in inputs
    }
    location = joined(*min(below.items(), key=lambda pair: pair[1].count("../")))
    with reading(location):
        source = _source(name, entry_at(location), hash_whole="-" not in record["fingerprint"])
    if not source:
        raise unknown_format(name)
    partition = tuple((column, value) for column, value in record.get("partition") or ())
    return replace(source, split=record.get("split"), partition=partition)


def _notes(left_out: LeftOut, shared: str) -> Iterator[str]:
    for reason in dict.fromkeys(left_out.values()):
        yield f"Left out {_some(_name(place, shared) for place, why in left_out.items() if why == reason)}: {reason}."


def _some(names: Iterable[str]) -> str:
    every = list(names)
    more = len(every) - _MOST_NAMED
    return ", ".join(every[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _name(location: str, shared: str) -> str:
    return posixpath.relpath(_as_path(location), shared)


def _parent(location: str) -> str:
    return joined(location, "..")


def _as_path(location: str) -> str:
    return "/" + location.replace("://", "/").replace(os.sep, "/").lstrip("/")
