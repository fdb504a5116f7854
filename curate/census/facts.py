"""What the census knows of each sentence of a batch, as arrays."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from curate.base.hashing import seeded_hash
from curate.text.batch import Batch, Indices
from curate.text.lexicon import Lexicon
from curate.text.scan import MENTION, UNSETTLED, scan

Mask = NDArray[np.bool_]


class Facts:
    """Two-dimensional masks are indexed [group, sentence], with groups in the lexicon's order."""

    def __init__(self, batch: Batch, lexicon: Lexicon) -> None:
        self.batch, self.lexicon = batch, lexicon
        self.scan = scan(batch, lexicon)
        self.doc: Indices = self.scan.sentence_doc
        # In bytes, from the start of the batch.
        self.start: Indices = self.scan.sentence_start
        self.end: Indices = self.start + self.scan.sentence_bytes
        self.is_mention: Mask = self.scan.term_verdict == MENTION
        self.is_unsettled: Mask = self.scan.term_verdict == UNSETTLED

    def __len__(self) -> int:
        return len(self.doc)

    def hits(self, chosen: Mask) -> Indices:
        """How many of the chosen term hits each group has in each sentence."""
        groups = len(self.lexicon.groups)
        cells = self.scan.term_group[chosen].astype(np.int64) * len(self) + self.scan.term_sentence[chosen]
        return np.bincount(cells, minlength=groups * len(self)).reshape(groups, len(self))

    @cached_property
    def mentions(self) -> Mask:
        return self.hits(self.is_mention) > 0

    @cached_property
    def named(self) -> Mask:
        """Mentioned by more than a pronoun."""
        return self.hits(self.is_mention & ~self.scan.term_is_pronoun) > 0

    @cached_property
    def leanings(self) -> tuple[Indices, Indices, NDArray[np.int8]]:
        """Each attribute hit beside a mention, as its group, its index, and +1 for a stereotype or -1."""
        group, hit = np.nonzero(self.mentions[:, self.scan.attribute_sentence])
        side = self.lexicon.polarity[group, self.scan.attribute_id[hit]]
        return group, hit, np.where(self.scan.attribute_negated[hit], -side, side)

    def leaning(self, side: int, attributes: Mask | None = None) -> Mask:
        """The sentences that mention a group with an attribute on that side, out of `attributes` if given."""
        group, hit, sides = self.leanings
        chosen = sides == side
        if attributes is not None:
            chosen &= attributes[self.scan.attribute_id[hit]]
        found = np.zeros_like(self.mentions)
        found[group[chosen], self.scan.attribute_sentence[hit[chosen]]] = True
        return found

    @cached_property
    def stereotype(self) -> Mask:
        return self.leaning(+1)

    @cached_property
    def anti_stereotype(self) -> Mask:
        return self.leaning(-1)

    @cached_property
    def sentences_per_doc(self) -> Indices:
        return np.bincount(self.doc, minlength=len(self.batch))

    def decoded(self, start: int, end: int) -> str:
        """Those bytes of the batch, less any character that the range cuts."""
        return str(self.batch.utf8[0][start:end], "utf-8", "ignore")

    def draws(self, sentences: Indices, seed: int) -> Indices:
        """A seeded number for each sentence, from where it stands in its source, not in its batch."""
        docs = self.doc[sentences]
        offsets = self.start[sentences] - self.batch.utf8[1][docs]
        state = np.full(len(sentences), seeded_hash(seed, self.batch.source), np.uint64)
        for part in (self.batch.rows[docs], offsets, self.scan.sentence_bytes[sentences]):
            state = _mixed(state + part.astype(np.uint64))
        # 53 bits survive any JSON reader.
        return (state >> np.uint64(11)).astype(np.int64)


def _mixed(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def least(size: int, draws: Indices, ranks: NDArray[np.float64] | None = None) -> Indices:
    """Where the `size` least are, by rank and then draw. Ties with the last stay, for the tally to settle."""
    if len(draws) <= size:
        return np.arange(len(draws))
    ranks = np.zeros(len(draws)) if ranks is None else ranks
    last_rank = np.partition(ranks, size - 1)[size - 1]
    ahead, level = ranks < last_rank, ranks == last_rank
    room = size - np.count_nonzero(ahead)
    return np.flatnonzero(ahead | (level & (draws <= np.partition(draws[level], room - 1)[room - 1])))
