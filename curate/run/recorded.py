"""A method that makes an earlier run's decisions again."""

from curate.base.errors import CurateError
from curate.methods.dg import PRONOUN_ONLY, Redecided
from curate.run.job import Step
from curate.store.folder import SCORES, RunFolder
from curate.store.ledger import bare_span, edits_in
from curate.store.lookup import Lookup
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon import Lexicon


def check_one_step(run: RunFolder) -> None:
    if len(run.manifest.steps) > 1:
        raise CurateError(
            f"{run.path} has several steps, and each read what the last had left, so their edits can't be "
            "changed afterwards. Give your options to the run itself."
        )


class Recorded:
    def __init__(self, run: RunFolder, number: int, step: Step, lexicon: Lexicon) -> None:
        self._number, self._original = number, run.manifest.steps[number]
        self._ledger, self._scores = Lookup(run), Lookup(run, SCORES)
        self._left_alone = run.report()["steps"][number]["left_alone"]
        self._redecided = None
        if step.settings != self._original["settings"]:
            self._redecided = Redecided(lexicon, str(step.group), step.settings, self._original["details"])
            self._left_alone = {why: count for why, count in self._left_alone.items() if why == PRONOUN_ONLY}

    def describe(self) -> dict[str, object]:
        return self._redecided.describe() if self._redecided else self._original["details"]

    def edits(self, batch: Batch) -> Outcome:
        candidates = edits_in(self._scores.entries(batch), self._number, batch)
        if self._redecided:
            outcome = self._redecided.edits(batch, candidates)
        else:
            recorded = edits_in(self._ledger.entries(batch), self._number, batch)
            edits = [_as_made(edit, batch) for edit in recorded if edit.reason != "emptied"]
            outcome = Outcome(edits, candidates=candidates)
        # These counts are known only for the whole corpus, so its first batch carries them.
        if len(batch) and batch.positions[0] == 0:
            outcome.left_alone.update(self._left_alone)
        return outcome


def _as_made(edit: Edit, batch: Batch) -> Edit:
    """A dropped sentence without its space, which may fall otherwise if its neighbour is now kept."""
    if not edit.drops_sentence:
        return edit
    start, end = bare_span(edit.start, batch.text(edit.doc)[edit.start : edit.end])
    return edit._replace(start=start, end=end)
