"""One recipe's arms: the trainings that make them, and the contrasts between them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.base.hashing import seeded_hash
from curate.study.arms import Arm, Contrast, TrainedArm
from curate.study.data.blocks import CONTROL, Blocks
from curate.study.data.cutting import cut_blocks, sample_of
from curate.study.data.dry_runs import Ledgers
from curate.study.data.held_out import HeldOut
from curate.study.data.schedule import draw_slots
from curate.study.design import TrainingSetup
from curate.study.train.arm_training import Training
from curate.study.train.starting_model import Start

# Arguments that leave the weights as they are, and so may change when a study is resumed.
_HARMLESS = ("log", "save_", "report_to", "run_name", "disable_tqdm", "ddp_timeout", "dataloader_pin_memory")


@dataclass(frozen=True)
class Experiment:
    start: Start
    blocks: Blocks
    trainings: list[Training]
    control: Arm
    contrasts: list[Contrast]

    @property
    def name(self) -> str:
        return self.start.recipe.name

    @property
    def arms(self) -> list[Arm]:
        return [self.control, *(arm for c in self.contrasts for arm in (c.arm, c.placebo) if arm)]


def plan_experiment(
    recipe: TrainingSetup, ledgers: Sequence[Ledgers], seeds: Sequence[int], held_out: HeldOut, output: Path
) -> Experiment:
    runs = {arm: run for own in ledgers for arm, run in own.by_arm().items()}
    start = Start.of(recipe, sample_of(ledgers[0].treated))
    blocks = cut_blocks(start, runs, held_out, output / "blocks")
    if not blocks.count:
        cause = "the run changed none of the documents" if recipe.focus else "no document is left"
        raise CurateError(
            f"{recipe.name} has nothing to train on: {cause} in {recipe.fraction:.4g} of the corpus, "
            "the perplexity set's articles aside. Give a larger fraction, or another corpus."
        )
    dtype = "bfloat16" if start.halved else "float32"
    arms = {
        name: TrainedArm(name, output / "models" / recipe.name / name, dtype) for name in (CONTROL, *runs)
    }
    shared = _shared_settings(start)
    trainings = []
    # Seed by seed, so that a study that is stopped early has whole sets of arms.
    for seed in seeds:
        slots = draw_slots(blocks, recipe, seed)
        for name, arm in arms.items():
            text = seeded_hash(
                seed, blocks.sha256[CONTROL], blocks.sha256[name], hashlib.sha256(slots.data).hexdigest()
            )
            settings = shared | {"training text": f"{text:016x}"}
            trainings.append(
                Training(
                    start, blocks, name, seed, arm.model_folder(seed), settings, blocks.dose(name, slots)
                )
            )
    return Experiment(start, blocks, trainings, arms[CONTROL], [_contrast(own, arms) for own in ledgers])


def _contrast(ledgers: Ledgers, arms: Mapping[str, Arm]) -> Contrast:
    treatment = ledgers.treatment
    placebo = arms[ledgers.placebo_name] if ledgers.placebo else None
    return Contrast(arms[treatment.name], placebo, ledgers.targets, treatment.family, ledgers.about())


def _shared_settings(start: Start) -> dict[str, Any]:
    recipe = start.recipe
    settings = {
        "model": start.source,
        "base weights": start.weight_hashes(),
        "from_scratch": recipe.from_scratch,
        "objective": start.objective,
        "focus": recipe.focus,
        "block_size": recipe.block_size,
        "max_tokens": recipe.max_tokens,
        "lora": recipe.lora,
        **{name: value for name, value in recipe.arguments.items() if not name.startswith(_HARMLESS)},
    }
    # As they will be read back.
    return json.loads(json.dumps(settings))
