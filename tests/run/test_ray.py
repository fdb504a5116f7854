import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from curate.base.paths import cache_dir


def test_two_nodes_one_killed_give_the_local_result(ok, corpora, tmp_path):
    pytest.importorskip("ray")
    # Ray probes outside addresses as it starts, so it gets no network but loopback.
    if (
        not (shutil.which("unshare") and shutil.which("ip"))
        or subprocess.run(["unshare", "-n", "true"]).returncode
    ):
        pytest.skip("needs the right to make a network namespace")
    command = ("rg", "--group", "female", corpora.shards(files=100, documents=10))
    ok(*command, "-o", "local", "--workers", 1)
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            ["unshare", "-n", sys.executable, Path(__file__).with_name("ray_cluster.py"), *command],
            env=os.environ
            | {
                "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
                "RAY_USAGE_STATS_ENABLED": "0",
                "RAY_TMPDIR": scratch,
                "HOME": scratch,
                "CURATE_CACHE": str(cache_dir()),
            },
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=400,
        )
    assert (done.returncode, "killed mid-run" in done.stdout) == (0, True), done.stderr
    assert corpora.snapshot("on-ray") == corpora.snapshot("local")
