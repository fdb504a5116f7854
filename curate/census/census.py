"""The census: a batch and its changes in, a tally out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from curate.census.counting import SentenceCounter
from curate.census.edit_samples import most_edited, row_pools, sentence_pools
from curate.census.edited import edited_sentences
from curate.census.evidence import Evidence
from curate.census.facts import Facts, Mask
from curate.census.tally import Counts, Sample, Tally
from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.edit import Edit
from curate.text.lexicon import Lexicon

_HUNDREDTHS = np.arange(101) / 100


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
            self._add_step(
                tally, change, facts if change.before is batch else Facts(change.before, self.lexicon)
            )
        if changes:
            self._add_after(tally, evidence, changes)
        return tally

    def _add_side(self, tally: Tally, side: str, evidence: Evidence, docs: Mask) -> None:
        tally.add_counts({side: self._counter.corpus(evidence.facts, docs)})
        _add_pools(tally, side, evidence.pools(docs))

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

    def _add_step(self, tally: Tally, change: Change, facts: Facts) -> None:
        edits = change.outcome.edits
        rows = [edit for edit in edits if edit.op == "drop_row"]
        replacements = [edit for edit in edits if edit.op == "replace"]
        # A row that went because all its sentences did is counted and shown by them.
        rewritten = {edit.doc for edit in replacements} if rows else set()
        whole_rows = [row for row in rows if row.doc not in rewritten]
        edited = edited_sentences(facts, replacements)
        reasons = [replacements[first].reason for first in edited.first_edit.tolist()]
        touched = np.isin(facts.doc, [edit.doc for edit in rows])
        touched[edited.sentence] = True
        others = facts.mentions[[name != change.group for name in self.lexicon.groups]].any(axis=0)
        counts = {
            "documents_by_method": {change.method: len(change.before)},
            "documents_by_group": {change.group: len(change.before)} if change.group else {},
            "sentences": len(facts),
            "edits": Counter(edit.reason for edit in edits),
            "edited_documents": len({edit.doc for edit in edits}),
            "edited_sentences": int(touched.sum()),
            "edited_with_other_groups": int((touched & others).sum()),
            "dropped_sentences": Counter(compress(reasons, edited.dropped.tolist())),
            "rewritten_sentences": Counter(compress(reasons, (~edited.dropped).tolist())),
            "dropped_rows": Counter(edit.reason for edit in whole_rows),
            "copied_rows": len(edits) - len(rows) - len(replacements),
            "left_alone": {reason: int(amount) for reason, amount in change.outcome.left_alone.items()},
            "scores": _histograms(change.outcome.candidates),
            "seen": self._counter.overlaps(facts, np.ones(len(facts), bool)),
            "edited": self._counter.overlaps(facts, touched),
        }
        tally.add_counts(
            {"steps": {str(change.step): counts}, "emptied_documents": len(rows) - len(whole_rows)}
        )
        name = f"steps/{change.step}"
        tally.add_samples(f"{name}/articles", most_edited(facts, np.flatnonzero(touched), self.seed))
        _add_pools(tally, name, sentence_pools(facts, edited, replacements, change.group, self.seed))
        _add_pools(tally, name, row_pools(facts, whole_rows, self.seed))


def provenance(changes: Sequence[Change]) -> tuple[Indices, Mask]:
    """For each document after the last change: its place before the first, and whether its text is new."""
    origin = np.arange(len(changes[0].before), dtype=np.int64)
    is_new = np.zeros(len(origin), bool)
    for change in changes:
        origin, is_new = origin[change.origin], is_new[change.origin]
        is_new[change.rewritten] = True
    return origin, is_new


def _add_pools(tally: Tally, prefix: str, pools: Mapping[str, list[Sample]]) -> None:
    for name, samples in pools.items():
        tally.add_samples(f"{prefix}/{name}", samples)


def _histograms(candidates: Sequence[Edit]) -> Counts:
    """Scores by reason, each under the highest threshold in hundredths that it reaches."""
    scored = [edit for edit in candidates if edit.score is not None]
    bins = _HUNDREDTHS.searchsorted(np.array([edit.score for edit in scored], np.float64), "right") - 1
    histograms: dict[str, Counter[str]] = {}
    for edit, hundredth in zip(scored, bins.tolist(), strict=True):
        histograms.setdefault(edit.reason, Counter())[str(hundredth)] += 1
    return histograms
