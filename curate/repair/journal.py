"""Measurements that are kept as they are made, so that a stopped job goes on where it was."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from curate.audit.fingerprints import fingerprint
from curate.audit.model.language_model import LanguageModel
from curate.base.claim import FolderKind, is_same_job
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json

FORMAT_VERSION = 1
_SETTINGS, _ENTRIES = "settings.json", "measurements.jsonl"
_FOLDER = FolderKind("a repair", _SETTINGS)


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
def journal_in(folder: Path, settings: Mapping[str, object], overwrite: bool = False) -> Iterator[Journal]:
    """Hold `folder` for measurements that depend on `settings` and on their keys alone."""
    with _FOLDER.claim(folder, overwrite) as marker:
        if marker:
            stored = read_versioned(folder / _SETTINGS, "a repair's settings", FORMAT_VERSION)
            if not is_same_job(folder, "measurements", stored, settings, overwrite):
                (folder / _ENTRIES).unlink(missing_ok=True)
        write_json(folder / _SETTINGS, {"format_version": FORMAT_VERSION, **settings})
        yield Journal(folder / _ENTRIES)


def model_settings(model: LanguageModel) -> dict[str, object]:
    """What measurements depend on in the model. Those that curate 0.1.0 made without BOS don't match."""
    start = {} if model.reads_plainly else {"start_token": model.start_token}
    return {"weights": weights_fingerprint(model), **start}


def weights_fingerprint(model: LanguageModel) -> str:
    """Reads both ends of every weight tensor, which any training moves."""
    flat = (weights.detach().flatten() for weights in model.network.parameters())
    return fingerprint([(weights[:16].tolist(), weights[-16:].tolist()) for weights in flat])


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
