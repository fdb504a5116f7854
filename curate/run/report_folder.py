"""Where `curate report` may write."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from curate.base.errors import CurateError
from curate.run.profile import is_run

_FILES = ("report.json", "report.html", "report.csv", "report.*.csv")


def check_report_folder(folder: Path, inputs: Sequence[str], overwrite: bool) -> None:
    """An earlier report may be replaced, since it can be made again. A run's own may not."""
    if folder.is_file():
        raise CurateError(f"{folder} is a file, and a report needs a folder. Choose another -o.")
    if is_run(folder):
        raise CurateError(f"{folder} is a run folder, which keeps its own report. Choose another -o.")
    found = _report_files(folder)
    for path in map(Path, inputs):
        if any(path.resolve() == file.resolve() for file in found):
            raise CurateError(f"The report in {folder} would overwrite the input {path}. Choose another -o.")
        if path.is_dir() and not is_run(path) and folder.resolve().is_relative_to(path.resolve()):
            raise CurateError(f"The output {folder} is inside the input {path}. Choose another -o.")
    if found and not overwrite and not holds_report(folder):
        raise CurateError(f"{found[0]} was not written by curate. Choose another -o, or add --overwrite.")


@contextmanager
def writing_report(folder: Path) -> Iterator[None]:
    """Clears the tables of an earlier report, which this one might not have."""
    try:
        for stale in folder.glob("report.*.csv"):
            stale.unlink()
        yield
    except OSError as error:
        raise CurateError(
            f"{folder} can't be written ({error.strerror or error}). Mend that, or choose another -o."
        ) from error


def _report_files(folder: Path) -> list[Path]:
    return [path for pattern in _FILES for path in folder.glob(pattern)]


def holds_report(folder: Path) -> bool:
    try:
        return {"format_version", "kind", "findings"} <= set(
            json.loads((folder / "report.json").read_bytes())
        )
    except (OSError, ValueError, TypeError):
        return False
