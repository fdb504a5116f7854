"""The stretches of edited text whose sentences and hits can't be taken from the scan of the old text."""

from typing import NamedTuple

import numpy as np

from curate.base.arrays import runs
from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.characters import SEPARATOR, Characters, Mask
from curate.text.scan import Scan
from curate.text.sentences import boundaries
from curate.text.words import Words


class Patches(NamedTuple):
    # Their document and their span in it, after the change.
    doc: Indices
    start: Indices
    end: Indices
    # How far the text that follows them has moved.
    shift: Indices
    # The sentences that they held before.
    first_sentence: Indices
    end_sentence: Indices

    def texts(self, after: Batch) -> Batch:
        return Batch(after.slices(self.doc, self.start, self.end))

    def only(self, which: Mask) -> "Patches":
        return Patches(*(column[which] for column in self))


def patches_of(change: Change, before: Scan) -> Patches:
    """Each edited line, or just its gaps where it only lost sentences."""
    edits, breaks = change.splices, before.hard_breaks
    origins, limits = before.doc_starts[edits.doc], before.doc_starts[edits.doc + 1] - len(SEPARATOR)
    starts, ends = origins + edits.start, origins + edits.end
    line_starts = breaks[breaks.searchsorted(starts) - 1] + 1
    line_ends = np.minimum(breaks[breaks.searchsorted(ends)], limits)
    opens_line = line_starts > np.append(-1, line_ends[:-1])
    lines, line = _patches(change, before, line_starts, line_ends, opens_line), np.cumsum(opens_line) - 1

    drops = (edits.added == 0) & ~_splits_sentence(before, starts) & ~_splits_sentence(before, ends)
    intact = np.bincount(line[~drops], minlength=len(lines.doc)) == 0
    # What is invisible may join or part the sentences beside a gap.
    unseen = before.invisible
    intact[line[unseen.searchsorted(line_starts) < unseen.searchsorted(line_ends)]] = False
    if not intact.any():
        return lines
    gaps = _patches(change, before, starts, ends, np.ones(len(starts), np.bool_))
    intact[intact] = _split_as_before(change.after, before, lines.only(intact), gaps.only(intact[line]))
    alone = intact[line]
    starts, ends = np.where(alone, starts, line_starts), np.where(alone, ends, line_ends)
    return _patches(change, before, starts, ends, opens_line | alone)


def ends_softly(doc_starts: Indices, hard_breaks: Indices) -> Mask:
    """By text, whether its last line might run on into a line that followed it."""
    ends = doc_starts[1:] - len(SEPARATOR)
    return hard_breaks[hard_breaks.searchsorted(ends)] != ends


def _patches(change: Change, before: Scan, starts: Indices, ends: Indices, opens: Mask) -> Patches:
    """Each edit lies between its start and end in `before`, and either `opens` a patch or joins the last."""
    edits, first, last = change.splices, np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))
    docs, starts, ends = edits.doc[first], starts[first], ends[last]
    grown = np.append(0, np.cumsum(edits.added - (edits.end - edits.start)))
    elsewhere, origins = grown[edits.doc.searchsorted(docs)], before.doc_starts[docs]
    shift = grown[last + 1] - elsewhere
    return Patches(
        change.origin.searchsorted(docs, "right") - 1,
        starts - origins + grown[first] - elsewhere,
        ends - origins + shift,
        shift,
        before.sentence_starts.searchsorted(starts),
        before.sentence_starts.searchsorted(ends),
    )


def _splits_sentence(before: Scan, positions: Indices) -> Mask:
    return before.sentence_starts.searchsorted(positions) != before.sentence_ends.searchsorted(
        positions, "right"
    )


def _split_as_before(after: Batch, before: Scan, lines: Patches, gaps: Patches) -> Mask:
    """By line, whether its sentences are the old ones that were kept, with white space between all, old and new."""
    characters = Characters(lines.texts(after).utf8)
    starts, ends, hard_breaks = boundaries(characters, Words(characters), before.index.language)
    line = characters.doc_starts.searchsorted(starts, "right") - 1

    sizes = lines.end_sentence - lines.first_sentence
    old, old_line = runs(lines.first_sentence, sizes), np.repeat(np.arange(len(sizes)), sizes)
    old_starts, old_ends = before.sentence_starts[old], before.sentence_ends[old]
    kept = np.ones(len(old), np.bool_)
    kept[old.searchsorted(runs(gaps.first_sentence, gaps.end_sentence - gaps.first_sentence))] = False

    same = np.bincount(line, minlength=len(sizes)) == np.bincount(old_line[kept], minlength=len(sizes))
    # All but white space is as it was, so sentences of the same lengths are the same sentences.
    differs = (ends - starts)[same[line]] != (old_ends - old_starts)[kept & same[old_line]]
    same[line[same[line]][differs]] = False
    same[line[1:][starts[1:] == ends[:-1]]] = False
    same[old_line[1:][old_starts[1:] == old_ends[:-1]]] = False
    return same & ~ends_softly(characters.doc_starts, hard_breaks)
