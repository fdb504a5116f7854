"""CPU time of some work, and of the plain copy that it is set beside."""

import time
from collections.abc import Callable

import pyarrow.parquet as pq


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def copy_seconds(path: str, sink: object) -> float:
    return cpu_seconds(
        lambda: pq.write_table(pq.read_table(path, use_threads=False), sink, compression="zstd")
    )
