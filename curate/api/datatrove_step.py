"""A `Curator` as a step of a datatrove pipeline."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import orjson
import pyarrow as pa
from datatrove.data import Document
from datatrove.io import get_datafolder
from datatrove.pipeline.base import PipelineStep

from curate.api.curator import Curator, Result
from curate.base.errors import CurateError
from curate.census.samples import Shortlist
from curate.census.tally import Tally

# In characters. Larger batches are no quicker.
_BATCH = 2 << 20


class DatatroveStep(PipelineStep):
    """With `tallies`, a folder or URL, each task stores its tally there, and `tally()` adds them up."""

    type = "✂️ - FORMAT"
    name = "curate"

    def __init__(self, curator: Curator, tallies: Any = None) -> None:
        super().__init__()
        self.curator = curator
        self.tallies = None if tallies is None else get_datafolder(tallies)

    def run(self, data: Iterable[Document], rank: int = 0, world_size: int = 1) -> Iterator[Document]:
        total, shortlist, row = Tally(), Shortlist(), 0
        for documents in _batches(data):
            with self.track_time("batch"):
                table = pa.table(
                    {
                        "text": pa.array([own.text for own in documents], pa.large_string()),
                        "id": [str(own.id) for own in documents],
                        "title": pa.array(map(_title, documents), pa.string()),
                    }
                )
                result = self.curator.in_stream(table, None, f"task {rank}", row, shortlist)
                total += result.tally
                self._count(len(documents), result)
                curated = list(_curated(documents, table, result, row))
                row += len(documents)
            yield from curated
        if self.tallies is not None:
            with self.tallies.open(f"{rank:05d}-of-{world_size:05d}.json", "wb") as file:
                file.write(orjson.dumps(total.to_json()))

    def tally(self) -> Tally:
        """That of all tasks, once the pipeline has run. Give it to `Curator.report`."""
        if self.tallies is None:
            raise CurateError("This step stored no tally. Make it with tallies=FOLDER, and run it again.")
        names = self.tallies.list_files(glob_pattern="*-of-*.json")
        if {name.partition("-of-")[2] for name in names} != {f"{len(names):05d}.json"}:
            raise CurateError(
                f"{self.tallies.path} does not hold one tally for each task of one pipeline. "
                "Finish the pipeline, or empty the folder and run it again."
            )
        return sum((Tally.from_json(orjson.loads(self.tallies.cat(name))) for name in names), Tally())

    def _count(self, given: int, result: Result) -> None:
        kept = len(set(result.rows))
        counts = {
            "total": given,
            "forwarded": len(result.rows),
            "dropped": given - kept,
            "added": len(result.rows) - kept,
            "edited": len(result.edits["row"].unique()),
            "edits": len(result.edits),
        }
        for label, amount in counts.items():
            self.stat_update(label, value=amount, unit="batch")


def _batches(data: Iterable[Document]) -> Iterator[list[Document]]:
    documents, size = [], 0
    for document in data:
        documents.append(document)
        size += len(document.text) + 1
        if size >= _BATCH:
            yield documents
            documents, size = [], 0
    if documents:
        yield documents


def _title(document: Document) -> str | None:
    title = document.metadata.get("title")
    return title if isinstance(title, str) else None


def _curated(documents: list[Document], given: pa.Table, result: Result, first: int) -> Iterator[Document]:
    added = result.table.drop_columns(given.column_names)
    edited = {row - first for row in result.edits["row"].unique().to_pylist()}
    for place, (row, columns) in enumerate(zip(result.rows, added.to_pylist(), strict=True)):
        document = documents[row]
        if place and result.rows[place - 1] == row:
            id, title = (result.table[name][place].as_py() for name in ("id", "title"))
            document = replace(document, id=id, metadata=deepcopy(document.metadata))
            if title is not None:
                document.metadata["title"] = title
        if row in edited:
            document.text = result.table["text"][place].as_py()
        document.metadata |= columns
        yield document
