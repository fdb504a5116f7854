"""Stages of encoder training, each kept in the cache so that an interrupted or altered recipe resumes."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from curate.base.console import say
from curate.base.files import replacing
from curate.base.paths import cache_dir
from curate.detect.pretrained import Weights
from curate.detect.training.examples import Examples
from curate.detect.training.fit_encoder import Schedule, fit_encoder
from curate.detect.training.network import Tunable


def mean_weights(trained: Sequence[Weights]) -> Weights:
    return {name: np.mean([weights[name] for weights in trained], axis=0) for name in trained[0]}


class Stages:
    """`origin` names the weights that `network` starts with; a checkpoint is named by all that led to it."""

    def __init__(self, network: Tunable, origin: str) -> None:
        self._network, self._history = network, origin

    def run(self, examples: Examples, schedule: Schedule) -> None:
        lesson = (list(map(tuple, examples.rows)), examples.questions, examples.shares.tobytes())
        self._history = hashlib.sha256(repr((self._history, schedule, lesson)).encode()).hexdigest()
        checkpoint = cache_dir() / "detector-training" / f"{self._history[:24]}.safetensors"
        if checkpoint.exists():
            say(f"The stage on {len(examples):,} rows was trained before: reusing {checkpoint}")
            self._network.load_state_dict(load_file(checkpoint))
            return
        say(f"Training the encoder on {len(examples):,} rows")
        torch.manual_seed(schedule.seed)
        fit_encoder(self._network, examples, schedule)
        with replacing(checkpoint) as partial:
            save_file(self._network.state_dict(), partial)

    def average(self, examples: Examples, branches: Sequence[Schedule]) -> None:
        """Runs each branch from the present weights, and goes on from their mean."""
        history, start, trained = self._history, self.weights(), []
        for schedule in branches:
            self._history = history
            self._network.load(start)
            self.run(examples, schedule)
            trained.append(self.weights())
        self._history = repr((history, list(branches)))
        self._network.load(mean_weights(trained))

    def weights(self) -> Weights:
        return {name: tensor.numpy().copy() for name, tensor in self._network.state_dict().items()}
