"""Drop the sentences that overlap a benchmark."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.base.traits import Traits
from curate.methods.method import Option
from curate.methods.shingles import WORD, Hashes, runs_up_to, shingles, word_hashes
from curate.text.batch import Batch, Sentence
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.scan.sentences import split

# A passage of fewer words turns up inside unrelated sentences by chance, so it counts only as a whole sentence.
_SHORTEST_INSIDE = 6
_SHORTEST_ALONE = 3
_FILTER_SHIFT = np.uint64(64 - 23)
# Spares the splitter the many texts that are one sentence.
_INNER_END = re.compile(r"[.!?]\S*\s+\S|\n")


class Decontaminate:
    """A sentence goes if it shares --ngram words in a row with one of the texts, or repeats a shorter text."""

    traits = Traits(action="Removing benchmark overlap")

    def __init__(
        self,
        texts: Sequence[str],
        *,
        ngram: Annotated[int, Option("How many words in a row make an overlap.", "N")] = 8,
    ) -> None:
        if not isinstance(ngram, int) or ngram < _SHORTEST_ALONE:
            raise CurateError(
                f"--ngram can't be {ngram}. Give a whole number of words, {_SHORTEST_ALONE} or more."
            )
        self._ngram, self._count = ngram, len(texts)
        known = [shingles(words, ngram) for text in texts for words in self._passages(text)]
        if not known:
            raise CurateError(
                f"There is no text of {_SHORTEST_ALONE} words or more to decontaminate against. Check the files."
            )
        self._known = np.unique(np.concatenate(known))
        # Most runs are turned away by one look-up here, which is far cheaper than a search.
        self._filter = np.zeros(1 << 23, bool)
        self._filter[self._known >> _FILTER_SHIFT] = True

    def edits(self, batch: Batch) -> Outcome:
        words = [word_hashes(batch.text(doc)) for doc in range(len(batch))]
        ends = np.cumsum([len(own) for own in words])
        found: dict[int, list[tuple[int, int]]] = {}
        for start, length in self._matches(np.concatenate(words)) if words else ():
            doc = int(np.searchsorted(ends, start, "right"))
            if start + length <= ends[doc]:
                found.setdefault(doc, []).append((start - int(ends[doc]) + len(words[doc]), length))
        return Outcome(
            [edit for doc, runs in found.items() for edit in self._drops(doc, batch.text(doc), runs)]
        )

    def describe(self) -> dict[str, object]:
        fingerprint = hashlib.sha256(self._known.tobytes()).hexdigest()[:16]
        return {"ngram": self._ngram, "texts": self._count, "fingerprint": fingerprint}

    def _passages(self, text: str) -> Iterator[Hashes]:
        """The text, and any of its sentences that is too short to hold a full run."""
        whole = word_hashes(text)
        if len(whole) < _SHORTEST_ALONE:
            return
        yield whole
        for start, end in split(text, prose_only=False) if _INNER_END.search(text) else ():
            if _SHORTEST_ALONE <= len(words := word_hashes(text[start:end])) < self._ngram:
                yield words

    def _matches(self, words: Hashes) -> Iterator[tuple[int, int]]:
        """The first word and the length of each known run."""
        for length, runs in enumerate(runs_up_to(words, self._ngram), 1):
            if length >= _SHORTEST_ALONE:
                starts = np.flatnonzero(self._filter[runs >> _FILTER_SHIFT])
                nearest = np.searchsorted(self._known, runs[starts]) % len(self._known)
                for start in starts[self._known[nearest] == runs[starts]].tolist():
                    yield start, length

    def _drops(self, doc: int, text: str, runs: list[tuple[int, int]]) -> Iterator[Edit]:
        spans = split(text)
        word_starts = [word.start() for word in WORD.finditer(text)]
        sentence_of = np.searchsorted([start for start, _ in spans], word_starts, "right") - 1
        # Code and markup are in no sentence.
        sentence_of[np.array([*(end for _, end in spans), 0])[sentence_of] <= word_starts] = -1
        reasons: dict[int, str] = {}
        for start, length in runs:
            if length >= min(_SHORTEST_INSIDE, self._ngram) or _is_whole(sentence_of, start, start + length):
                reason = f"shares {length} words" if length == self._ngram else "repeats a short text"
                reasons |= dict.fromkeys(sentence_of[start : start + length].tolist(), reason)
        reasons.pop(-1, None)
        for sentence, reason in sorted(reasons.items()):
            yield Edit.drop(Sentence(doc, *spans[sentence], text), reason)


def _is_whole(sentence_of: NDArray[np.intp], start: int, stop: int) -> bool:
    """Whether these words begin a sentence and end one."""
    begins = start == 0 or sentence_of[start - 1] != sentence_of[start]
    return bool(begins and (stop == len(sentence_of) or sentence_of[stop] != sentence_of[stop - 1]))
