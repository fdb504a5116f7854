"""A job's steps, applied to one batch after another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from curate.base.traits import Traits
from curate.methods.method import Method, Surveying
from curate.run.bundle import Bundle
from curate.run.job import Step
from curate.run.reruns import Recorded
from curate.run.rules.flagged_documents import flagged_documents
from curate.run.rules.kept import spare
from curate.run.rules.turns import default_roles, keep_to_roles, leave_broken, settled_in_turns
from curate.text.batch import Batch
from curate.text.change import Change, Outcome, apply_step, settled
from curate.text.edit import Edit


@dataclass(frozen=True)
class Pipeline:
    steps: Sequence[Step]
    methods: Sequence[Method]
    drop_empty: bool = False
    # Sentences that no step may edit.
    kept: Collection[str] = frozenset()
    # Whose turns may be edited in a record, if not those that suit each method.
    roles: Collection[str] = ()

    @property
    def added_columns(self) -> list[pa.Field]:
        return [column for method in self.methods for column in getattr(method, "added_columns", ())]

    def changes(self, batch: Batch, steps: int | None = None, bundle: Bundle | None = None) -> list[Change]:
        """What each step, or each of the first `steps`, does to what the one before it left."""
        changes: list[Change] = []
        for number in range(len(self.steps) if steps is None else steps):
            changes.append(self._change(number, changes[-1].after if changes else batch, bundle))
        return changes

    def _change(self, number: int, batch: Batch, bundle: Bundle | None) -> Change:
        method, batch.roles = self.methods[number], self.roles_of(number)
        if bundle and isinstance(method, (Surveying, Recorded)):
            return self.applied(number, batch, bundle.edits_by_source(method, batch))
        return self.applied(number, batch, method.edits(batch))

    def roles_of(self, number: int) -> Collection[str]:
        return self.roles or default_roles(self.methods[number].traits)

    def applied(self, number: int, batch: Batch, outcome: Outcome) -> Change:
        """What comes of an outcome of that step."""
        step, method, batch.roles = self.steps[number], self.methods[number], self.roles_of(number)
        if not (isinstance(method, Recorded) and method.is_verbatim):
            self._settle(batch, outcome, method.traits)
        change = apply_step(batch, outcome, number, step.method, *step.groups)
        if self.drop_empty and (emptied := _emptied(change)):
            outcome.edits = sorted(outcome.edits + emptied, key=lambda edit: edit.doc)
            change = apply_step(batch, outcome, number, step.method, *step.groups)
        return change

    def _settle(self, batch: Batch, outcome: Outcome, traits: Traits) -> None:
        are_records = batch.fields is not None
        if are_records:
            keep_to_roles(batch, outcome, traits)
        if self.kept:
            spare(batch, outcome, self.kept, all_or_none=are_records and not traits.drops_text)
        if traits.document_share is not None:
            outcome.edits += flagged_documents(outcome, traits.document_share)
        outcome.edits = (settled_in_turns if are_records else settled)(batch, outcome.edits)
        if are_records and not traits.drops_text:
            leave_broken(outcome)


def _emptied(change: Change) -> list[Edit]:
    return [
        Edit.drop_row(int(change.origin[doc]), "emptied")
        for doc in change.rewritten.tolist()
        if not change.after.text(doc).strip()
    ]
