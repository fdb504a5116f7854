"""Integer counts and bounded samples, which merge in any order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from curate.base.errors import CurateError

# Format 2 added `Tally.definition`, and a sample's fields from `group` on.
FORMAT_VERSION = 2

# What s and t count: attributes that are said of the group or, as in the first release, any in its sentence.
Definition = Literal["tied", "co-occurrence"]

# Positive integers in nested dicts. A zero is left out, so equal counts are equal dicts.
Counts = dict[str, Any]

# How many samples a pool keeps, by the last part of its name.
POOL_SIZES = {
    "sentences": 5,
    "attribute": 2,
    # For a detector to read. No report keeps these.
    "scored": 1000,
    "stereotype": 5,
    "anti_stereotype": 5,
    "random": 100,
    "surest": 40,
    "doubtful": 40,
    # The edits on a run's page, of all its steps together.
    "review": 4000,
    "articles": 12,
    "left_alone": 20,
}


def pool_size(pool: str) -> int:
    return POOL_SIZES[pool.rpartition("/")[2]]


class Sample(NamedTuple):
    """A sentence or a document. A pool keeps the least by tuple order: by `rank`, then by seeded `draw`."""

    rank: float
    draw: int
    source: str
    row: int
    title: str
    text: str = ""
    # (start, end, note) within `text`: what kind of word stands there, or what an edit put in its place.
    spans: tuple[tuple[int, int, str], ...] = ()
    # False if `text` was cut short, or is not a sentence.
    whole: bool = True
    lead: str = ""
    trail: str = ""
    reason: str = ""
    sentences: int = 1
    score: float | None = None
    # The group that an edit was made for, if its step has several.
    group: str = ""
    step: int = 0
    # Where `text` starts in its document and, in a record, the field that holds it.
    start: int = 0
    field: str = ""
    # Edits in `lead` and `trail`, as `spans` has them: those in `lead` have negative offsets.
    near: tuple[tuple[int, int, str], ...] = ()
    # The groups that an edited sentence mentioned, one on each line.
    mentions: str = ""


_SPANS = ("spans", "near")
_DEFAULTS = [Sample._field_defaults.get(name, ...) for name in Sample._fields]


@dataclass
class Tally:
    """All that a report needs to know of some documents. `Tally()` is the zero."""

    counts: Counts = field(default_factory=dict)
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    definition: Definition | None = None

    def __iadd__(self, other: "Tally") -> "Tally":
        if self.definition and other.definition and self.definition != other.definition:
            raise CurateError(
                "One of these tallies is from curate 0.1, which counted any attribute in a group's sentence, "
                "and the other counts only those said of the group. Count the older one's text again."
            )
        self.definition = self.definition or other.definition
        self.add_counts(other.counts)
        for pool, samples in other.samples.items():
            self.add_samples(pool, samples)
        return self

    def __add__(self, other: "Tally") -> "Tally":
        return Tally().__iadd__(self).__iadd__(other)

    def add_counts(self, counts: Mapping[str, Any]) -> None:
        _add(self.counts, counts)

    def add_samples(self, pool: str, samples: Iterable[Sample]) -> None:
        if kept := sorted([*self.samples.get(pool, ()), *samples])[: pool_size(pool)]:
            self.samples[pool] = kept

    def add_pools(self, pools: Mapping[str, Iterable[Sample]]) -> None:
        for pool, samples in pools.items():
            self.add_samples(pool, samples)

    def add_rejected(self, rows: int) -> None:
        self.add_counts({"rejected_rows": int(rows)})

    def table(self, *path: str) -> Counts:
        """The counts under `path`, which may be none."""
        counts = self.counts
        for name in path:
            counts = counts.get(name, {})
        return counts

    def under(self, *path: str) -> "Tally":
        """The same counts, as a tally without samples."""
        return Tally(self.table(*path))

    def count(self, *path: str) -> int:
        return int(self.table(*path[:-1]).get(path[-1], 0))

    def by_name(self, *path: str) -> dict[str, int]:
        """The counts under `path`, where they are nested no further."""
        return self.table(*path)

    def as_after(self) -> "Tally":
        """The profile of one corpus, as the second side of a comparison."""
        moved = Tally(definition=self.definition)
        moved.add_counts(
            {"after": self.table("before"), "rejected_rows": self.counts.get("rejected_rows", 0)}
        )
        for pool, samples in self.samples.items():
            moved.add_samples(pool.replace("before/", "after/", 1), samples)
        return moved

    def to_json(self) -> dict[str, Any]:
        samples = {pool: [_stored(sample) for sample in kept] for pool, kept in sorted(self.samples.items())}
        head = {"format_version": FORMAT_VERSION, "definition": self.definition}
        return head | {"counts": _in_order(self.counts), "samples": samples}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Tally":
        if content["format_version"] > FORMAT_VERSION:
            raise CurateError(
                f"This tally has format {content['format_version']}. Upgrade curate to read it."
            )
        tally = cls(definition=content.get("definition", "co-occurrence" if content["counts"] else None))
        tally.add_counts(content["counts"])
        for pool, stored in content["samples"].items():
            tally.add_samples(pool, map(_loaded, stored))
        return tally


def _add(total: Counts, more: Mapping[str, Any]) -> None:
    for name, amount in more.items():
        if not amount:
            continue
        if isinstance(amount, int):
            total[name] = total.get(name, 0) + amount
        else:
            _add(total.setdefault(name, {}), amount)
            if not total[name]:
                del total[name]


def _in_order(counts: Counts) -> Counts:
    return {name: part if isinstance(part, int) else _in_order(part) for name, part in sorted(counts.items())}


def _stored(sample: Sample) -> dict[str, Any]:
    named = zip(Sample._fields, sample, _DEFAULTS, strict=True)
    fields: dict[str, Any] = {name: value for name, value, default in named if value != default}
    return fields | {name: list(map(list, fields[name])) for name in _SPANS if name in fields}


def _loaded(stored: Mapping[str, Any]) -> Sample:
    spans: dict[str, Any] = {name: tuple(map(tuple, stored[name])) for name in _SPANS if name in stored}
    return Sample(**{**stored, **spans})
