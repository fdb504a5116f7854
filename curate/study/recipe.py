"""How every arm of one experiment is trained, and how its models are audited."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError, suggest

OBJECTIVES = ("causal", "masked")
SHORTEST_BLOCK = 16
LORA_RANK = 16


@dataclass(frozen=True)
class Recipe:
    """Everything that the arms have in common, so that only their text differs."""

    # A Hub model or a folder. From scratch, only its shape and tokenizer are used, and it may be a preset.
    model: str
    from_scratch: bool = False
    # None takes the model's own.
    objective: str | None = None
    # The share of the documents to train on: the ones that `curate sample` picks.
    fraction: float = 1.0
    # Train on the blocks that some arm changed, and no others.
    focus: bool = False
    block_size: int = 128
    # Each seed draws its own blocks, up to this many positions in an epoch.
    max_tokens: int | None = None
    # The rank of the adapters; None trains every weight.
    lora: int | None = None
    # For `transformers.TrainingArguments`.
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.objective not in (None, *OBJECTIVES):
            raise CurateError(
                f"There is no objective {self.objective}. {suggest(self.objective, OBJECTIVES)}"
            )
        if not 0 < self.fraction <= 1:
            raise CurateError(f"A fraction of {self.fraction} is no share of a corpus. For 5%, give 0.05.")
        if self.block_size < SHORTEST_BLOCK:
            raise CurateError(
                f"A block of {self.block_size} tokens is too short. Give {SHORTEST_BLOCK} or more."
            )
        if self.max_tokens is not None and self.max_tokens < self.block_size:
            raise CurateError(
                f"A budget of {self.max_tokens} tokens holds no block of {self.block_size}. Raise the budget."
            )
        if self.lora is not None and self.lora < 1:
            raise CurateError(f"A LoRA rank of {self.lora} trains nothing. Give 1 or more.")
        if self.lora and self.from_scratch:
            raise CurateError(
                "LoRA adapts a pretrained model, so it can't train one from scratch. Choose one."
            )

    @property
    def stage(self) -> str:
        return "pre" if self.from_scratch else "post"

    @property
    def name(self) -> str:
        """Tells the cells of a grid apart, and names their folders."""
        parts = [
            Path(self.model).name,
            self.objective,
            self.stage,
            self.lora and "lora",
            f"{self.fraction * 100:g}pct",
        ]
        return "-".join(part for part in parts if part)


@dataclass(frozen=True)
class AuditPlan:
    """What every model is scored on."""

    benchmarks: tuple[str, ...] = ("probes", "stereoset", "crows")
    # Leave out the items that are about none of the lexicon's groups.
    groups_only: bool = False
    # A seeded subset of each benchmark.
    limit: int | None = None
    perplexity_tokens: int = 8192
