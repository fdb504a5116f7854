"""Did a group's stereotype share move by more than chance would move it?"""

from collections.abc import Mapping

import numpy as np

from curate.census import paired, statistics
from curate.census.statistics import KINDS, WEAK_UNDER, Amounts, Flows
from curate.census.tally import Tally
from curate.report.model import GroupSection, Interval, Report, Shift, Side, Test, Verdict, compared_groups
from curate.report.pages.formatting import percent, signed

SHIFT_EXIT_CODE = 3
# A group that lost or gained this share of its sentences is worth a look, whatever the verdict.
NOTABLE_CHANGE = 0.05

# A shift that equals the end of its band, up to rounding, is inside it.
_ROUNDING = 1e-9
_AMPLE = 5 * WEAK_UNDER


def shifts_beyond(report: Report, points: float) -> list[str]:
    """For --fail-on-shift: a line for each non-target group that moved over `points`, and beyond noise."""
    return [
        f"The stereotype share for {name} moved by "
        f"{signed(group.shift['points'], max(2, group.shift['digits']))} points, from "
        f"{percent(group.before['share'])} to {percent(group.after['share'])}: "
        f"more than {points:g}, and beyond noise."
        for name, group in compared_groups(report).items()
        if not group.is_target and group.shift["verdict"] == "real" and size_of(group.shift) > points
    ]


def size_of(shift: Shift) -> float:
    return abs(shift["points"] or 0)


def digits_for(points: float | None, noise: Interval | None) -> int:
    """The fewest decimals that show which way a shift went and, if it left its band, that it did."""
    if not points:
        return 1
    ends = noise if noise and not noise[0] - _ROUNDING <= points <= noise[1] + _ROUNDING else []
    apart = (n for n in range(1, 10) if round(points, n) not in [round(end, n) for end in (0, *ends)])
    return next(apart, 10 if ends else 1)


def has_moved(shift: Shift) -> bool:
    """Whether its stereotype share left the band of noise, or its number of sentences changed much."""
    if shift["verdict"] in ("real", "too few"):
        return True
    share = shift["sentence_share"]
    return bool(shift["sentences"]) and (share is None or abs(share) >= NOTABLE_CHANGE)


def add_shifts(groups: Mapping[str, GroupSection], tally: Tally) -> None:
    """Judge each group's change. The false-alarm rate is shared among all that changed (Bonferroni)."""
    counts = {
        name: (tally.under("before", "groups", name), tally.under("after", "groups", name)) for name in groups
    }
    changed = {name for name, (old, new) in counts.items() if (_by_kind(old) != _by_kind(new)).any()}
    compared = {
        name: _flows(tally, name, _by_kind(old), _by_kind(new))
        for name, (old, new) in counts.items()
        if groups[name]["after"]
    }
    alpha = statistics.shared_alpha(own for name, own in compared.items() if name in changed)
    category_alpha = statistics.FALSE_ALARMS / max(1, len(changed))
    for name, (old, new) in counts.items():
        before, after = groups[name]["before"], groups[name]["after"]
        if after is None:
            continue
        flows = compared[name]
        gained, arrived = after["sentences"] - before["sentences"], int(flows.arrived.sum())
        weak = _rests_on_few(before, after, flows)
        points = (
            None
            if before["share"] is None or after["share"] is None
            else 100 * (after["share"] - before["share"])
        )
        noise, verdict = _judged(points, flows, weak, alpha) if name in changed else _UNCHANGED
        groups[name]["shift"] = {
            "sentences": gained,
            "sentence_share": statistics.share_of(gained, before["sentences"]),
            "arrived": arrived,
            "test": _test(flows),
            "points": points,
            "noise": noise,
            "digits": digits_for(points, noise),
            "verdict": verdict,
            "weak": weak,
            "real_categories": _real_categories(old, new, arrived + int(flows.turned.sum()), category_alpha),
        }


_UNCHANGED: tuple[None, Verdict] = (None, "unchanged")


def _judged(points: float | None, flows: Flows, weak: bool, alpha: float) -> tuple[Interval | None, Verdict]:
    if points is None:
        return None, "no data"
    band = statistics.noise_band(flows, alpha)
    if band is None:
        return None, "within noise"
    if not points or band[0] - _ROUNDING <= points <= band[1] + _ROUNDING:
        return list(band), "within noise"
    return list(band), "too few" if weak else "real"


def _rests_on_few(before: Side, after: Side, flows: Flows) -> bool:
    """A small count afterwards is not weak if it was ample before, and the opposite count is still ample."""
    s, t = after["stereotype"], after["anti_stereotype"]
    wiped_out = min(before["stereotype"] - s, t) >= _AMPLE or min(before["anti_stereotype"] - t, s) >= _AMPLE
    return before["weak"] or (after["weak"] and not wiped_out) or 0 < flows.moved < WEAK_UNDER


def _by_kind(counts: Tally) -> Amounts:
    sentences, stereotype, anti_stereotype, both = map(counts.count, ("sentences", *KINDS[1:]))
    neither = sentences - stereotype - anti_stereotype + both
    return np.array([neither, stereotype - both, anti_stereotype - both, both], np.int64)


def _flows(tally: Tally, name: str, before: Amounts, after: Amounts) -> Flows:
    pairs = tally.under("paired", "groups", name)
    table = np.array([[pairs.count(was, kind) for kind in KINDS] for was in (paired.NEW, *KINDS)], np.int64)
    arrived, turned = table[0], table[1:]
    # Two corpora have no pairs, and nor do the tallies of the first release.
    if tally.count("paired", "documents") != tally.count("before", "documents"):
        estimate = np.round(after * paired.new_share(tally, name)).astype(np.int64)
        arrived, turned = np.maximum(estimate, after - before), np.zeros_like(turned)
    return Flows.between(before, after, arrived, turned)


def _test(flows: Flows) -> Test:
    if flows.turned.any():
        return "paired changes"
    if not flows.arrived.any():
        return "random drop"
    return "paired changes" if flows.stayed.any() else "two samples"


def _real_categories(before: Tally, after: Tally, arrived: int, alpha: float) -> list[str]:
    old, new = before.by_name("categories"), after.by_name("categories")
    names = sorted({*old, *new})
    sentences, kept = before.count("sentences"), after.count("sentences")
    return [
        name
        for name in names
        if min(old.get(name, 0), new.get(name, 0)) >= WEAK_UNDER
        and abs(new[name] - old[name] * kept / sentences) >= WEAK_UNDER
        and statistics.rate_p_value(old[name], sentences, new[name], kept, arrived) < alpha / len(names)
    ]
