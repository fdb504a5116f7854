"""A `Curator` over a whole Hugging Face data set."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
import pyarrow as pa

from curate.api.curator import Curator
from curate.base.errors import CurateError
from curate.census.samples import Shortlist
from curate.census.tally import Tally
from curate.corpus.schema import TextColumns

if TYPE_CHECKING:
    from datasets import Dataset


def curate_dataset(
    dataset: "Dataset",
    curator: Curator,
    *,
    text_column: TextColumns = None,
    batch_size: int = 1000,
    num_proc: int | None = None,
) -> "tuple[Dataset, Tally]":
    """The curated data set, with rows added and dropped as the method decides, and its tally."""
    from datasets import Dataset

    if not isinstance(dataset, Dataset):
        raise CurateError(
            f"curate_dataset takes a datasets.Dataset, not a {type(dataset).__name__}. Give one split, such "
            'as dataset["train"]. For a stream, call '
            'stream.with_format("arrow").map(lambda rows: curator(rows).table, batched=True).'
        )
    shortlist = Shortlist()
    # Workers can hand back only rows, so their tallies go through files.
    with tempfile.TemporaryDirectory(prefix="curate-") as tallies:

        def curated(table: pa.Table, rows: list[int]) -> pa.Table:
            result = curator.in_stream(table, text_column, "", rows[0], shortlist)
            Path(tallies, str(rows[0])).write_bytes(orjson.dumps(result.tally.to_json()))
            return result.table

        mapped = dataset.with_format("arrow").map(
            curated,
            batched=True,
            batch_size=batch_size,
            with_indices=True,
            num_proc=num_proc,
            load_from_cache_file=False,
            desc="Curating",
        )
        total = Tally()
        for file in Path(tallies).iterdir():
            total += Tally.from_json(orjson.loads(file.read_bytes()))
    own = dataset.format
    shown = None if own["columns"] == dataset.column_names else own["columns"]
    return mapped.with_format(own["type"], shown, own["output_all_columns"], **own["format_kwargs"]), total
