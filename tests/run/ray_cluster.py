"""Run inside a loopback-only network namespace: start two Ray nodes, run curate, and kill one node part-way."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from ray.cluster_utils import Cluster

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
cluster = Cluster()
try:
    small = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 100 << 20}
    cluster.add_node(include_dashboard=False, **small)
    second = cluster.add_node(**small)
    command = [sys.executable, "-m", "curate", *sys.argv[1:], "-o", "on-ray", "--executor", "ray"]
    run = subprocess.Popen(command, env=os.environ | {"RAY_ADDRESS": cluster.address})
    raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)

    def busy():
        """Ray names a worker process after the task that it is running."""
        with suppress(psutil.Error):
            return any("_call" in "".join(child.cmdline()) for child in raylet.children(recursive=True))

    while run.poll() is None and not (list(Path("on-ray").glob(".work/done/part*")) and busy()):
        time.sleep(0.01)
    cluster.remove_node(second, allow_graceful=False)
    print("killed mid-run" if run.poll() is None else "too late")
    sys.exit(run.wait())
finally:
    cluster.shutdown()
