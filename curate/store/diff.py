"""A run's edits with the text around them."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc

from curate.base.hashing import seeded_hash
from curate.corpus.chunk import Chunk
from curate.store.folder import RunFolder
from curate.store.format1 import warn_if_garbled
from curate.store.ledger import Entry, by_row, misfit, texts_by_step
from curate.store.replay import Lookup, batch_of
from curate.text.batch import Batch
from curate.text.edit import TIDIED

_KEY = itemgetter("source", "row", "step", "op", "start")


@dataclass(frozen=True)
class Selection:
    reasons: Collection[str] = ()
    min_score: float | None = None
    max_score: float | None = None
    sample: int | None = None
    seed: int = 0
    limit: int | None = None

    def admits(self, entry: Entry) -> bool:
        score = entry["score"]
        return (
            (
                entry["reason"] in self.reasons
                if self.reasons
                else not self.sample or entry["reason"] != TIDIED
            )
            and (self.min_score is None or (score is not None and score >= self.min_score))
            and (self.max_score is None or (score is not None and score <= self.max_score))
        )


@dataclass(frozen=True)
class Passage:
    """Edits of one step that stand close together in `text`, the document or field as that step received it."""

    title: str | None
    text: str
    entries: list[Entry]
    # Then no edit of it shows in the output.
    is_dropped: bool


def passages(run: RunFolder, selection: Selection, context: int) -> Iterator[Passage]:
    """The selected edits in corpus order. Those within `context` characters of each other come together."""
    for batch, ledger, chosen in selected(run, selection):
        picked = defaultdict(list)
        for entry in chosen:
            picked[entry["row"], entry["step"], entry["field"]].append(entry)
        for doc, (row, entries) in enumerate(by_row(ledger)):
            is_dropped = any(entry["op"] == "drop_row" for entry in entries)
            for own, text in texts_by_step(entries, batch, doc):
                for near in _clusters(picked.get((row, own[0]["step"], own[0]["field"]), ()), context):
                    yield Passage(batch.titles[doc], text, near, is_dropped)


def selected(run: RunFolder, selection: Selection) -> Iterator[tuple[Batch, pa.Table, list[Entry]]]:
    """Batches of the input's documents that hold a selected edit, each with all its edits and the selected ones."""
    chunks = run.restored() if run.corpus_files() else _input(run)
    warn_if_garbled(run)
    chosen = _chosen(run, selection)
    wanted = next(chosen, None)
    if wanted is None:
        return
    ledger = Lookup(run)
    for batch in map(batch_of, chunks):
        picked = []
        while wanted and len(batch) and wanted["source"] == batch.source and wanted["row"] <= batch.rows[-1]:
            picked.append(wanted)
            wanted = next(chosen, None)
        if picked:
            rows, entries = sorted({entry["row"] for entry in picked}), ledger.entries(batch)
            own = entries.filter(pc.is_in(entries["row"], pa.array(rows)))
            yield batch.take(batch.rows.searchsorted(rows)), own, picked
        if wanted is None:
            return
    raise misfit(wanted)


def _input(run: RunFolder) -> Iterator[Chunk]:
    run.check_ledger()
    return run.open_input().chunks()


def _chosen(run: RunFolder, selection: Selection) -> Iterator[Entry]:
    entries = (entry for rows in run.ledger() for entry in rows.to_pylist() if selection.admits(entry))
    if selection.sample is None:
        return islice(entries, selection.limit)
    drawn = heapq.nsmallest(
        selection.sample, enumerate(entries), key=lambda pair: seeded_hash(selection.seed, *_KEY(pair[1]))
    )
    return islice((entry for _, entry in sorted(drawn, key=itemgetter(0))), selection.limit)


def _clusters(entries: Sequence[Entry], context: int) -> Iterator[list[Entry]]:
    near: list[Entry] = []
    for entry in entries:
        if near and not (_go_together(near[-1], entry) and entry["start"] - near[-1]["end"] <= context):
            yield near
            near = []
        near.append(entry)
    if near:
        yield near


def _go_together(first: Entry, second: Entry) -> bool:
    if TIDIED in (first["reason"], second["reason"]):
        return first["op"] == second["op"]
    return _is_rewrite(first) and _is_rewrite(second)


def _is_rewrite(entry: Entry) -> bool:
    """As opposed to a row or a scored sentence that was dropped, which each have their own heading."""
    return entry["op"] == "replace" and bool(entry["after"] or entry["score"] is None)
