"""Counts of sentences: by group, by attribute, and by both."""

from collections.abc import Sequence

import numpy as np

from curate.census.facts import Facts, Mask
from curate.census.tally import Counts
from curate.text.batch import Indices
from curate.text.lexicon import Lexicon
from curate.text.withheld import is_withheld


class SentenceCounter:
    """Turns facts into counts that are keyed by name."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.groups = list(lexicon.groups)
        self.attributes = [attribute.name for attribute in lexicon.attributes]
        self.categories = sorted({attribute.category for attribute in lexicon.attributes})
        self.category_of = np.array([self.categories.index(a.category) for a in lexicon.attributes], np.int64)
        self.withheld = np.array([is_withheld(name) for name in self.attributes], bool)
        self.axis_of = np.unique([group.axis for group in lexicon.groups.values()], return_inverse=True)[1]

    def corpus(self, facts: Facts, docs: Mask) -> Counts:
        """One side of a report, for the chosen documents."""
        scan, kept = facts.scan, docs[facts.doc]
        by_group = {
            "sentences": facts.mentions,
            "pronoun_only": facts.mentions & ~facts.named,
            "stereotype": facts.stereotype,
            "anti_stereotype": facts.anti_stereotype,
            "both": facts.stereotype & facts.anti_stereotype,
        }
        totals = {name: _totals(mask & kept) for name, mask in by_group.items()}
        unsettled = scan.term_group[facts.is_unsettled & kept[scan.term_sentence]]
        totals["unsettled_hits"] = np.bincount(unsettled, minlength=len(self.groups)).tolist()
        withheld = [_totals(facts.leaning(side, self.withheld) & kept) for side in (+1, -1)]

        held = kept[scan.attribute_sentence]
        sentences, ids = scan.attribute_sentence[held], scan.attribute_id[held]
        attributes, by_attribute = _holding(facts, sentences, ids, self.attributes)
        categories, by_category = _holding(facts, sentences, self.category_of[ids], self.categories)
        return {
            "documents": int(docs.sum()),
            "blank_documents": int((docs & (facts.sentences_per_doc == 0)).sum()),
            "bytes": int(np.diff(facts.batch.utf8[1])[docs].sum()),
            "sentences": int(kept.sum()),
            "attributes": attributes,
            "categories": categories,
            "groups": {
                name: {
                    **{column: amounts[g] for column, amounts in totals.items()},
                    "withheld": {"stereotype": withheld[0][g], "anti_stereotype": withheld[1][g]},
                    "attributes": by_attribute[g],
                    "categories": by_category[g],
                }
                for g, name in enumerate(self.groups)
            },
        }

    def overlaps(self, facts: Facts, chosen: Mask) -> Counts:
        """Of the chosen sentences, those that mention each group, each two, and each two in one phrase."""
        mentions = facts.mentions[:, chosen & facts.mentions.any(axis=0)].astype(np.int64)
        together = mentions @ mentions.T
        sentence, first, second = self._phrases(facts, chosen)
        size = len(self.groups)
        unordered = np.minimum(first, second) * size + np.maximum(first, second)
        return {
            "groups": _named(together.diagonal(), self.groups),
            "pairs": self._matrix(np.triu(together, 1)),
            "intersections": self._matrix(
                np.bincount(distinct(sentence * size**2 + unordered) % size**2, minlength=size**2)
            ),
            "word_order": self._matrix(np.bincount(first * size + second, minlength=size**2)),
        }

    def _phrases(self, facts: Facts, chosen: Mask) -> tuple[Indices, Indices, Indices]:
        """Mentions on two axes that stand side by side, and so describe the same people."""
        scan = facts.scan
        hits = np.flatnonzero(facts.is_mention & ~scan.term_is_pronoun & chosen[scan.term_sentence])
        left, right = hits[:-1], hits[1:]
        beside = (
            (scan.term_start[right] - scan.term_end[left] == 1)
            & (scan.term_sentence[left] == scan.term_sentence[right])
            & (self.axis_of[scan.term_group[left]] != self.axis_of[scan.term_group[right]])
        )
        left, right = left[beside], right[beside]
        found = scan.term_sentence[left], scan.term_group[left], scan.term_group[right]
        sentence, first, second = (part.astype(np.int64) for part in found)
        return sentence, first, second

    def _matrix(self, cells: Indices) -> Counts:
        rows = cells.reshape(len(self.groups), -1)
        return {name: _named(row, self.groups) for name, row in zip(self.groups, rows, strict=True)}


def _totals(mask: Mask) -> list[int]:
    return [int(np.count_nonzero(row)) for row in mask]


def distinct(keys: Indices) -> Indices:
    # Hits come nearly sorted, which a stable sort exploits and np.unique does not.
    keys = np.sort(keys, kind="stable")
    return keys[np.diff(keys, prepend=-1) > 0]


def _holding(
    facts: Facts, sentences: Indices, ids: Indices, names: Sequence[str]
) -> tuple[Counts, list[Counts]]:
    """The sentences that hold each name, once however often they hold it: in all, and for each group."""
    size = max(len(names), 1)
    sentences, ids = np.divmod(distinct(sentences.astype(np.int64) * size + ids), size)
    by_group = [_named(np.bincount(ids[mentions[sentences]]), names) for mentions in facts.mentions]
    return _named(np.bincount(ids), names), by_group


def _named(amounts: Indices, names: Sequence[str]) -> Counts:
    present = np.flatnonzero(amounts)
    return dict(zip([names[i] for i in present.tolist()], amounts[present].tolist(), strict=True))
