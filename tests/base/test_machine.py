import os
import subprocess
import sys

import pytest

from curate.base import machine

MB = 1 << 20


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_job_pinned_to_one_core_has_one_core():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "from curate.base.machine import usable_cores; print(usable_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": 3 * MB}),
        (
            "0::/slurm/job_7/task_0",
            {"slurm/job_7/memory.max": 3 * MB, "slurm/job_7/task_0/memory.max": "max"},
        ),
        ("4:memory:/docker/abc\n1:cpu:/\n0::/", {"memory/memory.limit_in_bytes": 3 * MB}),
        (
            "4:memory:/job/task",
            {"memory/job/memory.limit_in_bytes": 3 * MB, "memory/job/task/memory.limit_in_bytes": 1 << 62},
        ),
    ],
    ids=["container", "slurm", "container-v1", "slurm-v1"],
)
def test_memory_is_the_tightest_limit_above_this_process(tmp_path, monkeypatch, membership, files):
    for name, content in {"self": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n", encoding="utf-8")
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "self")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    assert machine.usable_memory() == 3 * MB


def test_without_cgroups_memory_is_the_machines(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "absent")
    assert machine.usable_memory() > 100 * MB
