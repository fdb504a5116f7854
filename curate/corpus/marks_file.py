"""The file of marks that a reader saves from a report."""

from dataclasses import dataclass, fields
from pathlib import Path

from curate.base.errors import CurateError
from curate.base.files import read_versioned

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Mark:
    """A reader's verdict on the edit of one sentence. `wrong=False` means read, and found right."""

    text: str
    wrong: bool
    group: str | None = None
    method: str | None = None
    reason: str | None = None
    score: float | None = None
    sample: str | None = None
    source: str | None = None
    row: int | None = None
    title: str | None = None


def read_marks(path: Path) -> list[Mark]:
    entries = read_versioned(path, "a marks file saved from report.html", FORMAT_VERSION).get("marks")
    if not isinstance(entries, list):
        raise CurateError(f"{path} has no list of marks. Give the file that report.html saves.")
    for number, entry in enumerate(entries, 1):
        if not (
            isinstance(entry, dict)
            and isinstance(entry.get("text"), str)
            and isinstance(entry.get("wrong"), bool)
        ):
            raise CurateError(
                f'{path}: mark {number} needs a "text" and a "wrong" of true or false. Correct it.'
            )
    return [Mark(**{field.name: entry.get(field.name) for field in fields(Mark)}) for entry in entries]
