"""The columns that folders such as lang=en/ stand for."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import pyarrow as pa

Partition = tuple[tuple[str, str | int | None], ...]

_FOLDER = re.compile(r"(?:^|(?<=/))[^/=]+=[^/]*(?=/)")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,9}")


def partitions_of(paths: Sequence[str]) -> list[Partition]:
    """For each path. As in Arrow a column holds int32 if it can, but not if that would turn 007 into 7."""
    folders = [_FOLDER.findall(path) for path in paths]
    pairs = {folder: _parsed(folder) for folder in {folder for own in folders for folder in own}}
    textual = {key for key, value in pairs.values() if value is not None and not _is_int32(value)}
    typed = {
        folder: (key, value if value is None or key in textual else int(value))
        for folder, (key, value) in pairs.items()
    }
    return [tuple(dict(typed[folder] for folder in own).items()) for own in folders]


def _parsed(folder: str) -> tuple[str, str | None]:
    from pyarrow.dataset import HivePartitioning, get_partition_keys

    key = unquote(folder.partition("=")[0])
    expression = HivePartitioning(pa.schema([(key, pa.string())])).parse(f"/{folder}/")
    return key, get_partition_keys(expression).get(key)


def _is_int32(value: str) -> bool:
    return bool(_INTEGER.fullmatch(value)) and -(2**31) <= int(value) < 2**31
