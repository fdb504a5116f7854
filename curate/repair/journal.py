"""Measurements that are kept as they are made, so that a stopped job goes on where it was."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from curate.audit.model.language_model import LanguageModel
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json
from curate.base.hashing import seeded_hash

FORMAT_VERSION = 1
_SETTINGS, _ENTRIES, _LOCK = "settings.json", "measurements.jsonl", ".lock"


class Journal:
    """Values by key. With no path, they last as long as the object."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._entries = _read(path) if path and path.exists() else {}
        self._used: set[str] = set()

    def get(self, key: str, measure: Callable[[], Any]) -> Any:
        """The stored value, or else what `measure` returns, as JSON reads it back."""
        if key not in self._entries:
            started = time.perf_counter()
            line = json.dumps({"key": key, "value": measure(), "seconds": time.perf_counter() - started})
            if self._path:
                with self._path.open("a", encoding="utf-8") as file:
                    file.write(line + "\n")
            self._entries[key] = json.loads(line)
        self._used.add(key)
        return self._entries[key]["value"]

    @property
    def seconds(self) -> float:
        """How long the values that were asked for took to measure, now or earlier."""
        return sum(self._entries[key]["seconds"] for key in self._used)


@contextmanager
def journal_in(folder: Path, settings: dict[str, Any], overwrite: bool = False) -> Iterator[Journal]:
    """Hold `folder` for measurements that depend on `settings` and on their keys alone."""
    if folder.is_file():
        raise CurateError(f"{folder} is a file, and this needs a folder. Choose another with -o.")
    if not (folder / _SETTINGS).exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise CurateError(f"{folder} holds something else. Choose another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise CurateError(f"Another process is writing to {folder}. Wait for it to end.") from error
    with lock:
        if changed := _changed(folder / _SETTINGS, json.loads(json.dumps(settings))):
            if not overwrite:
                raise CurateError(
                    f"{folder} holds measurements that differ in {', '.join(changed).replace('_', ' ')}. "
                    "Choose another folder with -o, or add --overwrite."
                )
            (folder / _ENTRIES).unlink(missing_ok=True)
        write_json(folder / _SETTINGS, {"format_version": FORMAT_VERSION, **settings})
        yield Journal(folder / _ENTRIES)


def fingerprint(value: object) -> str:
    return f"{seeded_hash(0, ascii(value)):016x}"


def weights_fingerprint(model: LanguageModel) -> str:
    """Reads both ends of every weight tensor, which any training moves."""
    flat = (weights.detach().flatten() for weights in model.network.parameters())
    return fingerprint([(weights[:16].tolist(), weights[-16:].tolist()) for weights in flat])


def _changed(path: Path, settings: dict[str, Any]) -> list[str]:
    stored = read_versioned(path, "a repair's settings", FORMAT_VERSION) if path.exists() else settings
    return [key for key, value in settings.items() if stored.get(key) != value]


def _read(path: Path) -> dict[str, dict[str, Any]]:
    content = path.read_bytes()
    whole = content[: content.rfind(b"\n") + 1]
    try:
        entries = {(entry := json.loads(line))["key"]: entry for line in whole.splitlines()}
    except (ValueError, KeyError, TypeError) as error:
        raise CurateError(f"{path} is damaged. Delete it to measure again.") from error
    # A kill can cut the last line short.
    with path.open("rb+") as file:
        file.truncate(len(whole))
    return entries
