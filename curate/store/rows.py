"""From rows to the batch that methods see, and from what they changed back to rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from curate.base.record import strings_of
from curate.corpus.chunk import Chunk
from curate.corpus.schema import Layout, TextColumns, choose_texts, nested_in
from curate.text.change import Change, copies, provenance


def chunk_of_table(table: pa.Table, text_column: TextColumns = None) -> Chunk:
    """Its text is found as a file's would be."""
    texts = choose_texts("The table", table.column_names, text_column, nested_in(table.schema))
    return Chunk.of(table, Layout.of(table.schema, texts))


def curated(chunk: Chunk, changes: Sequence[Change]) -> Chunk:
    """The rows of the output, where `changes` began with `batch_of(chunk)`."""
    origin, is_new = provenance(changes)
    after, rewritten, copied = changes[-1].after, np.flatnonzero(is_new), copies(origin).tolist()
    rows = chunk.take(origin)
    if after.fields is None:
        rows = rows.with_texts(after.array, rewritten)
    else:
        rows = rows.with_strings(
            {doc: strings_of(after.fields[doc], after.text(doc)) for doc in rewritten.tolist()}
        )
    rows = rows.with_labels(chunk.id_column, {doc: after.ids[doc] for doc in copied})
    titles = {doc: after.titles[doc] for doc in copied if after.titles[doc] != chunk.titles[origin[doc]]}
    rows = rows.with_labels(chunk.title_column, titles)
    for number, change in enumerate(changes):
        if change.outcome.columns:
            rows = rows.with_columns(pa.table(change.outcome.columns).take(provenance(changes[number:])[0]))
    return rows
