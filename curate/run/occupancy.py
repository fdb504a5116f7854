"""What an output already holds, and what may be done about it. Only a run's own files are ever deleted."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from curate.base.errors import CurateError
from curate.base.files import PARTIAL_SUFFIX
from curate.corpus.corpus import Corpus
from curate.run.destination import WORK, Destination
from curate.store.folder import DATA, EDITS, FIELDS, PLAN_TABLES, REJECTED, REMOVED, SCORES
from curate.store.lexicon import LEXICON
from curate.store.manifest import MANIFEST, Manifest

Verdict = Literal["start", "resume", "finished", "replace"]

_TABLES = (EDITS, FIELDS, REMOVED, SCORES)
_PARTS = "part-[0-9]*-[0-9]*.*"
_RESULTS = (
    "report.json",
    "report.html",
    "report.csv",
    "report.*.csv",
    PLAN_TABLES,
    "README.md",
    REJECTED,
    LEXICON,
)


def protect_input(corpus: Corpus, inputs: list[str], destination: Destination) -> None:
    """Refuse an output that is an input, holds one, or would be read as one."""
    for place in filter(None, (destination.corpus, destination.run)):
        for source in corpus.sources:
            path = Path(source.location)
            if path.is_file() and (
                path.resolve().is_relative_to(place) or (place.is_file() and place.samefile(path))
            ):
                raise CurateError(
                    f"The output {_named(place)} would overwrite the input {source.name}. Choose another -o."
                )
        for folder in map(Path, inputs):
            # A run folder is passed over when the folder around it is read; a bare corpus is not.
            if (
                folder.is_dir()
                and place.is_relative_to(folder.resolve())
                and not place.is_relative_to(destination.run)
            ):
                raise CurateError(
                    f"The output {_named(place)} is inside the input {folder}. Choose another -o."
                )


def judge(destination: Destination, wanted: Manifest, overwrite: bool) -> Verdict:
    """Looks, and changes nothing."""
    found = _manifest_in(destination)
    obstacle = _obstacle(destination, found, wanted)
    if found and not obstacle and not (overwrite and found.finished):
        return "finished" if found.finished else "resume"
    if obstacle and not overwrite:
        raise CurateError(f"{obstacle}. Choose another -o, or add --overwrite.")
    own = set(_files_of(destination.run, found)) if found else set()
    for path in _files_of(destination.run, wanted):
        if path not in own and not (destination.kind == "file" and path == destination.corpus):
            raise CurateError(
                f"{_named(path)} was not written by a run, and this one would replace it. "
                "Move it, or choose another -o."
            )
    return "replace" if found else "start"


def clear(destination: Destination) -> None:
    """Delete the run that is there, in an order that leaves nothing that looks finished if it is cut short."""
    run, old = destination.run, Manifest.load(destination.run)
    for entry in (run / WORK).glob("*"):
        if entry.name != "locks":
            shutil.rmtree(entry)
    replace(old, finished=False).save(run)
    sweep(run, old)
    for path in _files_of(run, old):
        # A corpus that the old run wrote somewhere else is not this job's output, and may be its input.
        if path.is_relative_to(run) or (destination.corpus and path.is_relative_to(destination.corpus)):
            path.unlink()
    for folder in (DATA, *_TABLES):
        for empty, _, _ in os.walk(run / folder, topdown=False):
            with suppress(OSError):
                os.rmdir(empty)


def sweep(run: Path, manifest: Manifest) -> None:
    """Delete the half-written files that killed processes left."""
    corpus = run / (manifest.output.path or DATA)
    folders = {
        run,
        corpus,
        *(run / name for name in _TABLES),
        *((run / name).parent for name in manifest.output.files),
    }
    for folder in folders:
        name = corpus.name if manifest.output.kind == "file" and folder == corpus.parent else "*"
        for path in folder.glob(f".{name}.*{PARTIAL_SUFFIX}"):
            path.unlink(missing_ok=True)


def _manifest_in(destination: Destination) -> Manifest | None:
    if destination.run.is_file():
        raise CurateError(f"{destination.shown} is a file, and a run needs a folder. Choose another -o.")
    return Manifest.load(destination.run) if (destination.run / MANIFEST).exists() else None


def _obstacle(destination: Destination, found: Manifest | None, wanted: Manifest) -> str | None:
    """Why the output is not simply this job's own, begun or finished."""
    shown = destination.shown
    if found is None:
        taken = next(
            (place for place in (destination.run, destination.corpus) if place and _occupied(place)), None
        )
        return f"{_named(taken)} already holds something else" if taken else None
    if differences := found.differences(wanted):
        return f"{shown} holds another run: {'; '.join(differences[:3])}"
    if wanted.output.kind == "stdout" or wanted.inputs == ["-"]:
        return f"{shown} holds an earlier run, and one on a pipe can't resume"
    if not found.finished and found.curate_version != wanted.curate_version:
        return f"{shown} was begun by curate {found.curate_version}, which alone can finish it"
    missing = [
        name for name in found.output.files if found.finished and not (destination.run / name).exists()
    ]
    return f"{shown} has lost its file {missing[0]}" if missing else None


def _occupied(place: Path) -> bool:
    if not place.is_dir():
        return place.exists()
    return any(entry.name != WORK and entry.suffix != PARTIAL_SUFFIX for entry in place.iterdir())


def _files_of(run: Path, manifest: Manifest) -> Iterator[Path]:
    """The files now there that the run of `manifest` writes, but for the manifest itself."""
    found = {
        path
        for pattern in (*_RESULTS, *(f"{name}/{_PARTS}" for name in _TABLES))
        for path in run.glob(pattern)
    }
    found.update(run / name for name in manifest.output.files)
    if manifest.output.kind == "folder" and manifest.output.path:
        found.update((run / manifest.output.path).glob(_PARTS))
    return iter(sorted({Path(os.path.normpath(path)) for path in found if path.exists()}))


def _named(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
