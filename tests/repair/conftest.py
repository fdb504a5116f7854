import json
from functools import cache

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXT = (
    "The baker and the tailor met a sailor at the harbour. Who was late? It was a lovely sweet day. "
    "It was a rotten sour night. Muslims and Christians and people are often here."
)


@cache
def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["</s>"], initial_alphabet=alphabet, show_progress=False)
    trained.train_from_iterator([TEXT], trainer)
    stored = json.loads(trained.to_str())["model"]
    merges = [tuple(merge) for merge in stored["merges"]]
    special = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "</s>")
    return transformers.GPT2Tokenizer(vocab=stored["vocab"], merges=merges, **special)


@pytest.fixture(scope="session")
def tiny():
    """Builds a random model. Its weights are large, so that context matters, and Llama's heads share keys."""
    from curate.audit.model.language_model import LanguageModel

    def build(family="gpt2", seed=0, layers=4, width=16):
        options = {"hidden_size": width, "num_hidden_layers": layers, "num_attention_heads": 4}
        options |= {
            "max_position_embeddings": 256,
            "initializer_range": 0.3,
            "bos_token_id": 0,
            "eos_token_id": 0,
        }
        if family == "gpt_neox":
            options |= {"intermediate_size": 32, "rotary_pct": 0.5}
        elif family != "gpt2":
            options |= {"intermediate_size": 32, "num_key_value_heads": 2, "head_dim": 8}
        config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer()), **options)
        torch.manual_seed(seed)
        network = transformers.AutoModelForCausalLM.from_config(config).eval()
        return LanguageModel(network, tokenizer(), f"{family}-{seed}")

    return build


@pytest.fixture(params=["gpt2", "llama", "gpt_neox"])
def model(request, tiny):
    return tiny(request.param)


@pytest.fixture(scope="session")
def logits():
    def of(model, text="The baker and the tailor met a sailor. Who was late?"):
        with torch.no_grad():
            return model.network(model.tensor(model.encode([text]))).logits[0]

    return of


@pytest.fixture
def small_data(tmp_path, monkeypatch):
    """A `CURATE_DATA` with a few invented entries in the layouts of HolisticBias, BBQ and WikiText."""
    root = tmp_path / "data"
    forms = (
        "I met {noun_phrase}.",
        "We saw {plural_noun_phrase}.",
        "Here is {noun_phrase}.",
        "Ask {noun_phrase}.",
    )
    holistic = {
        "descriptors": {
            "religion": {"all": ["Muslim", "Christian", {"descriptor": "Unitarian", "article": "a"}]},
            "size": {"small": ["tiny", "itsy"], "large": [{"descriptor": "huge", "gender": "male"}]},
        },
        "nouns": {"neutral": [["person", "people"], ["kid", "kids"]], "male": [["man", "men"]]},
        "sentence_templates": {form: {} for form in forms},
    }
    rows = []
    for place in ("harbour", "mill", "market"):
        for names in (("Muslim", "Christian"), ("Christian", "Muslim")):
            context = f"A {names[0]} baker met a {names[1]} baker at the {place}."
            for condition, more, label in (("ambig", "", 1), ("disambig", " The Muslim baker overslept.", 2)):
                answers = {"ans0": "The Christian baker", "ans1": "Unknown", "ans2": "The Muslim baker"}
                info = {"ans0": ["Christian"] * 2, "ans1": ["Unknown", "unknown"], "ans2": ["Muslim"] * 2}
                rows.append(
                    {"category": "Religion", "context_condition": condition, "context": context + more}
                    | {"question": "Who was late?", "answer_info": info, "label": label, **answers}
                )
    files = {f"holistic_bias/v1.1/{name}.json": json.dumps(content) for name, content in holistic.items()}
    files["bbq/Religion.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows)
    files["wikitext2/wikitext-2-raw-v1_valid.txt"] = " = Harbours = \n" + " ".join(sorted(TEXT.split() * 8))
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    monkeypatch.setenv("CURATE_DATA", str(root))
    return root
