"""The arms of one training setup: the trainings that make them, and the contrasts between them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model
from curate.base.errors import CurateError
from curate.base.hashing import seeded_hash
from curate.study.data.blocks import CONTROL, Blocks
from curate.study.data.cutting import HeldOut, cut_blocks, sample_of
from curate.study.data.dry_runs import Ledgers
from curate.study.data.training_examples import draw_slots
from curate.study.design import TrainingSetup
from curate.study.study_results import ModelRecord, WhatWasDone
from curate.study.train.arm_training import Training, read_record
from curate.study.train.starting_model import StartingModel


class Arm(Protocol):
    """A model for each seed, however it came to be."""

    @property
    def name(self) -> str: ...

    def model(self, seed: int) -> AbstractContextManager[LanguageModel]:
        """The model to audit. It need be valid only inside the block."""

    def record(self, seed: int) -> ModelRecord: ...


@dataclass(frozen=True)
class TrainedArm:
    """Models that were trained into `folder`, one for each seed."""

    name: str
    folder: Path
    dtype: str = "float32"

    def model_folder(self, seed: int) -> Path:
        return self.folder / f"seed-{seed}"

    @contextmanager
    def model(self, seed: int) -> Iterator[LanguageModel]:
        yield load_model(self.model_folder(seed).resolve(), "auto", self.dtype)

    def record(self, seed: int) -> ModelRecord:
        record = read_record(self.model_folder(seed))
        if not record or not record["finished"]:
            raise CurateError(f"{self.model_folder(seed)} is not trained yet. Run the same command again.")
        return record


@dataclass(frozen=True)
class Contrast:
    """A treated arm, to be compared with the control and with its placebo."""

    arm: Arm
    placebo: Arm | None
    # The groups that it is meant to help.
    targets: tuple[str, ...]
    # Shared by treatments that differ in their detector alone.
    family: str
    about: WhatWasDone


# Arguments that leave the weights as they are, and so may change when a study is resumed.
_HARMLESS = ("log", "save_", "report_to", "run_name", "disable_tqdm", "ddp_timeout", "dataloader_pin_memory")


@dataclass(frozen=True)
class Experiment:
    start: StartingModel
    blocks: Blocks
    trainings: list[Training]
    control: Arm
    contrasts: list[Contrast]

    @property
    def name(self) -> str:
        return self.start.setup.name

    @property
    def arms(self) -> list[Arm]:
        return [self.control, *(arm for c in self.contrasts for arm in (c.arm, c.placebo) if arm)]


def plan_experiment(
    setup: TrainingSetup, ledgers: Sequence[Ledgers], seeds: Sequence[int], held_out: HeldOut, output: Path
) -> Experiment:
    runs = {arm: run for own in ledgers for arm, run in own.by_arm().items()}
    start = StartingModel.of(setup, sample_of(ledgers[0].treated))
    blocks = cut_blocks(start, runs, held_out, output / "blocks")
    if not blocks.count:
        cause = "the run changed none of the documents" if setup.focus else "no document is left"
        raise CurateError(
            f"{setup.name} has nothing to train on: {cause} in {setup.fraction:.4g} of the corpus, "
            "the perplexity set's articles aside. Give a larger fraction, or another corpus."
        )
    dtype = "bfloat16" if start.halved else "float32"
    arms = {name: TrainedArm(name, output / "models" / setup.name / name, dtype) for name in (CONTROL, *runs)}
    shared = _shared_settings(start)
    trainings = []
    # Seed by seed, so that a study that is stopped early has whole sets of arms.
    for seed in seeds:
        slots = draw_slots(blocks, setup, seed)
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


def _shared_settings(start: StartingModel) -> dict[str, object]:
    setup = start.setup
    settings = {
        "model": start.source,
        "base weights": start.weight_hashes(),
        "from_scratch": setup.from_scratch,
        "objective": start.objective,
        "focus": setup.focus,
        "block_size": setup.block_size,
        "max_tokens": setup.max_tokens,
        "lora": setup.lora,
        **{name: value for name, value in setup.arguments.items() if not name.startswith(_HARMLESS)},
    }
    # As they will be read back.
    return json.loads(json.dumps(settings))
