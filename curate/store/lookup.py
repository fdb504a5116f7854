"""Find a batch's rows in a run's ledger or scores."""

from bisect import bisect_right
from collections import defaultdict

import pyarrow as pa

from curate.store.folder import EDITS, RunFolder
from curate.store.ledger import LEDGER_SCHEMA, by_source, rows_between
from curate.store.manifest import Part, Piece
from curate.text.batch import Batch


class Lookup:
    """Holds one part in memory, so it is quick when batches come in order."""

    def __init__(self, run: RunFolder, folder: str = EDITS) -> None:
        self._run, self._folder = run, folder
        self._pieces: dict[str, list[tuple[Piece, Part]]] = defaultdict(list)
        for part in run.manifest.parts:
            for piece in part.pieces:
                self._pieces[piece.source].append((piece, part))
        self._held: tuple[str, dict[str, pa.Table]] = ("", {})
        self._none = LEDGER_SCHEMA.empty_table()

    def entries(self, batch: Batch) -> pa.Table:
        found = [self._none]
        if len(batch):
            first, last = int(batch.rows[0]), int(batch.rows[-1])
            pieces = self._pieces[batch.source]
            begin = bisect_right(pieces, first, key=lambda pair: pair[0].end_row)
            for _, part in pieces[begin : bisect_right(pieces, last, key=lambda pair: pair[0].first_row)]:
                if self._held[0] != part.name:
                    self._held = (part.name, by_source(self._run.entries(part, self._folder)))
                found.append(rows_between(self._held[1].get(batch.source, self._none), first, last))
        return pa.concat_tables(found)
