"""The files that a folder or a glob stands for, by one rule at every depth, and what it leaves out."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from curate.corpus.formats.recognise import split_name
from curate.corpus.formats.table import is_data_suffix
from curate.corpus.locate.indexes import listed_by_index, refuse_table, run_manifest
from curate.corpus.locate.listing import EVERYTHING, Entry, Pattern, entries_in, steps

# What people and tools leave beside data.
_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|notice|changelog|citation|authors|requirements)(\.(txt|rst|html))?"
    r"|(readme|licen[cs]e)[-_].*\.txt|(.*[-_.])?(md5|sha\d+|check)sums?(\.txt)?|(.*\.)?(md5|sha\d+)(\.txt)?"
    r"|~\$.*|.*\.(md|lock|py)|(state|manifest|dataset_dict)\.json|.*\.rejected\.jsonl"
    r"|.*-multistream-index.*|(.*-)?(dump(status|runinfo|specialfiles)|siteinfo2?-namespaces(v2)?)\..*",
    re.IGNORECASE,
)
# What never holds documents, and so goes unmentioned.
_MARKERS = re.compile(r"dataset_infos?\.json|_SUCCESS|_(common_)?metadata|\._.*|\.git|__MACOSX|lost\+found")


class Hit(NamedTuple):
    # From the folder that was walked.
    path: str
    entry: Entry
    split: str | None = None


# For each location, why it is not read.
LeftOut = dict[str, str]


def walk(folder: Entry, pattern: Pattern, left_out: LeftOut) -> list[Hit]:
    return _visit(folder, {pattern}, left_out, frozenset())


def _visit(folder: Entry, patterns: set[Pattern], left_out: LeftOut, above: frozenset[Hashable]) -> list[Hit]:
    entries = entries_in(folder.location)
    if above and run_manifest(entries) is not None:
        left_out[folder.location] = "an earlier run"
        return []
    hits, above = [], above | {folder.identity}
    for name, entry in entries.items():
        ways = [(part, rest) for part, rest in steps(patterns, name) if entry.kind == "folder" or not rest]
        if not ways or _is_marker(name, entry) or entry.identity in above:
            continue
        if reason := _reason_to_leave(name, entry, [part for part, _ in ways]):
            left_out[entry.location] = reason
        elif entry.kind == "folder":
            inside = _visit(entry, {rest or EVERYTHING for _, rest in ways}, left_out, above)
            hits += [hit._replace(path=f"{name}/{hit.path}") for hit in inside]
        else:
            hits.append(Hit(name, entry))
    if hits:
        refuse_table(folder.location, entries)
    if not (index := listed_by_index(entries, [hit.path for hit in hits])):
        return hits
    name, listed = index
    left_out.pop(entries[name].location, None)
    left_out |= {hit.entry.location: f"not listed in {name}" for hit in hits if hit.path not in listed}
    return [hit._replace(split=listed[hit.path] or hit.split) for hit in hits if hit.path in listed]


def _is_marker(name: str, entry: Entry) -> bool:
    is_bare = name[0] == "." and entry.kind == "file" and not is_data_suffix(split_name(name)[1])
    return is_bare or bool(_MARKERS.fullmatch(name))


def _reason_to_leave(name: str, entry: Entry, parts: list[str]) -> str | None:
    """`parts` are those of a glob that match the name. One that spells the name out asks for it."""
    is_partition = entry.kind == "folder" and name[0] == "_" and "=" in name
    if name[0] in "._" and not is_partition and not any(part[0] == name[0] for part in parts):
        return "hidden by a leading . or _"
    if entry.kind == "other":
        return "not a regular file"
    if entry.kind == "file" and _NOT_DATA.fullmatch(name) and name not in parts:
        return "not data, by its name (give it as an input to read it)"
    return None
