"""Options that `steer`, `prune` and `atlas` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from curate.audit.model import LanguageModel

Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A GPT-2 or Llama-family model: a Hub name or a folder.")
]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:1, mps, or auto for a GPU if there is one.")]
Dtype = Annotated[str, typer.Option(help="float32; bfloat16 or float16 halve the memory and blur scores.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Decides every random choice.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what was made with other settings.")]


def need_torch(command: str) -> None:
    from curate.base.errors import require_extra

    require_extra("train", "transformers", f"curate {command}")


def load(model: str, device: str, dtype: str) -> "LanguageModel":
    from curate.repair.families import load_repairable

    return load_repairable(model, device, dtype)


def named_after(model: str, suffix: str) -> Path:
    return Path(f"{Path(model).resolve().name}{suffix}")
