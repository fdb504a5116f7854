"""Placebo: drop a given amount of text, as whole sentences picked at random."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.files import read_versioned, write_json
from curate.base.hashing import seeded_hash, splitmix
from curate.base.traits import Traits
from curate.text.batch import Batch, Indices
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.scanner import MENTION, scan

# A ticket is the top of a float32 in (0, 1], so the cut is as fine for a millionth of a corpus as for half.
_DISCARDED_BITS = 10
_TICKETS = (int(np.float32(1).view(np.int32)) >> _DISCARDED_BITS) + 1


class DropAtRandom:
    """Each sentence draws a ticket, and the lowest tickets go until `amount` bytes have.

    A record draws one ticket and goes whole, since a random cut could break it.
    With `among`, only what mentions one of those groups can go.
    """

    traits = Traits(action="Dropping text at random", surveys=True)

    def __init__(
        self, lexicon: Lexicon, *, amount: int, among: list[str] | None = None, seed: int = 0
    ) -> None:
        self._among = [list(lexicon.groups).index(lexicon.group(name).name) for name in among or ()]
        self._lexicon, self._amount, self._seed = lexicon, amount, seed
        self._cut = 0

    def describe(self) -> dict[str, object]:
        return {}

    def survey(self, batch: Batch) -> pa.Table:
        return self.survey_at(batch, batch.places())

    def survey_at(self, batch: Batch, places: Sequence[tuple[str, int]]) -> pa.Table:
        if batch.fields is not None:
            return pa.table({"ticket": self._tickets(batch, places), "bytes": np.diff(batch.utf8.offsets)})
        # A dropped sentence takes a space with it.
        return pa.table(
            {"ticket": self._tickets(batch, places), "bytes": scan(batch, self._lexicon).sentence_bytes + 1}
        )

    def plan(self, surveys: Sequence[Path], folder: Path) -> None:
        weights = np.zeros(_TICKETS + 2, np.int64)
        for path in surveys:
            for rows in pq.ParquetFile(path).iter_batches():
                np.add.at(weights, rows["ticket"].to_numpy() + 1, rows["bytes"].to_numpy())
        cut = int(np.abs(np.cumsum(weights[:-1]) - self._amount).argmin())
        write_json(folder / "cut.json", {"format_version": 1, "cut": cut})

    def follow(self, folder: Path) -> None:
        self._cut = read_versioned(folder / "cut.json", "a placebo's plan", 1)["cut"]

    def edits(self, batch: Batch) -> Outcome:
        return self.edits_at(batch, batch.places())

    def edits_at(self, batch: Batch, places: Sequence[tuple[str, int]]) -> Outcome:
        drawn = np.flatnonzero(self._tickets(batch, places) < self._cut)
        if batch.fields is not None:
            return Outcome([Edit.drop_row(doc, "random") for doc in drawn.tolist()])
        found = scan(batch, self._lexicon)
        return Outcome([Edit.drop(found.sentence(index), "random") for index in drawn.tolist()])

    def _tickets(self, batch: Batch, rows: Sequence[tuple[str, int]]) -> Indices:
        docs = scan(batch, self._lexicon).sentence_doc if batch.fields is None else np.arange(len(batch))
        keys = np.array([seeded_hash(self._seed, source, row) for source, row in rows], np.uint64)
        places = (np.arange(len(docs)) - np.searchsorted(docs, docs)).astype(np.uint64)
        # The number at each place of each key's stream. NumPy's generators take one seed at a time.
        states = keys[docs] + (places + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        draws = (splitmix(states) / 2.0**64).astype(np.float32)
        tickets = (draws.view(np.int32) >> _DISCARDED_BITS).astype(np.int64)
        if self._among:
            found = scan(batch, self._lexicon)
            own = found.term_sentence[
                np.isin(found.term_group, self._among) & (found.term_verdict == MENTION)
            ]
            drawing = own if batch.fields is None else found.sentence_doc[own]
            # No cut lies above this ticket.
            tickets[np.isin(np.arange(len(tickets)), drawing, invert=True)] = _TICKETS
        return tickets
