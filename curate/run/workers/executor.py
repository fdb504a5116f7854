"""Get a pass over some shards done, by as many workers as it can use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from curate.base.console import progress
from curate.base.errors import CurateError, suggest
from curate.base.machine import visible_gpus
from curate.corpus.chunk import Chunk
from curate.corpus.corpus import Corpus
from curate.corpus.source import Shard
from curate.run.bundle import Bundle, bundles
from curate.run.workers.needs import Needs
from curate.run.workers.processes import Advance, Make, Processes, Spread, Workers
from curate.run.workers.tuning import keep_freed_memory, rare_collections
from curate.store.replay import batch_of
from curate.text.batch import Batch

R = TypeVar("R")

# Below this, starting workers costs more than it saves.
_SMALL_BYTES = 1 << 20
_EXECUTORS = ("local", "ray")


@dataclass(frozen=True)
class Executor:
    workers: int | None = None
    kind: str = "local"
    needs: Needs = field(default_factory=Needs)

    def __post_init__(self) -> None:
        if self.kind not in _EXECUTORS:
            raise CurateError(f"There is no executor {self.kind}. {suggest(self.kind, _EXECUTORS)}")

    def run(
        self, make: Make, shards: Sequence[Shard], label: str, *, read_here: bool = False
    ) -> Iterator[Any]:
        """Each shard's `run_shard` result, in order. With `read_here`, only this process may read and write."""
        if not shards:
            return
        keep_freed_memory()
        total = sum(shard.size for shard in shards)
        count = self.workers or self.needs.workers_here()
        with progress(label, total or None, in_bytes=True) as advance, rare_collections():
            if self.kind == "local" and (
                count == 1 or (total < _SMALL_BYTES and not (read_here or self.workers))
            ):
                yield from map(make(advance).run_shard, shards)
            elif read_here or (self.kind == "local" and 2 * len(shards) <= count):
                with self._started(make, count, advance) as workers:
                    reader, spread = make(advance), partial(_spread, workers, 2 * workers.count)
                    yield from (reader.run_shard(shard, spread) for shard in shards)
            else:
                with self._started(make, min(count, len(shards)), advance) as workers:
                    yield from workers.map("run_shard", shards, 8 * workers.count)

    def _started(self, make: Make, count: int, advance: Advance) -> AbstractContextManager[Workers]:
        if self.kind == "ray":
            from curate.run.workers.ray_workers import ray_workers

            return ray_workers(make, advance, self.needs, self.workers)
        return Processes(make, count, advance, visible_gpus() if self.needs.gpu else ())


def _spread(workers: Workers, ahead: int, chunks: Iterable[Chunk]) -> Iterator[Any]:
    return workers.map("process", chunks, ahead)


def map_chunks(
    corpus: Corpus, make: Callable[[], Callable[[Chunk], R]], workers: int | None, label: str
) -> Iterator[R]:
    """Each chunk's result, in order. `make` is picklable, and each worker calls it once for its function."""
    return _map(corpus, make, workers, label, bundled=False)


def map_bundles(
    corpus: Corpus, make: Callable[[], Callable[[Bundle], R]], workers: int | None, label: str
) -> Iterator[R]:
    """As `map_chunks`, but small files come many at a time."""
    return _map(corpus, make, workers, label, bundled=True)


def _map(
    corpus: Corpus, make: Callable[[], Any], workers: int | None, label: str, *, bundled: bool
) -> Iterator[Any]:
    # A worker returns a shard's results together, which only a small shard's may be.
    read_here = corpus.is_stream or any(shard.size > 64 << 20 for shard in corpus.shards)
    for results in Executor(workers).run(
        partial(_Mapping, corpus, make, read_here, bundled), corpus.shards, label, read_here=read_here
    ):
        yield from results


def map_batches(
    corpus: Corpus, make: Callable[[], Callable[[Batch], R]], workers: int | None, label: str
) -> Iterator[R]:
    """As `map_chunks`, for a function of the texts alone."""
    return map_chunks(corpus, partial(_on_batches, make), workers, label)


def _on_batches(make: Callable[[], Callable[[Batch], R]]) -> Callable[[Chunk], R]:
    function = make()
    return lambda chunk: function(batch_of(chunk))


class _Mapping:
    def __init__(
        self, corpus: Corpus, make: Callable[[], Any], lazy: bool, bundled: bool, advance: Advance
    ) -> None:
        self._corpus, self._lazy, self._advance, self.process = corpus, lazy, advance, make()
        self._bundled = bundled

    def run_shard(self, shard: Shard, spread: Spread | None = None) -> Iterable[Any]:
        chunks: Iterable[Any] = counted(self._corpus.read(shard), self._advance)
        if self._bundled:
            chunks = bundles(shard, chunks)
        results = spread(chunks) if spread else map(self.process, chunks)
        return results if self._lazy else list(results)


def counted(chunks: Iterable[Chunk], advance: Advance) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        advance(chunk.size)
