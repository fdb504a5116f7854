"""Hashes that are the same in every process, for seeded choices and fingerprints."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def seeded_hash(seed: int, *parts: str | int) -> int:
    """63 bits, so that it fits an int64."""
    key = "\0".join(map(str, (seed, *parts))).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest()) >> 1


def seeded_fraction(seed: int, *parts: str | int) -> float:
    """Uniform on [0, 1)."""
    return (seeded_hash(seed, *parts) >> 10) / 2**53


def splitmix(states: "NDArray[np.uint64]") -> "NDArray[np.uint64]":
    """The SplitMix64 finaliser, which scatters numbers that are close together."""
    states = (states ^ (states >> 30)) * 0xBF58476D1CE4E5B9
    states = (states ^ (states >> 27)) * 0x94D049BB133111EB
    states ^= states >> 31
    return states


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
