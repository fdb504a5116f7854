"""Runs of words as numbers, blind to letter case, punctuation and spacing."""

import re
from collections.abc import Iterator
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

WORD = re.compile(r"\w+")
_ODD = np.uint64(0x9E3779B97F4A7C15)


def word_hashes(text: str) -> Hashes:
    """One for each match of `WORD`."""
    words = " ".join(WORD.findall(text)).lower().encode().split()
    return np.fromiter(map(crc32, words), np.uint64, len(words))


def runs_up_to(words: Hashes, longest: int) -> Iterator[Hashes]:
    """For each length from 1, the hash of the run of that many words at every position."""
    runs = np.ones(len(words), np.uint64)
    for length in range(min(longest, len(words))):
        runs = (runs[: len(words) - length] + words[length:]) * _ODD
        yield runs


def shingles(words: Hashes, length: int) -> Hashes:
    """Every run of `length` words or, where there are fewer, the one run of them all."""
    longest = words
    for runs in runs_up_to(words, length):
        longest = runs
    return longest
