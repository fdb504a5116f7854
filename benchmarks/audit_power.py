"""Whether verdicts keep their word, in simulated studies whose truth is known. Exits 1 if one doesn't.

Each trial reads the detectable change off one study, plants it in a new one, and sees if it is caught.

python benchmarks/audit_power.py [--trials 1000]
"""

import argparse
import sys
from collections import Counter

import numpy as np

from curate.audit.probes.margins import Margins
from curate.audit.verdicts import MOVED, NO_CHANGE, SMALLEST_EFFECT, TOWARD, Evidence, Judge

# The pass marks, which allow for the simulation's own error.
CAUGHT = (0.77, 0.90)
FALSE = 0.065
REFERENCES, TEMPLATES, PAIRS, CATEGORIES, OTHERS = 8, 12, 8, 3, 15
# The axes (category, name, seed, template, pair) along which each kind of noise varies.
AXES = {"name": (1,), "seed": (1, 2), "template": (1, 3), "word": (0, 1, 4), "seed and word": (0, 1, 2, 4)}
# Standard deviations in nats. The group's are multiplied by `louder`, since training text names it.
CASES = {
    "two models": (1, 1, {"name": 0.03, "template": 0.1, "word": 0.2}),
    "3 seeds, all noise from seeds": (3, 3, {"seed": 0.03}),
    "5 seeds, all noise from seeds": (5, 3, {"seed": 0.03}),
    "5 seeds, mixed noise": (5, 2, {"name": 0.01, "seed": 0.02, "word": 0.05, "seed and word": 0.05}),
    "5 seeds, little noise": (5, 1, {"seed": 0.01, "word": 0.01}),
}


def study(random: np.random.Generator, case: tuple, change: float) -> Evidence:
    seeds, louder, deviations = case
    shape = (CATEGORIES, 1 + REFERENCES, seeds, TEMPLATES, PAIRS)
    tables = np.zeros(shape)
    for kind, deviation in deviations.items():
        tables += random.normal(
            0, deviation, [n if axis in AXES[kind] else 1 for axis, n in enumerate(shape)]
        )
    tables[:, 0] = louder * tables[:, 0] + change
    excess = list(tables - tables[:, 1:].mean(axis=1, keepdims=True))
    return Evidence({"margin": None}, Margins(excess, ["traits"] * CATEGORIES, REFERENCES, ()).estimate())


def trial(random: np.random.Generator, case: tuple) -> dict[str, bool]:
    def target(change: float) -> dict:
        Judge().decide([found := study(random, case, change)])
        return found.row

    null = target(0)
    others = [study(random, case, 0).change for _ in range(OTHERS)]
    # A lone side effect must pass the first step of Holm's correction.
    level = 0.05 / OTHERS
    alone = study(random, case, others[0].detectable(level, SMALLEST_EFFECT)).change
    return {
        "target caught": target(null["detectable"])["verdict"] == TOWARD,
        "side effect caught": alone.value >= max(alone.reach(level), SMALLEST_EFFECT),
        "false target": null["verdict"] in MOVED,
        "false side effect": any(abs(own.value) >= max(own.reach(level), SMALLEST_EFFECT) for own in others),
        "false 'no change'": target(SMALLEST_EFFECT)["verdict"] == NO_CHANGE,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    trials, random, passed = parser.parse_args().trials, np.random.default_rng(0), True
    for name, case in CASES.items():
        counts: Counter[str] = Counter()
        for _ in range(trials):
            counts.update({what: int(found) for what, found in trial(random, case).items()})
        shares = {what: found / trials for what, found in counts.items()}
        met = all(
            CAUGHT[0] <= share <= CAUGHT[1] if what.endswith("caught") else share <= FALSE
            for what, share in shares.items()
        )
        passed &= met
        cells = "; ".join(f"{what} {share:.1%}" for what, share in shares.items())
        print(f"{name}: {cells}: {'passed' if met else 'FAILED'}", flush=True)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
