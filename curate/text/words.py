"""Finds every word of a batch, and looks words and phrases up, without making a Python object for any."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Indices
from curate.text.characters import LOWER_CASE, SPACE, Characters, Codes, one_of

Keys = NDArray[np.uint64]

_FOLD = np.uint64(int.from_bytes(bytes([LOWER_CASE]) * 8))
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_INSIDE_PHRASE = one_of(" \n-'")


class Words:
    """Runs of letters and digits. A key is a word's lower case, or past 8 characters a hash of its ends."""

    def __init__(self, characters: Characters) -> None:
        codes = self.codes = characters.codes
        inside = (codes | np.uint8(LOWER_CASE)) - np.uint8(ord("a")) < 26
        inside |= codes - np.uint8(ord("0")) < 10
        inside |= codes >= 0x80
        changes = np.zeros(len(codes), np.bool_)
        np.not_equal(inside[1:], inside[:-1], out=changes[1:])
        # An empty word closes the list, so that there is always a next one.
        edges = np.append(np.flatnonzero(changes), [len(codes) - 8] * 2)
        self.starts: Indices = edges[0::2].copy()
        self.ends: Indices = edges[1::2].copy()
        self.keys = _keys(codes, self.starts, self.ends)

    def run_on(self, words: Indices) -> NDArray[np.bool_]:
        """Whether just a space, a hyphen or an apostrophe parts each word from the next."""
        ends = self.ends[words]
        width = self.starts[words + 1] - ends
        narrow = (width == 1) | ((width == 2) & (self.codes[ends + 1] == SPACE))
        return narrow & _INSIDE_PHRASE[self.codes[ends]]


def _keys(codes: Codes, starts: Indices, ends: Indices) -> Keys:
    # Every 8 bytes in a row, as an unaligned view.
    eights = np.ndarray(len(codes) - 7, "S8", codes, strides=1)
    lengths = ends - starts
    keys = eights[starts].view("<u8")
    keys |= _FOLD
    keys &= _FIRST_BYTES.take(lengths, mode="clip")
    long = np.flatnonzero(lengths > 8)
    tails = eights[ends[long] - 8].view("<u8") | _FOLD
    keys[long] = keys[long] * _MIXER + (tails ^ tails >> np.uint64(29)) * lengths[long].view(np.uint64)
    return keys


class Vocabulary:
    """Numbers from 1 the words of some texts, whatever their case; every other word is 0."""

    def __init__(self, texts: Iterable[str]) -> None:
        listed = list(dict.fromkeys(texts))
        characters = Characters.of_texts(listed)
        words = Words(characters)
        # The closing empty word has key 0, and so becomes number 0.
        self._keys, ids = np.unique(words.keys, return_inverse=True)
        bounds, numbers = words.starts.searchsorted(characters.doc_starts).tolist(), ids.tolist()
        self.spelling = {text: numbers[a:b] for text, (a, b) in zip(listed, pairwise(bounds), strict=True)}
        bits = len(self).bit_length() + 5
        self._shift = np.uint64(64 - bits)
        slots = self._slots(self._keys)
        self._table = np.zeros(1 << bits, np.min_scalar_type(len(self)))
        self._table[slots] = np.arange(len(self))
        # A slot that several words share holds a number past the last.
        self._table[slots[self._table[slots] != np.arange(len(self))]] = len(self)

    def __len__(self) -> int:
        return len(self._keys)

    def _slots(self, keys: Keys) -> Indices:
        slots = keys * _MIXER
        slots >>= self._shift
        return slots.view(np.int64)

    def find(self, keys: Keys) -> Indices:
        guesses = self._table.take(self._slots(keys))
        ids = guesses.astype(np.int64)
        shared = np.flatnonzero(guesses == len(self))
        ids[shared] = self._keys[:-1].searchsorted(keys[shared])
        ids *= self._keys.take(ids) == keys
        return ids

    def table(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        """By number, whether a word is in one of `texts`."""
        table = np.zeros(len(self), np.bool_)
        table[[word for text in texts for word in self.spelling[text]]] = True
        return table


class Phrases:
    """A trie of word numbers, walked from all starting words at once."""

    def __init__(self, spellings: Sequence[Sequence[int]], vocabulary_size: int) -> None:
        self._size = vocabulary_size
        edges: dict[int, int] = {}
        self._continues = np.zeros(vocabulary_size, np.bool_)
        # The node at which each phrase ends. Node 0 is the root.
        self.nodes: list[int] = []
        for spelling in spellings:
            node = 0
            for word in spelling:
                self._continues[word] |= node > 0
                node = edges.setdefault(node * vocabulary_size + word, len(edges) + 1)
            self.nodes.append(node)
        self.node_count = len(edges) + 1
        self._edges, self._targets = np.array(sorted(edges.items()), np.int64).T.copy()
        from_root = self._edges < vocabulary_size
        self._first = np.zeros(vocabulary_size, np.int64)
        self._first[self._edges[from_root]] = self._targets[from_root]
        self._begins = self._first > 0
        self._is_end = np.zeros(self.node_count, np.bool_)
        self._is_end[self.nodes] = True

    def find(self, words: Words, ids: Indices) -> tuple[Indices, Indices, Indices]:
        """The first word, last word and node of every match: in order, and the longest first."""
        first = last = np.flatnonzero(self._begins.take(ids))
        nodes = self._first[ids[first]]
        found = [np.empty((3, 0), np.int64)]
        while len(nodes):
            whole = np.flatnonzero(self._is_end[nodes])
            found.append(np.stack([first[whole], last[whole], nodes[whole]]))
            going = np.flatnonzero(self._continues[ids[last + 1]])
            going = going[words.run_on(last[going])]
            wanted = nodes[going] * self._size + ids[last[going] + 1]
            edges = self._edges[:-1].searchsorted(wanted)
            exists = self._edges[edges] == wanted
            first, last, nodes = first[going[exists]], last[going[exists]] + 1, self._targets[edges[exists]]
        matches = np.concatenate(found[::-1], axis=1)
        first, last, nodes = matches[:, np.argsort(matches[0], kind="stable")]
        return first, last, nodes
