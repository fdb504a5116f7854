"""Cuts a batch into passages, packs them into the control's blocks, and finds the blocks that each ledger changes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.edit import Edit
from curate.text.scan.sentences import split

Encode = Callable[[list[str]], list[list[int]]]

# More white space than this before a passage is left out.
_LONGEST_LEAD = 4


class Wording(NamedTuple):
    """A passage's text, and the white space before it, which tokenizers join to the word that follows."""

    lead: str
    body: str

    @classmethod
    def of(cls, document: str, start: int, end: int) -> "Wording":
        before = document[max(0, start - _LONGEST_LEAD) : start]
        return cls(before[len(before.rstrip()) :], document[start:end].rstrip())

    @property
    def text(self) -> str:
        return self.lead + self.body if self.body else ""


class Passage(NamedTuple):
    start: int
    wording: Wording
    tokens: list[int]


class Version(NamedTuple):
    """A document after some edits, and where the original's passages now start and end."""

    text: str
    cuts: Indices

    def wordings(self) -> list[Wording]:
        return [Wording.of(self.text, start, end) for start, end in pairwise(self.cuts.tolist())]


def cut_passages(documents: dict[int, str], encode: Encode, room: int) -> dict[int, list[Passage]]:
    """Each document as passages that cover it, each of at most `room` tokens."""
    passages: dict[int, list[Passage]] = {doc: [] for doc in documents}
    spans = [(doc, *span) for doc, text in documents.items() for span in _sentence_spans(text)]
    while spans:
        wordings = [Wording.of(documents[doc], start, end) for doc, start, end in spans]
        encoded = encode([wording.text for wording in wordings])
        too_long = []
        for (doc, start, end), wording, tokens in zip(spans, wordings, encoded, strict=True):
            if len(tokens) > room and len(wording.body) > 1:
                middle = start + _middle(wording.body)
                too_long += [(doc, start, middle), (doc, middle, end)]
            else:
                passages[doc].append(Passage(start, wording, tokens))
        spans = too_long
    return {doc: sorted(own) for doc, own in passages.items()}


def _sentence_spans(text: str) -> list[tuple[int, int]]:
    return list(pairwise([0, *(start for start, _ in split(text)[1:]), len(text)]))


def _middle(text: str) -> int:
    """The start of a word near the middle or, with no space in its first half, the middle itself."""
    half = len(text) // 2
    return text.rfind(" ", 0, half) + 1 or half


def edited_documents(batch: Batch, changes: Sequence[Change], repeats: Indices | None) -> set[int]:
    """The documents of `batch` that any step touched, or that are not read just once."""
    edited = set() if repeats is None else set(np.flatnonzero(repeats != 1).tolist())
    ancestor = np.arange(len(batch))
    for change in changes:
        edited.update(ancestor[[edit.doc for edit in change.outcome.edits]].tolist())
        ancestor = ancestor[change.origin]
    return edited


def follow(originals: dict[int, Version], changes: Sequence[Change]) -> dict[int, list[Version]]:
    """What became of each document: nothing if it was dropped or emptied, else itself and then any copies."""
    current = {doc: (doc, version) for doc, version in originals.items()}
    for change in changes:
        edits = {doc: list(own) for doc, own in groupby(change.outcome.edits, attrgetter("doc"))}
        rewritten = set(change.rewritten.tolist())
        following = {}
        for position, source in enumerate(change.origin.tolist()):
            if source in current:
                doc, version = current[source]
                if position in rewritten:
                    version = Version(change.after.text(position), _moved(version.cuts, edits[source]))
                following[position] = doc, version
        current = following
    versions: dict[int, list[Version]] = {doc: [] for doc in originals}
    for doc, version in current.values():
        if version.text.strip():
            versions[doc].append(version)
    return versions


def _moved(cuts: Indices, edits: Sequence[Edit]) -> Indices:
    """Where the cuts lie after the edits. New text goes to the passage in which its edit starts."""
    spans = [(edit.start, edit.end, len(edit.after)) for edit in edits if edit.op == "replace"]
    starts, ends, lengths = np.array(spans, np.int64).reshape(-1, 3).T
    growth = np.concatenate([[0], np.cumsum(lengths - (ends - starts))])
    earlier = np.searchsorted(starts, cuts)
    # The last cut ends the document, so it also comes after text that is added there.
    earlier[-1] = len(starts)
    return np.maximum(cuts, np.concatenate([[0], ends])[earlier]) + growth[earlier]


# A document and the number of one of its passages; the number after its last stands for its separator.
Place = tuple[int, int]


class Patch(NamedTuple):
    """What an arm has in place of a block or, where `copy` is over 0, in addition to it."""

    block: int
    copy: int
    tokens: list[int]
    # How many tokens were dropped, replaced or added.
    differing: int


@dataclass(frozen=True)
class Packer:
    """Blocks hold whole passages, so an edit changes its own block and moves no other."""

    encode: Encode
    room: int
    # Ends every document.
    separator: Sequence[int]
    # Whether each document starts a block, so that its blocks don't depend on which others are packed.
    apart: bool = False

    def pack(
        self,
        batch: Batch,
        docs: Sequence[int],
        ledgers: Mapping[str, Sequence[Change]],
        repeats: Mapping[str, Indices] | None = None,
    ) -> tuple[list[list[int]], dict[str, list[Patch]]]:
        """The tokens of the blocks that `docs` fill, and each ledger's patches to them.

        `repeats` says, for a ledger with weights, how often each document is read.
        """
        passages = cut_passages({doc: batch.text(doc) for doc in docs}, self.encode, self.room)
        tokens = {doc: [*(p.tokens for p in own), list(self.separator)] for doc, own in passages.items()}
        blocks = self._fill(tokens)
        block_of = {place: block for block, places in enumerate(blocks) for place in places}
        openers = {places[0] for places in blocks}
        patches = {}
        for name, changes in ledgers.items():
            replaced: dict[tuple[int, int], dict[Place, list[int]]] = defaultdict(dict)
            times = (repeats or {}).get(name)
            for copy, place, new in self._replacements(batch, passages, openers, changes, times):
                replaced[block_of[place], copy][place] = new
            made = (_patch(*slot, blocks[slot[0]], tokens, new) for slot, new in sorted(replaced.items()))
            patches[name] = [patch for patch in made if patch]
        return [list(chain.from_iterable(tokens[doc][i] for doc, i in places)) for places in blocks], patches

    def filled(self, documents: Iterable[list[list[int]]]) -> list[list[int]]:
        """The blocks that those documents fill. Each is given as the tokens of its passages."""
        tokens = {doc: [*own, list(self.separator)] for doc, own in enumerate(documents)}
        return [list(chain.from_iterable(tokens[doc][i] for doc, i in own)) for own in self._fill(tokens)]

    def _fill(self, tokens: Mapping[int, list[list[int]]]) -> list[list[Place]]:
        blocks: list[list[Place]] = []
        free = -1
        for doc, own in tokens.items():
            for number, passage in enumerate(own):
                if len(passage) > free or (self.apart and not number):
                    blocks.append([])
                    free = self.room
                blocks[-1].append((doc, number))
                free -= len(passage)
        return blocks

    def _replacements(
        self,
        batch: Batch,
        passages: Mapping[int, list[Passage]],
        openers: set[Place],
        changes: Sequence[Change],
        repeats: Indices | None,
    ) -> Iterator[tuple[int, Place, list[int]]]:
        """The tokens of each passage that the changes altered, and of every passage of a copy."""
        originals = {
            doc: Version(batch.text(doc), np.array([*(p.start for p in passages[doc]), len(batch.text(doc))]))
            for doc in edited_documents(batch, changes, repeats) & passages.keys()
        }
        rewritten: dict[tuple[int, Place], str] = {}
        for doc, versions in follow(originals, changes).items():
            own = passages[doc]
            versions *= 1 if repeats is None else int(repeats[doc])
            if not versions:
                yield from ((0, (doc, number), []) for number in range(len(own) + 1))
            for copy, version in enumerate(versions):
                for number, (passage, wording) in enumerate(zip(own, version.wordings(), strict=True)):
                    if (doc, number) in openers:
                        # A sentence dropped from the block before must not change this one's first token.
                        wording = wording._replace(lead=passage.wording.lead)
                    if wording.text != passage.wording.text:
                        rewritten[copy, (doc, number)] = wording.text
                    elif copy:
                        yield copy, (doc, number), passage.tokens
                if copy:
                    yield copy, (doc, len(own)), list(self.separator)
        for (copy, place), tokens in zip(rewritten, self.encode(list(rewritten.values())), strict=True):
            yield copy, place, tokens


def _patch(
    block: int,
    copy: int,
    places: list[Place],
    tokens: Mapping[int, list[list[int]]],
    replaced: Mapping[Place, list[int]],
) -> Patch | None:
    """None where the edits left the tokens as they were, as a change of case does for an uncased model."""
    before = [[] if copy else tokens[doc][number] for doc, number in places]
    after = [replaced.get(place, old) for place, old in zip(places, before, strict=True)]
    differing = sum(tokens_differing(old, new) for old, new in zip(before, after, strict=True) if old != new)
    return Patch(block, copy, list(chain.from_iterable(after)), differing) if differing else None


def tokens_differing(old: list[int], new: list[int]) -> int:
    shared = (Counter(old) & Counter(new)).total()
    # Tokens that only changed places still count for one.
    return max(1, len(old) - shared, len(new) - shared)
