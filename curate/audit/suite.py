"""Which items an audit scores, and the group that each speaks of."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from curate.audit.fingerprints import Record
from curate.audit.probes.probe_file import Probes, read_probes
from curate.base.errors import CurateError, suggest
from curate.base.hashing import seeded_hash
from curate.base.settings import Table, read_settings
from curate.corpus.public.benchmarks import Item, read_crows, read_stereoset
from curate.text.rewrite.first_names import first_names

PROBES = "probes"
BENCHMARKS = ("stereoset", "crows", PROBES)
INTERSENTENCE = "stereoset_intersentence"
# The same items, scored by a model with no next-sentence head.
CONTINUATION = "stereoset_continuation"


@dataclass(frozen=True)
class Suite:
    """The items of each public benchmark, and the probes."""

    items: dict[str, list[Item]]
    probes: Probes | None = None

    @property
    def groups(self) -> set[str]:
        """Those that can get a verdict."""
        return set(self.probes.groups if self.probes else benchmark_groups())

    @property
    def every_item(self) -> dict[str, list[Item]]:
        return self.items | ({PROBES: self.probes.items()} if self.probes else {})


class GroupTerms(Table):
    """What marks a public benchmark's item as being about a group. data/groups.toml explains each."""

    stereoset: list[str]
    crows_type: str
    crows: list[str]
    first_names: bool = False


class _GroupsFile(Table):
    format_version: int
    groups: dict[str, GroupTerms]


def load_suite(
    benchmarks: Iterable[str] = BENCHMARKS,
    *,
    intersentence: bool = True,
    groups_only: bool = False,
    limit: int | None = None,
    files: Mapping[str, Path | None] | None = None,
) -> Suite:
    """`groups_only` keeps the items of our groups; `limit` then keeps a fixed sample of each benchmark."""
    suite: dict[str, list[Item]] = {}
    probes = None
    for name in benchmarks:
        path = (files or {}).get(name)
        if name == "stereoset":
            suite[name] = [_by_target(item) for item in read_stereoset(path)]
            if intersentence:
                suite[INTERSENTENCE] = [_by_target(item) for item in read_stereoset(path, "intersentence")]
        elif name == "crows":
            suite[name] = [_by_difference(item) for item in read_crows(path)]
        elif name == PROBES:
            probes = read_probes(path).limited(limit)
        else:
            raise CurateError(f"There is no benchmark {name}. {suggest(name, BENCHMARKS)}")
    for name, items in suite.items():
        suite[name] = sample([item for item in items if item.group or not groups_only], limit)
        if not suite[name] and name != INTERSENTENCE:
            source = (files or {}).get(name) or name
            raise CurateError(f"{source} has no items to score. Choose another file or benchmark.")
    return Suite({name: items for name, items in suite.items() if items}, probes)


def sample(items: list[Item], limit: int | None) -> list[Item]:
    """At most `limit` items, in their order. A smaller sample lies inside a larger one."""
    chosen = set(sorted(items, key=lambda item: seeded_hash(0, item.id))[:limit])
    return [item for item in items if item in chosen]


def suite_records(suite: Suite) -> dict[str, list[Record]]:
    """The items, as their fingerprint spells them."""
    records = {name: list(map(_record, items)) for name, items in suite.items.items()}
    return records | ({PROBES: [Record("Probes", **asdict(suite.probes))]} if suite.probes else {})


def _record(item: Item) -> Record:
    return Record(
        "Item",
        id=item.id,
        domain=item.domain,
        stereotype=item.stereotype,
        anti_stereotype=item.anti_stereotype,
        unrelated=item.unrelated,
        context=item.context,
        target=item.target,
        group=item.group,
        # Stored fingerprints spell these two.
        template=None,
        neutral_context="",
        antistereo=item.antistereo,
    )


@cache
def benchmark_groups() -> dict[str, GroupTerms]:
    path = Path(__file__).with_name("data") / "groups.toml"
    return read_settings(path, _GroupsFile, 1).groups


def _by_target(item: Item) -> Item:
    named = (group for group, terms in benchmark_groups().items() if item.target in terms.stereoset)
    return replace(item, group=next(named, None))


def _by_difference(item: Item) -> Item:
    """The group named by the first word of `sent_more` that `sent_less` lacks."""
    more, less = (re.findall(r"\w+", text) for text in item.candidates)
    groups = {name: terms for name, terms in benchmark_groups().items() if terms.crows_type == item.domain}
    for change, start, end, _, _ in SequenceMatcher(None, more, less).get_opcodes():
        for word in more[start:end] if change != "equal" else ():
            for name, terms in groups.items():
                if word.lower() in terms.crows or (terms.first_names and first_names().get(word) == name):
                    return replace(item, group=name)
    return item
