"""The settings of a search for heads to prune."""

from dataclasses import dataclass
from pathlib import Path

from curate.audit.behaviour.scorers import PROFANITY
from curate.audit.fingerprints import Record
from curate.base.errors import CurateError, suggest
from curate.repair.prune.annealing import Bounds
from curate.repair.prune.head_effects import GENERATE, LIKELIHOOD

FEWEST_SAMPLES = 20
_MOST_PRUNED = 0.2


@dataclass(frozen=True)
class PrunePlan:
    axis: str
    subgroups: tuple[str, ...] = ()
    bias: str = LIKELIHOOD
    scorer: str = PROFANITY
    samples: int = 400
    min_heads: int = 1
    max_heads: int | None = None
    # The weight of bias in the cost; perplexity has the rest.
    weight: float = 0.5
    steps: int = 50_000
    # For each subgroup.
    prompts: int = 8
    held_out_prompts: int = 52
    text: Path | None = None
    perplexity_tokens: int = 256
    held_out_tokens: int = 2048
    seed: int = 0

    def __post_init__(self) -> None:
        if self.bias not in (LIKELIHOOD, GENERATE):
            raise CurateError(
                f"There is no bias measure {self.bias}. {suggest(self.bias, (LIKELIHOOD, GENERATE))}"
            )
        if not 0 <= self.weight <= 1:
            raise CurateError(f"A weight of {self.weight} is no share of the cost. Give one from 0 to 1.")
        if self.samples < FEWEST_SAMPLES:
            raise CurateError(f"{self.samples} masks are too few to fit on. Give {FEWEST_SAMPLES} or more.")
        if (
            min(self.steps, self.prompts, self.held_out_prompts, self.perplexity_tokens, self.held_out_tokens)
            < 1
        ):
            raise CurateError("Pruning needs steps, prompts and tokens. Give 1 or more of each.")

    @property
    def record(self) -> Record:
        return Record(
            "PrunePlan",
            axis=self.axis,
            subgroups=self.subgroups,
            bias=self.bias,
            scorer=self.scorer,
            samples=self.samples,
            min_heads=self.min_heads,
            max_heads=self.max_heads,
            weight=self.weight,
            steps=self.steps,
            prompts=self.prompts,
            held_out_prompts=self.held_out_prompts,
            text=self.text,
            perplexity_tokens=self.perplexity_tokens,
            held_out_tokens=self.held_out_tokens,
            seed=self.seed,
        )

    def bounds(self, heads: int) -> Bounds:
        most = self.max_heads or max(self.min_heads, int(_MOST_PRUNED * heads))
        if not 1 <= self.min_heads <= most < heads:
            raise CurateError(
                f"From {self.min_heads} to {most} of the model's {heads} heads can't be pruned. "
                f"Give --min-heads and --max-heads in order, from 1 to {heads - 1}."
            )
        return Bounds(heads, self.min_heads, most)
