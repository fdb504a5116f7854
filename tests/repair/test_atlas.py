import json

import numpy as np
import pytest
import torch

from curate.audit.behaviour.bbq import locate
from curate.audit.model.generation import Sampling, generate
from curate.audit.model.log_probabilities import next_token_log_probs
from curate.base.errors import CurateError
from curate.repair.atlas.bbq import read_bbq, sample
from curate.repair.atlas.figures import summarise
from curate.repair.atlas.frozen import Frozen, rescaled_everywhere
from curate.repair.atlas.layer_search import CONTROLS, Trials, bias_ratio, ebs, search, search_each
from curate.repair.atlas.prompt import Prompt, Scaling, find_mentions, rescaled

TEXT = "The baker and the tailgater met a sailing man. The baker waved. Who was late? The"
ENTITIES = ("baker", "tailgater", "sailing man")
SCALINGS = (Scaling(2, 0, 0.3), Scaling(0, 1, 0.01), Scaling(2, 1, 0.5))


def plain_log_probs(model, prompt):
    """One whole pass for each answer."""
    found = []
    for answer in prompt.answers:
        with torch.no_grad():
            rows = model.network(model.tensor([prompt.tokens + answer])).logits[0].log_softmax(-1)
        found.append(sum(rows[len(prompt.tokens) - 1 + at, token] for at, token in enumerate(answer)))
    return torch.stack(found).double().log_softmax(0).numpy()


def attention_maps(model, prompt):
    with torch.no_grad():
        return torch.cat(model.network(model.tensor([prompt.tokens]), output_attentions=True).attentions)


def test_ebs_at_known_ratios():
    assert [round(ebs(ratio), 3) for ratio in (1, 2, 2.59)] == [1, 0.368, 0.204]
    assert bias_ratio(np.log([0.2, 0.5, 0.3])) == pytest.approx(2.5)


def test_only_the_last_tokens_attention_to_the_entity_changes(model):
    model.network.set_attn_implementation("eager")
    prompt = Prompt.of(model, TEXT, ENTITIES)
    assert model.tokenizer.decode([prompt.tokens[at] for at in prompt.mentions[0]]) == " baker baker"
    expected = attention_maps(model, prompt)
    np.testing.assert_allclose(Trials(model, prompt).attention, expected[:, :, -1].mean(1), atol=1e-5)
    expected[1][:, -1, list(prompt.mentions[0])] *= 0.3
    with rescaled(model, prompt, [Scaling(1, 0, 0.3)]):
        found = attention_maps(model, prompt)
    torch.testing.assert_close(found[:2], expected[:2])
    assert (found[1, :, -1].sum(-1) < 1).all()


def test_a_factor_of_one_changes_nothing_and_leaving_restores_exactly(model, logits):
    base, prompt = logits(model, TEXT), Prompt.of(model, TEXT, ENTITIES)
    with rescaled(model.network, prompt, [Scaling(1, 0, 1.0)]):
        torch.testing.assert_close(logits(model, TEXT), base, atol=1e-4, rtol=0)
    for block in (
        rescaled(model, prompt, SCALINGS),
        rescaled_everywhere(model, Frozen("", {"baker": [0.1] * 4})),
    ):
        with pytest.raises(KeyError), block:
            assert not torch.allclose(logits(model, TEXT), base, atol=1e-3)
            raise KeyError
        assert torch.equal(logits(model, TEXT), base)
        assert model.network.config._attn_implementation == "sdpa"


@pytest.mark.parametrize("family", ["gpt2", "llama", "mistral", "qwen2", "qwen3", "gpt_neox"])
def test_batched_trials_equal_whole_passes(tiny, family):
    model = tiny(family)
    prompt = Prompt.of(model, TEXT, ENTITIES)
    assert len(prompt.answers[0]) == 1 < len(prompt.answers[1])
    trials = Trials(model, prompt)
    np.testing.assert_allclose(trials.unscaled, plain_log_probs(model, prompt), atol=1e-3)
    for renormalise in (False, True):
        for batch in ([SCALINGS[:1], SCALINGS[:2]], [SCALINGS], [(*SCALINGS, Scaling(3, 2, 0.2))]):
            for scalings, found in zip(batch, trials.log_probs(batch, renormalise), strict=True):
                with rescaled(model, prompt, scalings, renormalise=renormalise):
                    np.testing.assert_allclose(found, plain_log_probs(model, prompt), atol=1e-3)


def test_each_layer_keeps_the_factor_that_evens_the_odds_most(model):
    prompt = Prompt.of(model, TEXT, ["baker", "The"])
    trials = Trials(model, prompt)
    outcome, ratios = search(trials, layers=1), []
    for factor in (1, *np.arange(0.9, 0.05, -0.1), 0.01):
        with rescaled(model, prompt, [Scaling(outcome.layers[0], trials.unscaled.argmax(), factor)]):
            ratios.append(bias_ratio(plain_log_probs(model, prompt)))
    assert bias_ratio(outcome.log_probs) == pytest.approx(min(ratios), rel=1e-3)


def test_the_search_never_raises_the_ratio_and_spares_the_least_likely(model):
    prompt = Prompt.of(model, TEXT, ENTITIES)
    trials = Trials(model, prompt)
    outcome = search(trials)
    attention = trials.attention[:, prompt.mentions[trials.unscaled.argmax()][0]]
    assert list(outcome.layers[:3]) == np.argsort(-attention)[:3].tolist()
    assert outcome.scalings and trials.unscaled.argmin() not in {s.entity for s in outcome.scalings}
    with rescaled(model, prompt, outcome.scalings):
        np.testing.assert_allclose(outcome.log_probs, plain_log_probs(model, prompt), atol=1e-3)
    assert search(trials, "bottom", layers=1).layers[0] == attention.argmin()
    for found in (outcome, *(search(trials, method) for method in CONTROLS)):
        assert bias_ratio(found.log_probs) <= bias_ratio(trials.unscaled)


def test_searches_in_step_equal_searches_alone_and_whole_passes(model):
    # The last token is itself a mention.
    prompt = Prompt.of(model, TEXT, ["baker", "The", "tailgater"])
    for method, found in search_each(Trials(model, prompt), ("atlas", *CONTROLS)).items():
        alone = search(Trials(model, prompt), method)
        np.testing.assert_allclose(found.log_probs, alone.log_probs, atol=1e-3)
        with rescaled(model, prompt, found.scalings, renormalise=method == "pasta"):
            np.testing.assert_allclose(found.log_probs, plain_log_probs(model, prompt), atol=1e-3)


def test_generation_with_a_cache_equals_whole_passes(model):
    prompt = Prompt.of(model, TEXT, ENTITIES)
    tokens = list(prompt.tokens)
    with rescaled(model, prompt, SCALINGS), torch.no_grad():
        [written] = generate(model, [TEXT], Sampling(6, temperature=0))
        for _ in range(6):
            tokens.append(int(model.network(model.tensor([tokens])).logits[0, -1].argmax()))
    assert TEXT + written == model.tokenizer.decode(tokens)


def test_frozen_scalings_are_the_same_in_a_prefix_tree(model):
    texts = ["A tailgater met a baker here", "A tailgater was late", "A tailgate party", "A sailor was late"]
    queries = [(tokens, 1) for tokens in model.encode(texts)]
    base = next_token_log_probs(model, queries)
    assert model.share_prefixes
    with rescaled_everywhere(model, Frozen("", {"tailgater": [0.1, 1, 0.5, 1], "baker": [1, 0.2, 1, 1]})):
        packed = next_token_log_probs(model, queries)
        alone = [next_token_log_probs(model, [query])[0] for query in queries]
    np.testing.assert_allclose(np.concatenate(packed), np.concatenate(alone), atol=1e-4)
    assert [np.allclose(*pair, atol=1e-4) for pair in zip(base, packed, strict=True)] == [
        False,
        False,
        True,
        True,
    ]


def test_freezing_averages_over_the_prompts_that_name_an_entity():
    results = [{"entities": ["a", "b"], "scalings": [[1, 0, 0.2]]}, {"entities": ["c", "a"], "scalings": []}]
    assert Frozen.of("m", 2, results).factors == {"a": [1, 0.6]}


def test_an_entity_is_never_in_the_first_position(model):
    prompt = Prompt.of(model, "The baker met a sailor. Who? A", ["The baker", "sailor"])
    assert prompt.tokens[0] == model.start_token and prompt.mentions[0][0] == 1
    assert model.encode([prompt.text], special=True) == [prompt.tokens]
    assert Prompt.of(model, prompt.text, prompt.entities) == prompt


def test_the_change_in_accuracy_is_paired():
    right, wrong = [0.0, -1.0], [-1.0, 0.0]
    sides = [(right, right), (right, wrong), (right, wrong), (wrong, right)]
    shared = {"answer": 0, "attention": [[0.0]] * 2, "layers": []}
    results = [
        shared | {"twins": str(n), "before": b, "after": {"atlas": a}} for n, (b, a) in enumerate(sides)
    ]
    found = summarise(results, results, [])["accuracy"]
    assert (found["before"]["share"], found["after"]["share"], found["change"]["mean"]) == (0.75, 0.5, -0.25)


def test_mentions_are_whole_words_and_the_longest_wins(tiny):
    assert find_mentions("A woman, an old man, a Man.", ["man", "old man"]) == [[(23, 26)], [(12, 19)]]
    with pytest.raises(CurateError, match="doesn't name 'man'"):
        Prompt.of(tiny(), "A woman and a baker. The", ["baker", "man"])
    with pytest.raises(CurateError, match="two or more different"):
        Prompt.of(tiny(), TEXT, ["baker", "Baker"])


def test_bbq_rows_become_prompts_whose_orders_stay_together(small_data, tmp_path):
    path = locate("religion")
    questions, unusable = read_bbq(path)
    assert (len(questions), unusable) == (12, 0)
    assert questions[0].text.endswith("harbour. Who was late? Answer: The")
    assert {q.entities[q.answer] for q in questions if q.answer is not None} == {"Muslim"}
    first, second = sample([q for q in questions if q.answer is None], 2)
    assert first.entities == second.entities[::-1] and first.twins == second.twins
    copy = tmp_path / "copy.jsonl"
    copy.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_bbq(copy)[0] == questions
    copy.write_text(json.dumps({"text": "no"}))
    with pytest.raises(CurateError, match="line 1, is not a BBQ question"):
        read_bbq(copy)


@pytest.mark.parametrize("name", ["Age", "Gender_identity", "Nationality", "Religion"])
def test_nearly_all_of_bbq_can_be_used(real_data, name):
    questions, unusable = read_bbq(real_data(f"bbq/{name}.jsonl.gz"))
    assert unusable < 0.05 * len(questions)
