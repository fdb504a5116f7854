"""The census: a batch and its changes in, a tally out."""

from collections.abc import Sequence

import numpy as np

from curate.census.counting import SentenceCounter
from curate.census.evidence import Evidence
from curate.census.facts import Facts, Mask
from curate.census.step import step_tally
from curate.census.tally import Tally
from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.lexicon import Lexicon


class Census:
    """Counts by rules alone, so a run's after-counts are those of a census of its output."""

    def __init__(self, lexicon: Lexicon, seed: int = 0) -> None:
        self.lexicon, self.seed = lexicon, seed
        self._counter = SentenceCounter(lexicon)

    def tally(self, batch: Batch, changes: Sequence[Change] = ()) -> Tally:
        tally, facts = Tally(), Facts(batch, self.lexicon)
        evidence = Evidence(facts, self.seed)
        self._add_side(tally, "before", evidence, np.ones(len(batch), bool))
        for change in changes:
            before = facts if change.before is batch else Facts(change.before, self.lexicon)
            tally += step_tally(change, before, self._counter, self.seed)
        if changes:
            self._add_after(tally, evidence, changes)
        return tally

    def _add_side(self, tally: Tally, side: str, evidence: Evidence, docs: Mask) -> None:
        tally.add_counts({side: self._counter.corpus(evidence.facts, docs)})
        tally.add_pools(side, evidence.pools(docs))

    def _add_after(self, tally: Tally, evidence: Evidence, changes: Sequence[Change]) -> None:
        """Only documents with new text are scanned again."""
        origin, is_new = provenance(changes)
        unchanged = np.zeros(len(evidence.facts.batch), bool)
        unchanged[origin[~is_new]] = True
        self._add_side(tally, "after", evidence, unchanged)
        if is_new.any():
            new = Facts(changes[-1].after.take(np.flatnonzero(is_new)), self.lexicon)
            self._add_side(tally, "after", Evidence(new, self.seed), np.ones(len(new.batch), bool))
            had_text = evidence.facts.sentences_per_doc[origin[is_new]] > 0
            tally.add_counts({"emptied_documents": int((had_text & (new.sentences_per_doc == 0)).sum())})


def provenance(changes: Sequence[Change]) -> tuple[Indices, Mask]:
    """For each document after the last change: its place before the first, and whether its text is new."""
    origin = np.arange(len(changes[0].before), dtype=np.int64)
    is_new = np.zeros(len(origin), bool)
    for change in changes:
        origin, is_new = origin[change.origin], is_new[change.origin]
        is_new[change.rewritten] = True
    return origin, is_new
