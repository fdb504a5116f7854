import errno
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from curate.base.claim import take_lock
from curate.run import shard
from curate.store.writing import parts

RG = ("rg", "--group", "female")


def start(tmp_path, *args):
    command = [sys.executable, "-m", "curate", *map(str, args)]
    return subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        # A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def once_under_way(process, run):
    """The process's children, as soon as it has finished one more shard."""
    markers = len(list(run.glob(".work/done/part*")))
    while len(list(run.glob(".work/done/part*"))) == markers:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    return psutil.Process(process.pid).children(recursive=True)


def assert_all_end(processes):
    _, alive = psutil.wait_procs(processes, timeout=0)
    for _ in range(600):
        try:
            if all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in alive):
                return
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    pytest.fail(f"still running: {alive}")


def test_a_kill_a_dead_worker_and_ctrl_c_each_leave_a_folder_that_resumes(ok, refused, corpora, tmp_path):
    command = (*RG, corpora.large_shards(files=90, documents=10), "-o", "out", "--workers", 2)

    process = start(tmp_path, *command)
    children = once_under_way(process, tmp_path / "out")
    process.kill()
    process.communicate()
    assert_all_end(children)
    assert "unfinished" in refused("undo", "out", "-o", "back.parquet")
    assert "unfinished" in refused(*RG, "out", "-o", "next")

    process = start(tmp_path, *command)
    children = once_under_way(process, tmp_path / "out")
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    errors = process.communicate()[1]
    assert (process.returncode, "worker process died" in errors, "Traceback" in errors) == (1, True, False)
    assert_all_end(children)

    process = start(tmp_path, *command)
    children = once_under_way(process, tmp_path / "out")
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert_all_end(children)

    assert "Resuming" in ok(*command[:-1], 1).err
    ok(*RG, "corpus", "-o", "unbroken", "--workers", 1)
    assert corpora.snapshot("out") == corpora.snapshot("unbroken")


@pytest.mark.parametrize("output", ["out", "out.jsonl"])
def test_a_full_disk_inside_one_large_shard_resumes_from_its_last_part(
    ok, refused, corpora, monkeypatch, output
):
    monkeypatch.setattr(shard, "CHUNKS_PER_PART", 1)
    original = corpora.parquet("in.parquet", [f"She won. {n} " + "x" * 1_100_000 for n in range(14)])
    written, write = [], parts.write_part

    def write_part(*arguments):
        written.append(arguments[3])
        if len(written) == 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(*arguments)

    monkeypatch.setattr(parts, "write_part", write_part)
    command = (*RG, "in.parquet", "-o", output, "--workers", 1)
    assert "No space left" in refused(*command)
    ok(*command)
    assert written[2] == written[3] != written[0]
    ok("undo", output, "-o", "back.parquet")
    assert corpora.table("back.parquet") == original


def test_the_parts_of_a_job_array_merge_into_an_ordinary_run(ok, refused, corpora):
    command = (*RG, corpora.large_shards(), "-o", "out")
    ok(*command, "--shard", "2/3")
    ok(*command, "--shard", "0/3")
    assert "2 of its 6 shards" in refused("merge", "out")
    ok(*command, "--shard", "1/3")
    ok("merge", "out")
    ok(*command[:-1], "whole")
    assert corpora.snapshot("out") == corpora.snapshot("whole")
    assert "survey" in refused("dedup", "corpus", "--shard", "0/3")


def test_only_other_parts_of_the_same_job_may_share_a_folder(ok, refused, corpora, tmp_path):
    command = (*RG, corpora.large_shards(), "-o", "out")
    ok(*command, "--shard", "0/3")
    held = take_lock(tmp_path / "out/.work/locks/1-of-3", tmp_path / "out")
    ok(*command, "--shard", "2/3")
    for other in (("--shard", "1/3"), ("--shard", "0/2"), (), ("--shard", "0/3", "--seed", 1, "--overwrite")):
        assert "another curate process" in refused(*command, *other)
    assert "another curate process" in refused("merge", "out")
    held.release()
    ok(*command)
