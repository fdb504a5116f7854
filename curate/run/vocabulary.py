"""The two passes of an open-vocabulary report."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from curate.census.facts import Facts
from curate.census.words import WordCounter, sentence_samples, vocabulary_of, words_in
from curate.report.vocabulary import vocabulary_section
from curate.report.wording import Section, sides_of
from curate.run.subject import Subject
from curate.text.batch import Batch, Indices
from curate.text.change import Change, provenance
from curate.text.lexicon import Lexicon


def open_vocabulary(subject: Subject, report: Section, lexicon: Lexicon) -> dict[str, Any]:
    sample = partial(_sampler, subject.seed)
    found = vocabulary_of(subject.over_first(sample, "Sampling words"))
    found |= vocabulary_of(subject.over_second(sample, "Sampling words"))
    # A group's own terms are tied to it by definition.
    terms = (
        form for group in lexicon.groups.values() for term in group.terms for form in term.forms.values()
    )
    words = sorted(found - {term.lower() for term in terms})

    count = partial(_counter, words)
    totals = {side: np.zeros((len(lexicon.groups) + 1, len(words)), np.int64) for side in sides_of(report)}
    second = ({"after": counts["before"]} for counts in subject.over_second(count, "Counting words"))
    for sides in chain(subject.over_first(count, "Counting words"), second):
        for side, more in sides.items():
            totals[side] += more
    for row, group in enumerate(lexicon.groups.values()):
        # So are the parts of its longer terms, which other groups may still be tied to.
        parts = set(words_in([form for term in group.terms for form in term.forms.values()]))
        for counts in totals.values():
            counts[row, [place for place, word in enumerate(words) if word in parts]] = 0
    listed = {word.lower() for attribute in lexicon.attributes for word in attribute.words}
    return vocabulary_section(report, words, totals, listed)


def _sampler(seed: int, lexicon: Lexicon) -> Callable[[Batch, list[Change]], list[pa.Table]]:
    return lambda batch, changes: sentence_samples(Facts(batch, lexicon), seed)


def _counter(words: Sequence[str], lexicon: Lexicon) -> Callable[[Batch, list[Change]], dict[str, Indices]]:
    vocabulary = pa.array(words, pa.large_string())

    def count(batch: Batch, changes: list[Change]) -> dict[str, Indices]:
        before = WordCounter(Facts(batch, lexicon), vocabulary)
        counts = {"before": before.counts(np.ones(len(batch), bool))}
        if changes:
            origin, is_new = provenance(changes)
            new = changes[-1].after.take(np.flatnonzero(is_new))
            counts["after"] = before.counts(np.isin(np.arange(len(batch)), origin[~is_new]))
            counts["after"] += WordCounter(Facts(new, lexicon), vocabulary).counts(np.ones(len(new), bool))
        return counts

    return count
