"""Settings that make a process quicker at going through batches."""

import atexit
import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3
# About as many objects as the edits of a few batches make.
_OBJECTS_PER_COLLECTION = 200_000


def keep_freed_memory() -> None:
    """glibc would give a batch's arrays back to the system, and fault them in again for the next batch."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TOP_PAD, 96 << 20)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Edits are many small tuples in no cycle, which Python would search for cycles again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def skip_last_collection() -> None:
    """On its way out Python would search every module for cycles, for 0.15 s. Only for a process of our own."""
    atexit.register(gc.freeze)


def keep_pandas_out() -> None:
    """Arrow looks for pandas once, and importing it costs 0.4 s and 45 MB. Only for a process of our own."""
    import pyarrow as pa

    class NoPandas:
        def find_spec(self, name: str, *_: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    try:
        pa.array([""])
    finally:
        sys.meta_path.remove(finder)
