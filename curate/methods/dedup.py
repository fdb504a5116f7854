"""Drop every document that repeats an earlier one, exactly or nearly, with the bulk of the data on disk."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.base.traits import Traits
from curate.methods.method import Option
from curate.methods.shingles import shingles, word_hashes
from curate.text.batch import Batch, Indices
from curate.text.change import Outcome
from curate.text.edit import Edit

PERMUTATIONS = 128
# A key is a row number with, in these low bits, which copy of that row it is.
COPY_BITS = 8
# A record's shingles hold, in these high bits, the number of their field.
_FIELD_BITS = 4
SURVEY = pa.schema(
    {
        "source": pa.string(),
        "key": pa.int64(),
        "digest": pa.binary(16),
        # Both hold 32-bit numbers, and are empty for a document that only exact matching applies to.
        "signature": pa.large_binary(),
        "shingles": pa.large_binary(),
        "is_record": pa.bool_(),
    }
)

_WANTED_RECALL = 0.995
# Four standard errors of a signature's estimate, at their largest.
_ESTIMATE_SLACK = 4 * 0.5 / PERMUTATIONS**0.5
# Boilerplate crowds a bucket, so a document meets its first member and these many before itself, not all.
_NEIGHBOURS = 3
# Bounds memory and time where thousands of documents are all a little short of the threshold.
_MOST_CANDIDATES = 6
_SMALL_PLAN_ROWS = 200_000
_PAIRS_AT_ONCE = 1 << 16


def band_width(threshold: float) -> int:
    """The widest bands, and so the fewest candidates, that still find a pair right at the threshold."""
    recalls = ((width, 1 - (1 - threshold**width) ** (PERMUTATIONS // width)) for width in range(1, 33))
    return max((width for width, recall in recalls if recall >= _WANTED_RECALL), default=1)


class _Documents:
    """The surveys, laid out for look-up: a few numbers for each document in memory, and the rest in files."""

    def __init__(self, surveys: Sequence[Path], width: int, scratch: Path, stack: ExitStack) -> None:
        def new_file() -> BinaryIO:
            return stack.enter_context(tempfile.TemporaryFile(dir=scratch))

        self._width = width
        self._bands = [new_file() for _ in range(PERMUTATIONS // width)]
        self._shingles, self._sketches = new_file(), new_file()
        tables = [self._spill(batch) for batch in _batches(surveys)]
        self.table = pa.Table.from_batches(tables or [self._spill(pa.RecordBatch.from_pylist([], SURVEY))])
        self.sizes = self.table["size"].to_numpy()
        self.are_records = bool(pc.any(self.table["is_record"]).as_py())
        self._offsets = np.cumsum(self.sizes) - self.sizes
        self._sketches.flush()

    def _spill(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        shingles = batch["shingles"].to_pylist()
        self._shingles.writelines(shingles)
        blank = bytes(4 * PERMUTATIONS)
        joined = b"".join(signature or blank for signature in batch["signature"].to_pylist())
        signatures = np.frombuffer(joined, np.uint32).reshape(-1, PERMUTATIONS)
        # One byte of each value is enough to estimate a similarity.
        self._sketches.write((signatures >> 8).astype(np.uint8).tobytes())
        weights = np.cumprod(np.full(self._width, 0x9E3779B97F4A7C15, np.uint64))
        for band, file in enumerate(self._bands):
            file.write((signatures[:, band * self._width : (band + 1) * self._width] @ weights).tobytes())
        kept = batch.select(["key", "digest", "is_record"]).append_column(
            "source", batch["source"].dictionary_encode()
        )
        return kept.append_column("size", pa.array(list(map(len, shingles)), pa.int64()))

    def first_identical(self) -> Indices:
        """For each document, the first that has the same text."""
        column = self.table["digest"].combine_chunks()
        digests = np.frombuffer(column.buffers()[1] or b"", "V16", len(column))
        _, firsts, inverse = np.unique(digests, return_index=True, return_inverse=True)
        return firsts[inverse]

    def buckets(self) -> Iterator[Any]:
        for file in self._bands:
            file.seek(0)
            yield np.frombuffer(file.read(), np.uint64)

    def sketches(self) -> Any:
        return np.memmap(self._sketches, np.uint8, "r").reshape(-1, PERMUTATIONS)

    def shingles(self, doc: int) -> Any:
        self._shingles.seek(self._offsets[doc])
        return np.frombuffer(self._shingles.read(self.sizes[doc]), np.uint32)


def _batches(surveys: Sequence[Path]) -> Iterator[pa.RecordBatch]:
    for survey in surveys:
        with pq.ParquetFile(survey, buffer_size=1 << 20, pre_buffer=False) as file:
            yield from file.iter_batches(1024, use_threads=False)


def _sharing_a_band(documents: _Documents, eligible: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Later and earlier documents, pair by pair. No later one comes twice in an array."""
    for keys in documents.buckets():
        docs = eligible[np.argsort(keys[eligible], kind="stable")]
        places = np.arange(len(docs))
        firsts = np.searchsorted(keys[docs], keys[docs])
        for others in (firsts, *(places - back for back in range(1, _NEIGHBOURS + 1))):
            shared = np.flatnonzero((firsts <= others) & (others < places))
            for start in range(0, len(shared), _PAIRS_AT_ONCE):
                some = shared[start : start + _PAIRS_AT_ONCE]
                yield docs[some], docs[others[some]]


def _candidates(documents: _Documents, eligible: Indices, threshold: float) -> Indices:
    """For each document, a row of the earlier ones whose signatures agree most with its own, best first, then -1."""
    sketches, count = documents.sketches(), len(documents.sizes)
    # An entry is `agreeing values * count + document`, so that a larger one is a better one.
    best = np.full((count, _MOST_CANDIDATES), -1)
    for later, earlier in _sharing_a_band(documents, eligible):
        agreeing = np.count_nonzero(sketches[later] == sketches[earlier], axis=1)
        likely = agreeing >= (threshold - _ESTIMATE_SLACK) * PERMUTATIONS
        later, entries = later[likely], (agreeing * count + earlier)[likely]
        held = best[later]
        better = (entries > held.min(axis=1)) & (held != entries[:, None]).all(axis=1)
        best[later[better], held.argmin(axis=1)[better]] = entries[better]
    best.sort(axis=1)
    np.remainder(best, count, out=best, where=best >= 0)
    return best[:, ::-1]


def _jaccard(first: Any, second: Any) -> float:
    """Of two sorted arrays with no repeats."""
    shared = np.count_nonzero(second.take(second.searchsorted(first), mode="clip") == first)
    return float(shared / (len(first) + len(second) - shared))


def _least_alike(first: Any, second: Any) -> float:
    """Of two records' fields, or a long shared prompt would make duplicates of different answers."""
    starts = np.arange(1, 1 << _FIELD_BITS) << 32 - _FIELD_BITS
    fields = zip(*(np.split(own, own.searchsorted(starts)) for own in (first, second)), strict=True)
    return min(_jaccard(a, b) if len(a) and len(b) else float(len(a) == len(b)) for a, b in fields)


def _near(documents: _Documents, eligible: Indices, threshold: float) -> Iterator[tuple[int, int, float]]:
    """Each near duplicate, in order, with an earlier document that stays and their exact similarity."""
    candidates = _candidates(documents, eligible, threshold)
    stands_for, alike = np.arange(len(candidates)), _least_alike if documents.are_records else _jaccard
    for doc in map(int, np.flatnonzero(candidates[:, 0] >= 0)):
        own, earlier = documents.shingles(doc), candidates[doc]
        # Only against documents that stay, or a chain of small changes would drop unlike ones.
        for kept in dict.fromkeys(stands_for[earlier[earlier >= 0]].tolist()):
            if (similarity := alike(own, documents.shingles(kept))) >= threshold:
                stands_for[doc] = kept
                yield doc, kept, similarity
                break


def write_plan(surveys: Sequence[Path], threshold: float, target: Path) -> None:
    """A row for each document to drop, naming the earlier one that it repeats."""
    with ExitStack() as stack:
        documents = _Documents(surveys, band_width(threshold), target.parent, stack)
        original = documents.first_identical()
        exact = original != np.arange(len(original))
        similarity = np.ones(len(original))
        eligible = np.flatnonzero(~exact & (documents.sizes > 0))
        for doc, kept, value in _near(documents, eligible, threshold) if len(eligible) else ():
            original[doc], similarity[doc] = kept, value
    dropped = np.flatnonzero(original != np.arange(len(original)))
    sources, keys = documents.table["source"].combine_chunks(), documents.table["key"].to_numpy()
    plan = {
        "source": sources.take(dropped).cast(pa.string()),
        "row": keys[dropped] >> COPY_BITS,
        "copy": keys[dropped] % (1 << COPY_BITS),
        "exact": exact[dropped],
        "similarity": similarity[dropped],
        "original_source": sources.take(original[dropped]).cast(pa.string()),
        "original_row": keys[original[dropped]] >> COPY_BITS,
    }
    with replacing(target) as partial:
        pq.write_table(pa.table(plan), partial, row_group_size=1 << 16)


SHINGLE_WORDS = 5
PLAN = "duplicates.parquet"
# datasketch holds a number for each shingle and permutation, so a long document goes in by pieces.
_SHINGLES_AT_ONCE = 4096


class Deduplicate:
    """Two documents are compared by the share of five-word runs that they have in common (Jaccard similarity).

    Two conversations are as alike as their least alike turns.
    """

    traits = Traits(action="Removing duplicates", whole_documents=True, surveys=True, plan_tables=(PLAN,))

    def __init__(
        self,
        *,
        threshold: Annotated[
            float, Option("The similarity that makes a duplicate, up to 1 for exact copies alone.", "J")
        ] = 0.8,
        seed: int = 0,
    ) -> None:
        if not isinstance(threshold, int | float) or not 0 < threshold <= 1:
            raise CurateError(f"--threshold can't be {threshold}. Give a similarity above 0 and up to 1.")
        self._threshold, self._seed = threshold, seed
        self._plan: Path | None = None
        self._small_plan: pa.Table | None = None
        self._of_source: tuple[str, Indices, Any, Any] | None = None

    def survey(self, batch: Batch) -> pa.Table:
        docs = [doc for doc in range(len(batch)) if batch.text(doc).strip()]
        digests = [_digest(batch, doc) for doc in docs]
        # At 1, only identical texts go, and the digests find those.
        sets = [self._shingles(batch, doc) if self._threshold < 1 else np.zeros(0, np.uint32) for doc in docs]
        columns = [
            [batch.source] * len(docs),
            _keys(batch)[docs],
            digests,
            [self._signature(own) if len(own) else b"" for own in sets],
            [own.tobytes() for own in sets],
            [batch.fields is not None] * len(docs),
        ]
        return pa.table(columns, schema=SURVEY)

    def plan(self, surveys: Sequence[Path], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_plan(surveys, self._threshold, folder / PLAN)

    def follow(self, folder: Path) -> None:
        self._plan, self._of_source = folder / PLAN, None
        # Opening it again for each of many small files would cost more than all the rest.
        with pq.ParquetFile(self._plan) as file:
            self._small_plan = (
                file.read(use_threads=False) if file.metadata.num_rows <= _SMALL_PLAN_ROWS else None
            )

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
            if self._small_plan is None:
                found = pq.read_table(self._plan, filters=[("source", "=", source)], use_threads=False)
            else:
                found = self._small_plan.filter(pc.equal(self._small_plan["source"], source))
            keys = found["row"].to_numpy() << COPY_BITS | found["copy"].to_numpy()
            self._of_source = source, keys, found["exact"].to_numpy(), found["similarity"].to_numpy()
        return self._of_source[1:]

    @staticmethod
    def _shingles(batch: Batch, doc: int) -> Any:
        text = batch.text(doc)
        if batch.fields is None:
            runs = _runs(text)
        else:
            runs = np.concatenate(
                [
                    _runs(text[field.start : field.end]) >> _FIELD_BITS
                    | number % (1 << _FIELD_BITS) << 32 - _FIELD_BITS
                    for number, field in enumerate(batch.fields[doc])
                ]
            )
        runs.sort()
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


def _digest(batch: Batch, doc: int) -> bytes:
    roles = "" if batch.fields is None else " ".join(field.role for field in batch.fields[doc])
    return hashlib.blake2b((roles + batch.text(doc)).encode(), digest_size=16).digest()


def _runs(text: str) -> Any:
    return (shingles(word_hashes(text), SHINGLE_WORDS) >> np.uint64(32)).astype(np.uint32)


def _keys(batch: Batch) -> Indices:
    """Row numbers, told apart where an earlier step made a copy of a row."""
    return batch.rows << COPY_BITS | np.arange(len(batch)) - np.searchsorted(batch.rows, batch.rows)
