"""Taking an output folder for one job: is it free, ours, or someone else's?

Each kind of result has a marker, a JSON file that shows that curate wrote the files beside it.
"""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from curate.base.errors import CurateError

LOCK = ".curate.lock"


@dataclass(frozen=True)
class FolderKind:
    """One kind of result, such as a study."""

    # As a message names it: "a study".
    name: str
    marker: str
    # Keys that the marker always has. A user's file of the same name lacks them.
    keys: tuple[str, ...] = ("format_version",)
    # The other files that it writes, if it may stand beside a user's. None: it needs a folder to itself.
    files: tuple[str, ...] | None = None

    def marker_from(self, content: bytes) -> dict[str, Any] | None:
        try:
            stored = json.loads(content)
        except ValueError:
            return None
        return stored if isinstance(stored, dict) and stored.keys() >= set(self.keys) else None

    def marker_in(self, folder: str | Path) -> dict[str, Any] | None:
        """The marker's content, if `folder` holds a result of this kind."""
        try:
            return self.marker_from(Path(folder, self.marker).read_bytes())
        except OSError:
            return None

    def check(self, folder: Path, overwrite: bool = False) -> dict[str, Any] | None:
        """The marker's content, or None if `folder` is free. Refuses a folder that is someone else's.

        `overwrite` lets a kind that stands beside a user's files replace those that have its names.
        """
        if folder.is_file():
            raise CurateError(f"{folder} is a file, and {self.name} needs a folder. Choose another -o.")
        if (stored := self.marker_in(folder)) is not None:
            return stored
        if self.files is None:
            if (folder / self.marker).exists():
                raise CurateError(
                    f"{folder / self.marker} is damaged, or curate did not write it. "
                    "Restore it, or choose another -o."
                )
            if any(not path.name.startswith(".") for path in folder.glob("*")):
                raise CurateError(f"{folder} holds something other than {self.name}. Choose another -o.")
        elif not overwrite:
            for path in filter(Path.exists, (folder / name for name in (self.marker, *self.files))):
                raise CurateError(f"{path} was not written by curate. Choose another -o, or add --overwrite.")
        return None

    @contextmanager
    def claim(self, folder: Path, overwrite: bool = False) -> Iterator[dict[str, Any] | None]:
        """`check` the folder, make it, and keep other processes out of it while the block runs."""
        self.check(folder, overwrite)
        made = [place for place in (folder, *folder.parents) if not place.exists()]
        with ExitStack() as stack:
            stack.callback(_remove_if_empty, made)
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                # Fail now, and not after hours of work.
                tempfile.TemporaryFile(dir=folder).close()
                stack.callback(take_lock(folder / LOCK, folder).release)
            stack.callback(_remove_lock, folder / LOCK)
            yield self.check(folder, overwrite)


def take_lock(path: Path, folder: Path) -> filelock.BaseFileLock:
    """A lock on `folder`, until it is released or its process dies."""
    lock = filelock.FileLock(path, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise CurateError(
            f"{folder} is being written by another curate process. Wait for it to end, or choose another -o."
        ) from error
    return lock


def is_same_job(
    folder: Path, what: str, stored: Mapping[str, Any], wanted: Mapping[str, Any], overwrite: bool
) -> bool:
    """Whether the `stored` settings are the `wanted` ones. Without `overwrite`, they must be."""
    as_stored = json.loads(json.dumps(wanted))
    changed = [key.replace("_", " ") for key, value in as_stored.items() if stored.get(key) != value]
    if changed and not overwrite:
        raise another_job(f"{folder} holds {what} with other settings ({', '.join(changed)})")
    return not changed


def another_job(obstacle: str) -> CurateError:
    return CurateError(f"{obstacle}. Choose another -o, or add --overwrite.")


@contextmanager
def writing(folder: Path, cure: str = "Mend that, or choose another -o.") -> Iterator[None]:
    """Turns a full disk or a lack of permission into a one-line error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CurateError(f"{folder} can't be written ({error.strerror or error}). {cure}") from error


def delete_files(folder: Path, names: Iterable[str | Path]) -> None:
    """Delete these files, and the subfolders of `folder` that held nothing else."""
    paths = [folder / name for name in names]
    for path in paths:
        path.unlink(missing_ok=True)
    remove_emptied(folder, paths)


def remove_emptied(root: Path, deleted: Iterable[Path]) -> None:
    _remove_if_empty({folder for path in deleted for folder in path.parents if root in folder.parents})


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _remove_lock(path: Path) -> None:
    # Windows can't delete an open file. There, filelock deletes it on release.
    with suppress(OSError):
        path.unlink()
