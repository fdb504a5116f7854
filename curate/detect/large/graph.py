"""The large encoder as one ONNX graph."""

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from curate.detect.large.pretrained import NORM_EPSILON, distance_projections, layer_count
from curate.detect.nodes import Nodes, port
from curate.detect.pretrained import Weights


class _EvenNodes(Nodes):
    """A few of DeBERTa's pieces have huge states, which on one int8 scale would flatten all the others."""

    def rounded_product(self, states: str, matrix: NDArray[np.float32], bias: str) -> str:
        sizes = self.node("ReduceMax", self.node("Abs", states), axes=[2])
        product = super().rounded_product(self.node("Div", states, sizes), matrix, "")
        return self.node("Add", self.node("Mul", product, sizes), bias)


def large_graph(base: Weights, tuned: Weights, heads: int, *, int8: bool) -> onnx.ModelProto:
    """From one sentence's `states` to each group's `logits`. `places[i, j]` is the row of distance i - j."""
    graph, states = _EvenNodes(base, tuned, NORM_EPSILON), "states"
    places = graph.node("Tile", "places", graph.constant(np.array([heads, 1, 1])))
    for layer in range(layer_count(base)):
        name = f"layers.{layer}"
        parts = graph.query_key_value(name, states, int8)
        attended = _attention(graph, parts, places, *distance_projections(base, name, heads))
        states = graph.after_attention(name, states, attended, int8)
    shared = graph.node("MatMul", graph.pooled(states), graph.constant(tuned["head"]))
    logits = graph.node("Add", shared, graph.constant(tuned["group_bias"]))
    inputs = [
        port("states", 1, "pieces", "width"),
        port("places", 1, "pieces", "pieces", kind=TensorProto.INT64),
    ]
    return graph.model(inputs, {logits: port("logits", "groups", "labels")})


def _attention(
    graph: Nodes, parts: list[str], places: str, distance_queries: np.ndarray, distance_keys: np.ndarray
) -> str:
    heads, width, _ = distance_keys.shape
    by_head = graph.constant(np.array([-1, heads, width]))
    query, key, value = (
        graph.node("Transpose", graph.node("Reshape", part, by_head), perm=[1, 0, 2]) for part in parts
    )

    def flipped(matrices: str) -> str:
        return graph.node("Transpose", matrices, perm=[0, 2, 1])

    def by_place(pieces: str, distances: np.ndarray, chosen: str) -> str:
        products = graph.node("MatMul", pieces, graph.constant(distances))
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
