"""The hits in edited text, for the price of scanning little more than the edits.

Where a sentence ends depends on its own line alone, up to a hard break. What its hits mean depends on the
sentence, on text that touches it with no space between, and on the document's subjects. A document is
scanned whole only if its subjects change, its markup may span lines, or an edit makes a line look like
wrapped prose.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from curate.base.numbers import interleaved, runs
from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.characters import SEPARATOR, Characters, Mask
from curate.text.scan.document_topics import subjects_of
from curate.text.scan.hits import Attributes, Hits, Terms
from curate.text.scan.scanner import Scan, scan
from curate.text.scan.sentences import boundaries
from curate.text.scan.words import Words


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
    # Markup, and what is invisible, may join or part the sentences beside a gap.
    for places in (before.invisible, before.region_edges):
        intact[line[places.searchsorted(line_starts) < places.searchsorted(line_ends)]] = False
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
    return same & ~characters.markup.marked & ~ends_softly(characters.doc_starts, hard_breaks)


class _Stretches(NamedTuple):
    """Runs of sentences, numbered through several scans, with the document and the shift that they get."""

    first: Indices
    end: Indices
    doc: Indices
    shift: Indices


def rescan(change: Change, lexicon: Lexicon) -> Hits:
    """The same as a scan of `change.after` would find."""
    before, after = scan(change.before, lexicon), change.after
    if after is change.before:
        return before
    change.before.free_memory()
    patches = patches_of(change, before)
    edited = Scan(patches.texts(after), before.index, before.subjects[change.origin[patches.doc]])
    scans, stretches = [before, edited], _stretches(before, edited, patches, change.origin)
    if len(docs := _changed_throughout(before, edited, patches, change)):
        scans.append(Scan(after.take(docs), before.index))
        bounds = scans[-1].doc_sentences + len(before.sentence_doc) + len(edited.sentence_doc)
        np.putmask(stretches.end, np.isin(stretches.doc, docs), stretches.first)
        heads = stretches.doc.searchsorted(docs)
        stretches.first[heads], stretches.end[heads] = bounds[:-1], bounds[1:]
    return _joined(after, scans, stretches)


def _changed_throughout(before: Scan, edited: Scan, patches: Patches, change: Change) -> Indices:
    """The documents whose edits may reach beyond their own patches."""
    docs, heads = np.unique(patches.doc, return_index=True)
    origin = change.origin[docs]
    gained = edited.signs.between(edited.doc_sentences[:-1], edited.doc_sentences[1:])
    gained -= before.signs.between(patches.first_sentence, patches.end_sentence)
    sums = before.signs.between(before.doc_sentences[origin], before.doc_sentences[origin + 1])
    new_subject = (subjects_of(sums + np.add.reduceat(gained, heads)) != before.subjects[origin]).any(axis=1)

    is_last = patches.end == np.diff(change.after.utf8.character_offsets)[patches.doc]
    may_run_on = ends_softly(edited.doc_starts, edited.hard_breaks) & ~is_last
    return np.union1d(docs[new_subject | before.reaching[origin]], patches.doc[may_run_on | edited.reaching])


def _stretches(before: Scan, edited: Scan, patches: Patches, origin: Indices) -> _Stretches:
    """For each document, its old sentences and those of its patches in turn."""
    heads, own = interleaved(patches.doc, len(origin))
    first, end, shift = np.zeros((3, heads[-1]), np.int64)
    first[heads[:-1]], end[heads[1:] - 1] = before.doc_sentences[origin], before.doc_sentences[origin + 1]
    end[own - 1], first[own + 1], shift[own + 1] = patches.first_sentence, patches.end_sentence, patches.shift
    bounds = edited.doc_sentences + len(before.sentence_doc)
    first[own], end[own], shift[own] = bounds[:-1], bounds[1:], patches.start
    return _Stretches(first, end, np.repeat(np.arange(len(origin)), np.diff(heads)), shift)


def _joined(batch: Batch, scans: Sequence[Scan], stretches: _Stretches) -> Hits:
    first, end, doc, shift = stretches
    sizes, shifts = end - first, np.stack([shift, shift], axis=1)
    renumbering = np.cumsum(sizes) - end
    earlier = np.cumsum([0, *(len(found.sentence_doc) for found in scans[:-1])])

    def moved(hits: Sequence[Terms | Attributes]) -> list[Any]:
        sentences = np.concatenate([own.sentence + more for own, more in zip(hits, earlier, strict=True)])
        low = sentences.searchsorted(first)
        counts = sentences.searchsorted(end) - low
        which = runs(low, counts)
        spans, *rest = (
            np.concatenate(parts).take(which, axis=0)
            for parts in zip(*(own[1:] for own in hits), strict=True)
        )
        spans += shifts.repeat(counts, axis=0)
        return [sentences.take(which) + renumbering.repeat(counts), spans, *rest]

    spans = np.concatenate([found.sentence_span for found in scans]).take(runs(first, sizes), axis=0)
    spans += shifts.repeat(sizes, axis=0)
    terms = Terms(*moved([found.terms for found in scans]))
    attributes = Attributes(*moved([found.attributes for found in scans]))
    return Hits(batch, scans[0].index, doc.repeat(sizes), spans, terms, attributes)
