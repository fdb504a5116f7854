"""The census: a batch and its changes in, a tally out."""

from collections.abc import Sequence

from curate.census.counts import SentenceCounter
from curate.census.facts import Facts
from curate.census.paired import hash_samples, paired_counts
from curate.census.samples import Shortlist, evidence
from curate.census.step_counts import step_tally
from curate.census.tally import Tally
from curate.text.batch import Batch
from curate.text.change import Change, provenance
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.rescan import rescan


class Census:
    """Counts by rules alone, so a run's after-counts are those of a census of its output."""

    def __init__(self, lexicon: Lexicon, seed: int = 0) -> None:
        self.lexicon, self.seed = lexicon, seed
        self._counter = SentenceCounter(lexicon)

    def tally(
        self, batch: Batch, changes: Sequence[Change] = (), shortlist: Shortlist | None = None
    ) -> Tally:
        """Batches that share a `shortlist` build fewer samples, and their tallies are of use only together."""
        tally, before, shortlist = Tally(), Facts(batch, self.lexicon), shortlist or Shortlist()
        self._add_side(tally, "before", before, shortlist)
        for change in changes:
            received = before if change.before is batch else Facts(change.before, self.lexicon)
            tally += step_tally(change, received, self._counter, shortlist, self.seed)
        if changes:
            after = Facts(changes[-1].after, self.lexicon, rescan(changes[-1], self.lexicon))
            self._add_side(tally, "after", after, shortlist)
            origin, _ = provenance(changes)
            emptied = (before.sentences_per_doc[origin] > 0) & (after.sentences_per_doc == 0)
            tally.add_counts({"emptied_documents": int(emptied.sum())})
            tally.add_counts({"paired": paired_counts(before, after, changes)})
        else:
            tally.add_pools(hash_samples(before, shortlist))
        return tally

    def _add_side(self, tally: Tally, side: str, facts: Facts, shortlist: Shortlist) -> None:
        tally.add_counts({side: self._counter.corpus(facts)})
        tally.add_pools(evidence(facts, side, shortlist, self.seed))
