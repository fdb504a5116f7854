"""A job's steps, applied to one batch after another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from curate.methods.method import Method, Surveying
from curate.run.bundle import Bundle
from curate.run.job import Step
from curate.run.keep import spare
from curate.run.recorded import Recorded
from curate.text.batch import Batch
from curate.text.change import Change, apply_step, settled
from curate.text.edit import Edit


@dataclass(frozen=True)
class Pipeline:
    steps: Sequence[Step]
    methods: Sequence[Method]
    drop_empty: bool = False
    # Sentences that no step may edit.
    kept: Collection[str] = frozenset()

    def changes(self, batch: Batch, steps: int | None = None, bundle: Bundle | None = None) -> list[Change]:
        """What each step, or each of the first `steps`, does to what the one before it left."""
        changes: list[Change] = []
        for number in range(len(self.steps) if steps is None else steps):
            changes.append(self._change(number, changes[-1].after if changes else batch, bundle))
        return changes

    def _change(self, number: int, batch: Batch, bundle: Bundle | None) -> Change:
        step, method = self.steps[number], self.methods[number]
        if bundle and isinstance(method, (Surveying, Recorded)):
            outcome = bundle.edits_by_source(method, batch)
        else:
            outcome = method.edits(batch)
        if self.kept:
            spare(batch, outcome, self.kept)
        outcome.edits = settled(batch, outcome.edits)
        change = apply_step(batch, outcome, number, step.method, step.group)
        if self.drop_empty and (emptied := _emptied(change)):
            outcome.edits = sorted(outcome.edits + emptied, key=lambda edit: edit.doc)
            change = apply_step(batch, outcome, number, step.method, step.group)
        return change


def _emptied(change: Change) -> list[Edit]:
    return [
        Edit.drop_row(int(change.origin[doc]), "emptied")
        for doc in change.rewritten.tolist()
        if not change.after.text(doc).strip()
    ]
