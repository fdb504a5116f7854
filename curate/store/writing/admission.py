"""Who may write a run folder, and what becomes of what it holds. Only a run's own files are ever deleted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from filelock import BaseFileLock, FileLock

from curate.base.claim import another_job, remove_emptied, take_lock, writing
from curate.base.errors import CurateError
from curate.base.files import PARTIAL_SUFFIX
from curate.corpus.corpus import Corpus
from curate.store.manifest import FORMAT_VERSION, Manifest
from curate.store.names import MANIFEST, WORK
from curate.store.writing.destination import Destination
from curate.store.writing.own_files import LOCK_NAME, clear_work, files_of, sweep, work_of

if TYPE_CHECKING:
    from curate.store.folder import RunFolder

Verdict = Literal["start", "resume", "finished", "replace"]
_RESUME = "Mend that, then run the same command again: finished work is kept."


@dataclass(frozen=True)
class Share:
    """Part `index` of a job split `count` ways. Counting starts at 0."""

    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Share":
        index, _, count = text.partition("/")
        if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
            raise CurateError(
                f"--shard {text} is not I/N with I from 0 to N-1. For four parts, use 0/4 to 3/4."
            )
        return cls(int(index), int(count))


WHOLE = Share(0, 1)


@contextmanager
def claimed(run: "RunFolder", share: Share, overwrite: bool) -> Iterator[Verdict]:
    """Hold `share` of the folder, cleared and with its first manifest written if the job starts anew."""
    destination = run.destination
    # Judged before the lock too, so that a refusal or a finished run leaves no trace.
    if _judge(run, overwrite) == "finished":
        clear_work(destination.run, run.manifest, locks_too=True)
        yield "finished"
        return
    with _setting_up(destination):
        verdict = _judge(run, overwrite)
        if verdict in ("start", "replace"):
            with _holding(destination, _lock(destination, WHOLE)):
                if verdict == "replace":
                    _clear(destination)
                run.manifest.save(destination.run)
        lock = _lock(destination, share)
    with _holding(destination, lock):
        yield verdict


@contextmanager
def held(destination: Destination) -> Iterator[None]:
    """Hold the whole of a run that was begun earlier."""
    with _setting_up(destination):
        lock = _lock(destination, WHOLE)
    with _holding(destination, lock):
        yield


def _setting_up(destination: Destination) -> BaseFileLock:
    """One process at a time looks at the folder and takes its share."""
    with writing(destination.shown):
        destination.locks.mkdir(parents=True, exist_ok=True)
    return FileLock(destination.locks / "setup")


def _lock(destination: Destination, share: Share) -> BaseFileLock:
    """Refused if a live process holds this share, or any share of another split of the job."""
    for path in destination.locks.glob("*-of-*"):
        if LOCK_NAME.fullmatch(path.name) and not path.name.endswith(f"-of-{share.count}"):
            take_lock(path, destination.shown).release()
    return take_lock(destination.locks / f"{share.index}-of-{share.count}", destination.shown)


@contextmanager
def _holding(destination: Destination, lock: BaseFileLock) -> Iterator[None]:
    try:
        with writing(destination.shown, _RESUME):
            yield
    finally:
        lock.release()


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


def _judge(job: "RunFolder", overwrite: bool) -> Verdict:
    """Looks, and changes nothing."""
    destination, wanted = job.destination, job.manifest
    if destination.run.is_file():
        raise CurateError(f"{destination.shown} is a file, and a run needs a folder. Choose another -o.")
    earlier = job.stored()
    found = earlier.manifest if earlier else None
    replaces = overwrite and found and found.finished
    obstacle = None if replaces else _obstacle(destination, earlier, wanted)
    if found and not obstacle and not replaces:
        return "finished" if found.finished else "resume"
    if obstacle and not overwrite:
        raise another_job(obstacle)
    run = destination.run
    own = {*files_of(run, found), *work_of(run, found)} if found else set()
    needed = {*files_of(run, wanted), *work_of(run, wanted)}
    if not found and os.path.lexists(run / MANIFEST):
        needed.add(run / MANIFEST)
    for path in sorted(needed):
        if path not in own and not (destination.kind == "file" and path == destination.corpus):
            raise CurateError(
                f"{_named(path)} was not written by a run, and this one would replace it. "
                "Move it, or choose another -o."
            )
    return "replace" if found else "start"


def _clear(destination: Destination) -> None:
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


def _obstacle(destination: Destination, earlier: "RunFolder | None", wanted: Manifest) -> str | None:
    """Why the output is not simply this job's own, begun or finished."""
    shown = destination.shown
    if earlier is None:
        taken = next(
            (place for place in (destination.run, destination.corpus) if place and _occupied(place)), None
        )
        return f"{_named(taken)} already holds something else" if taken else None
    found = earlier.manifest
    if not found.finished and (reason := unfinishable(found, wanted.curate_version)):
        return f"{shown} {reason}"
    if differences := found.differences(wanted):
        return f"{shown} holds another run: {'; '.join(differences[:3])}"
    if wanted.output.kind == "stdout" or wanted.inputs == ["-"]:
        return f"{shown} holds an earlier run, and one on a pipe can't resume"
    if not found.finished and found.shards != wanted.shards:
        return f"{shown} was begun with its input cut into other shards"
    fault = earlier.damage() if found.finished else None
    return fault and f"{shown} is no longer whole: {fault}"


def _occupied(place: Path) -> bool:
    if not place.is_dir():
        return place.exists()
    return any(entry.name != WORK and entry.suffix != PARTIAL_SUFFIX for entry in place.iterdir())


def _named(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
