"""Whether the treated models learned their edit: their loss on the changed tokens, against the control's."""

import json
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.log_probabilities import Read, masked_log_probs, next_token_log_probs
from curate.audit.resampling import Design
from curate.audit.verdicts import SMALLEST_PER_TOKEN
from curate.base.files import read_versioned, write_json
from curate.base.hashing import seeded_hash
from curate.study.arms.experiment import Arm
from curate.study.data.blocks import CONTROL
from curate.study.data.training_examples import draw_slots
from curate.study.study_results import ChangedText, Learning
from curate.study.train.arm_training import Training

FORMAT_VERSION = 1
_FILE = "learning.json"
_LEAST_BLOCKS, _LEAST_TOKENS = 48, 6144
_MASK_EVERY = 5
_INCIDENTAL = 0.25
_LABEL = "Reading the changed text"


class _Reading(NamedTuple):
    """One side of a changed block, and the places of the tokens that the other side lacks."""

    slot: int
    added: bool
    tokens: list[int]
    places: list[int]


class _Losses(NamedTuple):
    """The mean loss on a reading's places."""

    slot: int
    added: bool
    control: float
    treated: float


def blocks_read(block_size: int) -> int:
    """By all the seeds together. A short block holds fewer changed tokens, so more of them are needed."""
    return max(_LEAST_BLOCKS, _LEAST_TOKENS // block_size)


def learning(control: Arm, treated: Arm, trainings: Sequence[Training], folders: Sequence[Path]) -> Learning:
    """A model that learned the edit finds removed text harder than the control does, and added text easier.

    `trainings` are the treated arm's, one for each seed, and each keeps its losses in its one of `folders`.
    """
    blocks = max(8, blocks_read(trainings[0].start.setup.block_size) // len(trainings))
    found = [
        losses
        for training, folder in zip(trainings, folders, strict=True)
        for losses in _stored_losses(control, treated, training, blocks, folder / _FILE)
    ]
    result: Learning = {
        "learned": False,
        "gap": None,
        "interval": None,
        "removed": _means([own for own in found if not own.added]),
        "added": _means([own for own in found if own.added]),
    }
    if len({own.slot for own in found}) > 1:
        gaps = np.array([(own.control - own.treated) * (1 if own.added else -1) for own in found])
        # Seeds may read the same block, which then counts once.
        gap = Design.of([str(own.slot) for own in found]).estimate(gaps[None])
        result["gap"], result["interval"] = gap.value, [gap.value - gap.reach(), gap.value + gap.reach()]
        result["learned"] = gap.value > gap.reach() and gap.value >= SMALLEST_PER_TOKEN
    return result


def _means(found: Sequence[_Losses]) -> ChangedText | None:
    if not found:
        return None
    return {"control": fmean(own.control for own in found), "treated": fmean(own.treated for own in found)}


def _stored_losses(control: Arm, treated: Arm, training: Training, blocks: int, path: Path) -> list[_Losses]:
    seed, readings = training.seed, _readings(training, blocks)
    settings = [arm.record(seed)["settings"] for arm in (control, treated)]
    key = seeded_hash(0, json.dumps([settings, readings], sort_keys=True))
    if path.exists() and (stored := read_versioned(path, "a model's losses", FORMAT_VERSION))["key"] == key:
        return [_Losses(*row) for row in stored["losses"]]
    losses = []
    for arm in (control, treated):
        with arm.model(seed) as model:
            losses.append(_losses(model, readings))
    rows = [_Losses(own.slot, own.added, *pair) for own, *pair in zip(readings, *losses, strict=True)]
    write_json(path, {"format_version": FORMAT_VERSION, "key": key, "losses": rows})
    return rows


def _readings(training: Training, count: int) -> list[_Reading]:
    """From a sample of the changed blocks that this model trained on. Against its base, all are new."""
    blocks, table, room = training.blocks, training.table, training.start.framing.room
    slots = draw_slots(blocks, training.start.setup, training.seed)
    if table != CONTROL:
        slots = np.intersect1d(slots, blocks.changed[table])
    readings = []
    for slot in np.random.default_rng(training.seed).permutation(slots)[:count].tolist():
        old = [] if table == CONTROL else blocks.tokens(CONTROL, slot).tolist()
        new = blocks.tokens(table, slot)[:room].tolist()
        kept = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        sides = []
        for added, tokens in ((False, old), (True, new)):
            same = {run[added] + step for run in kept for step in range(run.size)}
            sides.append(_Reading(slot, added, tokens, [at for at in range(len(tokens)) if at not in same]))
        most = max(len(side.places) for side in sides)
        # A drop may respell the word after it, which is no addition.
        readings += [side for side in sides if len(side.places) > _INCIDENTAL * most]
    return readings


def _losses(model: LanguageModel, readings: Sequence[_Reading]) -> list[float]:
    if model.objective == "masked":
        found = masked_log_probs(model, [_cloze(model, own) for own in readings], _LABEL)
    else:
        queries = [((model.start_token, *own.tokens[: own.places[-1] + 1]), 1) for own in readings]
        every = next_token_log_probs(model, queries, _LABEL)
        found = [values[own.places] for values, own in zip(every, readings, strict=True)]
    return [-float(values.mean()) for values in found]


def _cloze(model: LanguageModel, reading: _Reading) -> list[Read]:
    (opening, closing), hidden = model.frame, reading.places[::_MASK_EVERY]
    body = (model.tokenizer.mask_token_id if at in hidden else own for at, own in enumerate(reading.tokens))
    shown = (*opening, *body, *closing)
    return [(shown, len(opening) + at, reading.tokens[at]) for at in hidden]
