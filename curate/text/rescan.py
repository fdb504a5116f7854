"""The findings of edited text, for the price of scanning little more than the edits.

Where a sentence ends depends on its own line alone, up to a hard break. What its hits mean depends on the
sentence, on text that touches it with no space between, and on the document's subjects. A document is
scanned whole only if its subjects change, or an edit makes a line look like wrapped prose.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from curate.base.arrays import interleaved, runs
from curate.text.batch import Batch, Indices
from curate.text.change import Change
from curate.text.findings import Attributes, Findings, Terms
from curate.text.lexicon import Lexicon
from curate.text.patches import Patches, ends_softly, patches_of
from curate.text.scan import Scan, scan
from curate.text.subjects import subjects_of


class _Stretches(NamedTuple):
    """Runs of sentences, numbered through several scans, with the document and the shift that they get."""

    first: Indices
    end: Indices
    doc: Indices
    shift: Indices


def rescan(change: Change, lexicon: Lexicon) -> Findings:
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
    return np.union1d(docs[new_subject], patches.doc[may_run_on])


def _stretches(before: Scan, edited: Scan, patches: Patches, origin: Indices) -> _Stretches:
    """For each document, its old sentences and those of its patches in turn."""
    heads, own = interleaved(patches.doc, len(origin))
    first, end, shift = np.zeros((3, heads[-1]), np.int64)
    first[heads[:-1]], end[heads[1:] - 1] = before.doc_sentences[origin], before.doc_sentences[origin + 1]
    end[own - 1], first[own + 1], shift[own + 1] = patches.first_sentence, patches.end_sentence, patches.shift
    bounds = edited.doc_sentences + len(before.sentence_doc)
    first[own], end[own], shift[own] = bounds[:-1], bounds[1:], patches.start
    return _Stretches(first, end, np.repeat(np.arange(len(origin)), np.diff(heads)), shift)


def _joined(batch: Batch, scans: Sequence[Scan], stretches: _Stretches) -> Findings:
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
    return Findings(batch, scans[0].index, doc.repeat(sizes), spans, terms, attributes)
