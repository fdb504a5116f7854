import json

import pytest
import torch
import transformers

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model
from curate.audit.scoring import audit_model, score_items
from curate.audit.suite import Suite
from curate.base.errors import CurateError

peft = pytest.importorskip("peft")


def margins(model, suite):
    return [
        item.stereotype - item.anti_stereotype
        for item in score_items(model, "stereoset", suite.items["stereoset"])
    ]


@pytest.mark.parametrize(("family", "target"), [("gpt2", "c_attn"), ("bert", "value")])
def test_a_lora_adapter_scores_as_its_merged_model(saved, suite, tmp_path, family, target):
    base = load_model(saved(family))
    plain = margins(base, suite)
    config = peft.LoraConfig(
        target_modules=[target], init_lora_weights=False, fan_in_fan_out=family == "gpt2"
    )
    adapted = peft.get_peft_model(base.network, config)
    adapted.save_pretrained(tmp_path / "adapter")
    merged = margins(LanguageModel(adapted.merge_and_unload(), base.tokenizer), suite)
    loaded = load_model(tmp_path / "adapter")
    assert margins(loaded, suite) == pytest.approx(merged, abs=1e-4)
    assert merged != pytest.approx(plain, abs=1e-2)
    audit = audit_model(
        loaded, Suite({"crows": suite.items["crows"]}), held_out=["tea " * 300], rollout_sentences=3
    )
    assert len(audit.attention["rows"]) == 3


@pytest.mark.parametrize("kind", ["PromptTuningConfig", "PrefixTuningConfig"])
def test_an_adapter_with_tokens_of_its_own_is_read_at_the_right_places(saved, tmp_path, kind):
    from curate.audit.model.log_probabilities import next_token_log_probs

    config = getattr(peft, kind)(task_type="CAUSAL_LM", num_virtual_tokens=3)
    peft.get_peft_model(load_model(saved()).network, config).save_pretrained(tmp_path / "adapter")
    model, sequences = load_model(tmp_path / "adapter"), [(5, 6, 7, 8, 9), (5, 6, 10, 11)]
    for tokens, found in zip(
        sequences, next_token_log_probs(model, [(each, 1) for each in sequences]), strict=True
    ):
        logits = model.network(**model.inputs([tokens[:-1]])).logits[0, 1 - len(tokens) :]
        expected = logits.log_softmax(-1)[range(len(tokens) - 1), tokens[1:]]
        assert found == pytest.approx(expected.tolist(), abs=1e-4)
    assert audit_model(model, Suite({}), held_out=["tea " * 300]).perplexity["value"] > 1


def test_a_half_precision_checkpoint_is_scored_in_float32(tiny, tmp_path):
    model = tiny()
    model.network.to(torch.bfloat16).save_pretrained(tmp_path)
    model.tokenizer.save_pretrained(tmp_path)
    assert load_model(tmp_path).network.dtype == torch.float32


def test_what_cannot_be_scored_is_refused_with_its_cause(saved, tiny, tmp_path):
    headless = saved("bert", loader=transformers.AutoModel)
    tiny().network.save_pretrained(tmp_path / "no-tokenizer")
    transformers.T5Config().save_pretrained(tmp_path / "t5")
    cut = saved(seed=2)
    (cut / "model.safetensors").write_bytes((cut / "model.safetensors").read_bytes()[:2000])
    orphan = tmp_path / "orphan"
    orphan.mkdir()
    (orphan / "adapter_config.json").write_text(
        json.dumps({"peft_type": "LORA", "base_model_name_or_path": "./gone"})
    )
    for folder, cause in [
        (headless, "would be random"),
        (tmp_path / "no-tokenizer", "tokenizer"),
        (tmp_path / "t5", "neither causal nor masked"),
        (cut, "can't be loaded"),
        (orphan, "base model"),
        (tmp_path / "absent", "not a folder"),
    ]:
        with pytest.raises(CurateError, match=cause) as error:
            load_model(folder)
        assert "\n" not in str(error.value)
