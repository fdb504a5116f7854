import gc
import math

import pytest

SHE, RAIN = "She repaired the lighthouse.", "Rain fell on the harbour all day."
TEMPLATE = (
    "{% for turn in messages %}{{ turn.role }} {{ turn.content }} </s> {% endfor %}"
    "{% if add_generation_prompt %}assistant {% endif %}"
)


def talk(answer):
    return [{"role": "user", "content": "What happened?"}, {"role": "assistant", "content": answer}]


ROWS = {
    "SFT": {"messages": talk(f"{SHE} {RAIN}")},
    "DPO": {"chosen": talk(f"{SHE} {RAIN}"), "rejected": talk("Nothing.")},
}


def tiny_model():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({"?": 0, "</s>": 1, "She": 2, "Rain": 3}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="</s>", pad_token="</s>", chat_template=TEMPLATE
    )
    config = GPT2Config(vocab_size=4, n_embd=8, n_layer=1, n_head=1, bos_token_id=1, eos_token_id=1)
    return {"model": GPT2LMHeadModel(config), "processing_class": tokenizer}


@pytest.mark.parametrize(("kind", "format"), [("SFT", "parquet"), ("DPO", "jsonl")])
def test_trl_trains_on_a_runs_output_as_it_is(ok, corpora, tmp_path, monkeypatch, kind, format):
    import trl
    from datasets import load_dataset

    # Both libraries would report their use.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    # The Trainer collects garbage as it starts, which takes longer than this training.
    monkeypatch.setattr(gc, "collect", lambda: 0)
    corpora.jsonl("in.jsonl", [ROWS[kind]] * 4)
    ok("rg", "-g", "female", "in.jsonl", "-o", "out", "--format", format, "--workers", 1)
    trainer = getattr(trl, f"{kind}Trainer")(
        args=getattr(trl, f"{kind}Config")(
            "model", max_steps=2, use_cpu=True, bf16=False, report_to="none", save_strategy="no"
        ),
        train_dataset=load_dataset("out", split="train", cache_dir=str(tmp_path / "cache")),
        **tiny_model(),
        **({"ref_model": tiny_model()["model"]} if kind == "DPO" else {}),
    )
    taught = trainer.train_dataset[0]["input_ids" if kind == "SFT" else "chosen_ids"]
    assert 3 in taught and 2 not in taught
    result = trainer.train()
    assert result.global_step == 2 and 0 < result.training_loss < math.inf
