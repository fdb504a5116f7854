import pickle

import numpy as np
import pytest

from curate.study.arms.arm_audits import mean_dose
from curate.study.data.blocks import CONTROL, Blocks, write_blocks
from curate.study.data.packing import Patch
from curate.study.data.training_examples import IGNORED, ArmDataset, Framing, draw_slots
from curate.study.design import TrainingSetup

MASKED = Framing(size=64, prefix=(1,), suffix=(2,), separator=2, padding=0, mask=3, vocabulary=1000)
CAUSAL = Framing(size=16, prefix=(), suffix=(), separator=2, padding=2, mask=None, vocabulary=1000)


@pytest.fixture
def blocks(tmp_path):
    """Two batches of 50 blocks. `many` cuts the first 40 of each, and `few` empties and copies the last."""
    control = [list(range(10 + n, 70 + n)) for n in range(50)]
    patches = {
        "many": [Patch(n, 0, control[n][:20], 40) for n in range(40)],
        "few": [Patch(49, 0, [], 60), Patch(49, 1, [7, 8], 2)],
    }
    write_blocks(tmp_path, patches, [(control, patches)] * 2, {})
    return Blocks(tmp_path)


def test_arms_see_the_same_examples_and_masks_outside_their_edits(blocks):
    slots = draw_slots(blocks, TrainingSetup("m"), 0)
    control, treated = (ArmDataset(blocks, arm, slots, MASKED, 0) for arm in (CONTROL, "many"))
    same = [all((control[n][key] == treated[n][key]).all() for key in control[n]) for n in range(len(slots))]
    assert same == ([False] * 40 + [True] * 10) * 2 + [True] * 2


def test_masks_follow_the_seed_and_the_epoch_at_berts_rates(blocks):
    def examples(seed, epoch):
        dataset = ArmDataset(blocks, CONTROL, np.arange(100), MASKED, seed)
        dataset.epoch = epoch
        return np.array([[dataset[n]["input_ids"], dataset[n]["labels"]] for n in range(100)])

    first = examples(0, 0)
    assert (first != examples(1, 0)).any() and (first != examples(0, 1)).any()
    inputs, labels = first[:, 0], first[:, 1]
    chosen = labels != IGNORED
    assert not chosen[:, [0, 61, 62, 63]].any()
    assert chosen.sum() / 6000 == pytest.approx(0.15, abs=0.02)
    assert (inputs[chosen] == 3).mean() == pytest.approx(0.8, abs=0.05)
    assert (inputs == labels)[chosen].mean() == pytest.approx(0.1, abs=0.04)


def test_padding_is_never_a_label_even_where_it_is_the_separator():
    example = CAUSAL.example([5, 2], (0,))
    assert example["labels"].tolist() == [5, 2] + [IGNORED] * 14
    assert example["attention_mask"].sum() == 2
    assert CAUSAL.example(list(range(40)), (0,))["input_ids"].tolist() == list(range(16))


def test_a_copy_has_a_slot_that_other_arms_leave_empty(blocks):
    slot = int(draw_slots(blocks, TrainingSetup("m"), 0)[-1])
    assert blocks.tokens("few", slot).tolist() == [7, 8]
    assert len(blocks.tokens(CONTROL, slot)) == len(blocks.tokens("many", slot)) == 0


def test_a_focused_budget_is_shared_between_the_arms(blocks):
    setup = TrainingSetup("m", focus=True, block_size=64, max_tokens=64 * 12)
    slots = draw_slots(blocks, setup, 0)
    assert len(set(slots)) == 12
    assert blocks.dose("few", slots)["changed_blocks"] == 4
    assert blocks.dose("many", slots) == {
        "blocks": 12,
        "changed_blocks": 8,
        "control_tokens": 600,
        "differing_tokens": 320,
    }
    assert draw_slots(blocks, setup, 0).tolist() == slots.tolist() != draw_slots(blocks, setup, 1).tolist()


def test_blocks_reach_other_processes_without_their_content(blocks):
    sent = pickle.dumps(blocks)
    assert len(sent) < 1000
    assert pickle.loads(sent).tokens("many", 51).tolist() == list(range(11, 31))


@pytest.mark.parametrize(
    ("differing", "total", "low"), [(5000, 10_000, False), (900, 1000, True), (5000, 1_000_000, True)]
)
def test_a_dose_is_low_by_share_or_by_amount(differing, total, low):
    dose = {"blocks": 9, "changed_blocks": 3, "differing_tokens": differing, "control_tokens": total}
    assert mean_dose([dose])["low"] is low
