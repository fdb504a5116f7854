"""The words, listed or not, whose tie to each group moved most or, in a profile, is strongest."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from curate.census.facts import Facts
from curate.census.statistics import FALSE_ALARMS, WEAK_UNDER, pmi, rate_p_value
from curate.census.word_counts import WordCounter, sentence_samples, vocabulary_of, words_in
from curate.compare.passes import Passes
from curate.report.model import Report, SideName, Vocabulary, Word, WordAfter, side_names
from curate.text.batch import Batch, Indices
from curate.text.change import Change, provenance
from curate.text.lexicon.groups import Lexicon

WORDS_SHOWN = 25

# Exact tests are slow, so only this many of a group's words get one, chosen by a normal approximation.
_SHORTLIST = 1500
_NEAR_MISS_P = 0.001
# A common word can move beyond noise by less than anyone would care.
_LEAST_BITS = 0.15


# For each side, the sentences that hold each word: a row for each group, and a last row for all sentences.
WordCounts = dict[SideName, Indices]


def _words_of(
    report: Report, row: int, words: Sequence[str], counts: WordCounts, listed: set[str]
) -> list[Word]:
    """For the group in that row. Words beyond noise come first, by the size of their shift; then near misses."""
    group, corpus = list(report["groups"].values())[row], report["corpus"]
    together, overall, sentences = counts["before"][row], counts["before"][-1], group["before"]["sentences"]
    if group["after"] and group["shift"]:
        whole, part = (together, sentences), (counts["after"][row], group["after"]["sentences"])
        arrived = group["shift"]["arrived"]
        tested = np.maximum(together, part[0]) >= WEAK_UNDER
    else:
        # A profile tests the group's sentences as a random part of the corpus.
        whole, part, arrived = (overall, corpus["before"]["sentences"]), (together, sentences), 0
        tested = (together >= WEAK_UNDER) & (together * float(whole[1]) > overall * float(sentences))
    if not whole[1] or not part[1]:
        return []
    surprise = np.abs(part[0] / part[1] - whole[0] / whole[1]) / np.sqrt(whole[0] + part[0] + 1.0) * tested
    alpha = FALSE_ALARMS / max(1, int(tested.sum()) * len(report["groups"]))
    found = []
    for word in np.argsort(-surprise, kind="stable")[: min(_SHORTLIST, np.count_nonzero(surprise))].tolist():
        p = rate_p_value(int(whole[0][word]), whole[1], int(part[0][word]), part[1], arrived)
        # Half a sentence keeps the shift of a word that vanished finite.
        bits = math.log2((part[0][word] + 0.5) / (whole[0][word] * part[1] / whole[1] + 0.5))
        if p < max(alpha, _NEAR_MISS_P) and abs(bits) >= _LEAST_BITS:
            found.append(((False, -abs(bits)) if p < alpha else (True, p), word, p))

    def afterwards(word: int) -> WordAfter:
        if not group["after"] or not corpus["after"]:
            return {}
        own, everywhere = counts["after"][[row, -1], word].tolist()
        bits = pmi(own, group["after"]["sentences"], everywhere, corpus["after"]["sentences"])
        return {"sentences_after": own, "pmi_after": bits}

    return [
        {
            "word": words[word],
            "in_lexicon": words[word] in listed,
            "sentences_before": int(together[word]),
            "pmi_before": pmi(
                int(together[word]), sentences, int(overall[word]), corpus["before"]["sentences"]
            ),
            **afterwards(word),
            "p": p,
            "real": p < alpha,
        }
        for _, word, p in sorted(found)[:WORDS_SHOWN]
    ]


def open_vocabulary(passes: Passes, report: Report) -> Vocabulary:
    lexicon = passes.lexicon
    sample = partial(_sampler, passes.seed)
    found = vocabulary_of(passes.over_first(sample, "Sampling words"))
    found |= vocabulary_of(passes.over_second(sample, "Sampling words"))
    # A group's own terms are tied to it by definition.
    terms = (
        form for group in lexicon.groups.values() for term in group.terms for form in term.forms.values()
    )
    words = sorted(found - {term.lower() for term in terms})

    count = partial(_counter, words)
    totals = {side: np.zeros((len(lexicon.groups) + 1, len(words)), np.int64) for side in side_names(report)}
    second: Iterator[WordCounts] = (
        {"after": counts["before"]} for counts in passes.over_second(count, "Counting words")
    )
    for sides in chain(passes.over_first(count, "Counting words"), second):
        for side, more in sides.items():
            totals[side] += more
    for row, group in enumerate(lexicon.groups.values()):
        # So are the parts of its longer terms, which other groups may still be tied to.
        parts = set(words_in([form for term in group.terms for form in term.forms.values()]))
        for counts in totals.values():
            counts[row, [place for place, word in enumerate(words) if word in parts]] = 0
    listed = {word.lower() for attribute in lexicon.attributes for word in attribute.words}
    return {
        "heading": "Words most tied to the group"
        if report["kind"] == "profile"
        else "Words whose tie moved most",
        "words": len(words),
        "groups": {
            name: _words_of(report, row, words, totals, listed) for row, name in enumerate(report["groups"])
        },
    }


def _sampler(seed: int, lexicon: Lexicon) -> Callable[[Batch, list[Change]], list[pa.Table]]:
    return lambda batch, changes: sentence_samples(Facts(batch, lexicon), seed)


def _counter(words: Sequence[str], lexicon: Lexicon) -> Callable[[Batch, list[Change]], WordCounts]:
    vocabulary = pa.array(words, pa.large_string())

    def count(batch: Batch, changes: list[Change]) -> WordCounts:
        before = WordCounter(Facts(batch, lexicon), vocabulary)
        counts: WordCounts = {"before": before.counts(np.ones(len(batch), bool))}
        if changes:
            origin, is_new = provenance(changes)
            new = changes[-1].after.take(np.flatnonzero(is_new))
            counts["after"] = before.counts(np.isin(np.arange(len(batch)), origin[~is_new]))
            counts["after"] += WordCounter(Facts(new, lexicon), vocabulary).counts(np.ones(len(new), bool))
        return counts

    return count
