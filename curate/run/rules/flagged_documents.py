"""Dropping a whole document when much of what it says of a group was flagged."""

from collections import Counter

from curate.text.change import Outcome
from curate.text.edit import Edit

MOSTLY_FLAGGED = "mostly flagged"
# One or two flagged sentences may be a quotation, or the detector's mistake.
FEWEST = 3


def flagged_documents(outcome: Outcome, share: float) -> list[Edit]:
    """The documents in which that share of some group's scored sentences goes. Their scores are the shares."""
    flagged = {(drop.doc, drop.start, drop.group) for drop in outcome.edits if drop.drops_sentence}
    going = Counter((doc, group) for doc, _, group in flagged)
    scored = Counter((own.doc, own.group) for own in outcome.candidates)
    shares = [
        (count / scored[doc, group], doc, group or "")
        for (doc, group), count in going.items()
        if FEWEST <= count <= scored[doc, group]
    ]
    worst = {doc: (own, group) for own, doc, group in sorted(shares) if own >= share}
    return [
        Edit.drop_row(doc, MOSTLY_FLAGGED, own)._replace(group=group or None)
        for doc, (own, group) in worst.items()
    ]
