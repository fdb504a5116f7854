"""What one step did to one batch: its edits by reason, whose sentences they were, and samples to read."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from curate.census.counting import SentenceCounter
from curate.census.edit_samples import most_edited, row_pools, sentence_pools
from curate.census.edited import edited_sentences
from curate.census.facts import Facts, Mask
from curate.census.tally import Counts, Tally
from curate.text.change import Change
from curate.text.edit import Edit

_HUNDREDTHS = np.arange(101) / 100


def step_tally(change: Change, facts: Facts, counter: SentenceCounter, seed: int) -> Tally:
    """`facts` are those of the text that the step received."""
    edits = change.outcome.edits
    replacements = [edit for edit in edits if edit.op == "replace"]
    rows = [edit for edit in edits if edit.op == "drop_row"]
    # A row that went because all its sentences did is counted and shown by them.
    rewritten = {edit.doc for edit in replacements} if rows else set()
    whole_rows = [row for row in rows if row.doc not in rewritten]

    edited = edited_sentences(facts, replacements)
    reasons = [replacements[first].reason for first in edited.first_edit.tolist()]
    touched = np.isin(facts.doc, [row.doc for row in rows])
    touched[edited.sentence] = True
    counts = {
        **_outcome(change),
        **_reach(facts, touched, change.group, counter),
        "dropped_sentences": Counter(compress(reasons, edited.dropped.tolist())),
        "rewritten_sentences": Counter(compress(reasons, (~edited.dropped).tolist())),
        "dropped_rows": Counter(row.reason for row in whole_rows),
        "copied_rows": len(edits) - len(rows) - len(replacements),
    }

    tally, name = Tally(), f"steps/{change.step}"
    tally.add_counts({"steps": {str(change.step): counts}, "emptied_documents": len(rows) - len(whole_rows)})
    tally.add_pools(name, {"articles": most_edited(facts, np.flatnonzero(touched), seed)})
    tally.add_pools(name, sentence_pools(facts, edited, replacements, change.group, seed))
    tally.add_pools(name, row_pools(facts, whole_rows, seed))
    return tally


def _outcome(change: Change) -> Counts:
    outcome = change.outcome
    return {
        "documents_by_method": {change.method: len(change.before)},
        "documents_by_group": {change.group: len(change.before)} if change.group else {},
        "edits": Counter(edit.reason for edit in outcome.edits),
        "edited_documents": len({edit.doc for edit in outcome.edits}),
        "left_alone": {reason: int(amount) for reason, amount in outcome.left_alone.items()},
        "scores": _histograms(outcome.candidates),
    }


def _reach(facts: Facts, touched: Mask, target: str | None, counter: SentenceCounter) -> Counts:
    others = facts.mentions[[name != target for name in facts.lexicon.groups]].any(axis=0)
    return {
        "sentences": len(facts),
        "edited_sentences": int(touched.sum()),
        "edited_with_other_groups": int((touched & others).sum()),
        "seen": counter.overlaps(facts, np.ones(len(facts), bool)),
        "edited": counter.overlaps(facts, touched),
    }


def _histograms(candidates: Sequence[Edit]) -> Counts:
    """Scores by reason, each under the highest threshold in hundredths that it reaches."""
    scored = [edit for edit in candidates if edit.score is not None]
    bins = _HUNDREDTHS.searchsorted(np.array([edit.score for edit in scored], np.float64), "right") - 1
    histograms: dict[str, Counter[str]] = {}
    for edit, hundredth in zip(scored, bins.tolist(), strict=True):
        histograms.setdefault(edit.reason, Counter())[str(hundredth)] += 1
    return histograms
