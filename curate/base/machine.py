"""What this process may use of the machine: cores, memory and GPUs, within a container's or a job's limits."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import takewhile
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


def visible_gpus() -> list[str]:
    """Each NVIDIA GPU, as `CUDA_VISIBLE_DEVICES` would name it. Asking opens no CUDA context."""
    if (given := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = (name.strip() for name in given.split(","))
        # CUDA reads the list up to the first entry that names no device, such as -1.
        return list(takewhile(re.compile(r"\d+|(GPU|MIG)-.+").fullmatch, names))
    if not (program := shutil.which("nvidia-smi")):
        return []
    listing = subprocess.run([program, "-L"], capture_output=True, encoding="utf-8", errors="replace").stdout
    # A GPU that is cut into MIG instances is followed by those, and can be used only through them.
    return re.findall(r"UUID: (MIG-[^)]+|GPU-[^)]+(?!\)\s+MIG))\)", listing)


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
