"""Drop every document that repeats an earlier one, exactly or nearly."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.errors import CurateError
from curate.methods.duplicates import COPY_BITS, PERMUTATIONS, SURVEY, write_plan
from curate.methods.shingles import shingles, word_hashes
from curate.text.batch import Batch, Indices
from curate.text.change import Outcome
from curate.text.edit import Edit

SHINGLE_WORDS = 5
PLAN = "duplicates.parquet"
# datasketch holds a number for each shingle and permutation, so a long document goes in by pieces.
_SHINGLES_AT_ONCE = 4096


class Deduplicate:
    """Two documents are near duplicates if the Jaccard similarity of their shingles reaches `threshold`."""

    def __init__(self, *, threshold: float = 0.8, seed: int = 0) -> None:
        if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
            raise CurateError(f"--threshold can't be {threshold}. Give a similarity above 0 and up to 1.")
        self._threshold, self._seed = threshold, seed
        self._plan: Path | None = None
        self._of_source: tuple[str, Indices, Any, Any] | None = None

    def survey(self, batch: Batch) -> pa.Table:
        docs = [doc for doc in range(len(batch)) if batch.text(doc).strip()]
        digests = [hashlib.blake2b(batch.text(doc).encode(), digest_size=16).digest() for doc in docs]
        # At 1, only identical texts go, and the digests find those.
        sets = [
            self._shingles(batch.text(doc)) if self._threshold < 1 else np.zeros(0, np.uint32) for doc in docs
        ]
        columns = [
            [batch.source] * len(docs),
            _keys(batch)[docs],
            digests,
            [self._signature(own) if len(own) else b"" for own in sets],
            [own.tobytes() for own in sets],
        ]
        return pa.table(columns, schema=SURVEY)

    def plan(self, surveys: Sequence[Path], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_plan(surveys, self._threshold, folder / PLAN)

    def follow(self, folder: Path) -> None:
        self._plan, self._of_source = folder / PLAN, None

    def edits(self, batch: Batch) -> Outcome:
        keys, exact, similarity = self._duplicates_in(batch.source)
        own = _keys(batch)
        places = np.searchsorted(keys, own)
        return Outcome(
            [
                Edit.drop_row(
                    doc, "exact duplicate" if exact[place] else "near duplicate", float(similarity[place])
                )
                for doc, place in enumerate(places.tolist())
                if place < len(keys) and keys[place] == own[doc]
            ]
        )

    def describe(self) -> dict[str, object]:
        return {"threshold": self._threshold, "shingle_words": SHINGLE_WORDS, "permutations": PERMUTATIONS}

    def _duplicates_in(self, source: str) -> tuple[Indices, Any, Any]:
        """One source's part of the plan at a time, so that a worker's memory doesn't grow with the corpus."""
        if self._of_source is None or self._of_source[0] != source:
            found = pq.read_table(self._plan, filters=[("source", "=", source)], use_threads=False)
            keys = found["row"].to_numpy() << COPY_BITS | found["copy"].to_numpy()
            self._of_source = source, keys, found["exact"].to_numpy(), found["similarity"].to_numpy()
        return self._of_source[1:]

    @staticmethod
    def _shingles(text: str) -> Any:
        runs = np.sort((shingles(word_hashes(text), SHINGLE_WORDS) >> np.uint64(32)).astype(np.uint32))
        return np.concatenate((runs[:1], runs[1:][runs[1:] != runs[:-1]]))

    @cached_property
    def _minhash(self) -> Any:
        from datasketch import MinHash

        # The shingles are hashes already.
        return MinHash(PERMUTATIONS, self._seed % 2**32, hashfunc=int, scheme="affine32")

    def _signature(self, own: Any) -> bytes:
        self._minhash.clear()
        for start in range(0, len(own), _SHINGLES_AT_ONCE):
            self._minhash.update_batch(own[start : start + _SHINGLES_AT_ONCE].tolist())
        return bytes(self._minhash.hashvalues.astype(np.uint32).tobytes())


def _keys(batch: Batch) -> Indices:
    """Row numbers, told apart where an earlier step made a copy of a row."""
    return batch.rows << COPY_BITS | np.arange(len(batch)) - np.searchsorted(batch.rows, batch.rows)
