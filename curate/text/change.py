"""What a method decides about a batch, and the batch that results."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa

from curate.text.batch import Batch, Indices
from curate.text.edit import Edit, splice, with_spaces

_POSITION = attrgetter("doc", "start", "end")


@dataclass
class Outcome:
    """A method's word on one batch."""

    edits: list[Edit] = field(default_factory=list)
    # What it saw and left alone, by reason.
    left_alone: Counter[str] = field(default_factory=Counter)
    # Every sentence that it scored, as the drop that a low enough threshold would make.
    candidates: list[Edit] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """One step's effect on one batch."""

    step: int
    method: str
    group: str | None
    # Its edits are sorted, index `before`, and are exactly what the ledger holds.
    outcome: Outcome
    before: Batch
    after: Batch
    # For each document of `after`, its index in `before`.
    origin: Indices
    # The documents of `after` whose text is new: edited ones and copies.
    rewritten: Indices


def settled(batch: Batch, edits: Iterable[Edit]) -> list[Edit]:
    """A method's edits as the ledger holds them: in order, and with the spaces of dropped sentences."""
    return [
        edit
        for doc, own in groupby(sorted(edits, key=_POSITION), attrgetter("doc"))
        for edit in with_spaces(batch.text(doc), list(own))
    ]


def copy_id(original: str | None) -> str | None:
    return None if original is None else f"{original}#swapped"


def apply_step(batch: Batch, outcome: Outcome, step: int, method: str, group: str | None) -> Change:
    """Apply an outcome whose edits are `settled`."""
    repeats = np.ones(len(batch), np.int64)
    texts: dict[int, str] = {}
    for doc, grouped in groupby(outcome.edits, attrgetter("doc")):
        edits = list(grouped)
        ops = {edit.op for edit in edits}
        if "drop_row" in ops:
            repeats[doc] = 0
            continue
        repeats[doc] += "copy_row" in ops
        texts[doc] = splice(batch.text(doc), ((e.start, e.end, e.after) for e in edits if e.op == "replace"))
    origin = np.repeat(np.arange(len(batch), dtype=np.int64), repeats)
    rewritten = (np.cumsum(repeats) - 1)[list(texts)]
    after = _rebuilt(batch, origin, rewritten, list(texts.values())) if outcome.edits else batch
    return Change(step, method, group, outcome, batch, after, origin, rewritten)


def copies(origin: Indices) -> Indices:
    """The positions in `Change.after` that hold a copy of the document before them."""
    return np.flatnonzero(np.diff(origin) == 0) + 1


def _rebuilt(batch: Batch, origin: Indices, rewritten: Indices, texts: list[str]) -> Batch:
    picks = origin.copy()
    picks[rewritten] = len(batch) + np.arange(len(texts))
    ids = [batch.ids[doc] for doc in origin.tolist()]
    for position in copies(origin).tolist():
        ids[position] = copy_id(ids[position])
    return Batch(
        pa.concat_arrays([batch.array, pa.array(texts, pa.large_string())]).take(picks),
        source=batch.source,
        rows=batch.rows[origin],
        positions=batch.positions[origin],
        ids=ids,
        titles=[batch.titles[doc] for doc in origin.tolist()],
    )
