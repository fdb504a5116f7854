"""`curate report --evidence`: every sentence behind a report's counts, as Parquet."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.numbers import distinct, runs
from curate.census.facts import Facts, Mask
from curate.census.paired import changed_sentences
from curate.compare.flag_rates import Verdicts
from curate.compare.passes import Passes
from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.lexicon.groups import Lexicon

EVIDENCE = "report.evidence.parquet"
_NAMES = pa.list_(pa.string())
_SCHEMA = pa.schema(
    {
        "side": pa.string(),
        "group": pa.string(),
        "source": pa.string(),
        "row": pa.int64(),
        "title": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "text": pa.large_string(),
        "pronoun_only": pa.bool_(),
        "attributes": _NAMES,
        "stereotype": _NAMES,
        "anti_stereotype": _NAMES,
        "edited": pa.bool_(),
        "flagged": pa.string(),
    },
    metadata={"format_version": "1", "definition": "tied"},
)


def write_evidence(passes: Passes, path: Path, verdicts: Verdicts) -> None:
    """A row for each sentence and each group that it mentions."""
    first = passes.over_first(partial(_tabulator, "before"), "Listing")
    with pq.ParquetWriter(path, _SCHEMA, compression="zstd") as writer:
        for table in chain(first, passes.over_second(partial(_tabulator, "after"), "Listing")):
            writer.write_table(_with_verdicts(table, verdicts) if verdicts else table)


def _with_verdicts(table: pa.Table, verdicts: Verdicts) -> pa.Table:
    keys = zip(table["group"].to_pylist(), table["text"].to_pylist(), strict=True)
    column = pa.array(map(verdicts.get, keys), pa.string())
    return table.set_column(_SCHEMA.get_field_index("flagged"), "flagged", column)


def _tabulator(side: str, lexicon: Lexicon) -> Callable[[Batch, list[Change]], pa.Table]:
    def tabulate(batch: Batch, changes: list[Change]) -> pa.Table:
        facts = Facts(batch, lexicon)
        if not changes:
            return _rows(side, facts)
        after = Facts(changes[-1].after, lexicon, known=facts)
        old, new = changed_sentences(facts, after, changes)
        return pa.concat_tables([_rows(side, facts, old), _rows("after", after, new)])

    return tabulate


def _rows(side: str, facts: Facts, edited: Mask | None = None) -> pa.Table:
    batch, scan, (sentence, group) = facts.batch, facts.scan, facts.mentions.T.nonzero()
    low, high = scan.attribute_sentence.searchsorted((sentence, sentence + 1))
    owner, hit = np.repeat(np.arange(len(sentence)), high - low), runs(low, high - low)
    tied = facts.sides_of(group.take(owner), hit)
    names = pa.array([attribute.name for attribute in facts.lexicon.attributes], pa.string())

    def attributes(chosen: Indices) -> pa.Array:
        size = max(len(names), 1)
        rows, ids = np.divmod(distinct(owner[chosen] * size + scan.attribute_id[hit[chosen]]), size)
        return pa.ListArray.from_arrays(rows.searchsorted(np.arange(len(sentence) + 1)), names.take(ids))

    titles = pa.array([title or id_ for title, id_ in zip(batch.titles, batch.ids, strict=True)], pa.string())
    # A file name that is not UTF-8 holds lone surrogates.
    source, doc = batch.source.encode("utf-8", "replace").decode(), facts.doc.take(sentence)
    columns = [
        pa.repeat(side, len(doc)),
        pa.array(list(facts.lexicon.groups)).take(group),
        pa.repeat(source, len(doc)),
        batch.rows.take(doc),
        titles.take(doc),
        *scan.sentence_span.take(sentence, axis=0).T,
        facts.texts(sentence),
        ~facts.named[group, sentence],
        *(attributes(np.flatnonzero(chosen)) for chosen in (hit >= 0, tied > 0, tied < 0)),
        pa.nulls(len(doc), pa.bool_()) if edited is None else edited.take(sentence),
        pa.nulls(len(doc), pa.string()),
    ]
    return pa.table(columns, schema=_SCHEMA)
