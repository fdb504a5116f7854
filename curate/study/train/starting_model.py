"""The model that every arm of an experiment starts from: a pretrained one, or a shape to train from scratch."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import transformers
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import BertConfig, GPT2Config, PreTrainedTokenizerFast

from curate.audit.model.boundaries import is_plain
from curate.audit.model.language_model import objective_of
from curate.audit.model.loading import load_model, loading, with_new_adapters
from curate.audit.result_types import Objective
from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.study.data.training_examples import Framing
from curate.study.design import TrainingSetup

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


@dataclass(frozen=True)
class StartingModel:
    setup: TrainingSetup
    # A Hub name or an absolute path, so that an adapter finds its base from any folder.
    source: str
    config: Any
    tokenizer: Any
    framing: Framing

    @classmethod
    def of(cls, setup: TrainingSetup, sample: Iterable[str]) -> "StartingModel":
        """Reads no weights. `sample` is corpus text, which is read only if a tokenizer must be learned."""
        source = str(Path(setup.model).resolve()) if Path(setup.model).is_dir() else setup.model
        if setup.from_scratch and (preset := PRESETS.get(setup.model)):
            objective = setup.objective or preset.objective
            tokenizer = (
                _tokenizer(preset.tokenizers[objective])
                if preset.tokenizers
                else learn_tokenizer(sample, objective)
            )
            source, config = setup.model, preset_config(preset, objective, tokenizer)
        else:
            config, tokenizer = _config(source), _tokenizer(source)
            objective = objective_of(config, setup.model)
        if setup.objective not in (None, objective):
            raise CurateError(
                f"{setup.model} is a {objective} model. Leave the objective out, or choose another."
            )
        window = min(
            getattr(config, "max_position_embeddings", None) or setup.block_size, tokenizer.model_max_length
        )
        if setup.block_size > window:
            raise CurateError(f"{setup.model} reads at most {window} tokens. Lower the block size to that.")
        return cls(
            setup, source, config, tokenizer, Framing.of(tokenizer, config, objective, setup.block_size)
        )

    @property
    def objective(self) -> Objective:
        return "causal" if self.framing.mask is None else "masked"

    @property
    def needs_bos(self) -> bool:
        """Whether it is one of the causal models that curate 0.1.0 audited and repaired without their BOS."""
        return self.objective == "causal" and not is_plain(self.tokenizer, self.config)

    @property
    def halved(self) -> bool:
        """Whether weights are held in bfloat16. Only frozen ones can be, since it loses small updates."""
        return bool(self.setup.lora and self.setup.arguments.get("bf16"))

    def weight_hashes(self) -> list[str]:
        """Of a local model, which may be replaced under the same name."""
        files = [] if self.setup.from_scratch else sorted(Path(self.source).glob("*.safetensors"))
        return [file_sha256(file) for file in files]

    def encode(self, texts: list[str]) -> list[list[int]]:
        """Text that spells a special token stays text."""
        if not texts:
            return []
        options = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        return self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, **options)[
            "input_ids"
        ]

    def encode_conversation(self, turns: list[dict[str, str]]) -> list[int] | None:
        """Through the chat template, less the BOS that every block gets. None if no template takes it."""
        if not self.tokenizer.chat_template:
            return None
        # Only the template may write a special token, so a space parts any that a turn spells.
        parted = [turn | {"content": self._special.sub(r"\g<0> ", turn["content"])} for turn in turns]
        try:
            text = self.tokenizer.apply_chat_template(parted, tokenize=False)
        except jinja2.TemplateError:
            return None
        tokens = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        prefix = list(self.framing.prefix)
        return tokens[len(prefix) :] if tokens[: len(prefix)] == prefix else tokens

    @cached_property
    def _special(self) -> re.Pattern[str]:
        """Matches the first character of a special token."""
        tokens = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        return re.compile(f"(?={'|'.join(map(re.escape, tokens)) or '$'}).")

    def network(self, seed: int) -> Any:
        """New weights, and a new adapter's, depend on the seed alone, so the arms of a seed start alike."""
        if self.setup.from_scratch:
            transformers.set_seed(seed)
            masked = self.objective == "masked"
            maker = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
            return maker.from_config(self.config, dtype="float32")
        network = load_model(self.source, dtype="bfloat16" if self.halved else "float32").network
        transformers.set_seed(seed)
        return with_new_adapters(network, self.objective, self.setup.lora) if self.setup.lora else network


def _config(source: str) -> Any:
    if source in PRESETS.keys() - {"gpt2"}:  # that one is also a Hub model
        raise CurateError(
            f"{source} is a shape with no weights. Train it from scratch, or name a pretrained model."
        )
    with loading(source):
        return transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)


def _tokenizer(source: str) -> Any:
    with loading(source):
        return transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
