"""`TrainingArguments`: our defaults, under whatever the user's file says."""

import dataclasses
import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import yaml
from transformers import TrainingArguments

from curate.base.console import warn
from curate.base.errors import CurateError, suggest
from curate.base.settings import SettingsFile
from curate.study.design import TrainingSetup
from curate.study.train.launch import WAIT_SECONDS

_PARSERS = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load, ".yml": yaml.safe_load}
_DEFAULTS = {field.name: field.default for field in dataclasses.fields(TrainingArguments) if field.init}
_POSITIVE = ("num_train_epochs", "per_device_train_batch_size", "gradient_accumulation_steps")
_SET_FOR_EACH_ARM = ("output_dir", "seed", "data_seed", "resume_from_checkpoint")


def read_arguments(path: Path) -> dict[str, Any]:
    parse = _PARSERS.get(path.suffix.lower())
    if parse is None:
        raise CurateError(f"{path} is of no known kind. Give training arguments as {', '.join(_PARSERS)}.")
    text = SettingsFile.read(path).text
    try:
        content = parse(text)
    except (ValueError, yaml.YAMLError) as error:
        raise CurateError(f"{path} can't be parsed ({_one_line(error)}). Correct it.") from error
    return checked_arguments(content, path)


def checked_arguments(content: object, origin: Path) -> dict[str, Any]:
    """The settings in `content`, refused if `TrainingArguments` has no such name or type."""
    if not isinstance(content, Mapping):
        raise CurateError(f"{origin} holds no table of training arguments. Write names with their values.")
    checked = {}
    for name, value in content.items():
        if name not in _DEFAULTS:
            hint = suggest(str(name), _DEFAULTS).partition("Choose from")[0]
            raise CurateError(f"{origin}: TrainingArguments has no {name}. {hint}Rename or remove it.")
        if name in _SET_FOR_EACH_ARM:
            warn(f"{origin}: {name} is ignored, since each arm gets its own.")
        else:
            checked[name] = _typed(name, value, origin)
    return checked


def _typed(name: str, value: Any, origin: Path) -> Any:
    """YAML reads 5e-5 as text and `no` as false."""
    default = _DEFAULTS[name]
    if value is False and name.endswith("_strategy"):
        return "no"
    if not isinstance(default, int | float):
        return value
    with suppress(ValueError):
        number = json.loads(value) if isinstance(value, str) else value
        if isinstance(number, int | float):
            return number
    raise CurateError(f"{origin}: {name} can't be {value!r}. Give a value like {json.dumps(default)}.")


def training_arguments(setup: TrainingSetup, folder: Path, seed: int, **defaults: Any) -> Any:
    on_cpu = not torch.accelerator.is_available()
    ours = {
        "num_train_epochs": 1,
        "learning_rate": 1e-3 if setup.from_scratch else 2e-4 if setup.lora else 5e-5,
        "warmup_steps": 0.05,
        "weight_decay": 0.01,
        "save_total_limit": 1,
        "report_to": "none",
        "disable_tqdm": True,
        "log_level_replica": "error",
        # Without this, processes that torchrun starts on a CPU would each train alone.
        "use_cpu": on_cpu,
        "dataloader_pin_memory": not on_cpu,
        "ddp_timeout": WAIT_SECONDS,
    }
    settings: dict[str, Any] = ours | defaults | dict(setup.arguments)
    with refusing_arguments():
        for name in _POSITIVE:
            if settings.get(name, 1) <= 0:
                raise ValueError(f"{name} must be above 0")
        return TrainingArguments(output_dir=str(folder), seed=seed, **settings)


@contextmanager
def refusing_arguments() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, ImportError, RuntimeError) as error:
        raise CurateError(
            f"The Trainer can't start ({_one_line(error)}). Check the training arguments."
        ) from error


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
