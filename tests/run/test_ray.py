import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from curate.base.paths import cache_dir


def test_nodes_act_as_the_driver_would_and_one_may_be_killed(ok, corpora, tmp_path):
    pytest.importorskip("ray")
    # Ray probes outside addresses as it starts, so it gets no network but loopback.
    if (
        not (shutil.which("unshare") and shutil.which("ip"))
        or subprocess.run(["unshare", "-n", "true"]).returncode
    ):
        pytest.skip("needs the right to make a network namespace")
    command = ("rg", "--group", "female", corpora.large_shards(files=100, documents=10))
    ok(*command, "-o", "local", "--workers", 1)
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            ["unshare", "-n", sys.executable, Path(__file__).with_name("ray_cluster.py"), *command],
            env={name: value for name, value in os.environ.items() if name != "HF_TOKEN"}
            | {
                "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
                "RAY_USAGE_STATS_ENABLED": "0",
                "RAY_TMPDIR": scratch,
                "HOME": scratch,
                "PYTHONPATH": str(Path(__file__).parents[2]),
                "CURATE_CACHE": str(cache_dir()),
            },
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=400,
        )
    assert (done.returncode, "killed mid-run" in done.stdout) == (0, True), done.stderr
    assert corpora.snapshot("on-ray") == corpora.snapshot("local")
    assert not any(
        b"the-drivers-key" in file.read_bytes() for file in tmp_path.glob("on-ray/**/*.*") if file.is_file()
    )
    assert json.loads((tmp_path / "driver/seen.json").read_bytes()) == {
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9000",
        "AWS_SECRET_ACCESS_KEY": "the-drivers-key",
        "AWS_SESSION_TOKEN": None,
        "HF_TOKEN": "logged-in",
        "HF_HOME": "hub",
        "UNRELATED": None,
        "relative": "weights",
        "gpus": [1, "0"],
    }
