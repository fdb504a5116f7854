"""What one step did to one batch: its edits by reason, whose sentences they were, and samples to read."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from curate.census.counts import SentenceCounter
from curate.census.facts import Facts, Mask, edited_sentences
from curate.census.samples import EditSampler, Shortlist
from curate.census.tally import Counts, Tally
from curate.text.change import Change
from curate.text.edit import Edit

_HUNDREDTHS = np.arange(101) / 100


def step_tally(
    change: Change, facts: Facts, counter: SentenceCounter, shortlist: Shortlist, seed: int
) -> Tally:
    """`facts` are those of the text that the step received."""
    edits, columns = change.outcome.edits, change.columns
    rows = [edits[place] for place in columns.having("drop_row").tolist()]
    # A row that went because all its sentences did is counted and shown by them.
    rewritten = set(columns.doc[columns.having("replace")].tolist()) if rows else set()
    whole_rows = [row for row in rows if row.doc not in rewritten]

    edited = edited_sentences(facts, columns)
    touched = np.isin(facts.doc, [row.doc for row in rows])
    touched[edited.sentence] = True

    def reasons(sentences: Mask) -> Counter[str]:
        return Counter(map(columns.reason.__getitem__, edited.first_edit[sentences].tolist()))

    counts = {
        **_outcome(change),
        **_reach(facts, touched, change.group, counter),
        "dropped_sentences": reasons(edited.dropped),
        "rewritten_sentences": reasons(~edited.dropped),
        "dropped_rows": Counter(row.reason for row in whole_rows),
        "copied_rows": len(columns.having("copy_row")),
    }

    tally, sampler = Tally(), EditSampler(facts, f"steps/{change.step}", shortlist, seed)
    tally.add_counts({"steps": {str(change.step): counts}, "emptied_documents": len(rows) - len(whole_rows)})
    tally.add_pools(sampler.most_edited(np.flatnonzero(touched)))
    tally.add_pools(sampler.sentences(edited, edits, change.group))
    tally.add_pools(sampler.rows(whole_rows))
    return tally


def _outcome(change: Change) -> Counts:
    outcome = change.outcome
    return {
        "documents_by_method": {change.method: len(change.before)},
        "documents_by_group": {change.group: len(change.before)} if change.group else {},
        "edits": Counter(change.columns.reason),
        "edited_documents": int(np.count_nonzero(np.bincount(change.columns.doc))),
        "left_alone": {reason: int(amount) for reason, amount in outcome.left_alone.items()},
        "scores": _histograms(outcome.candidates),
    }


def _reach(facts: Facts, touched: Mask, target: str | None, counter: SentenceCounter) -> Counts:
    others = facts.mentions[[name != target for name in facts.lexicon.groups]].any(axis=0)
    seen, edited = counter.overlaps(facts, np.ones(len(facts), bool), touched)
    return {
        "sentences": len(facts),
        "edited_sentences": int(np.count_nonzero(touched)),
        "edited_with_other_groups": int(np.count_nonzero(touched & others)),
        "seen": seen,
        "edited": edited,
    }


def _histograms(candidates: Sequence[Edit]) -> Counts:
    """Scores by reason, each under the highest threshold in hundredths that it reaches."""
    scored = [edit for edit in candidates if edit.score is not None]
    bins = _HUNDREDTHS.searchsorted(np.array([edit.score for edit in scored], np.float64), "right") - 1
    histograms: dict[str, Counter[str]] = {}
    for edit, hundredth in zip(scored, bins.tolist(), strict=True):
        histograms.setdefault(edit.reason, Counter())[str(hundredth)] += 1
    return histograms
