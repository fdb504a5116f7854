"""Which of a group's sentences are new, gone or of another kind than before.

A run's edits give exact counts. For two corpora, a sample of hashed sentences gives an estimate.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from curate.census.evidence import SIDES, Evidence
from curate.census.facts import DOCUMENT_RANGE, Facts, Mask
from curate.census.samples import Shortlist
from curate.census.statistics import KINDS
from curate.census.tally import Counts, Sample, Tally, pool_size
from curate.text.batch import Indices
from curate.text.change import Change

# The kind of a sentence that does not mention the group, or did not exist.
NEW = "new"
_NAMES = (NEW, *KINDS)


def paired_tally(earlier: Evidence, later: Evidence, changes: Sequence[Change]) -> Tally:
    """What became of each group's sentences, with samples of those that its s and its t lost and gained."""
    before, after, tally = earlier.facts, later.facts, Tally()
    sentences = np.flatnonzero(after.mentions.any(axis=0))
    parents = _parents(before, after, sentences, changes)
    tally.add_counts({"paired": _paired_counts(before, after, sentences, parents)})
    for kind in SIDES:
        old, new = getattr(before, kind), getattr(after, kind)
        had = old.group * len(before) + old.sentence
        has = new.group * len(before) + parents.take(sentences.searchsorted(new.sentence))
        lost, gained = ~np.isin(had, has, kind="sort"), ~np.isin(has, had, kind="sort")
        tally.add_pools(earlier.pools("lost", kind, old.group[lost], old.sentence[lost]))
        tally.add_pools(later.pools("gained", kind, new.group[gained], new.sentence[gained]))
    return tally


def changed_sentences(before: Facts, after: Facts, changes: Sequence[Change]) -> tuple[Mask, Mask]:
    """On each side, the sentences that the other does not have in the same words."""
    sentences = np.arange(len(after))
    parents = _parents(before, after, sentences, changes)
    same = np.flatnonzero(
        pc.equal(before.texts(parents), after.texts(sentences)).to_numpy(zero_copy_only=False)
    )
    # Of an original and its copy, the first continues it.
    kept, first = np.unique(parents.take(same), return_index=True)
    return ~np.isin(np.arange(len(before)), kept), ~np.isin(sentences, same.take(first))


def _paired_counts(before: Facts, after: Facts, sentences: Indices, parents: Indices) -> Counts:
    """Counts the sentences that mention a group now and changed kind, as group / old kind / new kind."""
    groups = {}
    for name, old, new in zip(before.lexicon.groups, _kinds(before), _kinds(after), strict=True):
        own = np.flatnonzero(new.take(sentences))
        parent = parents.take(own)
        # Of the sentences that come from one, such as an original and its copy, the first continues it.
        continues = np.zeros(len(own), np.bool_)
        continues[np.unique(parent, return_index=True)[1]] = True
        was = np.append(old, np.uint8(0)).take(np.where(continues, parent, -1))
        cells = np.bincount(was * len(_NAMES) + new.take(sentences.take(own)), minlength=len(_NAMES) ** 2)
        groups[name] = {
            source: {kind: amount for kind, amount in zip(_NAMES, row, strict=True) if kind != source}
            for source, row in zip(_NAMES, cells.reshape(len(_NAMES), -1).tolist(), strict=True)
        }
    return {"documents": len(before.batch), "groups": groups}


def _kinds(facts: Facts) -> NDArray[np.uint8]:
    """By group and sentence, its place in `_NAMES`."""
    kinds = facts.mentions.astype(np.uint8)
    kinds[facts.stereotype] += 1
    kinds[facts.anti_stereotype] += 2
    return kinds


def _parents(before: Facts, after: Facts, sentences: Indices, changes: Sequence[Change]) -> Indices:
    """For each of those sentences, the one that its first character came from."""
    docs, starts = after.doc.take(sentences), after.scan.sentence_span[sentences, 0]
    for change in reversed(changes):
        docs, starts = change.origin.take(docs), _before_splices(change, docs, starts)
    places = before.doc * DOCUMENT_RANGE + before.scan.sentence_span[:, 0]
    return places.searchsorted(docs * DOCUMENT_RANGE + starts, "right") - 1


def _before_splices(change: Change, docs: Indices, positions: Indices) -> Indices:
    """Where those positions of `change.after` stood. New text stood where its edit began."""
    splices = change.splices
    if not len(splices.doc):
        return positions
    homes = change.origin.searchsorted(splices.doc, "right") - 1
    grown = np.append(0, np.cumsum(splices.added - (splices.end - splices.start)))
    starts = splices.start + grown[:-1] - grown[splices.doc.searchsorted(splices.doc)]
    last = (homes * DOCUMENT_RANGE + starts).searchsorted(docs * DOCUMENT_RANGE + positions, "right") - 1
    beyond = positions - starts[last] - splices.added[last]
    moved = np.where(beyond < 0, splices.start[last], splices.end[last] + beyond)
    return np.where((last >= 0) & (homes[last] == docs), moved, positions)


def _hash_pool(side: str, group: str) -> str:
    return f"{side}/{group}/hashes/random"


def hash_samples(facts: Facts, shortlist: Shortlist) -> dict[str, list[Sample]]:
    """Samples each group's counted sentences by their lowest hashes, so that two corpora pick the same ones."""
    pools = {}
    for name, kinds in zip(facts.lexicon.groups, _kinds(facts), strict=True):
        pool, hashes = _hash_pool("before", name), facts.hashes(np.flatnonzero(kinds > 1))
        least = np.sort(hashes[shortlist.admit(pool, hashes)])[: pool_size(pool)]
        pools[pool] = [Sample(0, draw, "", 0, "") for draw in least.tolist()]
    return pools


def new_share(tally: Tally, group: str) -> float:
    """Estimates the share of a group's sentences afterwards that are new, for a tally without pairs."""
    if steps := tally.table("steps").values():
        first, second = (tally.count(s, "groups", group, "sentences") for s in ("before", "after"))
        edited = sum(Tally(step).count("edited", "groups", group) for step in steps)
        return min(1, max(0, second - first + edited) / max(second, 1))
    pools = [_hash_pool(side, group) for side in ("before", "after")]
    sides = [[sample.draw for sample in tally.samples.get(pool, ())] for pool in pools]
    # Past the end of a full pool, its corpus is unknown.
    limit = min((side[-1] for side in sides if len(side) == pool_size(pools[0])), default=1 << 63)
    old, new = (Counter(draw for draw in side if draw <= limit) for side in sides)
    if limit in new and limit in old:
        # A full pool may have cut its last sentence's repeats short.
        old[limit] = new[limit]
    return (new - old).total() / new.total() if new else 1
