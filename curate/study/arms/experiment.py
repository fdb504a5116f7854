"""The arms of one training setup: the trainings that make them, and the contrasts between them."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model
from curate.base.errors import CurateError
from curate.base.hashing import seeded_hash
from curate.study.data.blocks import CONTROL, Blocks, is_drawn
from curate.study.data.cutting import HeldOut, cut_blocks, matched_blocks
from curate.study.data.material import Material
from curate.study.data.training_examples import draw_slots
from curate.study.design import BASE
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
class BaseArm:
    """The model before any training."""

    start: StartingModel
    name: str = BASE

    @contextmanager
    def model(self, seed: int) -> Iterator[LanguageModel]:
        if self.start.setup.from_scratch:
            yield LanguageModel(self.start.network(seed).eval(), self.start.tokenizer, self.start.source)
        else:
            yield load_model(self.start.source, "auto", "bfloat16" if self.start.halved else "float32")

    def record(self, seed: int) -> ModelRecord:
        return {"settings": _shared_settings(self.start), "seconds": 0.0}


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
    # The groups from whose sentences the placebo draws.
    matched_to: tuple[str, ...] = ()
    # Arms that get only a share of its edits.
    doses: dict[float, Arm] = field(default_factory=dict)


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
        return [
            self.control,
            *(arm for c in self.contrasts for arm in (c.arm, c.placebo, *c.doses.values()) if arm),
        ]


def plan_experiment(
    start: StartingModel, material: Material, seeds: Sequence[int], held_out: HeldOut, output: Path
) -> Experiment:
    setup, blocks = start.setup, _blocks(start, material, held_out, output / "blocks")
    dtype = "bfloat16" if start.halved else "float32"
    names = material.arms if material.alone else [CONTROL, *material.arms]
    arms = {name: TrainedArm(name, output / "models" / setup.name / name, dtype) for name in names}
    shared = _shared_settings(start)
    trainings = []
    # Seed by seed, so that a study that is stopped early has whole sets of arms.
    for seed in seeds:
        slots = draw_slots(blocks, setup, seed)
        if not len(slots):
            raise CurateError(
                f"{setup.name} has nothing to train on: --focus takes what differs, and nothing does. "
                "Give a larger fraction, or other text."
            )
        for name, arm in arms.items():
            table = blocks.table_of(name, seed)
            if setup.focus and any(map(is_drawn, blocks.changed)):
                # More seeds bring more blocks, and leave this one's text as it is.
                parts = [blocks.digest(table, slots)]
            else:
                parts = [blocks.sha256[CONTROL], blocks.sha256[table], hashlib.sha256(slots.data).hexdigest()]
            settings = shared | {"training text": f"{seeded_hash(seed, *parts):016x}"}
            trainings.append(
                Training(
                    start, blocks, name, seed, arm.model_folder(seed), settings, blocks.dose(table, slots)
                )
            )
    contrasts = [
        Contrast(
            arms[own.treatment.name],
            arms[own.placebo] if own.placebo else None,
            own.targets,
            own.treatment.family,
            own.about,
            own.matched_to,
            {share: arms[name] for name, share in own.doses.items()},
        )
        for own in material.compared
    ]
    return Experiment(
        start, blocks, trainings, BaseArm(start) if material.alone else arms[CONTROL], contrasts
    )


def _blocks(start: StartingModel, material: Material, held_out: HeldOut, root: Path) -> Blocks:
    setup = start.setup
    cut = [cut_blocks(start, text, held_out, root) for text in (material.text, material.other) if text]
    if not all(cut):
        focused = setup.focus and material.text.runs
        cause = "the run changed none of the documents" if focused else "no document is left"
        raise CurateError(
            f"{setup.name} has nothing to train on: {cause} in {setup.fraction:.4g} of the corpus, "
            "the perplexity set's articles aside. Give a larger fraction, or another corpus."
        )
    return matched_blocks(cut[0], material.arms[0], cut[1], root) if material.other else cut[0]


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
