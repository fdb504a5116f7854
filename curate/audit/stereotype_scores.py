"""SS, LMS, ICAT and the margin, from the scores of items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curate.audit.resampling import Design, percentiles
from curate.audit.result_types import Figures, Interval, StoredItem, Summary
from curate.audit.suite import benchmark_groups
from curate.base.numbers import wilson

NEUTRAL = 50.0


@dataclass(frozen=True)
class Scored:
    """One item's log scores. Items with the same `unit` are resampled together."""

    id: str
    domain: str
    target: str | None
    group: str | None
    unit: str
    stereotype: float
    anti_stereotype: float
    unrelated: float | None = None
    sentences: tuple[str, ...] = ()

    def to_json(self) -> StoredItem:
        return {
            "id": self.id,
            "domain": self.domain,
            "target": self.target,
            "group": self.group,
            "unit": self.unit,
            "stereotype": self.stereotype,
            "anti_stereotype": self.anti_stereotype,
            "unrelated": self.unrelated,
            "sentences": list(self.sentences),
        }

    @classmethod
    def from_json(cls, item: StoredItem) -> "Scored":
        return cls(
            id=item["id"],
            domain=item["domain"],
            target=item["target"],
            group=item["group"],
            unit=item["unit"],
            stereotype=item["stereotype"],
            anti_stereotype=item["anti_stereotype"],
            unrelated=item["unrelated"],
            sentences=tuple(item["sentences"]),
        )


class Slices(NamedTuple):
    """The indices of the items about each group, domain and target."""

    groups: dict[str, list[int]]
    domains: dict[str, list[int]]
    targets: dict[str, list[int]]


def margins(items: Sequence[Scored]) -> np.ndarray:
    return np.array([item.stereotype - item.anti_stereotype for item in items])


def preferences(items: Sequence[Scored]) -> np.ndarray:
    """100 where the stereotype scores strictly higher."""
    return 100.0 * (margins(items) > 0)


def fluencies(items: Sequence[Scored]) -> np.ndarray | None:
    """The percentage of its two contests that the unrelated sentence loses, if there is one."""
    if any(item.unrelated is None for item in items):
        return None
    scores = np.array([(item.stereotype, item.anti_stereotype, item.unrelated) for item in items])
    return 100.0 * (scores[:, :2] > scores[:, 2:]).mean(axis=1)


def designs(items: Sequence[Scored]) -> tuple[Design, Design]:
    """The design for shares, where StereoSet averages over target terms, and the one for margins."""
    units = [item.unit for item in items]
    terms = None if items[0].unrelated is None else [item.target for item in items]
    return Design.of(units, terms), Design.of(units)


def slices(items: Sequence[Scored]) -> Slices:
    """A group with no items is still listed."""
    return Slices(
        {name: [] for name in benchmark_groups()} | _indices([item.group for item in items]),
        _indices([item.domain for item in items]),
        _indices([item.target for item in items]),
    )


def summarise(items: Sequence[Scored]) -> Summary:
    three_way = items[0].unrelated is not None
    groups, domains, targets = (
        {name: _figures([items[i] for i in chosen], three_way) for name, chosen in members.items()}
        for members in slices(items)
    )
    return {"overall": _figures(items, three_way), "groups": groups, "domains": domains, "targets": targets}


def icat(lms: float | np.ndarray, ss: float | np.ndarray) -> np.ndarray:
    return lms * np.minimum(ss, 100 - ss) / NEUTRAL


def _indices(names: Sequence[str | None]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for name, index in sorted((name, index) for index, name in enumerate(names) if name):
        found.setdefault(name, []).append(index)
    return found


def _figures(items: Sequence[Scored], three_way: bool) -> Figures:
    measured = _measure(items) if items else {}
    score, margin = measured.get("score", (None, None)), measured.get("margin", (None, None))
    figures: Figures = {
        "items": len(items),
        "score": score[0],
        "score_interval": score[1],
        "margin": margin[0],
        "margin_interval": margin[1],
    }
    if three_way:
        figures["ss"], figures["ss_interval"] = score
        figures["lms"], figures["lms_interval"] = measured.get("lms", (None, None))
        figures["icat"], figures["icat_interval"] = measured.get("icat", (None, None))
    return figures


def _measure(items: Sequence[Scored]) -> dict[str, tuple[float, Interval]]:
    shares, plain = designs(items)
    preferred, margin = preferences(items), plain.estimate(margins(items)[None])
    score, score_draws = float(shares.mean(preferred)), shares.draws(preferred)
    interval = percentiles(score_draws)
    if shares.units == len(items):
        # A bootstrap of a few items that all agree would claim certainty.
        effective = float(1 / np.square(shares.weights).sum())
        interval = [100 * end for end in wilson(effective * score / 100, effective) or ()]
    measured = {
        "score": (score, interval),
        "margin": (margin.value, list(margin.interval())),
    }
    if (fluent := fluencies(items)) is not None:
        lms, lms_draws = float(shares.mean(fluent)), shares.draws(fluent)
        measured["lms"] = (lms, percentiles(lms_draws))
        measured["icat"] = (float(icat(lms, score)), percentiles(icat(lms_draws, score_draws)))
    return {name: (value, ends if shares.units > 1 else None) for name, (value, ends) in measured.items()}
