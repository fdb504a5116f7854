"""A run's edits as sentences before and after, and a random sample of those and of the text that it leaves."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from curate.base.console import progress
from curate.base.record import BREAK, REJECTED
from curate.repair.training_split import replay_for_training
from curate.store.folder import RunFolder
from curate.store.ledger import bare_span
from curate.text.batch import Batch
from curate.text.change import Change
from curate.text.edit import Edit, splice
from curate.text.scan.sentences import split, split_batch

_CONTEXT_CHARACTERS = 64


class Passage(NamedTuple):
    """A sentence before and after a step. A dropped one has no `after`, and an added one no `before`."""

    # What the model reads ahead of it, with any white space between.
    context: str
    before: str
    after: str
    source: str
    row: int
    id: str | None
    reason: str = ""


@dataclass
class Draw:
    """A uniform sample of at most `size` passages, in random order."""

    size: int
    passages: list[Passage] = field(default_factory=list)
    seen: int = 0
    _random: random.Random = field(default_factory=lambda: random.Random(0))

    def add(self, passage: Passage) -> None:
        self.seen += 1
        place = self._random.randrange(self.seen)
        if len(self.passages) < self.size:
            self.passages.insert(place, passage)
        elif place < self.size:
            self.passages[place] = passage


@dataclass
class RunText:
    edited: Draw
    # Sentences of the curated corpus, which fill the time that dropped text leaves in training.
    curated: Draw
    has_records: bool = False
    # Edited sentences of rejected answers, which next-token training never reads.
    rejected: int = 0


def sample_run(run: RunFolder, size: int) -> RunText:
    """The steps of a recipe are taken one by one: to first order, their effects add up."""
    found = RunText(Draw(size), Draw(size))
    with progress("Reading the edits", None) as advance:
        for batch, changes in replay_for_training(run):
            found.has_records |= batch.fields is not None
            for passage in (own for change in changes for own in _edited(change)):
                if passage:
                    found.edited.add(passage)
                else:
                    found.rejected += 1
            after = changes[-1].after
            for doc, spans in enumerate(split_batch(after)):
                for start, end in spans:
                    if passage := _passage(after, doc, start, "", after.text(doc)[start:end]):
                        found.curated.add(passage)
            advance(len(batch))
    return found


def _edited(change: Change) -> Iterator[Passage | None]:
    batch, after = change.before, change.after
    for doc, grouped in groupby(change.outcome.edits, attrgetter("doc")):
        text, edits = batch.text(doc), list(grouped)
        reasons = {edit.op: edit.reason for edit in edits}
        if "drop_row" in reasons:
            for start, end in split(text, prose_only=False):
                yield _passage(batch, doc, start, text[start:end], "", reasons["drop_row"])
        elif "copy_row" in reasons:
            copy = int(change.origin.searchsorted(doc, "right")) - 1
            for start, end in split(after.text(copy), prose_only=False):
                yield _passage(after, copy, start, "", after.text(copy)[start:end], reasons["copy_row"])
        else:
            for start, end, own in _touched_sentences(text, edits):
                first, last = min(start, own[0].start), max(end, own[-1].end)
                new = splice(text[first:last], ((e.start - first, e.end - first, e.after) for e in own))
                yield _passage(batch, doc, start, text[start:end], new.strip(), own[0].reason)


def _touched_sentences(text: str, edits: Sequence[Edit]) -> list[tuple[int, int, list[Edit]]]:
    """Each sentence that has edits, with them. An edit that runs over several sentences joins them."""
    spans = split(text, prose_only=False)
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    found: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        start, end = bare_span(edit.start, text[edit.start : edit.end])
        if start >= end and not edit.after.strip():
            continue
        if touched := spans[bisect_left(ends, start) : bisect_right(starts, end)]:
            start, end = min(start, touched[0][0]), max(end, touched[-1][1])
        own = [edit]
        if found and start < found[-1][1]:
            start, _, earlier = found.pop()
            own = [*earlier, edit]
        found.append((start, end, own))
    return found


def _passage(batch: Batch, doc: int, start: int, before: str, after: str, reason: str = "") -> Passage | None:
    """None in a rejected answer."""
    if (own := batch.field_at(doc, start)) and REJECTED in (own.role, own.places[0][0]):
        return None
    context = batch.text(doc)[max(0, start - _CONTEXT_CHARACTERS) : start].replace(BREAK, "\n\n")
    if start > _CONTEXT_CHARACTERS:
        context = context[context.find(" ") :]
    return Passage(context, before, after, batch.source, int(batch.rows[doc]), batch.ids[doc], reason)
