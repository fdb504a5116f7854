import numpy as np

from curate.audit.resampling import Estimate, Spread
from curate.audit.verdicts import TOWARD, Evidence, Judge
from curate.study.design import SEEDS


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
