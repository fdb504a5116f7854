"""Edits as ledger rows, and back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import getitem, itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.base.errors import CurateError
from curate.base.record import BREAK, TWIN, Field, Place, name_of, strings_of, with_offsets
from curate.corpus.schema import Layout
from curate.text.batch import Batch, Indices
from curate.text.change import Change, copy_id
from curate.text.edit import Edit, EditColumns, splice
from curate.text.scan.sentences import split

LEDGER_SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "row": pa.int64(),
        "id": pa.string(),
        "step": pa.int32(),
        "op": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "before": pa.string(),
        "after": pa.string(),
        "group": pa.string(),
        "method": pa.string(),
        "reason": pa.string(),
        "score": pa.float64(),
        # In a record, the string that `start` and `end` index.
        "field": pa.string(),
    }
)

LEDGER_LAYOUT = Layout(LEDGER_SCHEMA, text_column="before")

Entry = dict[str, Any]


def ledger_of(changes: Sequence[Change]) -> pa.Table:
    return _in_order([_rows(change, change.columns) for change in changes])


def scores_of(changes: Sequence[Change]) -> pa.Table:
    """Every scored sentence, in the ledger's columns."""
    return _in_order([_rows(change, EditColumns.of(change.outcome.candidates)) for change in changes])


def with_field_column(rows: pa.RecordBatch) -> pa.RecordBatch:
    """The first release's ledgers have none."""
    return (
        rows
        if "field" in rows.schema.names
        else rows.append_column("field", pa.nulls(len(rows), pa.string()))
    )


def rows_with(ledger: pa.Table, op: str) -> Indices:
    """The source rows that `op` acts on."""
    return ledger.filter(pc.equal(ledger["op"], op))["row"].to_numpy()


def rows_between(ledger: pa.Table, first: int, last: int) -> pa.Table:
    start, end = np.searchsorted(ledger["row"].to_numpy(), (first, last + 1))
    return ledger.slice(start, end - start)


def by_source(ledger: pa.Table) -> dict[str, pa.Table]:
    counts = pc.value_counts(ledger["source"]).to_pylist()
    starts = accumulate((own["counts"] for own in counts), initial=0)
    return {
        own["values"]: ledger.slice(start, own["counts"]) for own, start in zip(counts, starts, strict=False)
    }


def by_row(ledger: pa.Table) -> Iterator[tuple[int, list[Entry]]]:
    for row, entries in groupby(ledger.to_pylist(), itemgetter("row")):
        yield row, list(entries)


def by_step(entries: Sequence[Entry]) -> list[list[Entry]]:
    return [list(own) for _, own in groupby(entries, itemgetter("step"))]


def naming(place: Place, entries: Iterable[Entry]) -> list[Entry]:
    """Those that edit one string of a record."""
    name = f"{TWIN}{name_of(place)}{TWIN}"
    return [entry for entry in entries if entry["field"] and name in f"{TWIN}{entry['field']}{TWIN}"]


def texts_by_step(entries: Sequence[Entry], batch: Batch, doc: int) -> Iterator[tuple[list[Entry], str]]:
    """One row's entries by step and field, each with the text that they index as that step received it."""
    text = batch.text(doc)
    fields = () if batch.fields is None else batch.fields[doc]
    strings, places = strings_of(fields, text), {field.name: field.places[0] for field in fields}
    for own in by_step(entries):
        for name, grouped in groupby(own, itemgetter("field")):
            alike = list(grouped)
            if name and name not in places:
                raise misfit(alike[0])
            indexed = strings[places[name]] if name else text.replace(BREAK, "\n\n") if fields else text
            check_fit(alike, indexed, batch.ids[doc])
            yield alike, indexed
        if fields:
            strings = {place: _applied(string, naming(place, own)) for place, string in strings.items()}
        else:
            text = _applied(text, own)


def _applied(text: str, entries: Sequence[Entry]) -> str:
    return splice(
        text, ((own["start"], own["end"], own["after"]) for own in entries if own["op"] == "replace")
    )


def _in_document(entry: Entry, fields: Sequence[Field]) -> Entry:
    """With offsets into the record's whole document."""
    if entry["field"] is None:
        return entry
    for field, offset in with_offsets(fields):
        shift = field.start - offset
        if field.name == entry["field"] and offset <= entry["start"] and entry["end"] + shift <= field.end:
            return entry | {"start": entry["start"] + shift, "end": entry["end"] + shift}
    raise misfit(entry)


def edits_in(ledger: pa.Table, step: int, batch: Batch, find_drops: bool = True) -> list[Edit]:
    """One step's ledger rows as edits to `batch`, which holds the texts that the step received.

    Most of the time goes on `find_drops`: telling which edits drop a whole sentence.
    """
    edits = []
    for row, entries in by_row(ledger.filter(pc.equal(ledger["step"], step))):
        doc = int(np.searchsorted(batch.rows, row))
        if doc == len(batch) or batch.rows[doc] != row:
            raise misfit(entries[0])
        if batch.fields is not None:
            entries = [_in_document(entry, batch.fields[doc]) for entry in entries]
        check_fit(entries, batch.text(doc), batch.ids[doc])
        deletes = find_drops and any(entry["before"] and not entry["after"] for entry in entries)
        # Runs of the first format dropped lines of code as sentences too.
        text = batch.text(doc)
        sentences = {*split(text), *split(text, prose_only=False)} if deletes else set()
        for entry in entries:
            whole = not entry["after"] and bare_span(entry["start"], entry["before"]) in sentences
            fields = itemgetter("start", "end", "after", "reason", "score", "op")(entry)
            edits.append(Edit._make((doc, *fields, whole, entry["group"])))
    return edits


def check_fit(entries: Sequence[Entry], text: str, id: str | None) -> None:
    """The same file may be read otherwise than when the ledger was made, and its offsets then cut elsewhere."""
    for entry in entries:
        if text[entry["start"] : entry["end"]] != entry["before"] or entry["end"] > len(text):
            raise misfit(entry)
        if entry["id"] not in (None, id, copy_id(id)):
            raise misfit(entry)


def misfit(entry: Entry) -> CurateError:
    return CurateError(
        f"{entry['source']}, row {entry['row']}, does not read as it did when the run was made, "
        "so the run's edits no longer fit it. Make the run again."
    )


def bare_span(start: int, text: str) -> tuple[int, int]:
    """The span of `text`, which begins at `start`, without the white space around it."""
    return start + len(text) - len(text.lstrip()), start + len(text.rstrip())


def _in_order(tables: list[pa.Table]) -> pa.Table:
    # The sort is stable, so a row's edits stay in order of step, then of position.
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables).sort_by("row")


def _rows(change: Change, edits: EditColumns) -> pa.Table:
    if not len(edits.doc):
        return LEDGER_SCHEMA.empty_table()
    batch, docs = change.before, edits.doc.tolist()
    ids = [batch.ids[doc] for doc in docs]
    replacements = edits.having("replace")
    for place in replacements[np.isin(edits.doc[replacements], edits.doc[edits.having("copy_row")])].tolist():
        ids[place] = copy_id(ids[place])
    # A step's own replacements are in order and apart, so their texts can be cut out with nothing decoded.
    if edits is change.columns and len(replacements) == len(docs):
        before = batch.slices(edits.doc, edits.start, edits.end)
    else:
        spans = map(slice, edits.start.tolist(), edits.end.tolist())
        before = list(map(getitem, map(batch.text, docs), spans))
    alike = {"source": batch.source, "step": change.step, "method": change.method}
    if len(change.groups) == 1:
        alike["group"] = change.groups[0]
    names, shifts = _fields(batch, edits)
    columns = {
        "group": edits.group,
        **{
            name: pa.repeat(pa.scalar(value, LEDGER_SCHEMA.field(name).type), len(docs))
            for name, value in alike.items()
        },
        "row": batch.rows[edits.doc],
        "id": ids,
        "op": edits.op,
        "start": edits.start + shifts,
        "end": edits.end + shifts,
        "before": before,
        "after": edits.after,
        "reason": edits.reason,
        "score": edits.score,
        "field": names,
    }
    return pa.table(columns, schema=LEDGER_SCHEMA)


def _fields(batch: Batch, edits: EditColumns) -> tuple[pa.Array, Indices]:
    """The field of each edit, and what turns an offset into the document into one into that field's string."""
    shifts = np.zeros(len(edits.doc), np.int64)
    if batch.fields is None:
        return pa.nulls(len(shifts), pa.string()), shifts
    names: list[str | None] = [None] * len(shifts)
    offsets = {doc: dict(with_offsets(batch.fields[doc])) for doc in set(edits.doc.tolist())}
    for place in edits.having("replace").tolist():
        doc = edits.doc.item(place)
        if field := batch.field_at(doc, edits.start.item(place)):
            names[place], shifts[place] = field.name, offsets[doc][field] - field.start
    return pa.array(names, pa.string()), shifts
