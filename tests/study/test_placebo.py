import numpy as np

from curate.audit.resampling import Estimate, Spread
from curate.audit.verdicts import TOWARD, Evidence, Judge
from curate.study.data.blocks import Blocks, write_blocks
from curate.study.data.packing import Patch
from curate.study.data.training_examples import draw_slots
from curate.study.design import SEEDS, TrainingSetup


def test_the_detectable_change_is_caught_though_the_placebo_is_noisier():
    random = np.random.default_rng(0)

    def judged(change):
        control, treated, placebo = random.normal(0, [[0.02], [0.02], [0.06]], (3, SEEDS))
        differences = (change + treated - other for other in (control, placebo))
        found = Evidence(
            {"margin": None}, *(Estimate(own.mean(), (Spread.of_mean(own),)) for own in differences)
        )
        Judge().decide([found])
        return found.row

    caught = [judged(judged(0)["detectable"])["verdict"] == TOWARD for _ in range(300)]
    assert 0.75 < np.mean(caught) < 0.9, np.mean(caught)


def test_under_a_budget_a_thinly_spread_placebo_loses_as_much_as_its_method(tmp_path):
    patches = {
        "rg": [Patch(block, 0, [], 12) for block in range(100)],
        "rg-placebo@0": [Patch(block, 0, [0] * 8, 4) for block in range(100, 400)],
    }
    write_blocks(tmp_path, patches, [([[0] * 12] * 400, patches)], {})
    blocks = Blocks(tmp_path)
    slots = draw_slots(blocks, TrainingSetup("tiny", focus=True, block_size=16, max_tokens=16 * 40), 0)
    assert [blocks.dose(table, slots)["differing_tokens"] for table in patches] == [120, 120]
