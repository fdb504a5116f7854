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
os.environ["AWS_SESSION_TOKEN"] = "the node's own"
cluster = Cluster()
try:
    small = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 100 << 20}
    cluster.add_node(include_dashboard=False, num_gpus=1, **small)
    second = cluster.add_node(**small)
    driver = os.environ | {"RAY_ADDRESS": cluster.address, "AWS_SECRET_ACCESS_KEY": "the-drivers-key"}
    del driver["AWS_SESSION_TOKEN"]
    Path("driver/hub").mkdir(parents=True)
    Path("driver/hub/token").write_text("logged-in")
    own = {"AWS_ENDPOINT_URL": "http://127.0.0.1:9000", "HF_HOME": "hub", "UNRELATED": "1"}
    subprocess.run([sys.executable, "-m", "tests.run.ray_driver"], env=driver | own, cwd="driver", check=True)
    command = [sys.executable, "-m", "curate", *sys.argv[1:], "-o", "on-ray", "--executor", "ray"]
    run = subprocess.Popen(command, env=driver)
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
