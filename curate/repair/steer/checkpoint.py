"""The state of a steer's training, saved now and then so that it can resume."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors
from safetensors.torch import save

from curate.base.files import replacing

_SECONDS_BETWEEN = 20


class Checkpoint:
    """Keeps an optimiser of one tensor in `path`, and restores it from there if `key` is the same."""

    def __init__(self, path: Path | None, key: str, optimiser: Any) -> None:
        self._path, self._key, self._optimiser = path, key, optimiser
        [self._weights] = optimiser.param_groups[0]["params"]
        self.losses: list[float] = []
        self.seconds = 0.0
        if path:
            # One that is missing, damaged or from another training is no more than a lost start.
            with suppress(OSError, KeyError, ValueError, TypeError, safetensors.SafetensorError):
                self._restore(path)
        self._stepped = self._saved = time.perf_counter()

    def add(self, loss: float) -> None:
        """Note one more step."""
        now = time.perf_counter()
        self.losses.append(loss)
        self.seconds, self._stepped = self.seconds + now - self._stepped, now
        if self._path and now - self._saved >= _SECONDS_BETWEEN:
            tensors = {"weights": self._weights.detach(), **self._optimiser.state[self._weights]}
            with replacing(self._path) as partial:
                partial.write_bytes(save(tensors, {self._key: json.dumps([self.losses, self.seconds])}))
            self._saved = now

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    def _restore(self, path: Path) -> None:
        with safetensors.safe_open(path, "pt") as file:
            losses, seconds = json.loads(file.metadata()[self._key])
            state = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        self._weights.detach().copy_(state.pop("weights"))
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": {0: state}})
        self.losses, self.seconds = losses, seconds
