"""The census: a batch and its changes in, a tally out."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from curate.base.plans.goal import WEIGHT
from curate.census.antecedents import lost_antecedents
from curate.census.counts import SentenceCounter
from curate.census.evidence import Evidence
from curate.census.facts import Facts, Mask, edited_sentences
from curate.census.left_alone import left_alone_samples
from curate.census.paired import hash_samples, paired_tally
from curate.census.samples import EditSampler, Shortlist
from curate.census.tally import Counts, Tally
from curate.census.weighted import weighted_counts
from curate.text.batch import Batch
from curate.text.change import Change, provenance
from curate.text.edit import Edit
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.rescan import rescan

_HUNDREDTHS = np.arange(101) / 100


class Census:
    """Counts each sentence by what it holds, so a run's after-counts are those of a census of its output."""

    def __init__(self, lexicon: Lexicon, seed: int = 0) -> None:
        self.lexicon, self.seed = lexicon, seed
        self.counter = SentenceCounter(lexicon)

    def tally(
        self, batch: Batch, changes: Sequence[Change] = (), shortlist: Shortlist | None = None
    ) -> Tally:
        """A shared `shortlist` saves work, but then the batches' samples are complete only once merged."""
        return self.tally_of(Facts(batch, self.lexicon), changes, shortlist or Shortlist())

    def tally_of(self, before: Facts, changes: Sequence[Change], shortlist: Shortlist) -> Tally:
        tally, batch, earlier = Tally(definition="tied"), before.batch, Evidence(before, shortlist, self.seed)
        self._add_side(tally, "before", earlier)
        tally.add_pools(earlier.attributes("before"))
        for change in changes:
            received = before if change.before is batch else Facts(change.before, self.lexicon)
            tally += _step_tally(change, received, self.counter, shortlist, self.seed)
        if changes:
            last = changes[-1]
            after = before
            if last.after is not batch:
                after = Facts(last.after, self.lexicon, rescan(last, self.lexicon), before)
            later = Evidence(after, shortlist, self.seed)
            self._add_side(tally, "after", later)
            for number, change in enumerate(changes):
                if WEIGHT in change.outcome.columns:
                    weights = change.outcome.columns[WEIGHT].take(provenance(changes[number:])[0])
                    tally.add_counts({"after": {"weighted": weighted_counts(after, weights)}})
            origin, _ = provenance(changes)
            emptied = (before.sentences_per_doc[origin] > 0) & (after.sentences_per_doc == 0)
            tally.add_counts({"emptied_documents": int(emptied.sum())})
            tally += paired_tally(earlier, later, changes)
        else:
            tally.add_pools(hash_samples(before, shortlist))
        return tally

    def _add_side(self, tally: Tally, side: str, evidence: Evidence) -> None:
        tally.add_counts({side: self.counter.corpus(evidence.facts)})
        tally.add_pools(evidence.counts(side))


def _step_tally(
    change: Change, facts: Facts, counter: SentenceCounter, shortlist: Shortlist, seed: int
) -> Tally:
    """What one step did to one batch. `facts` are those of the text that the step received."""
    edits, columns = change.outcome.edits, change.columns
    rows = [edits[place] for place in columns.having("drop_row").tolist()]
    # A row that went because all its sentences did is counted and shown by them.
    whole_rows = [row for row in rows if row.reason != "emptied"]

    edited = edited_sentences(facts, columns)
    touched = np.isin(facts.doc, [row.doc for row in rows])
    touched[edited.sentence] = True

    def reasons(sentences: Mask) -> Counter[str]:
        return Counter(map(columns.reason.__getitem__, edited.first_edit[sentences].tolist()))

    counts = {
        **_outcome(change),
        **_reach(facts, touched, change.groups, counter),
        "dropped_sentences": reasons(edited.dropped),
        "rewritten_sentences": reasons(~edited.dropped),
        "dropped_rows": Counter(row.reason for row in whole_rows),
        "lost_antecedents": len(lost_antecedents(facts, edited.sentence[edited.dropped])),
        "copied_rows": len(columns.having("copy_row")),
    }

    tally, sampler = Tally(), EditSampler(facts, change.step, shortlist, seed)
    tally.add_counts({"steps": {str(change.step): counts}, "emptied_documents": len(rows) - len(whole_rows)})
    tally.add_pools(sampler.most_edited(np.flatnonzero(touched)))
    tally.add_pools(sampler.sentences(edited, edits, change.groups))
    tally.add_pools(sampler.rows(whole_rows))
    tally.add_pools(left_alone_samples(sampler, change.outcome))
    return tally


def _outcome(change: Change) -> Counts:
    outcome = change.outcome
    return {
        "documents_by_method": {change.method: len(change.before)},
        "documents_by_group": dict.fromkeys(change.groups, len(change.before)),
        "edits": Counter(change.columns.reason),
        "edited_documents": int(np.count_nonzero(np.bincount(change.columns.doc))),
        "left_alone": {reason: int(amount) for reason, amount in outcome.left_alone.items()},
        "scores": _histograms(outcome.candidates),
    }


def _reach(facts: Facts, touched: Mask, targets: Sequence[str], counter: SentenceCounter) -> Counts:
    others = facts.mentions[[name not in targets for name in facts.lexicon.groups]].any(axis=0)
    seen, edited = counter.overlaps(facts, np.ones(len(facts), bool), touched)
    return {
        "sentences": len(facts),
        "edited_sentences": int(np.count_nonzero(touched)),
        "edited_with_other_groups": int(np.count_nonzero(touched & others)),
        "seen": seen,
        "edited": edited,
    }


def _histograms(candidates: Sequence[Edit]) -> Counts:
    """Scores by reason, each under the highest threshold in hundredths that it reaches.

    A sentence that was scored for several groups counts once, with its highest score.
    """
    rising = sorted((edit for edit in candidates if edit.score is not None), key=attrgetter("score"))
    scored = list({edit[:3]: edit for edit in rising}.values())
    bins = _HUNDREDTHS.searchsorted(np.array([edit.score for edit in scored], np.float64), "right") - 1
    histograms: dict[str, Counter[str]] = {}
    for edit, hundredth in zip(scored, bins.tolist(), strict=True):
        histograms.setdefault(edit.reason, Counter())[str(hundredth)] += 1
    return histograms
