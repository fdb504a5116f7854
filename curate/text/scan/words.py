"""Finds every word of a batch, and looks words and phrases up, without making a Python object for any."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curate.text.batch import Indices
from curate.text.lexicon.disguises import MASKS
from curate.text.scan import characters as scanned
from curate.text.scan.characters import BLOCK_CHARACTERS, LOWER_CASE, SPACE, Characters, Codes, Mask, one_of

Keys = NDArray[np.uint64]
Ids = NDArray[np.unsignedinteger]

_BLOCK_WORDS = 1 << 14
_FOLD = np.uint64(int.from_bytes(bytes([LOWER_CASE]) * 8))
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_FIRST_BITS = np.array([(1 << count) - 1 for count in range(64)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = _MIXER ** np.arange(1, 9, dtype=np.uint64)
_INSIDE_PHRASE = one_of(" \n-'")
MASK = one_of(MASKS)
_PARTING = (_INSIDE_PHRASE + 2 * MASK).astype(np.uint8)
_BEGINS, _CONTINUES, _ALONE = 1, 2, 4


def _blocks(words: int) -> list[slice]:
    return [slice(start, start + _BLOCK_WORDS) for start in range(0, words, _BLOCK_WORDS)]


def looked_up(table: NDArray[Any], ids: Ids) -> NDArray[Any]:
    """`table[ids]`, without the large array of indices that NumPy would make."""
    return np.concatenate([table.take(ids[block]) for block in _blocks(len(ids))])


def _changes(codes: Codes, start: int) -> Mask:
    """Where, in the block that begins at `start`, a word begins or has just ended."""
    block = codes[max(start - 1, 0) : start + BLOCK_CHARACTERS]
    inside = (block | np.uint8(LOWER_CASE)) - np.uint8(ord("a")) < 26
    inside |= block - np.uint8(ord("0")) < 10
    inside |= block >= 0x80
    return inside[1:] != inside[:-1] if start else np.diff(inside, prepend=False)


def _find_edges(codes: Codes, edges: NDArray[np.signedinteger], edge_bits: NDArray[np.uint64]) -> int:
    """Fills in where words start and end, as positions and as bits, and returns how many edges there are."""
    count = 0
    for start in range(0, len(codes), BLOCK_CHARACTERS):
        changes = _changes(codes, start)
        bits, found = np.packbits(changes, bitorder="little"), changes.nonzero()[0]
        edge_bits.view(np.uint8)[start // 8 : start // 8 + len(bits)] = bits
        np.add(found, start, out=edges[count : count + len(found)], casting="unsafe")
        count += len(found)
    return count


class Words:
    """Runs of letters and digits."""

    def __init__(self, characters: Characters) -> None:
        codes = self.codes = characters.codes
        # Counting the edges before a position, as bits, is several times quicker than searching for it.
        self._edge_bits = np.zeros(len(codes) // 64 + 1, "<u8")
        edges: NDArray[np.signedinteger] = np.empty(len(codes), "i4" if len(codes) < 1 << 31 else "i8")
        self.loops = scanned.loops if edges.dtype == np.int32 else None
        count = (self.loops.find_edges if self.loops else _find_edges)(codes, edges, self._edge_bits)
        # A character of the margin closes the list, so that every real word has a next one.
        edges[count : count + 2] = len(codes) - 10, len(codes) - 9
        self.spans = edges[: count + 2].reshape(-1, 2)
        self.starts, self.ends = self.spans.T
        counts = np.bitwise_count(self._edge_bits)
        self._edges_before = np.cumsum(counts, dtype=np.int64) - counts
        # Every 8 characters in a row, as an unaligned view.
        self._eights = np.ndarray(len(codes) - 7, "S8", codes, strides=1)

    def __len__(self) -> int:
        return len(self.starts)

    def first_from(self, positions: Indices) -> Indices:
        """The first word that starts at or after each position."""
        blocks = positions >> 6
        earlier = self._edge_bits.take(blocks) & _FIRST_BITS.take(positions & 63)
        return (self._edges_before.take(blocks) + np.bitwise_count(earlier) + 1) >> 1

    def keys(self, which: Indices | slice) -> Keys:
        """A word's lower case as a number or, past 8 characters, a hash of its two ends and its length."""
        starts = self.starts[which].astype(np.int64)
        lengths = self.ends[which] - starts
        keys = self._eights[starts].view("<u8")
        keys |= _FOLD
        keys &= _FIRST_BYTES.take(lengths, mode="clip")
        long = (lengths > 8).nonzero()[0]
        lengths = lengths.take(long)
        tails = self._eights[starts.take(long) + lengths - 8].view("<u8") | _FOLD
        keys[long] = keys.take(long) * _MIXER + (tails ^ tails >> np.uint64(29)) + lengths.view(np.uint64)
        return keys

    def run_on(self, words: Indices) -> NDArray[np.bool_]:
        """Whether just a space, a hyphen, an apostrophe or a disguise's masks part each word from the next."""
        ends = self.ends[words]
        width = self.starts[words + 1] - ends
        narrow = (width == 1) | ((width == 2) & (self.codes[ends + 1] == SPACE))
        mark = self.codes.take(ends)
        masked = MASK.take(mark) & MASK.take(self.codes.take(ends + width - 1))
        return narrow & _INSIDE_PHRASE.take(mark) | masked


class Vocabulary:
    """Numbers from 1 the words of some texts, whatever their case; every other word is 0."""

    def __init__(self, texts: Iterable[str]) -> None:
        listed = list(dict.fromkeys(texts))
        characters = Characters.of_texts(listed)
        words = Words(characters)
        # The closing character has the lowest key, and so becomes number 0.
        self._keys, ids = np.unique(words.keys(slice(None)), return_inverse=True)
        bounds, numbers = words.first_from(characters.doc_starts).tolist(), ids.tolist()
        self.spelling = {text: numbers[a:b] for text, (a, b) in zip(listed, pairwise(bounds), strict=True)}
        bits = len(self).bit_length() + 5
        self._shift = np.uint64(64 - bits)
        self._table: Ids = np.zeros(1 << bits, np.uint16 if len(self) < 1 << 16 else np.uint32)
        # Of a few ways to deal words into slots, the one under which the fewest short words share one.
        self._mixer = min(_MIXERS, key=self._clashes)
        slots = self._slots(self._keys, self._mixer)
        self._table[slots] = np.arange(len(self))
        # A slot that several words share holds a number past the last.
        self._table[slots[self._table[slots] != np.arange(len(self))]] = len(self)

    def __len__(self) -> int:
        return len(self._keys)

    def _slots(self, keys: Keys, mixer: np.uint64) -> Indices:
        slots = keys * mixer
        slots >>= self._shift
        return slots.view(np.int64)

    def _clashes(self, mixer: np.uint64) -> int:
        slots = self._slots(self._keys, mixer)
        _, slot, sharing = np.unique(slots, return_inverse=True, return_counts=True)
        return int(np.count_nonzero(sharing[slot[self._keys < 1 << 32]] > 1))

    def find(self, words: Words, which: Indices | None = None) -> Ids:
        """The number of each of those words, or of all."""
        if words.loops and self._table.dtype == np.uint16:
            spans = words.spans if which is None else words.spans.take(which, axis=0)
            ids = np.empty(len(spans), np.uint16)
            words.loops.find_words(
                words.codes, spans, self._table, self._keys, int(self._mixer), int(self._shift), ids
            )
            return ids
        parts = _blocks(len(words)) if which is None else [which]
        return np.concatenate([self._numbers(words.keys(part)) for part in parts])

    def _numbers(self, keys: Keys) -> Ids:
        ids = self._table.take(self._slots(keys, self._mixer))
        shared = (ids == len(self)).nonzero()[0]
        ids[shared] = self._keys[:-1].searchsorted(keys.take(shared))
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
        self._is_end = np.zeros(self.node_count, np.bool_)
        self._is_end[self.nodes] = True
        # By word number, what it can be in a phrase.
        self._roles = (
            _BEGINS * (self._first > 0) | _CONTINUES * self._continues | _ALONE * self._is_end[self._first]
        ).astype(np.uint8)

    def find(self, words: Words, ids: Ids) -> tuple[Indices, Indices, Indices]:
        """The first word, last word and node of every match: in order, and the longest first."""
        if not words.loops or ids.dtype != np.uint16:
            return self._walk(words, ids)
        tables = _PARTING, self._roles, self._first, self._edges, self._targets, self._is_end
        room, count = -1, len(ids) // 8
        while count > room:
            room, matches = count, np.empty((count, 3), np.int64)
            count = words.loops.find_phrases(words.codes, words.spans, ids, *tables, matches)
        first, last, nodes = matches[:count].T.copy()
        return first, last, nodes

    def _walk(self, words: Words, ids: Ids) -> tuple[Indices, Indices, Indices]:
        roles = looked_up(self._roles, ids)
        # Some phrases begin with "the", which is worth following only where the next word fits.
        goes_on = (roles[:-1] & _BEGINS != 0) & (roles[1:] & _CONTINUES != 0)
        first = last = np.flatnonzero(goes_on | (roles[:-1] >= _ALONE))
        nodes = self._first.take(ids.take(first))
        found = [np.empty((3, 0), np.int64)]
        while len(nodes):
            whole = np.flatnonzero(self._is_end[nodes])
            found.append(np.stack([first[whole], last[whole], nodes[whole]]))
            going = np.flatnonzero(self._continues.take(ids.take(last + 1)))
            going = going[words.run_on(last[going])]
            wanted = nodes[going] * self._size + ids[last[going] + 1]
            edges = self._edges[:-1].searchsorted(wanted)
            exists = self._edges[edges] == wanted
            first, last, nodes = first[going[exists]], last[going[exists]] + 1, self._targets[edges[exists]]
        matches = np.concatenate(found[::-1], axis=1)
        first, last, nodes = matches[:, np.argsort(matches[0], kind="stable")]
        return first, last, nodes
