"""Fingerprints that audits, repairs and studies store, to recognise work that is already done.

The spelling is a stored format: changing it would disown every finished folder. So it takes plain values
alone, and no name of a class or a field reaches it unless a `Record` states that name.
"""

from collections.abc import Mapping
from pathlib import PurePath

from curate.base.hashing import seeded_hash


class Record:
    """Named values. `kind`, the names and their order are part of the stored format."""

    def __init__(self, kind: str, /, **values: object) -> None:
        self.kind, self.values = kind, values


def fingerprint(value: object) -> str:
    return f"{seeded_hash(0, spelled(value).encode('ascii', 'backslashreplace').decode()):016x}"


def spelled(value: object) -> str:
    """`value` as Python's literals write it."""
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    if isinstance(value, Record):
        return f"{value.kind}({', '.join(f'{name}={spelled(own)}' for name, own in value.values.items())})"
    if isinstance(value, PurePath):
        return f"PosixPath({spelled(value.as_posix())})"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{spelled(key)}: {spelled(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))}{',' * (len(value) == 1)})"
    raise TypeError(f"A {type(value).__name__} has no stored spelling. Give it as a Record.")
