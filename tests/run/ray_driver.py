"""Run by ray_cluster.py, in a folder and with variables that the cluster's nodes were not started with."""

import json
from pathlib import Path

from curate.run.workers.needs import Needs
from curate.run.workers.ray_workers import ray_workers
from tests.run.probe_worker import Probe

NAMES = ["AWS_ENDPOINT_URL", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "HF_TOKEN", "HF_HOME", "UNRELATED"]

Path("model.txt").write_text("weights")
with ray_workers(Probe, lambda _: None, Needs(), None) as workers:
    seen = dict(zip(NAMES, workers.map("variable", NAMES, 1), strict=True))
    seen["relative"] = next(workers.map("file", ["model.txt"], 1))
with ray_workers(Probe, lambda _: None, Needs(gpu=True), None) as workers:
    seen["gpus"] = [workers.count, *workers.map("variable", ["CUDA_VISIBLE_DEVICES"], 1)]
Path("seen.json").write_text(json.dumps(seen))
