"""A job's steps, applied to one batch after another."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import pyarrow as pa

from curate.base.traits import Traits
from curate.corpus.marks_file import read_marks
from curate.methods.method import Method, Surveying
from curate.run.bundle import Bundle
from curate.run.flagged_documents import flagged_documents
from curate.run.job import Step
from curate.run.reruns import Recorded
from curate.run.turns import default_roles, keep_to_roles, leave_broken, settled_in_turns
from curate.text.batch import Batch
from curate.text.change import Change, Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.scan.sentences import split

_DOC = attrgetter("doc")


def kept_sentences(files: Sequence[Path]) -> frozenset[str]:
    return frozenset(mark.text.strip() for file in files for mark in read_marks(file) if mark.wrong)


def spare(batch: Batch, outcome: Outcome, kept: Collection[str], all_or_none: bool = False) -> None:
    """Take the edits of `kept` sentences out of `outcome`, or all those of their documents, and count them."""
    left: list[Edit] = []
    for doc, grouped in groupby(sorted(outcome.edits, key=_DOC), _DOC):
        text, edits, spared = batch.text(doc), [], set()
        spans = split(text)
        for edit in grouped:
            index = bisect_right(spans, edit.start, key=lambda span: span[1])
            if edit.op == "replace" and index < len(spans) and text[slice(*spans[index])] in kept:
                spared.add(index)
            else:
                edits.append(edit)
        outcome.leave("marked to keep", [(doc, *spans[index]) for index in sorted(spared)])
        # A copy with no edit left would only repeat its original.
        if any(edit.op != "copy_row" for edit in edits) and not (spared and all_or_none):
            left += edits
    outcome.edits = left
    outcome.candidates = [
        edit for edit in outcome.candidates if batch.text(edit.doc)[edit.start : edit.end] not in kept
    ]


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
