"""Hashes that are the same in every process, for seeded choices and fingerprints."""

import hashlib
from pathlib import Path


def seeded_hash(seed: int, *parts: str | int) -> int:
    """63 bits, so that it fits an int64."""
    key = "\0".join(map(str, (seed, *parts))).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest()) >> 1


def seeded_fraction(seed: int, *parts: str | int) -> float:
    """Uniform on [0, 1)."""
    return (seeded_hash(seed, *parts) >> 10) / 2**53


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
