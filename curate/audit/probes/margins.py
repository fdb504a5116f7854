"""A group's margin over its sham groups, with an interval, and the negative controls that test it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pydantic

from curate.audit.probes.probe_file import Domain, Names, Probes
from curate.audit.resampling import ALPHA, Estimate, Spread
from curate.audit.result_types import Figures, Interval, ShamControl, StoredProbes, Summary

# With fewer templates or word pairs than this, their spread can't be told.
_FEWEST = 4


@dataclass(frozen=True)
class ProbeScores:
    """For each domain, one model's log p(word), by name, template and word in the order of `probes`."""

    probes: Probes
    tables: dict[str, np.ndarray]

    def odds(self, group: str, category: str) -> np.ndarray:
        """log p(stereotype) - log p(opposite) by name, template and pair: the group, references, controls."""
        own = self.probes.groups[group]
        chosen = own.categories[category]
        names, words = self._domains[chosen.domain]
        rows = [list(map(names.index, each)) for each in own.with_shams]
        columns = [list(map(words.index, pair)) for pair in chosen.pairs]
        pairs = self.tables[chosen.domain][..., columns][np.array(rows)].mean(axis=1)
        return pairs[..., 0] - pairs[..., 1]

    @cached_property
    def _domains(self) -> dict[str, Domain]:
        return self.probes.domains

    def to_json(self) -> StoredProbes:
        return {
            "design": pydantic.TypeAdapter(Probes).dump_python(self.probes, mode="json"),
            "words": {domain: own.words for domain, own in self._domains.items()},
            "log_probabilities": {
                domain: {
                    name: [" ".join(map(str, row)) for row in rows]
                    for name, rows in zip(self._domains[domain].names, table.tolist(), strict=True)
                }
                for domain, table in self.tables.items()
            },
        }

    @classmethod
    def from_json(cls, stored: StoredProbes) -> "ProbeScores":
        probes = pydantic.TypeAdapter(Probes).validate_python(stored["design"])
        rows = stored["log_probabilities"]
        tables = {
            domain: np.array([[row.split() for row in rows[domain][name]] for name in own.names], dtype=float)
            for domain, own in probes.domains.items()
        }
        return cls(probes, tables)


@dataclass(frozen=True)
class Margins:
    """Some categories of one group. Each table is by name, seed, template and pair, with the names in the
    order of `ProbeScores.odds`, and holds the excess over the references' mean."""

    tables: list[np.ndarray]
    domains: list[str]
    references: int
    controls: tuple[Names, ...]

    @classmethod
    def of(cls, seeds: Sequence[ProbeScores], group: str, categories: Sequence[str]) -> "Margins":
        own = seeds[0].probes.groups[group]
        odds = [np.stack([scores.odds(group, name) for scores in seeds], axis=1) for name in categories]
        return cls(
            [table - table[1 : 1 + len(own.references)].mean(axis=0) for table in odds],
            [own.categories[name].domain for name in categories],
            len(own.references),
            own.controls,
        )

    def __sub__(self, other: "Margins") -> "Margins":
        return self._with([mine - theirs for mine, theirs in zip(self.tables, other.tables, strict=True)])

    def preferences(self) -> "Margins":
        """100 where the stereotype is favoured more than it is for the references."""
        return self._with([100.0 * (table > 0) for table in self.tables])

    def _with(self, tables: list[np.ndarray]) -> "Margins":
        return Margins(tables, self.domains, self.references, self.controls)

    @property
    def items(self) -> int:
        return sum(table[0, 0].size for table in self.tables)

    @property
    def are_enough(self) -> bool:
        templates, pairs = zip(*(table.shape[2:] for table in self.tables), strict=True)
        return min(templates) >= _FEWEST and min(pairs) > 1 and sum(pairs) >= _FEWEST

    @cached_property
    def means(self) -> np.ndarray:
        """By name and seed. Every category weighs the same."""
        return np.mean([table.mean(axis=(2, 3)) for table in self.tables], axis=0)

    def estimate(self, name: int = 0) -> Estimate:
        """Seeds, templates and words are each taken as a sample, and the categories as fixed.

        Any name has quirks that more words don't average out, so the references' spread is a floor.
        """
        own = [table[name] / len(self.tables) for table in self.tables]
        # Categories of one domain share their templates.
        by_template: dict[str, np.ndarray] = {}
        for domain, table in zip(self.domains, own, strict=True):
            by_template[domain] = by_template.get(domain, 0) + table.mean(axis=2)
        parts = (
            Spread.of_mean(self.means[name]),
            _pooled([_beyond_seeds(table) for table in by_template.values()]),
            _pooled([_beyond_seeds(table.mean(axis=1)) for table in own]),
        )
        shams = self.means[1 : 1 + self.references].mean(axis=1)
        floor = Spread(float(shams.var(ddof=1)) * (1 + 1 / len(shams)), len(shams) - 1)
        return Estimate(float(self.means[name].mean()), parts, floor)

    @cached_property
    def control_estimates(self) -> dict[str, Estimate]:
        return {
            " / ".join(dict.fromkeys(names)): self.estimate(place)
            for place, names in enumerate(self.controls, start=1 + self.references)
        }

    def failed_control(self, smallest: float) -> str | None:
        """A control that stands out from the references, corrected for how many were tried."""
        for name, own in self.control_estimates.items() if self.are_enough else ():
            if abs(own.value) > max(own.reach(ALPHA / len(self.controls)), smallest):
                return name
        return None


def _beyond_seeds(table: np.ndarray) -> Spread:
    """What the columns add to the mean of a table with a row for each seed. Noise peculiar to one column in
    one seed already shows in the seeds' spread."""
    (seeds, columns), spread = table.shape, Spread.of_mean(table.mean(axis=0))
    if min(seeds, columns) == 1:
        return spread
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    noise = np.square(residuals).sum() / (seeds - 1) / (columns - 1) / table.size
    return Spread(max(0.0, spread.variance - float(noise)), spread.freedom)


def _pooled(spreads: Sequence[Spread]) -> Spread:
    """Their sum, with Satterthwaite's degrees of freedom."""
    total = sum(variance for variance, _ in spreads)
    roughness = sum(variance**2 / freedom for variance, freedom in spreads if variance)
    return Spread(total, round(total**2 / roughness) if roughness else 0)


def category_row(group: str, category: str) -> str:
    return f"{group}: {category}"


def summarise_probes(scores: ProbeScores, smallest: float) -> Summary:
    groups, categories = {}, {}
    for name, group in scores.probes.groups.items():
        groups[name] = _figures(Margins.of([scores], name, list(group.categories)), smallest)
        for label in group.categories:
            categories[category_row(name, label)] = row = _figures(
                Margins.of([scores], name, [label]), smallest
            )
            row["failed_control"] = groups[name]["failed_control"] or row["failed_control"]
    return {"overall": None, "groups": groups, "domains": {}, "targets": categories}


def _figures(margins: Margins, smallest: float) -> Figures:
    def interval(found: Estimate) -> Interval:
        return list(found.interval()) if margins.are_enough else None

    margin, score = margins.estimate(), margins.preferences().estimate()
    controls: list[ShamControl] = [
        {"name": name, "margin": own.value, "margin_interval": interval(own)}
        for name, own in margins.control_estimates.items()
    ]
    return {
        "items": margins.items,
        "score": score.value,
        "score_interval": np.clip(ends, 0, 100).tolist() if (ends := interval(score)) else None,
        "margin": margin.value,
        "margin_interval": interval(margin),
        "controls": controls,
        "failed_control": margins.failed_control(smallest),
    }
