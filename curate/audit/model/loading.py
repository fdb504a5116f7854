"""A Hub model, a local folder or a PEFT adapter, loaded for scoring."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import find_adapter_config_file, logging

from curate.audit.model.boundaries import is_plain
from curate.audit.model.language_model import LanguageModel, objective_of
from curate.audit.result_types import Objective
from curate.base.console import messages
from curate.base.errors import CurateError, require_extra, suggest

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def load_model(name: str | Path, device: str = "cpu", dtype: str = "float32") -> LanguageModel:
    """`device` is a torch device, or `auto` for a GPU where there is one."""
    if dtype not in _DTYPES:
        raise CurateError(f"There is no dtype {dtype}. {suggest(dtype, _DTYPES)}")
    name, place = str(name), _device(device)
    with loading(name):
        model = (_adapted if find_adapter_config_file(name) else _whole)(name, _DTYPES[dtype])
    _check_tokenizer(model)
    for network in filter(None, (model.network, model.next_sentence)):
        network.to(place).eval()
    return model


def with_new_adapters(network: Any, objective: Objective, rank: int) -> Any:
    """LoRA on every linear layer. Nothing else in the network then has a gradient."""
    require_extra("train", "peft", "LoRA")
    import peft

    task = "CAUSAL_LM" if objective == "causal" else None
    config = peft.LoraConfig(task_type=task, r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    with warnings.catch_warnings():
        # peft sets this for GPT-2's transposed layers itself, and says so.
        warnings.filterwarnings("ignore", "fan_in_fan_out")
        return peft.get_peft_model(network, config)


def objective_named(name: str) -> Objective:
    """Causal or masked, from the configuration alone, so a wrong name fails before any weights load."""
    with loading(name):
        source = _adapter_base(name) if find_adapter_config_file(name) else name
        return objective_of(transformers.AutoConfig.from_pretrained(source, trust_remote_code=False), name)


def reads_plainly(name: str) -> bool:
    """Whether the model's texts need no BOS, and no other separator than its tokenizer names."""
    with loading(name):
        base = _adapter_base(name) if find_adapter_config_file(name) else name
        own = base == name or transformers.utils.has_file(name, "tokenizer_config.json")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name if own else base, trust_remote_code=False)
        return is_plain(tokenizer, transformers.AutoConfig.from_pretrained(base, trust_remote_code=False))


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Whatever stops `name` from loading inside this block becomes a one-line error."""
    if _is_missing_folder(name):
        raise CurateError(f"{name} is not a folder. Give a model's folder, or its name on the Hub.")
    try:
        with quiet():
            yield
    except CurateError:
        raise
    except Exception as error:  # the Hub, safetensors and tokenizers each raise kinds of their own
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise CurateError(
            f"{name} can't be loaded ({cause}). Give a Hub model's name, or the folder of a model or adapter."
        ) from error


def _device(name: str) -> torch.device:
    if name == "auto":
        found = torch.accelerator.is_available()
        return torch.accelerator.current_accelerator() if found else torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise CurateError(
            f"There is no device {name} here. Choose another with --device, such as cpu."
        ) from error


def _whole(name: str, dtype: torch.dtype, tokenizer_from: str | None = None) -> LanguageModel:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    masked = objective_of(config, name) == "masked"
    loader = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    network, report = loader.from_pretrained(name, dtype=dtype, output_loading_info=True)
    if missing := report["missing_keys"]:
        raise CurateError(
            f"{name} has no weights for {min(missing)}, so its scores would be random. "
            "Choose a model that was saved with its language-model head."
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_from or name, trust_remote_code=False)
    return LanguageModel(network, tokenizer, name, _next_sentence_head(name, network))


def _adapter_base(name: str) -> str:
    require_extra("train", "peft", "Loading an adapter")
    import peft

    base = peft.PeftConfig.from_pretrained(name).base_model_name_or_path
    if not base or _is_missing_folder(base):
        raise CurateError(
            f"{name} is an adapter whose base model ({base or 'unnamed'}) is not here. "
            "Set base_model_name_or_path in its adapter_config.json."
        )
    return base


def _is_missing_folder(name: str) -> bool:
    return (name.startswith((".", "/", "~")) or Path(name).is_file()) and not Path(name).is_dir()


def _adapted(name: str, dtype: torch.dtype) -> LanguageModel:
    base = _adapter_base(name)
    import peft

    own_tokenizer = transformers.utils.has_file(name, "tokenizer_config.json")
    model = _whole(base, dtype, name if own_tokenizer else None)
    if len(model.tokenizer) > model.network.get_input_embeddings().num_embeddings:
        model.network.resize_token_embeddings(len(model.tokenizer))
    # The adapter goes into the network's own modules, which the next-sentence head shares.
    network = peft.PeftModel.from_pretrained(model.network, name)
    return LanguageModel(network, model.tokenizer, name, model.next_sentence)


def _next_sentence_head(name: str, network: Any) -> Any:
    """The pretrained head, if the checkpoint has one, running on the modules of `network`."""
    if type(network.config) not in transformers.MODEL_FOR_NEXT_SENTENCE_PREDICTION_MAPPING:
        return None
    head, report = transformers.AutoModelForNextSentencePrediction.from_pretrained(
        name, config=network.config, dtype=network.dtype, output_loading_info=True
    )
    if report["missing_keys"]:
        return None
    for part, module in network.base_model.named_children():
        setattr(head.base_model, part, module)
    return head


def _check_tokenizer(model: LanguageModel) -> None:
    # Given a folder with no tokenizer, transformers builds one that knows only its special tokens.
    if len(model.tokenizer) <= len(set(model.tokenizer.all_special_ids)):
        raise CurateError(f"{model.name} has no tokenizer. Save one there with tokenizer.save_pretrained().")
    if model.tokenizer.vocab_size > model.network.config.get_text_config().vocab_size:
        raise CurateError(
            f"{model.name} has a tokenizer with more tokens than its model. Save the matching one."
        )
    if model.objective == "masked" and model.tokenizer.mask_token is None:
        raise CurateError(
            f"{model.name} is a masked model whose tokenizer has no mask token. Save it with one."
        )


@contextmanager
def quiet() -> Iterator[None]:
    """transformers lists every unused weight; the missing ones, which matter, are checked here."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not messages.is_terminal:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
