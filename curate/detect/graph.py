"""The encoder as ONNX graphs, one for each exit."""

import onnx

from curate.detect.nodes import FUSED, Nodes, port
from curate.detect.pretrained import EXITS, HEADS, NORM_EPSILON, WIDTH, Weights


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
