"""What an output already holds, and what may be done about it. Only a run's own files are ever deleted."""

from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Literal

from curate.base.errors import CurateError
from curate.base.files import PARTIAL_SUFFIX
from curate.corpus.corpus import Corpus
from curate.store.folder import CARD, REPORT, RunFolder
from curate.store.manifest import FORMAT_VERSION, MANIFEST, Manifest
from curate.store.undo import check_restorable
from curate.store.writing.destination import WORK, Destination
from curate.store.writing.own_files import REPORT_FORMS, clear_work, files_of, remove_emptied, sweep, work_of

Verdict = Literal["start", "resume", "finished", "replace"]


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
    replaces = overwrite and found and found.finished
    obstacle = None if replaces else _obstacle(destination, found, wanted)
    if found and not obstacle and not replaces:
        return "finished" if found.finished else "resume"
    if obstacle and not overwrite:
        raise CurateError(f"{obstacle}. Choose another -o, or add --overwrite.")
    run = destination.run
    own = {*files_of(run, found), *work_of(run, found)} if found else set()
    for path in sorted({*files_of(run, wanted), *work_of(run, wanted)}):
        if path not in own and not (destination.kind == "file" and path == destination.corpus):
            raise CurateError(
                f"{_named(path)} was not written by a run, and this one would replace it. "
                "Move it, or choose another -o."
            )
    return "replace" if found else "start"


def clear(destination: Destination) -> None:
    """Delete the run that is there, in an order that leaves nothing that looks finished if it is cut short."""
    run, old = destination.run, Manifest.load(destination.run)
    # A corpus that the old run wrote somewhere else is not this job's output, and may be its input.
    places = list(filter(None, (run, destination.corpus)))
    files = [path for path in files_of(run, old) if any(map(path.is_relative_to, places))]
    clear_work(run, old, locks_too=False)
    replace(old, finished=False).save(run)
    sweep(run, old)
    for path in files:
        path.unlink()
    for place in places:
        remove_emptied(place, files)


def unfinishable(found: Manifest, version: str) -> str | None:
    if found.format_version < FORMAT_VERSION:
        return "was begun by an earlier release, whose unfinished work this one can't go on with"
    if found.curate_version != version:
        return f"was begun by curate {found.curate_version}, which alone can finish it"
    return None


def _manifest_in(destination: Destination) -> Manifest | None:
    if destination.run.is_file():
        raise CurateError(f"{destination.shown} is a file, and a run needs a folder. Choose another -o.")
    return Manifest.load(destination.shown) if (destination.run / MANIFEST).exists() else None


def _obstacle(destination: Destination, found: Manifest | None, wanted: Manifest) -> str | None:
    """Why the output is not simply this job's own, begun or finished."""
    shown = destination.shown
    if found is None:
        taken = next(
            (place for place in (destination.run, destination.corpus) if place and _occupied(place)), None
        )
        return f"{_named(taken)} already holds something else" if taken else None
    if not found.finished and (reason := unfinishable(found, wanted.curate_version)):
        return f"{shown} {reason}"
    if differences := found.differences(wanted):
        return f"{shown} holds another run: {'; '.join(differences[:3])}"
    if wanted.output.kind == "stdout" or wanted.inputs == ["-"]:
        return f"{shown} holds an earlier run, and one on a pipe can't resume"
    if not found.finished and found.shards != wanted.shards:
        return f"{shown} was begun with its input cut into other shards"
    fault = _damage(RunFolder(shown, found)) if found.finished else None
    return fault and f"{shown} is no longer whole: {fault}"


def _damage(run: RunFolder) -> str | None:
    manifest = run.manifest
    # People write in the card and the report's tables, which nothing reads again.
    for name in manifest.checksums or (*REPORT_FORMS, CARD):
        is_for_people = name == CARD or (name.startswith("report.") and name != REPORT)
        if manifest.checksums and not is_for_people:
            fault = run.altered([name])
        elif not (path := run.path / name).is_file():
            fault = f"{path} is missing"
        else:
            fault = None if path.stat().st_size else f"{path} was emptied"
        if fault:
            return fault
    if not manifest.checksums:
        try:
            check_restorable(run)
            deque(run.ledger(), 0)
        except CurateError:
            return "its corpus or its ledger has changed"
    return None


def _occupied(place: Path) -> bool:
    if not place.is_dir():
        return place.exists()
    return any(entry.name != WORK and entry.suffix != PARTIAL_SUFFIX for entry in place.iterdir())


def _named(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
