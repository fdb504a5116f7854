"""Packs one batch into the control's blocks, and finds the blocks that each ledger changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from curate.study.data.passages import Encode, Passage, Version, cut_passages, edited_documents, follow
from curate.text.batch import Batch
from curate.text.change import Change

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

    def pack(
        self, batch: Batch, docs: Sequence[int], ledgers: Mapping[str, Sequence[Change]]
    ) -> tuple[list[list[int]], dict[str, list[Patch]]]:
        """The tokens of the blocks that `docs` fill, and each ledger's patches to them."""
        passages = cut_passages({doc: batch.text(doc) for doc in docs}, self.encode, self.room)
        tokens = {doc: [*(p.tokens for p in own), list(self.separator)] for doc, own in passages.items()}
        blocks = self._fill(tokens)
        block_of = {place: block for block, places in enumerate(blocks) for place in places}
        openers = {places[0] for places in blocks}
        patches = {}
        for name, changes in ledgers.items():
            replaced: dict[tuple[int, int], dict[Place, list[int]]] = defaultdict(dict)
            for copy, place, new in self._replacements(batch, passages, openers, changes):
                replaced[block_of[place], copy][place] = new
            made = (_patch(*slot, blocks[slot[0]], tokens, new) for slot, new in sorted(replaced.items()))
            patches[name] = [patch for patch in made if patch]
        return [list(chain.from_iterable(tokens[doc][i] for doc, i in places)) for places in blocks], patches

    def _fill(self, tokens: Mapping[int, list[list[int]]]) -> list[list[Place]]:
        blocks: list[list[Place]] = []
        free = -1
        for doc, own in tokens.items():
            for number, passage in enumerate(own):
                if len(passage) > free:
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
    ) -> Iterator[tuple[int, Place, list[int]]]:
        """The tokens of each passage that the changes altered, and of every passage of a copy."""
        originals = {
            doc: Version(batch.text(doc), np.array([*(p.start for p in passages[doc]), len(batch.text(doc))]))
            for doc in edited_documents(batch, changes) & passages.keys()
        }
        rewritten: dict[tuple[int, Place], str] = {}
        for doc, versions in follow(originals, changes).items():
            own = passages[doc]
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
    differing = sum(_differing(old, new) for old, new in zip(before, after, strict=True) if old != new)
    return Patch(block, copy, list(chain.from_iterable(after)), differing) if differing else None


def _differing(old: list[int], new: list[int]) -> int:
    shared = (Counter(old) & Counter(new)).total()
    # Tokens that only changed places still count for one.
    return max(1, len(old) - shared, len(new) - shared)
