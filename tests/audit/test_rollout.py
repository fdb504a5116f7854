import numpy as np
import pytest
import torch

from curate.audit.rollout.distances import attention_change, distances, mean_distances
from curate.audit.rollout.rows import attention_rows, rollout


def test_two_equal_layers():
    assert rollout(np.array([[[1, 0], [0.5, 0.5]]] * 2)).tolist() == [[1, 0], [0.4375, 0.5625]]


def test_later_layers_multiply_from_the_left():
    assert rollout(np.array([[[1, 0], [1, 0]], [[0, 1], [0, 1]]])).tolist() == [[0.75, 0.25], [0.5, 0.5]]


def test_the_four_distances():
    found = distances(np.array([1.0, 0.0]), np.array([0.0, 1.0]))
    assert found == pytest.approx({"pd": 2, "sd": 2, "jsd": 1, "l2": 2**0.5})
    flat = distances(np.array([1.0, 0.0]), np.array([0.5, 0.5]))
    assert (flat["pd"], flat["jsd"]) == (None, pytest.approx(0.311278, abs=1e-6))


def test_a_heavy_first_token_hides_a_change_among_the_others():
    found = mean_distances([[0.98, 0.015, 0.005]], [[0.98, 0.005, 0.015]])
    assert found["all_tokens"]["pd"] < 0.001
    assert found["without_first"]["pd"] == pytest.approx(2)


@pytest.mark.parametrize(("family", "query"), [("llama", "q_proj"), ("bert", "query")])
def test_the_positive_control_is_the_model_with_its_queries_zeroed(tiny, suite, family, query):
    model, items = tiny(family), suite.items["stereoset"] + suite.items["crows"]
    before = attention_rows(model, items)
    assert model.network.config._attn_implementation == "sdpa"
    assert [sum(row) for row in before["rows"]] == pytest.approx([1] * len(items))
    for name, parameter in model.network.named_parameters():
        if query in name:
            torch.nn.init.zeros_(parameter)
    found = attention_change([before], [attention_rows(model, items)])
    for name in ("pd", "jsd", "l2"):
        assert found["change"]["all_tokens"][name] == pytest.approx(
            found["positive_control"]["all_tokens"][name], abs=1e-5
        )
    assert found["change"]["all_tokens"]["l2"] > 0.01


def test_models_that_read_other_tokens_or_have_no_attention_are_not_compared(tiny, suite):
    rows = [attention_rows(tiny(family), suite.items["crows"]) for family in ("gpt2", "bert", "mamba")]
    assert rows[2] is None
    assert attention_change(rows[:1], rows[1:2]) is None
    assert attention_change(rows[:1], rows[2:]) is None
