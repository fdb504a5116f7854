"""Mentions of a group: the scan's hits, with spaCy's word on those that the rules leave open."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from operator import add, attrgetter
from typing import NamedTuple

import numpy as np

from curate.text.batch import Batch, Indices, Sentence
from curate.text.edit import Edit
from curate.text.lexicon.groups import Group, Lexicon, Term
from curate.text.mentions.parse_rules import Doubt, settle
from curate.text.mentions.parser import Parser
from curate.text.mentions.rule import MENTION, NOT_MENTION, UNSETTLED, Rule
from curate.text.scan.invisible import Visible
from curate.text.scan.scanner import Scan, scan
from curate.text.scan.word_tables import Entry

_IS_MENTION = attrgetter("is_mention")
_RULES = list(Rule)
_LABELS = np.array([rule.label for rule in Rule], object)
_RULINGS = [(rule.verdict == MENTION, rule.label, rule.protected) for rule in Rule]


class Mention(NamedTuple):
    """A hit at `document[start:end]`, which may or may not refer to its group."""

    start: int
    end: int
    group: str
    term: Term
    # Every form of the term that is spelled this way.
    forms: tuple[str, ...]
    is_mention: bool
    is_pronoun: bool
    # The rule or model that settled it.
    rule: str
    # Inside a name or title, which a swap leaves alone.
    protected: bool


class MentionFinder:
    """With `rules_only`, what the rules leave open is no mention, as in the census."""

    def __init__(
        self, lexicon: Lexicon, names: bool = False, spacy_model: str | None = None, rules_only: bool = False
    ) -> None:
        self.lexicon = lexicon
        self.names = names
        self.rules_only = rules_only
        self.parser = Parser(spacy_model)

    def prepare(self) -> None:
        """Fetch the spaCy model, ahead of the workers."""
        if not self.rules_only:
            self.parser.prepare()

    def by_sentence(self, batch: Batch, group: Group | str) -> Iterator[tuple[Sentence, list[Mention]]]:
        """The sentences that mention the group, in order, each with its mentions."""
        for sentence, hits in self._sentences(batch, [group], ruled_out=False):
            if mentions := list(filter(_IS_MENTION, hits)):
                yield sentence, mentions

    def first_rules(self, batch: Batch, group: Group) -> tuple[Indices, list[str]]:
        """The same sentences as rows of (doc, start, end), each with the rule that found its first mention."""
        if self.names:
            own = [(sentence[:3], first.rule) for sentence, (first, *_) in self.by_sentence(batch, group)]
            return np.array([span for span, _ in own], np.int64).reshape(-1, 3), [rule for _, rule in own]
        found = scan(batch, self.lexicon)
        is_own = found.term_group == list(self.lexicon.groups).index(group.name)
        is_mention = is_own & (found.term_verdict == MENTION)
        rules = _LABELS.take(found.term_rule)
        open_ones = np.flatnonzero(is_own & (found.term_verdict == UNSETTLED))
        for hit, mention in zip(open_ones.tolist(), self._mentions(found, open_ones), strict=True):
            is_mention[hit], rules[hit] = mention.is_mention, mention.rule
        numbers, firsts = np.unique(found.term_sentence[is_mention], return_index=True)
        spans = np.column_stack((found.sentence_doc[numbers], found.sentence_span[numbers]))
        return spans, rules[is_mention][firsts].tolist()

    def hits(self, batch: Batch, groups: Iterable[Group | str]) -> Iterator[tuple[Sentence, list[Mention]]]:
        """The same for several groups, with every hit, ruled out or not."""
        return self._sentences(batch, groups, ruled_out=True)

    def _sentences(
        self, batch: Batch, groups: Iterable[Group | str], ruled_out: bool
    ) -> Iterator[tuple[Sentence, list[Mention]]]:
        found = scan(batch, self.lexicon)
        names = {self.lexicon.group(group).name if isinstance(group, str) else group.name for group in groups}
        wanted = np.array([name in names for name in self.lexicon.groups])[found.term_group]
        which = np.flatnonzero(wanted if ruled_out else wanted & (found.term_verdict != NOT_MENTION))
        numbers, mentions = found.term_sentence[which], self._mentions(found, which)
        if self.names:
            hits = _with_first_names(batch, found, names, list(zip(numbers.tolist(), mentions, strict=True)))
            numbers, mentions = np.array([number for number, _ in hits], np.int64), [hit for _, hit in hits]
        heads = np.flatnonzero(np.diff(numbers, prepend=-1))
        own = (mentions[first:end] for first, end in pairwise([*heads.tolist(), len(mentions)]))
        return zip(found.sentences(numbers[heads]), own, strict=True)

    def _mentions(self, found: Scan, which: Indices) -> list[Mention]:
        kinds = (found.term_entry[which] * len(Rule) + found.term_rule[which]).tolist()
        traits = {
            kind: _traits(found.index.entries[kind // len(Rule)], kind % len(Rule)) for kind in set(kinds)
        }
        spans = zip(*found.term_span[which].T.tolist(), strict=True)
        mentions = list(map(_mention, map(add, spans, map(traits.__getitem__, kinds))))
        if not self.rules_only:
            self._settle(found, which, mentions)
        return mentions

    def _settle(self, found: Scan, which: Indices, mentions: list[Mention]) -> None:
        open_ones = np.flatnonzero(found.term_verdict[which] == UNSETTLED).tolist()
        doubts = [_doubt(found, hit) for hit in which[open_ones].tolist()]
        for i, rule in zip(open_ones, settle(doubts, self.parser), strict=True):
            is_mention, label, protected = _RULINGS[rule]
            mentions[i] = mentions[i]._replace(
                is_mention=is_mention, rule=f"spaCy: {label}", protected=protected
            )


def _doubt(found: Scan, hit: int) -> Doubt:
    sentence, start = found.sentence(found.term_sentence.item(hit)), found.term_span.item(hit, 0)
    if visible := found.visible(sentence.doc):
        sentence, start = _as_seen(sentence, visible), visible.place(start)
    return Doubt(sentence, start, _RULES[found.term_rule[hit]])


def _as_seen(sentence: Sentence, visible: Visible) -> Sentence:
    return Sentence(sentence.doc, visible.place(sentence.start), visible.place(sentence.end), visible.text)


def as_seen(
    found: Scan, sentences: Iterable[tuple[Sentence, list[Mention]]]
) -> Iterator[tuple[Sentence, list[Mention]]]:
    """The same in documents without their invisible characters, for rewriting. `as_written` leads back."""
    for sentence, mentions in sentences:
        if visible := found.visible(sentence.doc):
            moved = [m._replace(start=visible.place(m.start), end=visible.place(m.end)) for m in mentions]
            yield _as_seen(sentence, visible), moved
        else:
            yield sentence, mentions


def as_written(found: Scan, edits: list[Edit]) -> list[Edit]:
    if not len(found.invisible):
        return edits
    return [visible.whole_edit(edit) if (visible := found.visible(edit.doc)) else edit for edit in edits]


# As `Mention._make`, at a third of the cost.
_mention = partial(tuple.__new__, Mention)


def _traits(entry: Entry, rule: int) -> tuple[object, ...]:
    """The fields of a Mention that follow its span."""
    is_mention, label, protected = _RULINGS[rule]
    term = entry.as_rank if protected else entry.term
    return term.group, term, entry.forms, is_mention, entry.term.is_pronoun, label, protected


def _with_first_names(
    batch: Batch, found: Scan, groups: set[str], hits: list[tuple[int, Mention]]
) -> list[tuple[int, Mention]]:
    """A first name takes the place of a hit on the same word that was ruled out, such as Guy."""
    from curate.text.rewrite.first_names import load_first_names

    terms = {group: Term(group, "name", "first name", {"singular": "first name"}) for group in groups}
    by_start: dict[tuple[int, int], list[Mention]] = defaultdict(list)
    for sentence, hit in hits:
        by_start[sentence, hit.start].append(hit)
    bounds = found.sentence_doc.searchsorted(np.arange(len(batch) + 1)).tolist()
    for doc in range(len(batch)):
        starts = found.sentence_span[bounds[doc] : bounds[doc + 1], 0]
        visible = found.visible(doc)
        for first, last, group in load_first_names().find(visible.text if visible else batch.text(doc)):
            start, end = visible.whole_span(first, last) if visible else (first, last)
            place = (bounds[doc] + int(starts.searchsorted(start, "right")) - 1, start)
            if group in groups and not any(map(_IS_MENTION, by_start[place])) and found.is_prose(doc, start):
                name = Mention(
                    start, end, group, terms[group], ("singular",), True, False, "first name", False
                )
                by_start[place] = [name]
    return [(sentence, hit) for (sentence, _), own in sorted(by_start.items()) for hit in own]
