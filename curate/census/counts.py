"""Counts of sentences: by group, by attribute, and by both."""

from collections.abc import Sequence

import numpy as np

from curate.base.numbers import distinct
from curate.census.evidence import SIDES
from curate.census.facts import Facts, Mask, Pairs
from curate.census.tally import Counts
from curate.text.batch import Indices
from curate.text.lexicon.groups import Lexicon, is_withheld
from curate.text.lexicon.terms import SLUR


class SentenceCounter:
    """Turns facts into counts that are keyed by name."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.groups = list(lexicon.groups)
        self.attributes = [attribute.name for attribute in lexicon.attributes]
        self.categories = sorted({attribute.category for attribute in lexicon.attributes})
        self.category_of = np.array([self.categories.index(a.category) for a in lexicon.attributes], np.int64)
        self.withheld = np.array([is_withheld(name) for name in self.attributes], bool)
        axes, self.axis_of = np.unique([group.axis for group in lexicon.groups.values()], return_inverse=True)
        self.axes: list[str] = axes.tolist()

    def corpus(self, facts: Facts) -> Counts:
        """One side of a report."""
        scan, stereotype, anti_stereotype = facts.scan, facts.stereotype, facts.anti_stereotype
        documents = _documents(facts)
        totals: dict[str, Sequence[object]] = {
            "documents": _totals(documents),
            "sentences": _totals(facts.mentions),
            "terms": self._terms(facts),
            "pronoun_only": _totals(facts.mentions & ~facts.named),
            "stereotype": self._by_group(stereotype.group),
            "anti_stereotype": self._by_group(anti_stereotype.group),
            "both": self._by_group(self._shared(stereotype, anti_stereotype)),
            "unsettled_hits": self._by_group(scan.term_group[facts.is_unsettled]),
        }
        withheld = [self._by_group(facts.leaning(side, self.withheld).group) for side in (+1, -1)]

        sentences, ids = scan.attribute_sentence, scan.attribute_id
        attributes, by_attribute = _holding(facts, sentences, ids, self.attributes)
        categories, by_category = _holding(facts, sentences, self.category_of[ids], self.categories)
        return {
            "documents": len(facts.batch),
            "blank_documents": int((facts.sentences_per_doc == 0).sum()),
            "bytes": len(facts.batch.utf8.data),
            "sentences": len(facts),
            "attributes": attributes,
            "categories": categories,
            "axes": {
                axis: {
                    name: int(np.count_nonzero(mask[self.axis_of == number].any(axis=0)))
                    for name, mask in (("documents", documents), ("sentences", facts.mentions))
                }
                for number, axis in enumerate(self.axes)
            },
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

    def by_label(self, facts: Facts, labels: Sequence[str]) -> Counts:
        """The main counts for the documents of each label."""
        names, of_doc = np.unique(np.array(labels, object), return_inverse=True)
        of_sentence, size = of_doc.take(facts.doc), len(names)

        def table(group: Indices, label: Indices) -> list[list[int]]:
            cells = np.bincount(label * len(self.groups) + group, minlength=size * len(self.groups))
            return list(cells.reshape(size, len(self.groups)).tolist())

        pairs = {"sentences": facts.mentions.nonzero(), **{kind: getattr(facts, kind) for kind in SIDES}}
        tables = {kind: table(group, of_sentence.take(sentence)) for kind, (group, sentence) in pairs.items()}
        group, doc = _documents(facts).nonzero()
        tables["documents"] = table(group, of_doc.take(doc))
        documents, sentences = (np.bincount(own, minlength=size).tolist() for own in (of_doc, of_sentence))
        return {
            label: {
                "documents": documents[row],
                "sentences": sentences[row],
                "groups": {
                    name: {kind: rows[row][g] for kind, rows in tables.items()}
                    for g, name in enumerate(self.groups)
                },
            }
            for row, label in enumerate(names.tolist())
        }

    def _terms(self, facts: Facts) -> list[Counts]:
        """For each group, how often each of its words mentions it. Slurs are counted, and never spelled out."""
        amounts = np.bincount(facts.scan.term_entry.take(facts.mention_hits))
        terms: list[Counts] = [{"words": {}, "pronouns": {}, "slurs": 0} for _ in self.groups]
        for number in np.flatnonzero(amounts).tolist():
            entry, amount = facts.scan.index.entries[number], amounts.item(number)
            if entry.term.kind == SLUR:
                terms[entry.group]["slurs"] += amount
            else:
                own = terms[entry.group]["pronouns" if entry.term.is_pronoun else "words"]
                own[entry.term.forms[entry.forms[0]]] = amount
        return terms

    def _by_group(self, groups: Indices) -> list[int]:
        return list(np.bincount(groups, minlength=len(self.groups)).tolist())

    def _shared(self, some: Pairs, others: Pairs) -> Indices:
        """The group of each pair that is in both."""
        first, second = (pairs.sentence * len(self.groups) + pairs.group for pairs in (some, others))
        return np.intersect1d(first, second, assume_unique=True) % len(self.groups)

    def overlaps(self, facts: Facts, *selections: Mask) -> list[Counts]:
        """Of each selection's sentences, those that mention each group, each two, and each two in one phrase."""
        phrases = self._phrases(facts)
        return [
            self._overlaps(facts.mentions & chosen, phrases[:, chosen[phrases[0]]]) for chosen in selections
        ]

    def _overlaps(self, mentions: Mask, phrases: Indices) -> Counts:
        bits = np.packbits(mentions, axis=1)
        together = np.array([np.bitwise_count(bits & own).sum(axis=1, dtype=np.int64) for own in bits])
        sentence, first, second = phrases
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

    def _phrases(self, facts: Facts) -> Indices:
        """Mentions on two axes that stand side by side, and so describe the same people.

        The three rows hold their sentence, the first one's group and the second's.
        """
        scan, spans = facts.scan, facts.scan.term_span
        hits = np.flatnonzero(facts.is_mention & ~scan.term_is_pronoun)
        near = np.flatnonzero(spans[hits[1:], 0] - spans[hits[:-1], 1] == 1)
        left, right = hits[near], hits[near + 1]
        sentence, first, second = scan.term_sentence[left], scan.term_group[left], scan.term_group[right]
        docs, offsets = facts.doc[sentence], facts.batch.utf8.byte_offsets
        # A dash or another wide character parts two phrases.
        beside = offsets(docs, spans[right, 0]) - offsets(docs, spans[left, 1]) == 1
        beside &= (sentence == scan.term_sentence[right]) & (self.axis_of[first] != self.axis_of[second])
        return np.stack([sentence, first, second])[:, beside]

    def _matrix(self, cells: Indices) -> Counts:
        rows = cells.reshape(len(self.groups), -1)
        return {name: _named(row, self.groups) for name, row in zip(self.groups, rows, strict=True)}


def _documents(facts: Facts) -> Mask:
    """By group and document, whether it is mentioned there."""
    found, hits = np.zeros((len(facts.lexicon.groups), len(facts.batch)), np.bool_), facts.mention_hits
    found[facts.scan.term_group.take(hits), facts.doc.take(facts.scan.term_sentence.take(hits))] = True
    return found


def _totals(mask: Mask) -> list[int]:
    return [int(np.count_nonzero(row)) for row in mask]


def _holding(
    facts: Facts, sentences: Indices, ids: Indices, names: Sequence[str]
) -> tuple[Counts, list[Counts]]:
    """The sentences that hold each name, once however often they hold it: in all, and for each group."""
    size = max(len(names), 1)
    sentences, ids = np.divmod(distinct(sentences * size + ids), size)
    by_group = [_named(np.bincount(ids[mentions[sentences]]), names) for mentions in facts.mentions]
    return _named(np.bincount(ids), names), by_group


def _named(amounts: Indices, names: Sequence[str]) -> Counts:
    present = np.flatnonzero(amounts)
    return dict(zip([names[i] for i in present.tolist()], amounts[present].tolist(), strict=True))
