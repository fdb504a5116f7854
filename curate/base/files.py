"""Files that appear whole or not at all, and versioned JSON."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write; it becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


def read_versioned(path: Path, what: str, newest: int) -> dict[str, Any]:
    """A JSON object that curate stored, whose `format_version` is at most `newest`."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise CurateError(f"{path} can't be read ({error.strerror}). Give the path of {what}.") from error
    except ValueError as error:
        raise CurateError(f"{path} is not valid JSON ({error}). Restore it, or make it again.") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise CurateError(f"{path} has no format_version, so it is not {what}. Check the path.")
    if version > newest:
        raise CurateError(
            f"{path} has format {version}, and this curate reads up to {newest}. Upgrade curate."
        )
    return dict(content)
