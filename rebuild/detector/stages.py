"""Results kept in the cache under a hash of all that led to them, so that the recipe resumes."""

import hashlib
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from curate.base.files import replacing
from curate.base.paths import cache_dir

Arrays = Mapping[str, NDArray]


def digest(*inputs: object) -> str:
    """Of arrays, dictionaries of arrays, and whatever has a complete repr."""
    total = hashlib.sha256()
    for given in inputs:
        if isinstance(given, Mapping):
            total.update(digest(*(part for name in sorted(given) for part in (name, given[name]))).encode())
        else:
            total.update(given.tobytes() if isinstance(given, np.ndarray) else repr(given).encode())
    return total.hexdigest()[:20]


def stage(name: str, inputs: tuple[object, ...], work: Callable[[], Arrays]) -> Arrays:
    file = cache_dir() / "detector-rebuild" / f"{name}-{digest(*inputs)}.safetensors"
    if not file.exists():
        result = {key: np.ascontiguousarray(values) for key, values in work().items()}
        with replacing(file) as partial:
            save_file(result, partial)
    return load_file(file)
