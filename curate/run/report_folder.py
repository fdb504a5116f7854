"""Where `curate report` may write."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from curate.base.errors import CurateError
from curate.run.written import REPORT_FORMS, RUN_REPORT_TABLES, report_files
from curate.store.folder import REPORT, is_run

_FILES = (*REPORT_FORMS, *RUN_REPORT_TABLES, "report.vocabulary.csv", "report.detector.csv")


def check_report_folder(folder: Path, inputs: Sequence[str], overwrite: bool) -> None:
    """An earlier report may be replaced, since it can be made again. A run's own may not."""
    if folder.is_file():
        raise CurateError(f"{folder} is a file, and a report needs a folder. Choose another -o.")
    if is_run(folder):
        raise CurateError(f"{folder} is a run folder, which keeps its own report. Choose another -o.")
    found = [folder / name for name in _FILES if (folder / name).exists()]
    for path in map(Path, inputs):
        if any(path.resolve() == file.resolve() for file in found):
            raise CurateError(f"The report in {folder} would overwrite the input {path}. Choose another -o.")
        if path.is_dir() and not is_run(path) and folder.resolve().is_relative_to(path.resolve()):
            raise CurateError(f"The output {folder} is inside the input {path}. Choose another -o.")
    own = _earlier_files(folder)
    for path in found:
        if path.name not in own and not overwrite:
            raise CurateError(f"{path} was not written by curate. Choose another -o, or add --overwrite.")


@contextmanager
def writing_report(folder: Path) -> Iterator[None]:
    """Clears the tables of an earlier report, which this one might not have."""
    try:
        for name in set(_earlier_files(folder)) - set(REPORT_FORMS):
            (folder / name).unlink(missing_ok=True)
        yield
    except OSError as error:
        raise CurateError(
            f"{folder} can't be written ({error.strerror or error}). Mend that, or choose another -o."
        ) from error


def _earlier_files(folder: Path) -> list[str]:
    """A report's own content says which tables were written beside it."""
    if not holds_report(folder):
        return []
    try:
        return report_files(json.loads((folder / REPORT).read_bytes()))
    except (KeyError, TypeError):
        return list(REPORT_FORMS)


def holds_report(folder: Path) -> bool:
    try:
        return {"format_version", "kind", "findings"} <= set(
            json.loads((folder / "report.json").read_bytes())
        )
    except (OSError, ValueError, TypeError):
        return False
