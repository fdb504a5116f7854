"""Stages of encoder training, each kept in the cache so that an interrupted or altered recipe resumes."""

import hashlib
from collections.abc import Sequence

import torch
from safetensors.torch import load_file, save_file

from curate.base.console import say
from curate.base.files import replacing
from curate.base.paths import cache_dir
from curate.detect.training.examples import Examples
from curate.detect.training.fit_encoder import Schedule, fit_encoder
from curate.detect.training.network import Network


def run_stages(network: Network, stages: Sequence[tuple[Examples, Schedule]], origin: str) -> None:
    """`origin` names the weights that `network` starts with."""
    key = origin
    for number, (examples, schedule) in enumerate(stages, 1):
        key = hashlib.sha256(repr((key, schedule, list(map(tuple, examples.rows)))).encode()).hexdigest()
        checkpoint = cache_dir() / "detector-training" / f"{key[:24]}.safetensors"
        if checkpoint.exists():
            say(f"Stage {number} of {len(stages)} was trained before: reusing {checkpoint}")
            network.load_state_dict(load_file(checkpoint))
            continue
        say(f"Stage {number} of {len(stages)}: {len(examples):,} rows")
        torch.manual_seed(schedule.seed)
        fit_encoder(network, examples, schedule)
        with replacing(checkpoint) as partial:
            save_file(network.state_dict(), partial)
    network.eval()
