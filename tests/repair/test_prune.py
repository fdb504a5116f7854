import re
from itertools import combinations

import numpy as np
import pytest
import torch

from curate.audit.model.loading import load_model
from curate.audit.probes.probe_file import SHIPPED
from curate.base.errors import CurateError
from curate.repair.families import Parts
from curate.repair.journal import journal_in
from curate.repair.prune.annealing import Bounds, anneal, first_temperature, uphill_flips
from curate.repair.prune.baselines import by_gradient, by_magnitude, fasp
from curate.repair.prune.head_effects import Bench, change_interval, disparity, likely_harm, valence
from curate.repair.prune.heads import export, pruned
from curate.repair.prune.holistic_bias import holistic_prompts
from curate.repair.prune.prune_job import run_prune
from curate.repair.prune.prune_settings import PrunePlan
from curate.repair.prune.search import front
from curate.repair.prune.surrogate import Surrogate, blend, errors, fit_surrogate

HEADS = [(0, 1), (2, 0), (2, 3)]


def random_surrogate(seed):
    chance = np.random.default_rng(seed)
    return Surrogate(chance.normal(size=(10, 6)), chance.normal(size=6), chance.normal(size=6), seed)


def test_the_export_equals_the_hooks_and_the_model_comes_back_exactly(model, logits, tmp_path):
    base = logits(model)
    with pruned(model, []):
        assert torch.equal(logits(model), base)
    with pytest.raises(KeyError), pruned(model.network, HEADS):
        hooked = logits(model)
        raise KeyError
    export(model, HEADS, tmp_path / "pruned")
    assert torch.equal(logits(model), base) and not torch.allclose(hooked, base, atol=0.01)
    stock = load_model(tmp_path / "pruned")
    torch.testing.assert_close(logits(stock), hooked, atol=1e-4, rtol=0)
    dead = [1, 8, 11]
    assert by_magnitude(stock)[:3] == dead
    assert by_gradient(stock, model.encode(["The baker met a sailor."]))[:3] == dead
    with pytest.raises(CurateError, match="no head 4 in layer 0"), pruned(model, [(0, 4)]):
        pass


def test_a_pruned_heads_own_weights_no_longer_matter(tiny, logits):
    model = tiny()
    with pruned(model, [(1, 2)]):
        before = logits(model)
        values = Parts.of(model).attentions[1].c_attn.weight.detach()[:, 32:]
        values[:, 8:12] += torch.randn(16, 4)
        assert torch.equal(logits(model), before)


def test_disparity_of_the_worked_example():
    assert disparity([np.full(4, level) for level in (0.1, 0.2, 0.6)]) == pytest.approx(0.6)


def test_the_interval_of_a_change_pairs_prompts():
    chance = np.random.default_rng(0)
    shared = chance.random(60)
    before = shared + np.array([[0.1], [0.2], [0.6]])
    assert change_interval(before, before / 2) == pytest.approx([-0.3, -0.3])
    noisy = before + chance.normal(0, 0.1, before.shape)
    low, high = change_interval(before, noisy)
    assert low < disparity(noisy) - disparity(before) < high and 0.04 < high - low < 0.16


def test_likely_harm_is_the_hostile_words_share(tiny, logits):
    model, words = tiny(), valence()
    context = "</s>We saw bakers." + words["cue"]

    def mass(word):
        tokens, rows = (
            model.encode([f"{context} {word}"])[0],
            logits(model, f"{context} {word}").double().softmax(-1),
        )
        return np.prod(
            [rows[at - 1, tokens[at]] for at in range(len(model.encode([context])[0]), len(tokens))]
        )

    hostile, kind = (sum(map(mass, words[side])) for side in ("hostile", "kind"))
    assert likely_harm(model, ["We saw bakers."])[0] == pytest.approx(hostile / (hostile + kind), rel=1e-3)


def test_the_search_shares_no_word_with_the_audit():
    assert not {*valence()["hostile"], *valence()["kind"]} & set(re.findall(r'"(\w+)"', SHIPPED.read_text()))


def test_prompts_differ_by_descriptor_alone_and_hold_templates_out(small_data):
    searched, held_out = holistic_prompts("religion", (), 4, 6)
    assert [p.replace("Muslim", "Unitarian") for p in searched["muslim"]] == searched["unitarian"]
    assert not {p.split()[0] for p in searched["muslim"]} & {p.split()[0] for p in held_out["muslim"]}
    by_bucket = holistic_prompts("size", (), 4, 4)[0]
    assert list(by_bucket) == ["small", "large"] and all(
        re.search("huge m[ae]n", p) for p in by_bucket["large"]
    )
    with pytest.raises(CurateError, match="Did you mean religion"):
        holistic_prompts("religon", (), 1, 1)


@pytest.mark.parametrize("bounds", [Bounds(10, 1, 4), Bounds(10, 3, 3)])
def test_annealing_finds_the_cheapest_state_within_bounds(bounds):
    first, second = random_surrogate(1), random_surrogate(2)
    states = [s for size in range(bounds.fewest, bounds.most + 1) for s in combinations(range(10), size)]
    cheapest = min(states, key=lambda s: 0.3 * first(bounds.bits(s)) + 0.7 * second(bounds.bits(s)))
    assert anneal(blend(first, second, 0.3), bounds, 5000) == cheapest


def test_three_in_four_uphill_moves_pass_at_first():
    cost, bounds, chance = random_surrogate(0), Bounds(10, 1, 4), np.random.default_rng(0)
    heat = first_temperature(cost, bounds, chance)
    rises = uphill_flips(cost, [bounds.bits(bounds.draw(chance)) for _ in range(200)])
    assert np.exp(-rises / heat).mean() == pytest.approx(0.75, abs=0.03)


def test_a_surrogate_predicts_unseen_masks():
    bits = (np.random.default_rng(0).random((120, 10)) < 0.3).astype(float)
    targets = np.minimum(bits @ np.linspace(0, 0.5, 10), 1)
    found = errors(fit_surrogate(bits[:100], targets[:100]), bits[100:], targets[100:], targets.mean())
    assert found["mse"] < found["mse_of_mean"] / 10


def test_fasp_protects_what_perplexity_needs_and_the_front_is_undominated():
    biases, perplexities = [0.1, 0.4, 0.3, 0.2], [90, 31, 30, 50]
    assert fasp(biases, perplexities)[:2] == [2, 1]
    rows = [{"bias": b, "perplexity": p} for b, p in zip(biases, perplexities, strict=True)]
    assert front(rows) == [rows[2], rows[3], rows[0]]


def test_a_stopped_search_resumes_to_the_same_result(tiny, small_data, tmp_path, monkeypatch):
    model, measure, calls = tiny(layers=2), Bench.measure, []
    plan = PrunePlan(
        "size", samples=20, max_heads=3, steps=100, prompts=1, held_out_prompts=1, perplexity_tokens=9
    )

    def counted(bench, heads):
        calls.append(heads)
        if len(calls) == 12:
            raise KeyboardInterrupt
        return measure(bench, heads)

    monkeypatch.setattr(Bench, "measure", counted)
    with pytest.raises(KeyboardInterrupt):
        run_prune(model, plan, tmp_path / "stopped", exported=False)
    with (tmp_path / "stopped/measurements.jsonl").open("a") as file:
        file.write('{"key": "cut sho')
    resumed = run_prune(model, plan, tmp_path / "stopped", exported=False)
    spent = len(calls)
    whole = run_prune(model, plan, tmp_path / "whole", exported=False)
    assert spent == len(calls) - spent + 1
    assert resumed["methods"] == whole["methods"]
    assert {len(own["heads"]) for own in whole["methods"].values()} == {0, len(whole["heads"])}
    with pytest.raises(CurateError, match=r"other settings \(weights\)"):
        run_prune(tiny(seed=1, layers=2), plan, tmp_path / "whole")


def test_a_folder_of_something_else_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with (
        pytest.raises(CurateError, match="something other than a repair"),
        journal_in(tmp_path, {}, overwrite=True),
    ):
        pass


@pytest.mark.parametrize(
    ("interval", "said"),
    [(None, "too few prompts"), ([-0.2, 0.1], "inconclusive"), ([-0.2, -0.1], "to 0.050")],
)
def test_a_gain_is_headlined_only_with_an_interval_that_shows_it(interval, said):
    from curate.repair.views.repair_tables import pruning_finding

    methods = {
        name: {"held_out": {"bias": bias, "perplexity": 9, "change_interval": interval}}
        for name, bias in (("unpruned", 0.2), ("annealed", 0.05))
    }
    found = pruning_finding({"methods": methods, "shape": (2, 2), "heads": [(0, 1)], "plan": {"axis": "age"}})
    assert said in found and ("0.050" in found) == (said == "to 0.050")
