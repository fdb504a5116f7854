"""How many workers a job gets, and which GPU each sees."""

import time

import pytest

from curate.base import machine
from curate.run.job import Job, Step
from curate.run.workers import needs
from curate.run.workers.needs import Needs
from curate.run.workers.processes import Processes
from tests.run.probe_worker import Probe

GB = 1 << 30


def dg(**settings):
    return Step("dg", "muslim", settings)


@pytest.mark.parametrize(
    ("steps", "cores", "memory", "workers"),
    [
        ([dg()], 2, 256 * GB, 2),
        ([Step("rg", "female")], 64, 8 * GB, 15),
        ([dg(detector="lexical")], 64, 8 * GB, 15),
        ([dg()], 64, 8 * GB, 8),
        ([dg(detector="my-folder")], 64, 8 * GB, 5),
        ([dg(), dg()], 64, 8 * GB, 5),
        ([dg()], 64, GB // 2, 1),
        ([dg(device="cuda")], 64, 256 * GB, 3),
    ],
)
def test_the_default_count_fits_cores_memory_and_gpus(monkeypatch, steps, cores, memory, workers):
    monkeypatch.setattr(needs, "usable_cores", lambda: cores)
    monkeypatch.setattr(needs, "usable_memory", lambda: memory)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    assert Needs.of(Job(["in.jsonl"], steps)).workers_here() == workers


@pytest.mark.parametrize(
    ("given", "gpus"), [("2, 0", ["2", "0"]), ("", []), ("-1", []), ("1,-1,2", ["1"]), ("GPU-ab", ["GPU-ab"])]
)
def test_only_the_gpus_given_to_the_job_are_used(monkeypatch, given, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", given)
    assert machine.visible_gpus() == gpus


def test_otherwise_the_driver_lists_them(monkeypatch, tmp_path):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert machine.visible_gpus() == []
    listing = (
        "GPU 0: A100 (UUID: GPU-a1)\n  MIG 3g.20gb Device 0: (UUID: MIG-m1)\n"
        "  MIG 3g.20gb Device 1: (UUID: MIG-m2)\nGPU 1: A100 (UUID: GPU-b2)"
    )
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert machine.visible_gpus() == ["MIG-m1", "MIG-m2", "GPU-b2"]


def test_each_worker_sees_a_gpu_of_its_own():
    seen, end = set(), time.monotonic() + 120
    with Processes(Probe, 2, lambda _: None, ["4", "7"]) as workers:
        while len(seen) < 2 and time.monotonic() < end:
            seen |= set(workers.map("variable", ["CUDA_VISIBLE_DEVICES"] * 8, 8))
    assert seen == {"4", "7"}
