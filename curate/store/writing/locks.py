"""Who may work in a run folder. The operating system frees a lock when its process dies."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from curate.base.errors import CurateError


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
LOCK_NAME = re.compile(r"setup|\d+-of-\d+")


@contextmanager
def setting_up(locks: Path) -> Iterator[None]:
    """One process at a time looks at the folder and claims its share."""
    locks.mkdir(parents=True, exist_ok=True)
    with FileLock(locks / "setup"):
        yield


def claim(locks: Path, share: Share, run: Path) -> BaseFileLock:
    """Take `share`'s lock, unless a live process holds it or a share of another split. Call while `setting_up`."""
    own = FileLock(locks / f"{share.index}-of-{share.count}", timeout=0)
    try:
        for path in locks.glob("*-of-*"):
            if LOCK_NAME.fullmatch(path.name) and not path.name.endswith(f"-of-{share.count}"):
                with FileLock(path, timeout=0):
                    pass
        own.acquire()
    except Timeout as error:
        raise CurateError(
            f"{run} is being written by another curate process. Wait for it to end, or choose another output."
        ) from error
    return own
