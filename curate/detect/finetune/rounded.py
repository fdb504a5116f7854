"""Training with the frozen matrices in int8, forwards and backwards: about 1.7 times as quick on a CPU."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from curate.detect.finetune.networks import Adapted, Frozen
from curate.detect.neural.graphs import Nodes, port
from curate.detect.neural.runtime import onnx_runtime


class _Matrix:
    """Rounded as the runtime rounds it. Each row of states has a scale of its own."""

    def __init__(self, matrix: NDArray[np.float32]) -> None:
        runtime = onnx_runtime()
        graph, options = Nodes({}, {}, 0.0), runtime.SessionOptions()
        outputs = {graph.rounded_product("states", matrix, ""): port("product", "rows", "outputs")}
        model = graph.model([port("states", "rows", "inputs")], outputs)
        options.intra_op_num_threads = torch.get_num_threads()
        options.enable_cpu_mem_arena = False
        self._session = runtime.InferenceSession(model.SerializeToString(), options)

    def times(self, states: Tensor) -> Tensor:
        states = states.detach()
        sizes = torch.maximum(states.amax(1, keepdim=True), -states.amin(1, keepdim=True)).clamp_min(1e-30)
        return torch.from_numpy(self._session.run(None, {"states": (states / sizes).numpy()})[0]).mul_(sizes)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, matrix: _Matrix, transposed: _Matrix) -> Tensor:
        context.transposed = transposed
        return matrix.times(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed.times(gradient), None, None


class _RoundedFrozen(nn.Module):
    def __init__(self, exact: Frozen) -> None:
        super().__init__()
        self.matrix, self.bias = _Matrix(exact.frozen.numpy()), exact.bias

    def forward(self, states: Tensor) -> Tensor:
        return self.matrix.times(states).add_(self.bias)


class _RoundedAdapted(nn.Module):
    def __init__(self, exact: Adapted) -> None:
        super().__init__()
        self.matrices = _Matrix(exact.frozen.numpy()), _Matrix(exact.frozen.T.contiguous().numpy())
        self.bias, self.narrow, self.widen = exact.bias, exact.narrow, exact.widen

    def forward(self, states: Tensor) -> Tensor:
        return _Product.apply(states, *self.matrices).add_(self.bias).addmm_(states @ self.narrow, self.widen)


def round_frozen(network: nn.Module) -> None:
    """The parameters and their names stay as they are."""
    for layer in list(network.modules()):
        for name, part in list(layer.named_children()):
            if isinstance(part, Adapted):
                setattr(layer, name, _RoundedAdapted(part))
            elif isinstance(part, Frozen):
                setattr(layer, name, _RoundedFrozen(part))
