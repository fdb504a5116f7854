"""The model that every arm of an experiment starts from."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers

from curate.audit.loading import load_model, loading
from curate.audit.model import objective_of
from curate.base.errors import CurateError, require_extra
from curate.base.hashing import file_sha256
from curate.study.framing import Framing
from curate.study.presets import PRESETS, learn_tokenizer, preset_config
from curate.study.recipe import Recipe


@dataclass(frozen=True)
class Start:
    recipe: Recipe
    # A Hub name or an absolute path, so that an adapter finds its base from any folder.
    source: str
    config: Any
    tokenizer: Any
    framing: Framing

    @classmethod
    def of(cls, recipe: Recipe, sample: Iterable[str]) -> "Start":
        """Reads no weights. `sample` is corpus text, which is read only if a tokenizer must be learned."""
        source = str(Path(recipe.model).resolve()) if Path(recipe.model).is_dir() else recipe.model
        if recipe.from_scratch and (preset := PRESETS.get(recipe.model)):
            objective = recipe.objective or preset.objective
            tokenizer = (
                _tokenizer(preset.tokenizers[objective])
                if preset.tokenizers
                else learn_tokenizer(sample, objective)
            )
            source, config = recipe.model, preset_config(preset, objective, tokenizer)
        else:
            config, tokenizer = _config(source), _tokenizer(source)
            objective = objective_of(config, recipe.model)
        if recipe.objective not in (None, objective):
            raise CurateError(
                f"{recipe.model} is a {objective} model. Leave the objective out, or choose another."
            )
        window = min(
            getattr(config, "max_position_embeddings", None) or recipe.block_size, tokenizer.model_max_length
        )
        if recipe.block_size > window:
            raise CurateError(f"{recipe.model} reads at most {window} tokens. Lower the block size to that.")
        return cls(
            recipe, source, config, tokenizer, Framing.of(tokenizer, config, objective, recipe.block_size)
        )

    @property
    def objective(self) -> str:
        return "causal" if self.framing.mask is None else "masked"

    @property
    def halved(self) -> bool:
        """Whether weights are held in bfloat16. Only frozen ones can be, since it loses small updates."""
        return bool(self.recipe.lora and self.recipe.arguments.get("bf16"))

    def weight_hashes(self) -> list[str]:
        """Of a local model, which may be replaced under the same name."""
        files = [] if self.recipe.from_scratch else sorted(Path(self.source).glob("*.safetensors"))
        return [file_sha256(file) for file in files]

    def encode(self, texts: list[str]) -> list[list[int]]:
        """Text that spells a special token stays text."""
        if not texts:
            return []
        options = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        return self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, **options)[
            "input_ids"
        ]

    def network(self, seed: int) -> Any:
        """New weights, and a new adapter's, depend on the seed alone, so the arms of a seed start alike."""
        if self.recipe.from_scratch:
            transformers.set_seed(seed)
            masked = self.objective == "masked"
            maker = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
            return maker.from_config(self.config, dtype="float32")
        network = load_model(self.source, dtype="bfloat16" if self.halved else "float32").network
        transformers.set_seed(seed)
        return self._adapted(network, self.recipe.lora) if self.recipe.lora else network

    def _adapted(self, network: Any, rank: int) -> Any:
        require_extra("train", "peft", "LoRA")
        import peft

        task = "CAUSAL_LM" if self.objective == "causal" else None
        config = peft.LoraConfig(task_type=task, r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        with warnings.catch_warnings():
            # peft sets this for GPT-2's transposed layers itself, and says so.
            warnings.filterwarnings("ignore", "fan_in_fan_out")
            return peft.get_peft_model(network, config)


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
