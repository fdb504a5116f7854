"""Float32 matrix products through oneDNN, on the processors where torch's own choice is slow."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

# Below these, preparing oneDNN's kernel costs more than it saves.
_FEWEST_ROWS, _FEWEST_WEIGHTS = 8, 1 << 17


def quick_products() -> AbstractContextManager[Any]:
    """Inside the block, linear layers give the same results but for rounding. No module changes."""
    return OneDnnProducts() if _mkl_is_slow() else nullcontext()


class OneDnnProducts(TorchFunctionMode):
    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.linear and not kwargs and _suits(*args):
            return _linear(*args)
        # GPT-2's Conv1D.
        if func is torch.addmm and not kwargs and len(args) == 3 and _suits(args[1], args[2].mT, args[0]):
            return _linear(args[1], args[2].mT, args[0])
        return func(*args, **(kwargs or {}))


def _linear(states: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """An input in oneDNN's layout has torch choose oneDNN's kernel."""
    rows = states.reshape(-1, states.shape[-1]).to_mkldnn()
    return torch.nn.functional.linear(rows, weights, bias).to_dense().reshape(*states.shape[:-1], -1)


def _suits(states: Tensor, weights: Tensor, bias: Tensor | None = None) -> bool:
    # oneDNN's kernel has no gradient, and ignores autocast.
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
        return False
    tensors = (states, weights) if bias is None else (states, weights, bias)
    return (
        all(type(own) in (Tensor, torch.nn.Parameter) for own in tensors)
        and all(own.is_cpu and own.dtype == torch.float32 for own in tensors)
        and weights.ndim == 2
        and weights.numel() >= _FEWEST_WEIGHTS
        and (weights.is_contiguous() or weights.mT.is_contiguous())
        and states.numel() >= _FEWEST_ROWS * weights.shape[1]
        and (bias is None or (bias.shape == weights.shape[:1] and bias.is_contiguous()))
    )


@cache
def _mkl_is_slow() -> bool:
    """On an AMD processor with AVX-512, MKL runs at half of oneDNN's speed."""
    if torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.backends.mkldnn.is_available():
        with suppress(OSError):
            return "AuthenticAMD" in Path("/proc/cpuinfo").read_text(encoding="utf-8")
    return False
