"""The `groups` of report.json: each group's measures before and after, and whether they really moved."""

from collections.abc import Collection, Mapping
from typing import Any

from curate.census import measures, noise
from curate.census.tally import Counts, Tally
from curate.report.samples import shown_sentence
from curate.text.lexicon import Group, Lexicon

REAL, NOISE, UNCHANGED, NO_DATA = "real", "within noise", "unchanged", "no data"
RANDOM_DROP, TWO_SAMPLES = "random drop", "two samples"

# A shift that equals the end of its band, up to rounding, is inside it.
_ROUNDING = 1e-9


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
                name: measures.pmi(
                    together.get(name, 0), sentences, overall.get(name, 0), corpus.get("sentences", 0)
                )
                for name in names
            },
            "pmi_counts": {name: together[name] for name in names if name in together},
            "pmi_gap": {
                name: measures.pmi_gap(together[name], sentences, others[name], other["sentences"])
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
    return measures.stereotype_ratio(counts.get("stereotype", 0), counts.get("anti_stereotype", 0))


def add_shifts(groups: dict[str, Any], tally: Tally, only_drops: bool, rewritten: Collection[str]) -> None:
    """Judge each group's change. The false-alarm rate is shared among all that changed (Bonferroni)."""
    counts = {
        name: (tally.table("before", "groups", name), tally.table("after", "groups", name)) for name in groups
    }
    alpha = noise.FALSE_ALARMS / max(1, sum(_standing(old) != _standing(new) for old, new in counts.values()))
    for name, (before, after) in counts.items():
        lost = after.get("sentences", 0) < before.get("sentences", 0)
        dropped = lost and name not in rewritten and (only_drops or _none_rose(before, after))
        groups[name]["shift"] = {
            "sentences": after.get("sentences", 0) - before.get("sentences", 0),
            "sentence_share": measures.share_of(
                after.get("sentences", 0) - before.get("sentences", 0), before.get("sentences", 0)
            ),
            "test": RANDOM_DROP if dropped else TWO_SAMPLES,
            **_share_shift(before, after, dropped, alpha),
            "weak": groups[name]["before"]["weak"] or groups[name]["after"]["weak"],
            "real_categories": _real_categories(before, after, dropped, alpha),
        }


def _standing(counts: Counts) -> noise.Standing:
    return noise.Standing(*(counts.get(name, 0) for name in noise.Standing._fields))


def _none_rose(before: Counts, after: Counts) -> bool:
    """Whether drops could explain the group's counts: an unrelated text would raise one of them."""
    old, new = (
        {**counts.get("attributes", {}), **dict(enumerate(_standing(counts)))} for counts in (before, after)
    )
    return all(amount <= old.get(name, 0) for name, amount in new.items())


def _share_shift(before: Counts, after: Counts, dropped: bool, alpha: float) -> dict[str, Any]:
    old, new = _standing(before), _standing(after)
    shares = _ratio(before)["share"], _ratio(after)["share"]
    if None in shares:
        return {"points": None, "noise": None, "verdict": UNCHANGED if old == new else NO_DATA}
    points = 100 * (shares[1] - shares[0])
    if old == new:
        return {"points": points, "noise": None, "verdict": UNCHANGED}
    band = (
        noise.random_drop_band(old, new.sentences, alpha)
        if dropped
        else noise.two_sample_band(old, new, alpha)
    )
    is_real = band is not None and not band[0] - _ROUNDING <= points <= band[1] + _ROUNDING
    return {"points": points, "noise": list(band) if band else None, "verdict": REAL if is_real else NOISE}


def _real_categories(before: Counts, after: Counts, dropped: bool, alpha: float) -> list[str]:
    old: Mapping[str, int] = before.get("categories", {})
    new: Mapping[str, int] = after.get("categories", {})
    names = sorted({*old, *new})
    sentences, kept = before.get("sentences", 0), after.get("sentences", 0)
    return [
        name
        for name in names
        if noise.rate_p_value(old.get(name, 0), sentences, new.get(name, 0), kept, dropped)
        < alpha / len(names)
    ]
