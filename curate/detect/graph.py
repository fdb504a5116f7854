"""The encoder as ONNX graphs, one for each exit, with the low-rank updates merged in."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from curate.detect.pretrained import EXITS, HEADS, NORM_EPSILON, WIDTH, Weights

_FUSED = "com.microsoft"
# Seven bits: without VNNI, x86 sums pairs of byte products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63


def exit_graph(base: Weights, tuned: Weights, number: int, *, int8: bool) -> onnx.ModelProto:
    """From one sentence's `states` at the exit before, to its `next_states` and each group's `logits`."""
    graph = _Builder(base, tuned, int8)
    states = "states"
    if number == 0:
        scale, shift = graph.constant(tuned["norm.weight"]), graph.constant(tuned["norm.bias"])
        states = graph.node("LayerNormalization", states, scale, shift, epsilon=NORM_EPSILON)
    for layer in range((0, *EXITS)[number], EXITS[number]):
        states = graph.layer(f"layers.{layer}", states)
    graph.nodes.append(helper.make_node("Identity", [states], ["next_states"]))
    graph.nodes.append(helper.make_node("Identity", [graph.head(number, states)], ["logits"]))

    def port(name: str, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    inputs = [port("states", 1, "pieces", WIDTH)]
    outputs = [port("next_states", 1, "pieces", WIDTH), port("logits", "groups", 1, "labels")]
    return helper.make_model(
        helper.make_graph(graph.nodes, f"exit {number}", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )


class _Builder:
    def __init__(self, base: Weights, tuned: Weights, int8: bool) -> None:
        self.base, self.tuned, self.int8 = base, tuned, int8
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [f"node{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def layer(self, name: str, states: str) -> str:
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        self.nodes.append(helper.make_node("Split", [self.linear(f"{name}.qkv", states)], parts, axis=2))
        attended = self.node("MultiHeadAttention", *parts, num_heads=HEADS, domain=_FUSED)
        states = self.add_and_norm(f"{name}.mix_norm", states, self.linear(f"{name}.mix", attended))
        inner = self.node("Gelu", self.linear(f"{name}.up", states), domain=_FUSED)
        return self.add_and_norm(f"{name}.down_norm", states, self.linear(f"{name}.down", inner))

    def linear(self, name: str, states: str) -> str:
        matrix = self.base[f"{name}.weight"] + self.tuned[f"{name}.narrow"] @ self.tuned[f"{name}.widen"]
        bias = self.constant(self.tuned[f"{name}.bias"])
        if not self.int8:
            return self.node("Add", self.node("MatMul", states, self.constant(matrix)), bias)
        steps = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT
        rounded = self.constant(np.rint(matrix / steps).astype(np.int8))
        return self.node(
            "DynamicQuantizeMatMul", states, rounded, self.constant(steps), "", bias, domain=_FUSED
        )

    def add_and_norm(self, name: str, states: str, update: str) -> str:
        scale, shift = (self.constant(self.tuned[f"{name}.{kind}"]) for kind in ("weight", "bias"))
        # Four times as quick on a CPU as the fused SkipLayerNormalization.
        return self.node(
            "LayerNormalization", self.node("Add", states, update), scale, shift, epsilon=NORM_EPSILON
        )

    def head(self, number: int, states: str) -> str:
        mean = self.node("ReduceMean", states, axes=[1], keepdims=0)
        group_name = self.node("Gather", states, self.constant(np.array(1)), axis=1)
        heads = self.constant(self.tuned["head"][number] + self.tuned["group_head"][:, number])
        logits = self.node("MatMul", self.node("Concat", mean, group_name, axis=1), heads)
        return self.node("Add", logits, self.constant(self.tuned["group_bias"][:, number, None]))
