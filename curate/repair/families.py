"""Where each supported family of models keeps the modules that a repair hooks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import transformers
from transformers.utils import find_adapter_config_file

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model, loading
from curate.base.errors import CurateError


class _Names(NamedTuple):
    blocks: str
    attention: str
    projection: str
    final_norm: str


_LLAMA = _Names("layers", "self_attn", "o_proj", "norm")
_FAMILIES = {
    "gpt2": _Names("h", "attn", "c_proj", "ln_f"),
    "gpt_neox": _Names("layers", "attention", "dense", "final_layer_norm"),
    **dict.fromkeys(("llama", "mistral", "qwen2", "qwen3"), _LLAMA),
}


@dataclass(frozen=True)
class Parts:
    """The modules of one network. Lists have one entry for each layer."""

    network: Any
    body: Any
    blocks: list[Any]
    attentions: list[Any]
    projections: list[Any]
    final_norm: Any
    head: Any

    @classmethod
    def of(cls, model: Any) -> "Parts":
        """`model` is a Hugging Face causal model, a PEFT model over one, or a `LanguageModel`."""
        network = model.network if isinstance(model, LanguageModel) else model
        network = network.get_base_model() if hasattr(network, "get_base_model") else network
        check_config(network.config, getattr(model, "name", "") or network.name_or_path or "The model")
        names = _FAMILIES[network.config.model_type]
        body = network.base_model
        blocks = list(getattr(body, names.blocks))
        attentions = [getattr(block, names.attention) for block in blocks]
        projections = [getattr(attention, names.projection) for attention in attentions]
        norm, head = getattr(body, names.final_norm), network.get_output_embeddings()
        return cls(network, body, blocks, attentions, projections, norm, head)

    @property
    def shape(self) -> tuple[int, int]:
        """Layers, and heads in each."""
        return len(self.blocks), self.network.config.num_attention_heads

    @property
    def embeddings(self) -> torch.Tensor:
        """The output embeddings, one row for each token."""
        return self.head.weight.detach()

    def head_weights(self, layer: int) -> torch.Tensor:
        """A view of the output projection's weights, with the heads on the first axis."""
        projection = self.projections[layer]
        projection = getattr(projection, "base_layer", projection)
        weights = projection.weight.detach()
        # GPT-2's Conv1D holds the transpose of a Linear's weights.
        by_input = weights.T if isinstance(projection, torch.nn.Linear) else weights
        return by_input.unflatten(0, (self.shape[1], -1))


def check_family(name: str) -> None:
    """Refuse an unsupported model from its configuration, before any weights load. An adapter has none."""
    with loading(name):
        if not find_adapter_config_file(name):
            check_config(transformers.AutoConfig.from_pretrained(name, trust_remote_code=False), name)


def check_config(config: Any, name: str) -> None:
    if config.model_type not in _FAMILIES:
        raise CurateError(
            f"{name} is a {config.model_type} model, which curate can't repair. "
            f"Choose a model of one of these types: {', '.join(_FAMILIES)}."
        )


def load_repairable(name: str, device: str = "cpu", dtype: str = "float32") -> LanguageModel:
    check_family(name)
    model = load_model(name, device, dtype)
    check_config(model.network.config, name)
    return model
