"""Which files are a run's own. Nothing else is ever deleted or replaced."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from curate.base.claim import remove_emptied
from curate.base.files import PARTIAL_SUFFIX
from curate.base.traits import traits_of
from curate.store.manifest import Manifest
from curate.store.names import (
    CARD,
    DATA,
    EDITS,
    LEXICON,
    MANIFEST,
    REJECTED,
    REPORT_FORMS,
    RUN_REPORT_TABLES,
    TABLES,
    WORK,
    part_file,
    part_name,
)

LOCK_NAME = re.compile(r"setup|\d+-of-\d+")
_PART = r"part-\d{7}-\d{4,}"
_PARTIAL = re.compile(rf"\.(.+)\.\d+{re.escape(PARTIAL_SUFFIX)}")


def files_of(run: Path, manifest: Manifest) -> set[Path]:
    """The files now there that the run wrote or, if it is unfinished, may write; but for the manifest."""
    paths = _named(run, manifest)
    if not manifest.finished:
        paths |= {path for folder, name in _part_folders(run, manifest) for path in _parts(folder, name)}
    return {path for path in paths if os.path.lexists(path)}


def work_of(run: Path, manifest: Manifest) -> list[Path]:
    """What the run keeps under .work until it is finished, but for the locks."""
    work = run / WORK
    found: list[Path] = []
    suffixes = {"done": r"(\.last)?\.json", "rejected": r"\.jsonl"}
    if manifest.output.kind == "file":
        suffixes[DATA] = re.escape(f".{manifest.output.format}")
    for number, step in enumerate(manifest.steps):
        if traits_of(step).surveys:
            suffixes[f"survey-{number}"] = r"\.parquet"
            found += filter(Path.exists, (work / f"plan-{number}", work / f"plan-{number}.draft"))
    for folder, suffix in suffixes.items():
        found += _parts(work / folder, re.compile(_PART + suffix), partial_too=True)
    return found


def clear_work(run: Path, manifest: Manifest, *, locks_too: bool) -> None:
    paths = work_of(run, manifest)
    if locks_too:
        paths += _parts(run / WORK / "locks", LOCK_NAME)
    for path in paths:
        # Another part of a job array may be clearing up too, or holding a lock.
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    remove_emptied(run, [*paths, run / WORK / "locks" / "setup"])


def sweep(run: Path, manifest: Manifest) -> None:
    """Delete the half-written files that killed processes left."""
    named, parts = _named(run, manifest) | {run / MANIFEST}, dict(_part_folders(run, manifest))
    for folder in {path.parent for path in named} | parts.keys():
        for path in folder.glob(f".*{PARTIAL_SUFFIX}"):
            if (name := _whole_name(path)) != path.name and (
                folder / name in named or (folder in parts and parts[folder].fullmatch(name))
            ):
                path.unlink(missing_ok=True)


def _named(run: Path, manifest: Manifest) -> set[Path]:
    names = {*manifest.checksums, *manifest.output.files}
    # Format 1 lists only the corpus and the parts.
    if not (manifest.finished and manifest.checksums):
        names |= {*REPORT_FORMS, *RUN_REPORT_TABLES, CARD, *manifest.plan_tables()}
        if not manifest.finished or any(part.rejected_rows for part in manifest.parts):
            names.add(REJECTED)
        if manifest.format_version > 1:
            names.add(LEXICON)
        names |= set(manifest.table_files()) | {part_file(Path(), EDITS, part_name(0, 0)).as_posix()}
    return {Path(os.path.normpath(run / name)) for name in names}


def _part_folders(run: Path, manifest: Manifest) -> Iterator[tuple[Path, re.Pattern[str]]]:
    yield from ((run / table, re.compile(rf"{_PART}\.parquet")) for table in TABLES)
    output = manifest.output
    if output.kind == "folder" and output.path:
        corpus, name = Path(os.path.normpath(run / output.path)), _PART + re.escape(f".{output.format}")
        folders = [corpus / split for split in output.splits] if len(output.splits) > 1 else [corpus]
        yield from ((folder, re.compile(name)) for folder in folders)


def _parts(folder: Path, name: re.Pattern[str], partial_too: bool = False) -> list[Path]:
    return [
        path for path in folder.glob("*") if name.fullmatch(_whole_name(path) if partial_too else path.name)
    ]


def _whole_name(path: Path) -> str:
    """The name that a half-written file was to get."""
    return match[1] if (match := _PARTIAL.fullmatch(path.name)) else path.name
