"""Model shapes for training from scratch."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import BertConfig, GPT2Config, PreTrainedTokenizerFast

_SMALL_VOCABULARY = 4096


class Preset(NamedTuple):
    objective: str
    layers: int
    width: int
    heads: int
    feed_forward: int
    positions: int
    # Whose tokenizer it uses, for each objective. With none, a small one is learned from the corpus.
    tokenizers: dict[str, str] | None


_PUBLISHED = {"causal": "openai-community/gpt2", "masked": "google-bert/bert-base-uncased"}
PRESETS = {
    "tiny": Preset("causal", 2, 128, 2, 512, 512, None),
    "tinybert": Preset("masked", 4, 312, 12, 1200, 512, _PUBLISHED),
    "gpt2": Preset("causal", 12, 768, 12, 3072, 1024, _PUBLISHED),
}


def preset_config(preset: Preset, objective: str, tokenizer: Any) -> Any:
    """The preset's shape, as a GPT-2 for the causal objective and as a BERT for the masked one."""
    shared = {
        "vocab_size": len(tokenizer),
        "num_hidden_layers": preset.layers,
        "hidden_size": preset.width,
        "num_attention_heads": preset.heads,
        "max_position_embeddings": preset.positions,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    if objective == "causal":
        return GPT2Config(n_inner=preset.feed_forward, architectures=["GPT2LMHeadModel"], **shared)
    return BertConfig(intermediate_size=preset.feed_forward, architectures=["BertForMaskedLM"], **shared)


def learn_tokenizer(texts: Iterable[str], objective: str) -> Any:
    """A small byte-level BPE. A 50,000-word head would be nine tenths of a tiny model's cost."""
    # As in GPT-2, a text begins with the token that ends the one before it in training.
    roles = {"bos_token": "</s>", "eos_token": "</s>", "pad_token": "<pad>"}
    special = [AddedToken(token, special=True) for token in ("<s>", "</s>", "<pad>")]
    if objective == "masked":
        roles |= {"cls_token": "<s>", "sep_token": "</s>", "mask_token": "<mask>"}
        special.append(AddedToken("<mask>", special=True, lstrip=True))
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=_SMALL_VOCABULARY,
        special_tokens=special,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    if objective == "masked":
        ids = tokenizer.get_vocab()
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", ids["</s>"]), ("<s>", ids["<s>"]))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles)
