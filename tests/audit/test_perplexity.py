import math

import pytest
import torch

from curate.audit.perplexity import perplexity

TEXT = "The old cook mends the roof, and our guest drinks tea by the fire at noon."


def test_causal_perplexity_is_the_models_own_loss(tiny):
    model = tiny()
    tokens = torch.tensor([[model.start_token, *model.encode([TEXT])[0]]])
    loss = model.network(input_ids=tokens, labels=tokens).loss.item()
    assert perplexity(model, [TEXT])["value"] == pytest.approx(math.exp(loss), rel=1e-4)


def test_masked_perplexity_is_the_models_own_loss_on_every_seventh_token(tiny):
    model = tiny("bert")
    tokens = torch.tensor(model.encode([TEXT], special=True))
    hidden = torch.zeros_like(tokens, dtype=torch.bool)
    hidden[0, 4:-1:7] = True
    shown = tokens.masked_fill(hidden, model.tokenizer.mask_token_id)
    loss = model.network(input_ids=shown, labels=tokens.masked_fill(~hidden, -100)).loss.item()
    assert perplexity(model, [TEXT])["value"] == pytest.approx(math.exp(loss), rel=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "roberta"])
def test_passages_fit_the_model_and_are_the_same_for_each_seed(tiny, family):
    models = (tiny(family, seed, max_position_embeddings=32) for seed in (0, 1))
    first, second = (perplexity(model, [TEXT * 40], 300) for model in models)
    assert first["fingerprint"] == second["fingerprint"]
    assert first["interval"][0] < first["value"] < first["interval"][1]
    assert first["tokens"] < 340


def test_the_text_is_tokenised_once_for_a_tokenizer(tiny, monkeypatch):
    texts, first = [TEXT + " Once."], tiny()
    expected = perplexity(first, texts)
    other = tiny()
    monkeypatch.setattr(other, "encode", None)
    assert perplexity(other, texts) == expected
    assert perplexity(tiny("bert"), texts)["fingerprint"] != expected["fingerprint"]
