"""Find a batch's rows in a run's ledger or scores."""

from bisect import bisect_right
from collections import defaultdict

import pyarrow as pa

from curate.store.folder import EDITS, RunFolder
from curate.store.ledger import LEDGER_SCHEMA, rows_between
from curate.store.manifest import Part
from curate.text.batch import Batch


class Lookup:
    """Holds one part in memory, so it is quick when batches come in order."""

    def __init__(self, run: RunFolder, folder: str = EDITS) -> None:
        self._run, self._folder = run, folder
        self._parts: dict[str, list[Part]] = defaultdict(list)
        for part in run.manifest.parts:
            self._parts[part.source].append(part)
        self._held: tuple[str, pa.Table] = ("", LEDGER_SCHEMA.empty_table())

    def entries(self, batch: Batch) -> pa.Table:
        found = [LEDGER_SCHEMA.empty_table()]
        if len(batch):
            first, last = int(batch.rows[0]), int(batch.rows[-1])
            parts = self._parts[batch.source]
            begin = bisect_right(parts, first, key=lambda part: part.end_row)
            for part in parts[begin : bisect_right(parts, last, key=lambda part: part.first_row)]:
                if self._held[0] != part.name:
                    self._held = (part.name, self._run.entries(part, self._folder))
                found.append(rows_between(self._held[1], first, last))
        return pa.concat_tables(found)
