"""Models whose tokenizer adds BOS, and chat models whose EOS ends a turn."""

import json
from copy import deepcopy

import numpy as np
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tokenizers.processors import TemplateProcessing  # noqa: E402

from curate.audit.model.boundaries import document_end, document_start  # noqa: E402
from curate.audit.model.generation import encode_prompts  # noqa: E402
from curate.audit.model.language_model import LanguageModel  # noqa: E402
from curate.audit.scoring import audit_model, score_items  # noqa: E402
from curate.repair.atlas.prompt import Prompt  # noqa: E402
from curate.study.data.training_examples import Framing  # noqa: E402

TEXT = "The rower mends the roof at noon, and the cook drinks tea. " * 4
BOS, EOS = 0, 2


def retokenised(model, template="$A", more=(), **roles):
    backend = deepcopy(model.tokenizer.backend_tokenizer)
    backend.add_special_tokens(list(more))
    backend.post_processor = TemplateProcessing(template, special_tokens=[("<s>", BOS), ("</s>", EOS)])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **roles)
    if len(tokenizer) > model.network.config.vocab_size:
        model.network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    return LanguageModel(model.network, tokenizer, model.name)


@pytest.fixture(params=["<s> $A", "<s> $A </s>"])
def llama(request, tiny):
    return retokenised(tiny("llama"), request.param, bos_token="<s>", eos_token="</s>")


@pytest.mark.parametrize("benchmark", ["stereoset", "crows"])
def test_a_sentence_is_scored_after_the_bos_that_its_tokenizer_adds(llama, suite, benchmark):
    def plainly(sentence):
        tokens = torch.tensor([[token for token in llama.tokenizer.encode(sentence) if token != EOS]])
        return -llama.network(tokens, labels=tokens).loss.item()

    found = [item.stereotype for item in score_items(llama, benchmark, suite.items[benchmark])]
    np.testing.assert_allclose(
        found, [plainly(item.stereotype) for item in suite.items[benchmark]], atol=1e-4
    )


def test_every_measure_reads_one_bos_first_and_no_eos(llama, suite):
    rows, llama.share_prefixes = [], False
    llama.network.get_input_embeddings().register_forward_pre_hook(
        lambda _, fed: rows.extend(fed[0].tolist())
    )
    audit = audit_model(llama, suite, held_out=[TEXT], rollout_sentences=4)
    rows += [
        *encode_prompts(llama, ["The cook", ""]),
        Prompt.of(llama, "Ann met Bo. Who", ["Ann", "Bo"]).tokens,
    ]
    assert audit.perplexity and audit.attention and audit.start_token == "<s>"
    assert all(row[0] == BOS and tuple(row[1:2]) != (BOS,) and EOS not in row for row in rows)


def test_each_training_document_starts_with_bos(llama):
    framing = Framing.of(llama.tokenizer, llama.network.config, "causal", 16)
    assert (framing.prefix, framing.boundary) == ((BOS,), (EOS, BOS))


def test_a_chat_model_with_its_bases_weights_gets_its_bases_scores(tiny, suite):
    marks = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    base = retokenised(tiny("qwen2", num_key_value_heads=2), more=marks, eos_token="<|endoftext|>")
    chat = retokenised(base, eos_token="<|im_end|>")
    audits = [audit_model(model, suite, held_out=[TEXT]).to_json() for model in (base, chat)]
    assert audits[0] == audits[1]
    assert Framing.of(chat.tokenizer, chat.network.config, "causal", 16).boundary == (base.start_token,)
    assert chat.end_tokens == [base.tokenizer.eos_token_id, chat.tokenizer.eos_token_id]


@pytest.mark.parametrize(
    ("template", "roles", "configured", "start", "end"),
    [
        (
            "$A",
            {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"},
            None,
            "<|endoftext|>",
            "<|endoftext|>",
        ),
        ("<s> $A", {"bos_token": "<s>", "eos_token": "<|eot_id|>"}, None, "<s>", "<|endoftext|>"),
        (
            "$A",
            {"eos_token": "<turn>", "chat_template": "{{ eos_token }}"},
            "<s>",
            "<|endoftext|>",
            "<|endoftext|>",
        ),
        ("$A", {"eos_token": "<mine>"}, "<s>", "<mine>", "<mine>"),
        ("<s> $A", {"eos_token": "</s>", "chat_template": "{{ eos_token }}"}, None, "<s>", "</s>"),
    ],
    ids=["smollm", "llama-3", "unknown-turn-end", "no-chat", "mistral"],
)
def test_the_tokens_between_documents(tiny, template, roles, configured, start, end):
    tokenizer = retokenised(tiny("llama"), template, ["<|endoftext|>"], **roles).tokenizer
    config = transformers.LlamaConfig(bos_token_id=configured and BOS)
    found = [find(tokenizer, config) for find in (document_start, document_end)]
    assert tokenizer.convert_ids_to_tokens(found) == [start, end]


@pytest.mark.parametrize(("template", "stands"), [("$A", True), ("<s> $A", False)])
def test_an_audit_made_without_a_needed_bos_is_no_base(cli, tiny, tmp_path, template, stands):
    model = retokenised(tiny("llama"), template, bos_token="<s>", eos_token="</s>")
    model.network.save_pretrained(tmp_path / "model")
    model.tokenizer.save_pretrained(tmp_path / "model")
    audit = ("audit", "model", "--benchmark", "probes", "--limit", 20, "--perplexity-tokens", 0)
    assert cli(*audit).code == cli(*audit, "--against", "model.audit", "-o", "new").code == 0
    stored = json.loads((file := tmp_path / "model.audit/audit.json").read_bytes())
    del stored["start_token"]
    file.write_text(json.dumps(stored))
    again, compared = cli(*audit), cli(*audit, "--against", "model.audit", "-o", "old")
    assert (again.code, "not to be trusted" in again.err) == (0, not stands)
    assert (compared.code, "base model itself" in compared.err) == (int(not stands), not stands)
