"""What this process may use of the machine: cores and memory, within a container's or a batch job's limits."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Honours CPU affinity, a container's quota, and the 61 processes that Windows can wait for."""
    from loky import cpu_count

    return int(cpu_count())


def usable_memory() -> int:
    """Bytes: what the machine has to spare, or the limit of a container or a batch job if that is less."""
    import psutil

    return min([int(psutil.virtual_memory().available), *_memory_limits()])


def _memory_limits() -> Iterator[int]:
    """Those of this process's cgroup and the ones above it. Slurm sets its limit on the job, above the task."""
    memberships = _MEMBERSHIPS.read_bytes().decode(errors="replace") if _MEMBERSHIPS.exists() else ""
    for membership in memberships.splitlines():
        _, controllers, group = membership.split(":", 2)
        if not controllers:
            root, name = _CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            try:
                yield int((root / folder / name).read_bytes())
            except (OSError, ValueError):  # a container sees only its own level, and "max" is no limit
                continue
