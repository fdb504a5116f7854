"""What the census knows of each sentence of a batch, as arrays."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.base.arrays import distinct
from curate.base.hashing import seeded_hash
from curate.text.batch import Batch, Indices
from curate.text.findings import Findings
from curate.text.lexicon import Lexicon
from curate.text.scan import MENTION, UNSETTLED, scan

Mask = NDArray[np.bool_]

_HASHED_BYTES = 32


class Pairs(NamedTuple):
    """Groups with sentences, in that order, each pair once."""

    group: Indices
    sentence: Indices


class Facts:
    """Two-dimensional masks are indexed [group, sentence], with groups in the lexicon's order."""

    def __init__(self, batch: Batch, lexicon: Lexicon, found: Findings | None = None) -> None:
        self.batch, self.lexicon = batch, lexicon
        self.scan = found or scan(batch, lexicon)
        self.doc: Indices = self.scan.sentence_doc
        self.is_mention: Mask = self.scan.term_verdict == MENTION
        self.is_unsettled: Mask = self.scan.term_verdict == UNSETTLED

    def __len__(self) -> int:
        return len(self.doc)

    def _holding(self, hits: Mask) -> Mask:
        """The sentences in which each group has any of those term hits."""
        found = np.zeros((len(self.lexicon.groups), len(self)), np.bool_)
        found.reshape(-1)[self._cells.take(np.flatnonzero(hits))] = True
        return found

    @cached_property
    def _cells(self) -> Indices:
        return self.scan.term_group * len(self) + self.scan.term_sentence

    @cached_property
    def mentions(self) -> Mask:
        return self._holding(self.is_mention)

    @cached_property
    def named(self) -> Mask:
        """Mentioned by more than a pronoun."""
        return self._holding(self.is_mention & ~self.scan.term_is_pronoun)

    @cached_property
    def leanings(self) -> tuple[Indices, Indices, NDArray[np.int8]]:
        """Each attribute hit beside a mention, as its group, its index, and +1 for a stereotype or -1."""
        group, hit = np.nonzero(self.mentions.take(self.scan.attribute_sentence, axis=1))
        side = self.lexicon.polarity[group, self.scan.attribute_id[hit]]
        return group, hit, np.where(self.scan.attribute_negated[hit], -side, side)

    def leaning(self, side: int, attributes: Mask | None = None) -> Pairs:
        """The sentences that mention a group with an attribute on that side, out of `attributes` if given."""
        group, hit, sides = self.leanings
        chosen = sides == side
        if attributes is not None:
            chosen &= attributes[self.scan.attribute_id[hit]]
        cells = distinct(group[chosen] * len(self) + self.scan.attribute_sentence[hit[chosen]])
        return Pairs(*np.divmod(cells, max(len(self), 1)))

    @cached_property
    def stereotype(self) -> Pairs:
        return self.leaning(+1)

    @cached_property
    def anti_stereotype(self) -> Pairs:
        return self.leaning(-1)

    @cached_property
    def sentences_per_doc(self) -> Indices:
        return np.diff(self.doc.searchsorted(np.arange(len(self.batch) + 1)))

    def decoded(self, start: int, end: int) -> str:
        """Those bytes of the batch, less any character that the range cuts."""
        return str(self.batch.utf8.data[start:end], "utf-8", "ignore")

    def draws(self, sentences: Indices, seed: int) -> Indices:
        """A seeded number for each sentence, from where it stands in its source, not in its batch."""
        docs = self.doc[sentences]
        starts, ends = self.scan.byte_spans(sentences)
        state = np.full(len(sentences), seeded_hash(seed, self.batch.source), np.uint64)
        for part in (self.batch.rows[docs], starts - self.batch.utf8.offsets[docs], ends - starts):
            state = _mixed(state + part.astype(np.uint64))
        return _for_json(state)

    def hashes(self, sentences: Indices) -> Indices:
        """A number for each sentence, from its length and bytes spread through it, wherever it stands."""
        starts, ends = self.scan.byte_spans(sentences)
        data, state = np.frombuffer(self.batch.utf8.data, np.uint8), (ends - starts).astype(np.uint64)
        places = starts[:, None] + (ends - starts)[:, None] * np.arange(_HASHED_BYTES) // _HASHED_BYTES
        for eight in data.take(places).view("<u8").T:
            state = _mixed(_mixed(state) + eight)
        return _for_json(state)


def _for_json(state: NDArray[np.uint64]) -> Indices:
    """53 bits survive any JSON reader."""
    return (state >> np.uint64(11)).astype(np.int64)


def _mixed(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
