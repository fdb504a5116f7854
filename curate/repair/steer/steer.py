"""A steer, its file, and the hook that applies it."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import safetensors
import torch
from safetensors.torch import save

from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.repair.families import Parts

FORMAT_VERSION = 1
EPSILON = 0.001
STRENGTH = 5.0
_METADATA = "curate.steer"


@dataclass(frozen=True, eq=False)
class Steer:
    """Turns the final hidden state h into h + EPSILON sum_k v_k h P_k Q_k^T.

    Part 0 leads from the unwanted texts to the wanted ones. Part 1 holds what the two have in common.
    """

    p: torch.Tensor  # part, width, rank
    q: torch.Tensor
    model: str = ""
    about: dict[str, Any] = field(default_factory=dict)
    values: tuple[float, float] = (STRENGTH, 1.0)

    def at(self, strength: float, common: float = 1.0) -> "Steer":
        """A negative strength leads toward the unwanted side."""
        if not math.isfinite(strength + common):
            raise CurateError(f"A strength of {strength} is not a finite number. Give one such as 5 or -2.5.")
        return replace(self, values=(strength, common))

    def shift(self) -> torch.Tensor:
        """The matrix W for which the steered state is h + h W."""
        return EPSILON * sum(v * p @ q.T for v, p, q in zip(self.values, self.p, self.q, strict=True))

    def check_fit(self, parts: Parts) -> None:
        if (width := parts.embeddings.shape[1]) != self.p.shape[1]:
            raise CurateError(
                f"The steer was made for {self.model}, of width {self.p.shape[1]}, and this model's width is "
                f"{width}. Convert it with `curate steer transfer`."
            )

    def save(self, path: Path) -> None:
        facts = {"format_version": FORMAT_VERSION, "model": self.model, "about": self.about}
        tensors = {"p": self.p.contiguous(), "q": self.q.contiguous()}
        with replacing(path) as partial:
            partial.write_bytes(save(tensors, {_METADATA: json.dumps(facts)}))

    @classmethod
    def load(cls, path: str | Path) -> "Steer":
        try:
            with safetensors.safe_open(path, "pt") as file:
                facts = json.loads((file.metadata() or {})[_METADATA])
                if facts["format_version"] > FORMAT_VERSION:
                    raise CurateError(f"{path} has a newer format than this curate reads. Upgrade curate.")
                p, q = (file.get_tensor(name).float().clone() for name in ("p", "q"))
            if p.ndim != 3 or len(p) != 2 or p.shape != q.shape or not (p + q).isfinite().all():
                raise ValueError
            return cls(p, q, facts["model"], facts["about"])
        except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
            cause = "is not a whole steer" if Path(path).exists() else "does not exist"
            raise CurateError(f"{path} {cause}. Give a file that `curate steer train` wrote.") from error


@contextmanager
def steered(model: Any, *steers: Steer) -> Iterator[None]:
    """Inside the block, `model` runs with the sum of `steers`. No weight changes."""
    parts = Parts.of(model)
    width = parts.embeddings.shape[1]
    for steer in steers:
        steer.check_fit(parts)
    # One square matrix, however many steers there are: a small fraction of the head's own cost.
    shift = sum((steer.shift() for steer in steers), torch.zeros(width, width)).to(parts.embeddings)
    # The head's input is changed, since its weights may be tied to the input embeddings.
    with parts.head.register_forward_pre_hook(lambda _, inputs: (inputs[0] + inputs[0] @ shift,)):
        yield
