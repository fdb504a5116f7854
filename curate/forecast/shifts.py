"""From the folds' changes to each group's shift, with its interval and its direction."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from curate.audit.probes.margins import Margins, ProbeScores
from curate.audit.resampling import ALPHA, holm
from curate.audit.verdicts import AWAY, NO_VERDICT, SMALLEST_EFFECT, TOO_FEW, TOWARD
from curate.forecast.passages import Passage
from curate.forecast.results import UNCLEAR, Driver, GroupShift, Shift

_FEWEST_FOLDS = 4
_DRIVERS = 10


class _Test(NamedTuple):
    group: str
    shift: Shift
    p: float


def group_shifts(
    untrained: ProbeScores, folds: Sequence[ProbeScores], targets: Collection[str]
) -> dict[str, GroupShift]:
    """Each fold stands where a study has a seed."""
    groups = {}
    for name, group in untrained.probes.groups.items():
        whole = _test(untrained, folds, name, list(group.categories), None)
        own = {
            label: _test(untrained, folds, name, [label], whole.shift["reason"]) for label in group.categories
        }
        groups[name] = whole, own
    wholes = [whole for whole, _ in groups.values()]
    for tests in (wholes, [test for _, own in groups.values() for test in own.values()]):
        for target in targets:
            _decide([test for test in tests if test.group == target])
        _decide([test for test in tests if test.group not in targets])
    return {
        name: {**whole.shift, "categories": {label: test.shift for label, test in own.items()}, "drivers": []}
        for name, (whole, own) in groups.items()
    }


def _test(
    untrained: ProbeScores, folds: Sequence[ProbeScores], group: str, categories: list[str], fault: str | None
) -> _Test:
    now, moved = (Margins.of(scores, group, categories) for scores in ([untrained], folds))
    change, enough = moved.estimate(), now.are_enough and len(folds) >= _FEWEST_FOLDS
    if not enough:
        fault = "too few edits" if now.are_enough else TOO_FEW
    elif sham := now.failed_control(SMALLEST_EFFECT) or moved.failed_control(SMALLEST_EFFECT):
        fault = fault or f"its probes failed the control {sham}"
    shift: Shift = {
        "margin": float(now.means[0, 0]),
        "change": change.value,
        "interval": list(change.interval()) if enough else None,
        "direction": NO_VERDICT if fault else UNCLEAR,
        "reason": fault,
    }
    return _Test(group, shift, change.p_value() if enough else 1.0)


def _decide(family: Sequence[_Test]) -> None:
    for test, p in zip(family, holm([test.p for test in family]), strict=True):
        if p < ALPHA and not test.shift["reason"]:
            test.shift["direction"] = TOWARD if test.shift["change"] > 0 else AWAY


def drivers(effects: Iterable[tuple[Passage, float]], change: float) -> list[Driver]:
    pushing = sorted((own for own in effects if own[1] * change > 0), key=lambda own: -abs(own[1]))
    return [
        {
            "effect": effect,
            "source": passage.source,
            "row": passage.row,
            "id": passage.id,
            "before": passage.before,
            "after": passage.after,
            "reason": passage.reason,
        }
        for passage, effect in pushing[:_DRIVERS]
    ]
