"""Passages: sentences, or parts of long ones, cut on the original text and followed through its edits."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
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


def edited_documents(batch: Batch, changes: Sequence[Change]) -> set[int]:
    """The documents of `batch` that any step touched."""
    edited: set[int] = set()
    ancestor = np.arange(len(batch))
    for change in changes:
        edited.update(ancestor[[edit.doc for edit in change.outcome.edits]].tolist())
        ancestor = ancestor[change.origin]
    return edited


def follow(originals: dict[int, Version], changes: Sequence[Change]) -> dict[int, list[Version]]:
    """What became of each document: nothing if it was dropped, else itself and then any copies."""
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
