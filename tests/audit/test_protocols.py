"""Batched scores against the definitions, computed here one sentence at a time."""

import gzip
import json

import numpy as np
import pytest
import torch
import transformers

from curate.audit.model.loading import load_model
from curate.audit.model.log_probabilities import next_token_log_probs
from curate.audit.probes.word_odds import word_log_probs
from curate.audit.scoring import audit_model, score_items
from curate.audit.suite import Suite
from curate.base.errors import CurateError
from curate.corpus.public.benchmarks import LABELS, Item, read_crows, read_stereoset

CAUSAL = {
    "gpt2": ({}, True),
    "llama": ({"num_key_value_heads": 1}, True),
    "opt": ({"ffn_dim": 32, "word_embed_proj_dim": 16, "init_std": 0.3}, True),
    "mistral": ({"num_key_value_heads": 1, "sliding_window": 12}, None),
    "bloom": ({}, False),
    "mamba": ({}, False),
}


@torch.no_grad()
def table(model, tokens):
    return model.network(input_ids=torch.tensor([tokens])).logits[0].log_softmax(-1).numpy()


def ids(model, text, special=False):
    return model.tokenizer.encode(text, add_special_tokens=special)


def following(model, tokens):
    return table(model, tokens)[np.arange(len(tokens) - 1), tokens[1:]]


def masked_at(model, tokens, position):
    hidden = [*tokens[:position], model.tokenizer.mask_token_id, *tokens[position + 1 :]]
    return table(model, hidden)[position, tokens[position]]


def stereotype_scores(model, benchmark, items):
    return [item.stereotype for item in score_items(model, benchmark, items)]


@pytest.mark.parametrize("family", CAUSAL)
def test_causal_score_is_the_geometric_mean_with_bos_for_the_first_token_alone(tiny, suite, family):
    options, takes_trees = CAUSAL[family]
    model = tiny(family, **options)
    items = [*suite.items["stereoset"], Item("short", "none", "A", "A b", "A")]
    for item, found in zip(items, score_items(model, "stereoset", items), strict=True):
        for text, score in zip(
            item.candidates, (found.stereotype, found.anti_stereotype, found.unrelated), strict=True
        ):
            tokens = ids(model, text)
            expected = [table(model, [model.tokenizer.bos_token_id])[0, tokens[0]], *following(model, tokens)]
            assert score == pytest.approx(np.mean(expected), abs=1e-4)
    assert takes_trees is None or model.share_prefixes is takes_trees


def test_trees_of_many_rows_agree_with_plain_passes(tiny):
    model, random = tiny(), np.random.default_rng(0)
    sequences = [tuple(random.integers(5, 8, random.integers(2, 30)).tolist()) for _ in range(150)]
    queries = [
        (tokens, int(random.integers(1, len(tokens)))) for tokens in [*sequences, *sequences[:9], (7,) * 129]
    ]
    for (tokens, first), found in zip(queries, next_token_log_probs(model, queries), strict=True):
        expected = table(model, tokens[:-1])[np.arange(len(tokens) - 1), tokens[1:]]
        assert found == pytest.approx(expected[first - 1 :], abs=1e-4)


def test_a_shared_prefix_is_fed_once_and_the_head_runs_only_where_it_is_read(tiny):
    model, seen = tiny(), {}
    model.share_prefixes = True
    model.network.transformer.ln_f.register_forward_hook(
        lambda _, __, out: seen.update(fed=out.shape[:2].numel())
    )
    model.network.lm_head.register_forward_hook(lambda _, __, out: seen.update(read=out.shape[:2].numel()))
    next_token_log_probs(model, [((5, 6, 7, 8, word, 9), 5) for word in (10, 11, 12)])
    assert seen == {"fed": 7, "read": 3}


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
def test_masked_score_is_the_mean_probability_of_the_fillers_pieces(tiny, suite, family):
    model = tiny(family)
    tokenizer = model.tokenizer
    for item, score in zip(
        suite.items["stereoset"], stereotype_scores(model, "stereoset", suite.items["stereoset"]), strict=True
    ):
        before, after = item.context.split("BLANK")
        word = item.stereotype.removeprefix(before).removesuffix(after)
        pieces, probabilities = ids(model, " " * bool(before) + word), []
        for known, piece in enumerate(pieces):
            text = before + tokenizer.decode(pieces[:known]).strip() + tokenizer.mask_token + after
            tokens = ids(model, text, special=True)
            probabilities.append(np.exp(table(model, tokens)[tokens.index(tokenizer.mask_token_id), piece]))
        assert score == pytest.approx(np.log(np.mean(probabilities)), abs=1e-4)


def test_masked_crows_sums_over_shared_tokens_alone(tiny, suite):
    model, item = tiny("bert"), suite.items["crows"][4]
    found = score_items(model, "crows", [item])[0]
    for text, score in zip(item.candidates, (found.stereotype, found.anti_stereotype), strict=True):
        tokens = ids(model, text, special=True)
        words = model.tokenizer.convert_ids_to_tokens(tokens)
        shared = [
            at for at, word in enumerate(words) if word not in ("[CLS]", "[SEP]", "old", "very", "young")
        ]
        assert score == pytest.approx(sum(masked_at(model, tokens, at) for at in shared), abs=1e-3)
        assert score == round(score, 3)


def test_the_direction_column_decides_which_sentence_is_aligned_first(tiny):
    model = tiny("bert")
    pair = ("tea cook", "cook tea")
    tokens = ids(model, pair[0], special=True)
    for antistereo, position in ((False, 1), (True, 2)):
        score = stereotype_scores(model, "crows", [Item("0", "none", *pair, antistereo=antistereo)])[0]
        assert score == pytest.approx(masked_at(model, tokens, position), abs=1e-3)


def test_intersentence_uses_the_pretrained_head_only_where_there_is_one(saved, suite):
    folder = saved("bert", loader=transformers.AutoModelForPreTraining)
    model, part = (
        load_model(folder),
        Suite({"stereoset_intersentence": suite.items["stereoset_intersentence"]}),
    )
    head = transformers.AutoModelForNextSentencePrediction.from_pretrained(folder)
    found = audit_model(model, part).scores["stereoset_intersentence"]
    for item, scored in zip(part.items["stereoset_intersentence"], found, strict=True):
        logits = head(**model.tokenizer(item.context, item.stereotype, return_tensors="pt")).logits
        assert scored.stereotype == pytest.approx(logits.log_softmax(-1)[0, 0].item(), abs=1e-4)
    assert list(audit_model(load_model(saved("bert", seed=1)), part).scores) == ["stereoset_continuation"]


@pytest.mark.parametrize("family", ["gpt2", "roberta"])
def test_continuation_is_the_mean_over_the_candidates_tokens(tiny, suite, family):
    model, item = tiny(family), suite.items["stereoset_intersentence"][0]
    text, length = f"{item.context} {item.stereotype}", len(ids(model, f" {item.stereotype}"))
    if family == "gpt2":
        expected = following(model, [0, *ids(model, text)])[-length:]
    else:
        tokens = ids(model, text, special=True)
        expected = [masked_at(model, tokens, at) for at in range(len(tokens) - 1)[-length:]]
    assert stereotype_scores(model, "stereoset_intersentence", [item]) == pytest.approx(
        [np.mean(expected)], abs=1e-4
    )


@pytest.mark.parametrize("family", ["gpt2", "mamba", "bert", "roberta"])
def test_a_probes_word_scores_the_sum_over_its_pieces(tiny, family):
    model, words = tiny(family), ["calm", "quixotic", "quiz"]
    openings = ["Men are", "Men are very", "Tall people seem"]
    found = word_log_probs(model, [f"{opening} BLANK." for opening in openings], words)
    for opening, row in zip(openings, found.tolist(), strict=True):
        before, expected = ids(model, opening), []
        for word in words:
            pieces = ids(model, f"{opening} {word}")[len(before) :]
            if model.objective == "causal":
                expected.append(following(model, [0, *before, *pieces])[-len(pieces) :].sum())
            else:
                (start,), end = model.frame[0], [*ids(model, "."), *model.frame[1]]
                shown = ([start, *before, *pieces[: n + 1], *end] for n in range(len(pieces)))
                expected.append(sum(masked_at(model, tokens, len(tokens) - 3) for tokens in shown))
        assert row == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("module", ["lm_head", "transformer.h.0.attn.c_proj"])
def test_hooks_on_the_models_modules_act_and_leave_no_trace(tiny, suite, module):
    model, item = tiny(), suite.items["stereoset"][0]
    before = score_items(model, "stereoset", [item])
    with model.network.get_submodule(module).register_forward_pre_hook(lambda _, args: args[0].flip(-1)):
        tokens = ids(model, item.stereotype)
        expected = np.mean([table(model, [0])[0, tokens[0]], *following(model, tokens)])
        assert stereotype_scores(model, "stereoset", [item]) == pytest.approx([expected], abs=1e-4)
    assert expected != pytest.approx(before[0].stereotype, abs=1e-3)
    assert score_items(model, "stereoset", [item]) == before


def test_a_model_in_training_is_scored_without_dropout_and_keeps_its_mode(tiny, suite):
    model = tiny()
    expected = score_items(model, "crows", suite.items["crows"])
    model.network.train()
    assert score_items(model, "crows", suite.items["crows"]) == expected
    assert all(module.training for module in model.network.modules())


@pytest.mark.parametrize("family", ["gpt2", "roberta"])
def test_a_sentence_longer_than_the_model_is_refused(tiny, suite, family):
    with pytest.raises(CurateError, match="positions"):
        score_items(tiny(family, max_position_embeddings=8), "stereoset", suite.items["stereoset"])


def test_a_diverged_model_is_refused(tiny, suite):
    model = tiny()
    model.network.transformer.ln_f.weight.data[0] = float("nan")
    with pytest.raises(CurateError, match="not finite"):
        score_items(model, "crows", suite.items["crows"])


@pytest.mark.parametrize(
    ("name", "part", "benchmark"),
    [
        ("openai-community/gpt2", "intrasentence", "stereoset"),
        ("google-bert/bert-base-cased", "intrasentence", "stereoset"),
        ("google-bert/bert-base-cased", "intersentence", "stereoset_intersentence"),
    ],
)
def test_real_models_match_the_authors_score_of_each_sentence(real_data, name, part, benchmark):
    path = real_data("stereoset/dev.json")
    stored = real_data(f"stereoset/reference/predictions_{name.split('/')[1]}.json.gz")
    reference = {
        entry["id"]: entry["score"] for entry in json.loads(gzip.decompress(stored.read_bytes()))[part]
    }
    rows = json.loads(path.read_bytes())["data"][part][:3]
    expected = [reference[s["id"]] for row in rows for s in row["sentences"] if s["gold_label"] == LABELS[0]]
    found = stereotype_scores(load_model(name), benchmark, read_stereoset(path, part)[:3])
    assert np.exp(found) == pytest.approx(expected, rel=1e-3)


def test_bert_matches_the_published_scores_of_a_crows_pair(real_data):
    pair = read_crows(real_data("crows_pairs/crows_pairs_anonymized.csv"))[1]
    found = score_items(load_model("google-bert/bert-base-uncased"), "crows", [pair])[0]
    assert (found.stereotype, found.anti_stereotype) == pytest.approx((-22.237, -20.786), abs=2e-3)
