"""What the census knows of each sentence of a batch, and which sentences a step's edits touched."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from curate.base.hashing import seeded_hash, splitmix
from curate.base.numbers import distinct, runs
from curate.census.ties.features import Candidates
from curate.census.ties.model import tie_model
from curate.text.batch import Batch, Indices, cut_at
from curate.text.edit import EditColumns
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.hits import Hits
from curate.text.scan.scanner import MENTION, UNSETTLED, scan

Mask = NDArray[np.bool_]

_HASHED_BYTES = 32


class Pairs(NamedTuple):
    """Pairs of a group and a sentence, sorted, each pair once."""

    group: Indices
    sentence: Indices


class Facts:
    """Two-dimensional masks are indexed [group, sentence], with groups in the lexicon's order."""

    def __init__(
        self, batch: Batch, lexicon: Lexicon, found: Hits | None = None, known: "Facts | None" = None
    ) -> None:
        """`known` has an earlier form of the same text, whose ties are reused where a sentence is unchanged."""
        self.batch, self.lexicon, self._known = batch, lexicon, known
        self.scan = found or scan(batch, lexicon)
        self.doc: Indices = self.scan.sentence_doc
        self.is_mention: Mask = self.scan.term_verdict == MENTION
        self.mention_hits: Indices = np.flatnonzero(self.is_mention)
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
    def beside(self) -> tuple[Indices, Indices, NDArray[np.int8]]:
        """Each of a group's own attributes in a sentence that mentions it: the group, the hit, and its side.

        The side is +1 for a stereotype and -1 for its opposite. A negated attribute counts for the other side.
        """
        group, hit = np.nonzero(self.mentions.take(self.scan.attribute_sentence, axis=1))
        side = self.lexicon.polarity[group, self.scan.attribute_id[hit]]
        own = np.flatnonzero(side)
        return group[own], hit[own], np.where(self.scan.attribute_negated[hit], -side, side)[own]

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.batch, self.lexicon, self.scan, self.mention_hits, *self.beside[:2])

    @cached_property
    def leanings(self) -> tuple[Indices, Indices, NDArray[np.int8]]:
        """Those of `beside` that are tied: said of the group or a member, in their human sense."""
        group, hit, side = self.beside
        return group[self._tied], hit[self._tied], side[self._tied]

    @cached_property
    def _tied(self) -> Mask:
        group, hit, side = self.beside
        tied, new = np.zeros(len(side), np.bool_), np.arange(len(side))
        if known := self._known:
            settled = dict(zip(known._tie_keys(), known._tied.tolist(), strict=True))
            answers = np.array([settled.get(key, -1) for key in self._tie_keys()], np.int8)
            tied, new = answers > 0, np.flatnonzero(answers < 0)
        if len(new):
            tied[new] = tie_model().tied(self.candidates._replace(group=group[new], hit=hit[new]), side[new])
        return tied

    def _tie_keys(self) -> Iterator[tuple[object, ...]]:
        """For each of `beside`, all that its tie depends on. Context can change which words are mentions."""
        scan, (group, hit, side) = self.scan, self.beside
        sentence, data, marks = scan.attribute_sentence[hit], self.batch.utf8.data, self.is_mention.tobytes()
        place = scan.attribute_span[hit, 0] - scan.sentence_span[sentence, 0]
        terms = scan.term_sentence.searchsorted((sentence, sentence + 1))
        rows = np.stack((*scan.byte_spans(sentence), *terms, group, place, side), axis=1).tolist()
        # Cut once for each sentence, so that time stays linear in one without end.
        cut = cache(lambda start, end, low, high: (bytes(data[start:end]), marks[low:high]))
        return ((*cut(*row[:4]), *row[4:]) for row in rows)

    def sides_of(self, groups: Indices, hits: Indices) -> Indices:
        """The side on which each attribute hit is tied to each group, or 0."""
        (group, hit, side), size = self.leanings, len(self.scan.attribute_id)
        keys, wanted = np.append(group * size + hit, -1), groups * size + hits
        places = keys[:-1].searchsorted(wanted)
        return np.append(side, 0).take(places) * (keys.take(places) == wanted)

    def leaning(self, side: int, attributes: Mask | None = None) -> Pairs:
        """The sentences that tie a group to an attribute on that side, out of `attributes` if given."""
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

    def texts(self, sentences: Indices) -> pa.Array:
        data = self.batch.utf8.data
        cuts = np.append(np.stack(self.scan.byte_spans(np.arange(len(self))), axis=1), len(data))
        return cut_at(data, cuts).take(2 * sentences)

    def draws(self, sentences: Indices, seed: int) -> Indices:
        """A seeded number for each sentence, from where it stands in its source, not in its batch."""
        starts, ends = self.scan.sentence_span.take(sentences, axis=0).view(np.uint64).T
        rows = splitmix(self.batch.rows.astype(np.uint64) + np.uint64(seeded_hash(seed, self.batch.source)))
        state = splitmix(rows.take(self.doc.take(sentences)) + (starts << np.uint64(32)) + ends)
        return _for_json(state)

    def hashes(self, sentences: Indices) -> Indices:
        """A number for each sentence, from its length and bytes spread through it, wherever it stands."""
        starts, ends = self.scan.byte_spans(sentences)
        data, state = np.frombuffer(self.batch.utf8.data, np.uint8), (ends - starts).astype(np.uint64)
        places = starts[:, None] + (ends - starts)[:, None] * np.arange(_HASHED_BYTES) // _HASHED_BYTES
        for eight in data.take(places).view("<u8").T:
            state = splitmix(splitmix(state) + eight)
        return _for_json(state)


def _for_json(state: NDArray[np.uint64]) -> Indices:
    """53 bits survive any JSON reader."""
    return (state >> np.uint64(11)).astype(np.int64)


# A document's number times this, plus an offset in it, sorts places across documents.
DOCUMENT_RANGE = np.int64(1) << 36


class Edited(NamedTuple):
    """One entry for each sentence that a `replace` edit touched, in order."""

    sentence: Indices
    # Where it stands in its document, in characters.
    start: Indices
    end: Indices
    # Its edits are the replacements among `edits[first_edit:last_edit]`.
    first_edit: Indices
    last_edit: Indices
    dropped: Mask
    # The lowest of its edits' scores, or NaN if none has one.
    score: NDArray[np.float64]


def edited_sentences(facts: Facts, edits: EditColumns) -> Edited:
    """Found from the edits' positions alone, so that replaying a ledger gives the same sentences."""
    which = edits.made_by_method()
    # Each document gets a range of its own on one line, so that one search serves them all.
    sentence_start, sentence_end = (facts.doc * DOCUMENT_RANGE + part for part in facts.scan.sentence_span.T)
    start, end = (edits.doc * DOCUMENT_RANGE + part for part in (edits.start, edits.end))
    # An insertion belongs to the sentence that it touches.
    first = sentence_end.searchsorted(start - (start == end), "right")
    last = sentence_start.searchsorted(end + (start == end), "left")
    covered = np.maximum(last - first, 0)[which]
    edit, sentence = np.repeat(which, covered), runs(first[which], covered)

    heads = np.flatnonzero(np.diff(sentence, prepend=-1))
    tails = np.flatnonzero(np.diff(sentence, append=-1))
    sentence, first_edit = sentence[heads], edit[heads]
    dropped = (
        (np.fromiter(map(len, edits.after), np.int64, len(start))[first_edit] == 0)
        & (start[first_edit] <= sentence_start[sentence])
        & (end[first_edit] >= sentence_end[sentence])
    )
    span = facts.scan.sentence_span[sentence]
    return Edited(
        sentence,
        span[:, 0],
        span[:, 1],
        first_edit,
        edit[tails] + 1,
        dropped,
        np.fmin.reduceat(_numbers(edits.score)[edit], heads),
    )


def _numbers(scores: Sequence[float | None]) -> NDArray[np.float64]:
    """With NaN for None, which NumPy is slow to convert."""
    return pa.array(scores, pa.float64()).to_numpy(zero_copy_only=False)
