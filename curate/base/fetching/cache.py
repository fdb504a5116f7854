"""Folders in the user's cache that are built once, and built again if they are damaged."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.base.paths import cache_dir

_RECORD = "contents.json"


def cached_folder(name: str, build: Callable[[Path], None], megabytes: int) -> Path:
    """The folder `name` in the cache, which one process fills with `build` while the others wait.

    A whole folder is only read, so the cache may be a read-only copy.
    """
    folder = cache_dir() / name
    if not _is_whole(folder):
        with writing_to_cache(folder, megabytes):
            if not _is_whole(folder):
                _rebuild(folder, build)
    return folder


@contextmanager
def writing_to_cache(path: Path, megabytes: int) -> Iterator[None]:
    """Hold the lock on `path`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            yield
    except OSError as error:
        raise CurateError(
            f"{path} is missing or damaged, and can't be written ({error.strerror or error}). "
            f"Set CURATE_CACHE to a folder with {megabytes} MB free."
        ) from error


def _rebuild(folder: Path, build: Callable[[Path], None]) -> None:
    draft = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        build(draft)
        record = {
            path.relative_to(draft).as_posix(): (status.st_size, status.st_mtime_ns, file_sha256(path))
            for path in draft.rglob("*")
            if path.is_file() and (status := path.stat())
        }
        (draft / _RECORD).write_text(json.dumps(record), encoding="utf-8")
        if folder.exists():
            shutil.rmtree(folder)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _is_whole(folder: Path) -> bool:
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        return all(_is_as_recorded(folder / name, *facts) for name, facts in record.items())
    except (OSError, ValueError, TypeError, AttributeError):
        return False


def _is_as_recorded(path: Path, size: int, written: int, sha256: str) -> bool:
    """Only a file that was written or copied since is read. Its time is then set back, to spare the next look."""
    status = path.stat()
    if status.st_size != size:
        return False
    if status.st_mtime_ns != written:
        if file_sha256(path) != sha256:
            return False
        with suppress(OSError):
            os.utime(path, ns=(written, written))
    return True
