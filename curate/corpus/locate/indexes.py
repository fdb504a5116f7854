"""What a folder says of itself: which of its files hold the data, and in which splits."""

import glob
import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from curate.base.errors import CurateError
from curate.base.run_marker import MANIFEST, manifest_of_run
from curate.corpus.locate.listing import Entry, entries_in, joined, matches, parsed
from curate.corpus.locate.splits import SPLIT_NAME
from curate.corpus.source import TRAIN
from curate.corpus.streams import open_raw, reading

Entries = Mapping[str, Entry]
# For each listed path, its split if the index gives one.
Listed = dict[str, str | None]

_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "_spark_metadata": "a Spark streaming"}
_ICEBERG_LOG = re.compile(r"v?\d+.*\.metadata\.json")
_PART_OF_A_WHOLE = re.compile(r"/(data(/[^/]+)?|[^/]+=[^/]*)$")
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)
# A data file can have an index's name.
_LARGEST_INDEX_BYTES = 1 << 28


def owners_of(folder: str) -> Iterator[tuple[str, Entries]]:
    """The folder, then those above it that it may be a part of, as data/, lang=en/ or a saved split is."""
    yield folder, (entries := entries_in(folder))
    while "state.json" in entries or _PART_OF_A_WHOLE.search(folder.split("://")[-1].replace(os.sep, "/")):
        if (above := joined(folder, "..")) == folder:
            return
        try:
            folder, entries = above, entries_in(above)
        except CurateError:
            # One may be allowed to read a folder, and not the one above it.
            return
        yield folder, entries


def refuse_table(folder: str, entries: Entries) -> None:
    """Such a table keeps deleted and replaced rows in its files."""
    logs = {log: kind for log, kind in _TABLE_LOGS.items() if log in entries}
    metadata = entries.get("metadata")
    if metadata and metadata.kind == "folder" and any(map(_ICEBERG_LOG.match, entries_in(metadata.location))):
        logs["metadata"] = "an Iceberg"
    for log, kind in logs.items():
        raise CurateError(
            f"{folder} is {kind} table, and curate does not read its log ({log}), which says which rows are "
            "current. Export the table as plain Parquet, and give that."
        )


def run_manifest(entries: Entries) -> dict[str, Any] | None:
    """If the folder is a run's. A manifest that can't be read is given as an empty one."""
    return manifest_of_run(_content(entries.get(MANIFEST)), entries.__contains__)


def run_files(manifest: Mapping[str, Any]) -> Listed:
    output = manifest.get("output") or {}
    splits = {path: split for split, paths in (output.get("splits") or {}).items() for path in paths}
    return {path: splits.get(path) for path in output.get("files") or ()}


def listed_by_index(entries: Entries, paths: Sequence[str]) -> tuple[str, Listed] | None:
    """The name of the folder's index, if it has one, and which of `paths` it lists."""
    if manifest := run_manifest(entries):
        return MANIFEST, run_files(manifest)
    if isinstance(splits := _json(entries.get("dataset_dict.json")).get("splits"), list):
        _require(splits, entries, "dataset_dict.json")
        tops = {path: path.partition("/")[0] for path in paths}
        index = entries["dataset_dict.json"]
        return "dataset_dict.json", {path: _split(top, index) for path, top in tops.items() if top in splits}
    if isinstance(files := _json(entries.get("state.json")).get("_data_files"), list):
        names = [str(file.get("filename") if isinstance(file, dict) else file) for file in files]
        _require(names, entries, "state.json")
        return "state.json", dict.fromkeys(names)
    listed = _by_card(entries, paths)
    return ("README.md", listed) if listed else None


def _require(names: Sequence[Any], entries: Entries, index: str) -> None:
    for name in map(str, names):
        if name not in entries:
            raise CurateError(
                f"{entries[index].location} lists {name}, which is missing. Copy or save the data set again."
            )


def _split(name: object, index: Entry) -> str:
    if not re.fullmatch(SPLIT_NAME, str(name)):
        raise CurateError(f"{index.location} has a split named {name!r}. Name it with letters, digits and _.")
    return str(name)


def _by_card(entries: Entries, paths: Sequence[str]) -> Listed | None:
    """The default config's files or, if it has none of `paths`, those of all configs."""
    card = entries.get("README.md")
    header = _FRONT_MATTER.match(_content(card).decode("utf-8-sig", "replace"))
    if not card or not header or not re.search(r"^configs\s*:", header[1], re.MULTILINE):
        return None
    import yaml

    try:
        configs = yaml.safe_load(header[1])["configs"] or []
        defaults = [c for c in configs if c.get("default") or c.get("config_name", "default") == "default"]
        choices = [[pair for config in some for pair in _globs(config)] for some in (defaults, configs)]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise CurateError(
            f"{card.location} has configs that can't be read ({' '.join(str(error).split())[:100]}). "
            "Correct them, or name the data files."
        ) from error
    for globs in choices:
        listed: Listed = {}
        # A file that two splits list is held out, so train goes first.
        for split, text in sorted(globs, key=lambda pair: pair[0] not in (TRAIN, None)):
            pattern, name = parsed(text), None if split is None else _split(split, card)
            listed |= {path: name for path in paths if matches(path, pattern)}
        if listed:
            return listed
    return None


def _globs(config: dict[str, Any]) -> Iterator[tuple[str | None, str]]:
    files = config.get("data_files")
    if files is None:
        files = {None: "**"}
    elif isinstance(files, str) or all(isinstance(item, str) for item in files):
        files = files if isinstance(files, dict) else {TRAIN: files}
    else:
        files = {item["split"]: item["path"] for item in files}
    folder = glob.escape(config.get("data_dir") or "")
    for split, globs in files.items():
        for text in [globs] if isinstance(globs, str) else globs:
            yield split, posixpath.join(folder, text)


def _content(entry: Entry | None) -> bytes:
    if entry is None or entry.kind != "file" or not 0 < entry.size <= _LARGEST_INDEX_BYTES:
        return b""
    with reading(entry.location), open_raw(entry.location) as file:
        return file.read()


def _json(entry: Entry | None) -> dict[str, Any]:
    try:
        content = json.loads(_content(entry))
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}
