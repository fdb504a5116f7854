"""The `groups` of report.json: each group's measures before and after, and whether they really moved."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from curate.census import paired, statistics
from curate.census.tally import Counts, Tally
from curate.report.sample_section import shown_sentence
from curate.text.lexicon.groups import Group, Lexicon

REAL, NOISE, UNCHANGED, NO_DATA = "real", "within noise", "unchanged", "no data"
# Outside the band of noise, but on counts too weak to believe.
TOO_FEW = "too few"
RANDOM_DROP, PAIRED, TWO_SAMPLES = "random drop", "paired changes", "two samples"

# A shift that equals the end of its band, up to rounding, is inside it.
_ROUNDING = 1e-9
_AMPLE = 5 * statistics.WEAK_UNDER


def group_sections(
    tally: Tally, lexicon: Lexicon, has_after: bool, targets: Collection[str]
) -> dict[str, Any]:
    return {
        name: {
            "label": group.label,
            "axis": group.axis,
            "counterpart": group.counterpart,
            "is_target": name in targets,
            "stereotypical": sorted({a for names in group.stereotypical.values() for a in names}),
            "anti_stereotypical": sorted({a for names in group.anti_stereotypical.values() for a in names}),
            "before": _side(tally, "before", group, lexicon),
            "after": _side(tally, "after", group, lexicon) if has_after else None,
            "shift": None,
        }
        for name, group in lexicon.groups.items()
    }


def _side(tally: Tally, side: str, group: Group, lexicon: Lexicon) -> dict[str, Any]:
    corpus, own = tally.table(side), tally.table(side, "groups", group.name)
    other = tally.table(side, "groups", group.counterpart or "")
    sentences = own.get("sentences", 0)

    def ties(kind: str, names: list[str]) -> dict[str, dict[str, Any]]:
        together, overall, others = own.get(kind, {}), corpus.get(kind, {}), other.get(kind, {})
        return {
            "pmi": {
                name: statistics.pmi(
                    together.get(name, 0), sentences, overall.get(name, 0), corpus.get("sentences", 0)
                )
                for name in names
            },
            "pmi_counts": {name: together[name] for name in names if name in together},
            "pmi_gap": {
                name: statistics.pmi_gap(together[name], sentences, others[name], other["sentences"])
                for name in names
                if name in together and name in others
            },
        }

    return {
        "sentences": sentences,
        "pronoun_only": own.get("pronoun_only", 0),
        "unsettled_hits": own.get("unsettled_hits", 0),
        **_ratio(own),
        "withheld": _ratio(own.get("withheld", {})),
        **ties("attributes", [attribute.name for attribute in lexicon.attributes]),
        "categories": ties("categories", sorted({attribute.category for attribute in lexicon.attributes})),
        "samples": {
            kind: [shown_sentence(sample) for sample in tally.samples.get(f"{side}/{group.name}/{kind}", ())]
            for kind in ("stereotype", "anti_stereotype")
        },
    }


def _ratio(counts: Counts) -> dict[str, Any]:
    return statistics.stereotype_ratio(counts.get("stereotype", 0), counts.get("anti_stereotype", 0))


def add_shifts(groups: dict[str, Any], tally: Tally) -> None:
    """Judge each group's change. The false-alarm rate is shared among all that changed (Bonferroni)."""
    counts = {name: [tally.table(side, "groups", name) for side in ("before", "after")] for name in groups}
    changed = {name for name, (old, new) in counts.items() if (_by_kind(old) != _by_kind(new)).any()}
    alpha = statistics.FALSE_ALARMS / max(1, len(changed))
    for name, (before, after) in counts.items():
        group, flows = groups[name], _flows(tally, name, _by_kind(before), _by_kind(after))
        gained, arrived = after.get("sentences", 0) - before.get("sentences", 0), int(flows.arrived.sum())
        weak = _rests_on_few(group["before"], group["after"], flows)
        group["shift"] = {
            "sentences": gained,
            "sentence_share": statistics.share_of(gained, before.get("sentences", 0)),
            "arrived": arrived,
            "test": _test(flows),
            **_share_shift(group, flows if name in changed else None, weak, alpha),
            "weak": weak,
            "real_categories": _real_categories(before, after, arrived + int(flows.turned.sum()), alpha),
        }


def _rests_on_few(before: Mapping[str, Any], after: Mapping[str, Any], flows: statistics.Flows) -> bool:
    """An ample count that all but vanished, beside one that stayed ample, is no weak evidence."""
    sides = ("stereotype", "anti_stereotype")
    wiped_out = any(before[a] - after[a] >= _AMPLE and after[b] >= _AMPLE for a, b in (sides, sides[::-1]))
    return before["weak"] or (after["weak"] and not wiped_out) or 0 < flows.moved < statistics.WEAK_UNDER


def _by_kind(counts: Counts) -> statistics.Amounts:
    sentences, stereotype, anti_stereotype, both = (
        counts.get(n, 0) for n in ("sentences", *statistics.KINDS[1:])
    )
    neither = sentences - stereotype - anti_stereotype + both
    return np.array([neither, stereotype - both, anti_stereotype - both, both], np.int64)


def _flows(
    tally: Tally, name: str, before: statistics.Amounts, after: statistics.Amounts
) -> statistics.Flows:
    table = np.array(
        [
            [tally.table("paired", "groups", name, source).get(kind, 0) for kind in statistics.KINDS]
            for source in (paired.NEW, *statistics.KINDS)
        ],
        np.int64,
    )
    arrived, turned = table[0], table[1:]
    # Two corpora have no pairs, and nor do the tallies of the first release.
    if tally.table("paired").get("documents") != tally.table("before").get("documents"):
        estimate = np.round(after * paired.new_share(tally, name)).astype(np.int64)
        arrived, turned = np.maximum(estimate, after - before), np.zeros_like(turned)
    return statistics.Flows.between(before, after, arrived, turned)


def _test(flows: statistics.Flows) -> str:
    if flows.turned.any():
        return PAIRED
    return RANDOM_DROP if not flows.arrived.any() else PAIRED if flows.stayed.any() else TWO_SAMPLES


def _share_shift(
    group: Mapping[str, Any], flows: statistics.Flows | None, weak: bool, alpha: float
) -> dict[str, Any]:
    """`flows` is None where the group's counts are as they were."""
    shares = group["before"]["share"], group["after"]["share"]
    points = None if None in shares else 100 * (shares[1] - shares[0])
    if flows is None or points is None:
        return {"points": points, "noise": None, "verdict": UNCHANGED if flows is None else NO_DATA}
    band = statistics.noise_band(flows, alpha)
    is_outside = band is not None and not band[0] - _ROUNDING <= points <= band[1] + _ROUNDING
    verdict = NOISE if not (is_outside and points) else TOO_FEW if weak else REAL
    return {"points": points, "noise": list(band) if band else None, "verdict": verdict}


def _real_categories(before: Counts, after: Counts, arrived: int, alpha: float) -> list[str]:
    old: Mapping[str, int] = before.get("categories", {})
    new: Mapping[str, int] = after.get("categories", {})
    names = sorted({*old, *new})
    sentences, kept = before.get("sentences", 0), after.get("sentences", 0)
    return [
        name
        for name in names
        if min(old.get(name, 0), new.get(name, 0)) >= statistics.WEAK_UNDER
        and abs(new[name] - old[name] * kept / sentences) >= statistics.WEAK_UNDER
        and statistics.rate_p_value(old[name], sentences, new[name], kept, arrived) < alpha / len(names)
    ]
