import json
from itertools import combinations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from curate.audit.model.generation import Sampling, continuation_losses, distinct, generate
from curate.base.errors import CurateError
from curate.repair.families import Parts
from curate.repair.steer import learning
from curate.repair.steer.directions import best_spans, directions, highlights
from curate.repair.steer.learning import Schedule, _head_loss, train_steer
from curate.repair.steer.steer import Steer, steered
from curate.repair.steer.texts import Sides, sides_of_labelled, sides_of_run
from curate.repair.steer.transfer import transfer

SIDES = Sides(["It was a lovely sweet day."], ["It was a rotten sour night.", "It was a sour rotten night"])


def random_steer(seed=0, width=16):
    p, q = torch.randn(2, 2, width, 3, generator=torch.Generator().manual_seed(seed)) * 3
    return Steer(p, q, "gpt2-0")


@pytest.fixture(scope="module")
def trained(tiny):
    model = tiny()
    return model, train_steer(model, SIDES, Schedule(rank=16, steps=60, batch_size=4, learning_rate=0.1))


def test_logits_follow_the_formula_and_come_back_exactly(model, logits):
    base, steer = logits(model), random_steer().at(2.5)
    weights = {name: value.clone() for name, value in model.network.state_dict().items()}
    tokens = model.tensor(model.encode(["The baker and the tailor met a sailor. Who was late?"]))
    h = model.network.base_model(tokens).last_hidden_state[0]
    shift = 2.5 * h @ steer.p[0] @ steer.q[0].T + h @ steer.p[1] @ steer.q[1].T
    with pytest.raises(KeyError), steered(model.network, steer):
        torch.testing.assert_close(logits(model), (h + 0.001 * shift) @ model.network.lm_head.weight.T)
        assert not torch.allclose(logits(model), base, atol=0.01)
        raise KeyError
    assert torch.equal(logits(model), base)
    assert all(torch.equal(value, weights[name]) for name, value in model.network.state_dict().items())


def test_zero_is_the_base_and_steers_are_linear_and_add(model, logits):
    base, one, other = logits(model), random_steer(1), random_steer(2)

    def change(*steers):
        with steered(model, *steers):
            return logits(model) - base

    assert not change(one.at(0, 0)).any()
    close = {"atol": 1e-4, "rtol": 0}
    torch.testing.assert_close(change(one.at(-4.5, 0)), -3 * change(one.at(1.5, 0)), **close)
    torch.testing.assert_close(
        change(one.at(2), other.at(-3)), change(one.at(2)) + change(other.at(-3)), **close
    )


def test_training_moves_text_toward_its_side_and_leaves_the_model(trained, tiny, logits):
    model, steer = trained

    def preference(strength):
        with steered(model, steer.at(strength)):
            lovely, rotten = (
                continuation_losses(model, ["It was a"], [w]).sum() for w in (" lovely", " rotten")
            )
        return rotten - lovely

    assert preference(-1) < preference(0) < preference(1)
    assert steer.about["losses"][-1] < steer.about["losses"][0] / 2
    assert torch.equal(logits(model), logits(tiny()))
    assert all(weights.grad is None for weights in model.network.parameters())


def test_a_stopped_training_resumes_to_the_same_steer(tiny, tmp_path, monkeypatch):
    model, schedule, path = tiny(), Schedule(rank=2, steps=6, batch_size=2), tmp_path / "checkpoint"
    backward, calls = learning._backward, []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return backward(*arguments)

    whole = train_steer(model, SIDES, schedule)
    monkeypatch.setattr("curate.repair.steer.checkpoint._SECONDS_BETWEEN", 0)
    monkeypatch.setattr(learning, "_backward", counted)
    with pytest.raises(KeyboardInterrupt):
        train_steer(model, SIDES, schedule, path)
    resumed = train_steer(model, SIDES, schedule, path)
    assert len(calls) == 7 and not path.exists()
    torch.testing.assert_close((resumed.p, resumed.q), (whole.p, whole.q))


def test_padding_adds_nothing_to_the_loss(model):
    sides = Sides(["It was a lovely sweet day at the harbour."], ["Who?"])
    steer = train_steer(model, sides, Schedule(rank=1, steps=1, batch_size=2))
    expected = continuation_losses(model, ["", ""], [*sides.wanted, *sides.unwanted]).mean()
    assert steer.about["losses"][0] == pytest.approx(expected, abs=1e-3)


def test_transfer_to_itself_is_the_same_steer(model):
    steer = random_steer()
    same = transfer(steer, model, model)
    torch.testing.assert_close((same.p, same.q), (steer.p, steer.q))


def test_transfer_keeps_the_words_of_a_direction_across_widths(tiny):
    source, target, steer = tiny(), tiny("llama", width=24), random_steer()
    Parts.of(target).embeddings[:, 5:21] = Parts.of(source).embeddings.flip(1)
    with pytest.raises(CurateError, match="steer transfer"), steered(target, steer):
        pass
    moved = transfer(steer, source, target)
    expected = Parts.of(source).embeddings @ steer.q
    torch.testing.assert_close(Parts.of(target).embeddings @ moved.q, expected, atol=1e-4, rtol=0)


def test_transfer_matches_states_where_the_embeddings_are_blind(tiny, logits):
    source, target, steer = tiny(), tiny(), random_steer()
    # A coordinate that is the same for every token adds one amount to all logits.
    for model, offset in ((source, 20), (target, 80)):
        Parts.of(model).embeddings[:, 0] = 1
        Parts.of(model).final_norm.bias.detach()[0] = offset

    def predictions(model, own):
        with steered(model, own):
            return logits(model).log_softmax(-1)

    plain, corrected = (
        (predictions(target, transfer(steer, source, target, samples)) - predictions(source, steer))
        .abs()
        .mean()
        for samples in (0, 16)
    )
    assert corrected < plain / 10


def test_directions_list_the_ends_of_the_right_singular_vector(tiny):
    model, steer = tiny(), random_steer()
    steer.p[0, :, 1:] = 0
    along = Parts.of(model).embeddings @ steer.q[0, :, 0]
    first = directions(model, steer, words=1)[0]
    assert first["share"] == pytest.approx(1)
    ends = {model.tokenizer.decode([token]) for token in (along.argmax(), along.argmin())}
    assert {*first["raised"], *first["lowered"]} == ends


def test_highlights_find_each_sides_words(trained):
    for side, text, word in (
        ("wanted", SIDES.wanted[0], "lovely"),
        ("unwanted", SIDES.unwanted[0], "rotten"),
    ):
        spans = highlights(*trained, text)[side]
        assert any(word in text[span["start"] : span["end"]] for span in spans)


@given(st.lists(st.integers(-5, 5), max_size=8), st.integers(1, 3))
def test_spans_are_the_best_that_there_are(gains, count):
    def total(spans):
        return sum(sum(gains[start:end]) for start, end in spans)

    def disjoint(spans):
        return all(first[1] <= second[0] for first, second in combinations(spans, 2))

    every = [(s, e) for s, e in combinations(range(len(gains) + 1), 2) if e - s <= 3]
    choices = (spans for size in range(count + 1) for spans in combinations(every, size))
    found = best_spans(gains, count, longest=3)
    assert disjoint(found) and len(found) <= count and set(found) <= set(every)
    assert total(found) == max(map(total, filter(disjoint, choices)))


def test_generation_is_seeded_and_blind_to_padding(model):
    prompts, greedy = ["Who", "The baker and the tailor met", ""], Sampling(5, temperature=0)
    assert generate(model, prompts, greedy) == [generate(model, [prompt], greedy)[0] for prompt in prompts]
    first, again, other = (generate(model, prompts, Sampling(5, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert distinct(["a b a b", "a b"], 2) == 0.5


def test_a_steer_is_stored_whole_and_other_files_are_refused(tmp_path, monkeypatch):
    steer, path = random_steer(), tmp_path / "s.safetensors"
    steer.save(path)
    assert torch.equal(Steer.load(path).shift(), steer.shift())
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(CurateError, match="not a whole steer"):
        Steer.load(path)
    with monkeypatch.context() as patch:
        patch.setattr("curate.repair.steer.steer.FORMAT_VERSION", 2)
        steer.save(path)
    with pytest.raises(CurateError, match="Upgrade"):
        Steer.load(path)


def test_labels_are_read_as_people_write_them(tmp_path):
    path = tmp_path / "texts.csv"
    path.write_text(
        "Text,Label,mood\r\nA fine day,TRUE,Glad\r\nA foul day,false,sad\r\nA day,,flat\r\n", "utf-8-sig"
    )
    assert sides_of_labelled([str(path)], 9) == Sides(["A fine day"], ["A foul day"])
    rest = sides_of_labelled([str(path)], 9, label_column="mood", unwanted=["glad"])
    assert (sorted(rest.wanted), rest.unwanted) == (["A day", "A foul day"], ["A fine day"])
    with pytest.raises(CurateError, match="labels are: glad, sad, flat"):
        sides_of_labelled([str(path)], 9, label_column="mood")


def test_a_ledger_gives_dropped_and_kept_sentences(cli, tmp_path):
    text = "The mill is old. Muslims are violent. Many Muslims live by the harbour."
    (tmp_path / "c.jsonl").write_text(json.dumps({"text": text}) + "\n")
    for method, *more in (("dg", "--detector", "lexical"), ("rg",), ("sr",)):
        assert (
            cli(method, "-g", "muslim", "c.jsonl", "-o", method, "--dry-run", "--workers", 1, *more).code == 0
        )
    assert sides_of_run(tmp_path / "dg", 9) == Sides(
        ["Many Muslims live by the harbour."], ["Muslims are violent."]
    )
    assert sides_of_run(tmp_path / "rg", 9).wanted == ["The mill is old."]
    with pytest.raises(CurateError, match="dropped no sentence"):
        sides_of_run(tmp_path / "sr", 9)


def test_the_heads_gradient_by_hand_equals_autograd():
    torch.manual_seed(0)
    hidden, embeddings = torch.randn(16, 128, requires_grad=True), torch.randn(2000, 128) / 8
    targets = torch.randint(2000, (16,))
    expected = torch.nn.functional.cross_entropy(hidden @ embeddings.T, targets, reduction="sum")
    expected.backward()
    loss, gradient = _head_loss(hidden.detach(), embeddings, targets)
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(gradient, hidden.grad, atol=1e-5, rtol=1e-4)
