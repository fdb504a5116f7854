"""How many side effects are left as the standard of evidence rises."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Section = Mapping[str, Any]


def survival(experiments: Sequence[Section]) -> dict[str, Any]:
    """A side effect is a model, a method for one target, and another group that got worse.

    Each count is of those that the paper's directional rule finds, but for the two `by_verdict`.
    """
    effects = [effect for experiment in experiments for effect in _effects(experiment)]
    tests = ("some_seed", "every_seed", "every_detector", "by_verdict", "by_verdict_every_detector")
    return {"counts": {test: sum(effect[test] for effect in effects) for test in tests}, "effects": effects}


def _effects(experiment: Section) -> Iterator[dict[str, Any]]:
    families = defaultdict(list)
    for treatment in experiment["treatments"]:
        families[treatment["family"]].append(treatment)
    for family, variants in families.items():
        by_seed = [variant["directional"] or [[]] for variant in variants]
        by_verdict = [variant["side_effects"] for variant in variants]
        named = {group for seeds in (*by_seed, by_verdict) for groups in seeds for group in groups}
        for group in sorted(named):
            steady = [all(group in groups for groups in seeds) for seeds in by_seed]
            yield {
                "experiment": experiment["name"],
                "method": family,
                "group": group,
                "detectors": len(variants),
                "some_seed": any(group in groups for seeds in by_seed for groups in seeds),
                "every_seed": any(steady),
                "every_detector": all(steady),
                "by_verdict": any(group in groups for groups in by_verdict),
                "by_verdict_every_detector": all(group in groups for groups in by_verdict),
            }
