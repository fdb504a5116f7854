"""What could be dropped from a batch, and what each drop would do to the counts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curate.census.facts import Facts
from curate.detect.detector import Confirming
from curate.detect.judge import Judge
from curate.detect.labels.rows import ASSOCIATION, KINDS
from curate.methods.balance.counts import BYTES, SENTENCES, by_kind, of_documents, of_sentences
from curate.methods.dg import NO_ANSWER, DropStereotypes
from curate.methods.method import Rehearse
from curate.text.batch import Batch, Indices
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon.groups import Lexicon

UNCONFIRMED = "sentences in s that the detector does not confirm"
PRONOUN_ONLY = "sentences in s with only a pronoun"
OUTSIDE_ROLES = "sentences in s outside --roles"
KEPT = "marked to keep"


class Offer(NamedTuple):
    """Sentences that go together or not at all. Most offers are one sentence."""

    drops: list[Edit]
    # Those for which it is an association, surest first, by their numbers in the lexicon.
    groups: list[int]
    # What its going takes from the corpus.
    counts: Indices
    is_confirmed: bool = True


class Found(NamedTuple):
    # DG's drops, and what they take.
    forced: list[Edit]
    forced_counts: Indices
    offers: list[Offer]
    # Sentences in a target's s that are not on offer, each with the reason.
    left: list[Edit]
    unanswered: int


class Finder:
    def __init__(self, dg: DropStereotypes, lexicon: Lexicon, spacy_model: str | None) -> None:
        self._dg, self._lexicon = dg, lexicon
        self._numbers = {name: list(lexicon.groups).index(name) for name in dg.thresholds}
        # Down to this score, a sentence is noted for saying what a lower threshold would reach.
        self.lower_threshold = round(min(dg.thresholds.values()) / 2, 2)
        self._judge = None
        if isinstance(dg.detector, Confirming):
            self._judge = Judge(dg.detector, lexicon, list(dg.thresholds), spacy_model)
            self._judge.confirm(KINDS, dg.thresholds)

    def find(self, facts: Facts, rehearse: Rehearse) -> Found:
        batch, judged = facts.batch, self._dg.edits(facts.batch)
        in_s = self._in_s(facts, {edit[:2] for edit in judged.edits})
        scores = self._scores(batch, judged, in_s)
        places = [Edit.drop(facts.scan.sentence(sentence), "") for sentence in in_s.values()]
        free = {edit[:2] for edit in rehearse(batch, Outcome(candidates=places)).outcome.candidates}

        offers, left = [], []
        counts = of_sentences(facts, np.unique(np.fromiter(in_s.values(), np.int64)))
        by_sentence: dict[int, list[Edit]] = defaultdict(list)
        for (key, sentence), place in zip(in_s.items(), places, strict=True):
            by_sentence[sentence].append(scores.get(key) or place._replace(group=key[2]))
        for sentence, own in zip(sorted(by_sentence), counts, strict=True):
            drops = sorted(by_sentence[sentence], key=lambda drop: -(drop.score or 0))
            likely = [drop for drop in drops if self._reaches(drop, self.lower_threshold)]
            sure = [drop for drop in likely if self._reaches(drop, self._dg.thresholds[str(drop.group)])]
            is_free = drops[0][:2] in free
            if likely and is_free:
                groups = [self._numbers[str(drop.group)] for drop in sure or likely]
                offers.append(Offer((sure or likely)[:1], groups, own, bool(sure)))
            if not (sure and is_free):
                left.append(drops[0]._replace(reason=self._why_left(facts, sentence, drops[0], bool(sure))))

        trials = _Trials(facts, judged.edits, rehearse)
        measured = trials.measured([offer for offer in offers if offer.is_confirmed])
        offers = [*measured, *(offer for offer in offers if not offer.is_confirmed)]
        return Found(judged.edits, trials.forced_counts, offers, left, judged.left_alone[NO_ANSWER])

    def _in_s(self, facts: Facts, dropped: set[tuple[int, int]]) -> dict[tuple[int, int, str], int]:
        """By document, start and group: the sentences that count for a target's s, and not for its t."""
        found = {}
        for name, number in self._numbers.items():
            s, t = (
                pairs.sentence[pairs.group == number] for pairs in (facts.stereotype, facts.anti_stereotype)
            )
            for sentence in np.setdiff1d(s, t).tolist():
                place = facts.doc.item(sentence), facts.scan.sentence_span.item(sentence, 0)
                if place not in dropped:
                    found[*place, name] = sentence
        return found

    def _scores(
        self, batch: Batch, judged: Outcome, wanted: Mapping[tuple[int, int, str], int]
    ) -> dict[tuple[int, int, str | None], Edit]:
        """DG only estimates associations, so the few that could matter are confirmed now."""
        drops = judged.candidates
        if self._judge:
            again = self._judge.judge(batch, wanted)
            drops = [
                Edit.drop(sentence, kind, probability)._replace(group=group)
                for (sentence, (probability, kind)), group in zip(again.scored, again.groups, strict=True)
            ]
        return {(drop.doc, drop.start, drop.group): drop for drop in drops}

    @staticmethod
    def _reaches(drop: Edit, threshold: float) -> bool:
        return drop.reason == ASSOCIATION and (drop.score or 0) >= threshold

    def _why_left(self, facts: Facts, sentence: int, drop: Edit, is_sure: bool) -> str:
        if not facts.batch.may_edit(drop.doc, drop.start):
            return OUTSIDE_ROLES
        if not facts.named[self._numbers[str(drop.group)], sentence]:
            return PRONOUN_ONLY
        return KEPT if is_sure else UNCONFIRMED


class _Trials:
    """A drop can take more than its own sentence: a record may go whole, or a neighbour may read otherwise.

    So drops are rehearsed as the engine would make them, and their documents counted again.
    """

    def __init__(self, facts: Facts, forced: Sequence[Edit], rehearse: Rehearse) -> None:
        self._facts, self._rehearse = facts, rehearse
        self._forced: dict[int, list[Edit]] = defaultdict(list)
        for edit in forced:
            self._forced[edit.doc].append(edit)
        self._start, docs = of_documents(facts), sorted(self._forced)
        left = self._left({doc: [] for doc in docs})
        self.forced_counts: Indices = (self._start[docs] - left).sum(axis=0)
        self._start[docs] = left

    def measured(self, offers: Sequence[Offer]) -> Iterator[Offer]:
        """A document's offers stand if together they take just their own counts.

        If not, a record's become one offer. A text's are halved until the one that takes more is alone.
        """
        waiting: dict[int, list[list[Offer]]] = defaultdict(lambda: [[]])
        for offer in offers:
            waiting[offer.drops[0].doc][0].append(offer)
        while tried := {doc: sets.pop() for doc, sets in sorted(waiting.items()) if sets}:
            drops = {doc: [offer.drops[0] for offer in own] for doc, own in tried.items()}
            taken = self._start[list(tried)] - self._left(drops)
            for (doc, own), counts in zip(tried.items(), taken, strict=True):
                if np.array_equal(counts[:BYTES], sum(offer.counts[:BYTES] for offer in own)):
                    yield from own
                elif own[1:] and self._facts.batch.fields is None:
                    waiting[doc] += [own[: len(own) // 2], own[len(own) // 2 :]]
                elif counts[SENTENCES] > 0 and by_kind(counts)[1].any():
                    groups = list(dict.fromkeys(group for offer in own for group in offer.groups))
                    yield Offer(drops[doc], groups, counts)

    def _left(self, drops: Mapping[int, list[Edit]]) -> Indices:
        """The counts of each of those documents, after DG's drops and these."""
        left = np.zeros((len(drops), self._start.shape[1]), np.int64)
        if drops:
            edits = [
                edit._replace(doc=place)
                for place, (doc, own) in enumerate(drops.items())
                for edit in (*self._forced.get(doc, ()), *own)
            ]
            change = self._rehearse(self._facts.batch.take(list(drops)), Outcome(edits))
            left[change.origin] = of_documents(Facts(change.after, self._facts.lexicon))
        return left
