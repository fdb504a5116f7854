"""What a method decides about a batch, and the batch that results."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from curate.base.numbers import interleaved, runs
from curate.text.batch import Batch, Indices, cut_at
from curate.text.debris import tidying
from curate.text.edit import Edit, EditColumns, make_edit, with_spaces
from curate.text.scan.characters import Mask

_POSITION = itemgetter(0, 1, 2)


@dataclass
class Outcome:
    """A method's word on one batch."""

    edits: list[Edit] = field(default_factory=list)
    # How much it saw and left alone, by reason. `leave` adds to it, and notes where.
    left_alone: Counter[str] = field(default_factory=Counter)
    # Every sentence that it scored, as the drop that a low enough threshold would make.
    candidates: list[Edit] = field(default_factory=list)
    # Columns to add to the output, with a value for each document. The method's `added_columns` declares them.
    columns: dict[str, pa.Array] = field(default_factory=dict)
    # By reason, arrays whose rows are a document, a start and an end.
    spared: dict[str, list[Indices]] = field(default_factory=dict)

    def leave(self, reason: str, places: Indices | Iterable[Sequence[Any]]) -> None:
        """Count each place as left alone: a sentence, an edit, or any row that begins (doc, start, end)."""
        rows = places if isinstance(places, np.ndarray) else np.array([own[:3] for own in places], np.int64)
        if len(rows):
            self.left_alone[reason] += len(rows)
            self.spared.setdefault(reason, []).append(rows)

    def leave_documents(self, reason: str, docs: Indices | Iterable[int]) -> None:
        """The same for whole documents, which are noted as an empty place at their start."""
        self.leave(reason, np.outer(np.fromiter(docs, np.int64), (1, 0, 0)))

    def add(self, other: "Outcome", first: int) -> None:
        """Take in the outcome for a part of the batch, which begins at document `first`."""
        self.edits += [edit._replace(doc=edit.doc + first) for edit in other.edits]
        self.candidates += [edit._replace(doc=edit.doc + first) for edit in other.candidates]
        self.left_alone.update(other.left_alone)
        for reason, parts in other.spared.items():
            self.spared.setdefault(reason, []).extend(rows + np.array((first, 0, 0)) for rows in parts)


class Splices(NamedTuple):
    """The replacements in the documents that stay, in order."""

    doc: Indices
    start: Indices
    end: Indices
    # How many characters each puts in.
    added: Indices


@dataclass(frozen=True)
class Change:
    """One step's effect on one batch."""

    step: int
    method: str
    groups: tuple[str, ...]
    # Its edits are sorted, index `before`, and are exactly what the ledger holds.
    outcome: Outcome
    before: Batch
    after: Batch
    # For each document of `after`, its index in `before`.
    origin: Indices
    # The documents of `after` whose text is new: edited ones and copies.
    rewritten: Indices
    columns: EditColumns
    splices: Splices


def settled(batch: Batch, edits: Iterable[Edit]) -> list[Edit]:
    """A method's edits as the ledger holds them: in order, and with drops that leave no space or debris."""
    ordered = sorted(edits, key=_POSITION)
    if not any(map(attrgetter("drops_sentence"), ordered)) or not len(batch.utf8.data):
        return ordered
    docs, starts, ends, *rest = zip(*ordered, strict=True)
    spans, is_drop = np.array((docs, starts, ends), np.int64).T, np.array(rest[-2], bool)
    _check_apart(batch, *spans[[op == "replace" for op in rest[-3]]].T)
    _, starts, ends = with_spaces(batch, spans, is_drop).T.tolist()
    ordered = list(map(make_edit, zip(docs, starts, ends, *rest, strict=True)))
    for edit in list(tidying(batch, ordered, np.flatnonzero(is_drop), spans[is_drop])):
        place = bisect_right(ordered, _POSITION(edit), key=_POSITION)
        # Where it meets a rewrite, the method's own edit stands.
        if not any(
            other.doc == edit.doc and other.start < edit.end and edit.start < other.end
            for other in ordered[max(0, place - 1) : place + 1]
        ):
            ordered.insert(place, edit)
    return ordered


def copy_id(original: str | None) -> str | None:
    return None if original is None else f"{original}#swapped"


def apply_step(batch: Batch, outcome: Outcome, step: int, method: str, *groups: str | None) -> Change:
    """Apply an outcome whose edits are `settled`. `groups` are those that the step is aimed at."""
    batch.free_memory()
    edits = EditColumns.of(outcome.edits)
    repeats = np.ones(len(batch), np.int64)
    repeats[edits.doc[edits.having("copy_row")]] = 2
    repeats[edits.doc[edits.having("drop_row")]] = 0
    origin = np.repeat(np.arange(len(batch), dtype=np.int64), repeats)
    edited = np.flatnonzero(np.bincount(edits.doc, minlength=len(batch)) * repeats)
    rewritten = np.cumsum(repeats)[edited] - 1

    which = edits.having("replace")
    which = which[repeats[edits.doc[which]] > 0]
    texts = pa.array(edits.after, pa.large_string()).take(which)
    added = np.fromiter(map(len, edits.after), np.int64, len(edits.after))
    splices = Splices(edits.doc[which], edits.start[which], edits.end[which], added[which])
    after = (
        _rebuilt(batch, origin, _spliced(batch, splices, texts, origin, rewritten), edits, splices)
        if outcome.edits
        else batch
    )
    batch.free_memory()
    return Change(
        step, method, tuple(filter(None, groups)), outcome, batch, after, origin, rewritten, edits, splices
    )


def provenance(changes: Sequence[Change]) -> tuple[Indices, Mask]:
    """For each document after the last change: its place before the first, and whether its text is new."""
    origin = np.arange(len(changes[0].before), dtype=np.int64)
    is_new = np.zeros(len(origin), bool)
    for change in changes:
        origin, is_new = origin[change.origin], is_new[change.origin]
        is_new[change.rewritten] = True
    return origin, is_new


def copies(origin: Indices) -> Indices:
    """The positions in `Change.after` that hold a copy of the document before them."""
    return np.flatnonzero(np.diff(origin) == 0) + 1


def _spliced(
    batch: Batch, splices: Splices, texts: pa.Array, origin: Indices, rewritten: Indices
) -> pa.Array:
    """The documents at `origin`, with `texts` put into the `rewritten` ones. Nothing is decoded."""
    utf8, (docs, starts, ends, _) = batch.utf8, splices
    _check_apart(batch, docs, starts, ends)
    heads, replaced = interleaved(docs, len(batch))
    cuts = np.empty(heads[-1] + 1, np.int64)
    cuts[heads] = utf8.offsets
    cuts[replaced], cuts[replaced + 1] = utf8.byte_offsets(docs, starts), utf8.byte_offsets(docs, ends)

    sizes = np.diff(heads)[origin]
    picks, firsts = runs(heads[origin], sizes), np.append(0, np.cumsum(sizes))
    # The splices go into a document's last place, which is its copy if it has one.
    places = origin.searchsorted(docs, "right") - 1
    picks[firsts[places] + replaced - heads[docs]] = heads[-1] + np.arange(len(docs))
    joined = Batch(pa.concat_arrays([cut_at(utf8.data, cuts), texts]).take(picks)).utf8
    result = cut_at(joined.data, joined.offsets[firsts])
    if not batch.array.null_count:
        return result
    is_null = batch.array.is_null().to_numpy(zero_copy_only=False)[origin]
    is_null[rewritten] = False
    return result.take(pa.array(np.arange(len(origin)), mask=is_null))


def _check_apart(batch: Batch, docs: Indices, starts: Indices, ends: Indices) -> None:
    floors = np.where(np.diff(docs, prepend=-1) == 0, np.roll(ends, 1), 0)
    faulty = (starts < floors) | (ends < starts) | (ends > np.diff(batch.utf8.character_offsets)[docs])
    for place in np.flatnonzero(faulty)[:1]:
        raise ValueError(
            f"the edit at {starts[place]}:{ends[place]} overlaps another or lies outside its text"
        )


def _rebuilt(batch: Batch, origin: Indices, texts: pa.Array, edits: EditColumns, splices: Splices) -> Batch:
    ids = [batch.ids[doc] for doc in origin.tolist()]
    titles = [batch.titles[doc] for doc in origin.tolist()]
    new_titles = {edits.doc[place]: edits.after[place] for place in edits.having("copy_row").tolist()}
    for position in copies(origin).tolist():
        ids[position] = copy_id(ids[position])
        titles[position] = new_titles[origin[position]] or titles[position]
    return Batch(
        texts,
        source=batch.source,
        rows=batch.rows[origin],
        positions=batch.positions[origin],
        ids=ids,
        titles=titles,
        fields=batch.fields_after(origin, splices),
    )
