"""The encoders as ONNX graphs, with their low-rank updates merged in."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from curate.detect.neural.deberta import DEBERTA_EPSILON, distance_projections
from curate.detect.neural.minilm import EXITS, HEADS, NORM_EPSILON, WIDTH, Weights

FUSED = "com.microsoft"
# Seven bits: without VNNI, x86 sums pairs of byte products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63


def port(name: str, *shape: int | str, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, shape)


class Nodes:
    """Each method adds to the graph, and returns the name of its result."""

    def __init__(self, base: Weights, tuned: Weights, epsilon: float) -> None:
        self.weights, self._epsilon = {**base, **tuned}, epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(
        self, inputs: Sequence[onnx.ValueInfoProto], outputs: Mapping[str, onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        named = [helper.make_node("Identity", [result], [output.name]) for result, output in outputs.items()]
        graph = helper.make_graph(
            [*self._nodes, *named], "encoder", inputs, list(outputs.values()), self._constants
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def constant(self, value: NDArray) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(op, inputs, [f"node{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def query_key_value(self, name: str, states: str, int8: bool) -> list[str]:
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        joined = self.linear(f"{name}.qkv", states, int8)
        self._nodes.append(helper.make_node("Split", [joined], parts, axis=2))
        return parts

    def linear(self, name: str, states: str, int8: bool) -> str:
        matrix = self.weights[f"{name}.weight"]
        if f"{name}.narrow" in self.weights:
            matrix = matrix + self.weights[f"{name}.narrow"] @ self.weights[f"{name}.widen"]
        bias = self.constant(self.weights[f"{name}.bias"])
        if not int8:
            return self.node("Add", self.node("MatMul", states, self.constant(matrix)), bias)
        return self.rounded_product(states, matrix, bias)

    def rounded_product(self, states: str, matrix: NDArray[np.float32], bias: str) -> str:
        steps = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT
        rounded = self.constant(np.rint(matrix / steps).astype(np.int8))
        return self.node(
            "DynamicQuantizeMatMul", states, rounded, self.constant(steps), "", bias, domain=FUSED
        )

    def norm(self, name: str, states: str) -> str:
        scale, shift = (self.constant(self.weights[f"{name}.{kind}"]) for kind in ("weight", "bias"))
        return self.node("LayerNormalization", states, scale, shift, epsilon=self._epsilon)

    def after_attention(self, name: str, states: str, attended: str, int8: bool) -> str:
        # Adding, then norming, is four times as quick on a CPU as the fused SkipLayerNormalization.
        mixed = self.node("Add", states, self.linear(f"{name}.mix", attended, int8))
        states = self.norm(f"{name}.mix_norm", mixed)
        inner = self.node("Gelu", self.linear(f"{name}.up", states, int8), domain=FUSED)
        fed = self.node("Add", states, self.linear(f"{name}.down", inner, int8))
        return self.norm(f"{name}.down_norm", fed)

    def pooled(self, states: str) -> str:
        """The sentence's mean, and the state of the group's name."""
        mean = self.node("ReduceMean", states, axes=[1], keepdims=0)
        return self.node(
            "Concat", mean, self.node("Gather", states, self.constant(np.array(1)), axis=1), axis=1
        )


def exit_graph(base: Weights, tuned: Weights, number: int, *, int8: bool) -> onnx.ModelProto:
    """From one sentence's `states` at the exit before, to its `next_states` and each group's `logits`."""
    graph = Nodes(base, tuned, NORM_EPSILON)
    states = graph.norm("norm", "states") if number == 0 else "states"
    for layer in range((0, *EXITS)[number], EXITS[number]):
        name = f"layers.{layer}"
        parts = graph.query_key_value(name, states, int8)
        attended = graph.node("MultiHeadAttention", *parts, num_heads=HEADS, domain=FUSED)
        states = graph.after_attention(name, states, attended, int8)
    heads = graph.constant(tuned["head"][number] + tuned["group_head"][:, number])
    biases = graph.constant(tuned["group_bias"][:, number, None])
    logits = graph.node("Add", graph.node("MatMul", graph.pooled(states), heads), biases)
    return graph.model(
        [port("states", 1, "pieces", WIDTH)],
        {states: port("next_states", 1, "pieces", WIDTH), logits: port("logits", "groups", 1, "labels")},
    )


class _EvenNodes(Nodes):
    """A few of DeBERTa's pieces have huge states, which on one int8 scale would flatten all the others."""

    def rounded_product(self, states: str, matrix: NDArray[np.float32], bias: str) -> str:
        sizes = self.node("ReduceMax", self.node("Abs", states), axes=[2])
        product = super().rounded_product(self.node("Div", states, sizes), matrix, "")
        return self.node("Add", self.node("Mul", product, sizes), bias)


def deberta_graph(
    base: Weights, tuned: Weights, heads: int, layers: range, head: str, *, int8: bool
) -> onnx.ModelProto:
    """As `exit_graph`, through those layers. `places[i, j]` is the row of distance i - j."""
    graph, states = _EvenNodes(base, tuned, DEBERTA_EPSILON), "states"
    # A sentence has few of the distances, and the products with the others are a tenth of the work.
    used = graph.node("Reshape", "places", graph.constant(np.array([-1])))
    first, last = graph.node("ReduceMin", used), graph.node("ReduceMax", used)
    near = first, graph.node("Add", last, graph.constant(np.array([1]))), graph.constant(np.array([2]))
    places = graph.node("Tile", graph.node("Sub", "places", first), graph.constant(np.array([heads, 1, 1])))
    for layer in layers:
        name = f"layers.{layer}"
        parts = graph.query_key_value(name, states, int8)
        distances = distance_projections(base, name, heads)
        nearby = (graph.node("Slice", graph.constant(own), *near) for own in distances)
        attended = _attention(graph, parts, places, distances.shape[1:3], *nearby)
        states = graph.after_attention(name, states, attended, int8)
    shared = graph.node("MatMul", graph.pooled(states), graph.constant(tuned[head]))
    logits = graph.node("Add", shared, graph.constant(tuned["group_bias"]))
    inputs = [
        port("states", 1, "pieces", "width"),
        port("places", 1, "pieces", "pieces", kind=TensorProto.INT64),
    ]
    outputs = {states: port("next_states", 1, "pieces", "width"), logits: port("logits", "groups", "labels")}
    return graph.model(inputs, outputs)


def _attention(
    graph: Nodes,
    parts: list[str],
    places: str,
    shape: tuple[int, ...],
    distance_queries: str,
    distance_keys: str,
) -> str:
    heads, width = shape
    by_head = graph.constant(np.array([-1, heads, width]))
    query, key, value = (
        graph.node("Transpose", graph.node("Reshape", part, by_head), perm=[1, 0, 2]) for part in parts
    )

    def flipped(matrices: str) -> str:
        return graph.node("Transpose", matrices, perm=[0, 2, 1])

    def by_place(pieces: str, distances: str, chosen: str) -> str:
        products = graph.node("MatMul", pieces, distances)
        return graph.node("GatherElements", products, chosen, axis=2)

    scores = graph.node(
        "Sum",
        graph.node("MatMul", query, flipped(key)),
        by_place(query, distance_keys, places),
        flipped(by_place(key, distance_queries, flipped(places))),
    )
    scale = graph.constant(np.array((3 * width) ** -0.5, np.float32))
    attended = graph.node("MatMul", graph.node("Softmax", graph.node("Mul", scores, scale)), value)
    joined = graph.node("Transpose", attended, perm=[1, 0, 2])
    return graph.node("Reshape", joined, graph.constant(np.array([1, -1, heads * width])))
