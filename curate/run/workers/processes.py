"""Processes that each build one worker object, then call its methods on items."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Protocol

from curate.base.errors import CurateError
from curate.run.workers.tuning import keep_freed_memory, keep_pandas_out, rare_collections

Advance = Callable[[float], None]
# Builds the worker object, given the function through which it reports the bytes that it has done.
Make = Callable[[Advance], Any]

# Has workers process a shard's chunks, and yields the results in order.
Spread = Callable[[Iterable[Any]], Iterator[Any]]

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
_MOST_ON_WINDOWS = 61


class Workers(Protocol):
    count: int

    def map(self, method: str, items: Iterable[Any], ahead: int) -> Iterator[Any]:
        """`worker.method(item)` for each item, in order, with at most `ahead` items handed out at a time."""


def in_order(
    submit: Callable[[Any], Any], result: Callable[[Any], Any], items: Iterable[Any], ahead: int
) -> Iterator[Any]:
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield result(pending.popleft())
    while pending:
        yield result(pending.popleft())


class Processes:
    """Workers on this machine. None outlives the `with` block, or this process however it ends.

    Each sees one of `gpus`, in turn.
    """

    def __init__(self, make: Make, count: int, advance: Advance, gpus: Sequence[str] = ()) -> None:
        count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
        context = multiprocessing.get_context("spawn")
        self.count, self._advance, self._shown = count, advance, 0.0
        self._done = context.Value("d", 0.0)
        watched, self._lifeline = context.Pipe(duplex=False)
        self._started = context.Value("i", 0)
        self._pool = ProcessPoolExecutor(
            count, context, _start, (make, watched, self._done, gpus, self._started)
        )

    def __enter__(self) -> "Processes":
        with _inherited_settings():
            # The pool starts a process for each task that finds none idle.
            for _ in range(self.count):
                self._pool.submit(os.getpid)
        return self

    def __exit__(self, *exception: object) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)

    def map(self, method: str, items: Iterable[Any], ahead: int) -> Iterator[Any]:
        try:
            yield from in_order(
                lambda item: self._pool.submit(_call, method, item), self._result, items, ahead
            )
        except BrokenProcessPool as error:
            raise CurateError(
                "A worker process died, most often for lack of memory. Finished work is kept: "
                "run the same command again to resume, with fewer --workers if memory is short."
            ) from error

    def _result(self, future: Future[Any]) -> Any:
        while True:
            finished = wait([future], timeout=0.2).done
            # Read without the lock, which a killed worker might hold.
            done = self._done.get_obj().value
            self._advance(done - self._shown)
            self._shown = done
            if finished:
                return future.result()


@contextmanager
def _inherited_settings() -> Iterator[None]:
    """Processes started in this block have one thread each, and leave Ctrl-C to this one."""
    with ExitStack() as undo:
        for name, value in ONE_THREAD.items():
            if name in os.environ:
                undo.callback(os.environ.__setitem__, name, os.environ[name])
            else:
                undo.callback(os.environ.pop, name)
            os.environ[name] = value
        if hasattr(signal, "pthread_sigmask"):
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


_build: Callable[[], Any]
_worker: Any = None


def _start(make: Make, lifeline: Connection, done: Any, gpus: Sequence[str], started: Any) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    def advance(amount: float) -> None:
        with done.get_lock():
            done.value += amount

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if gpus:
        with started.get_lock():
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[started.value % len(gpus)]
            started.value += 1
    keep_freed_memory()
    keep_pandas_out()
    global _build
    _build = partial(make, advance)


def _call(method: str, item: Any) -> Any:
    # Built by the first task, so that an error in building reaches the parent as itself.
    global _worker
    with rare_collections():
        if _worker is None:
            _worker = _build()
        return getattr(_worker, method)(item)
