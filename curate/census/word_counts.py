"""Counts of any word beside each group, in bounded memory.

A first pass keeps a bounded random sample of each group's sentences, whose commonest words become the
vocabulary. A second pass counts those words exactly.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.base.numbers import distinct
from curate.census.facts import Facts, Mask
from curate.census.samples import LONGEST_SAMPLE, least
from curate.text.batch import Indices, cut_at

SAMPLED_SENTENCES = 20_000
WORDS_PER_GROUP = 15_000

_SAMPLE_SCHEMA = pa.schema({"draw": pa.int64(), "text": pa.large_string()})
_SHORTEST_WORD, _LONGEST_WORD = 2, 40


def sentence_samples(facts: Facts, seed: int) -> list[pa.Table]:
    """For each group, this batch's candidates for the sample."""
    sentences, samples = _sentences(facts), []
    for mentions in facts.mentions:
        own = np.flatnonzero(mentions)
        draws = facts.draws(own, seed)
        kept = least(SAMPLED_SENTENCES, draws)
        texts = pc.utf8_slice_codeunits(sentences.take(own[kept]), 0, LONGEST_SAMPLE)
        samples.append(pa.table([draws[kept], texts], schema=_SAMPLE_SCHEMA))
    return samples


def vocabulary_of(batches: Iterable[list[pa.Table]]) -> set[str]:
    """The commonest words of each group's sample, once all batches' candidates are merged."""
    samples: dict[int, pa.Table] = {}
    for candidates in batches:
        for group, more in enumerate(candidates):
            merged = pa.concat_tables([samples[group], more]) if group in samples else more
            samples[group] = _smallest(merged) if len(merged) > 2 * SAMPLED_SENTENCES else merged
    return {word for sample in samples.values() for word in _commonest(_smallest(sample)["text"])}


def _smallest(sample: pa.Table) -> pa.Table:
    return sample.take(least(SAMPLED_SENTENCES, sample["draw"].to_numpy()))


def _commonest(texts: pa.ChunkedArray) -> list[str]:
    words = pc.list_flatten(_words(texts))
    lengths = pc.utf8_length(words).to_numpy()
    counted = pc.value_counts(words.filter((lengths >= _SHORTEST_WORD) & (lengths <= _LONGEST_WORD)))
    ranked = pa.Table.from_struct_array(counted).sort_by([("counts", "descending"), ("values", "ascending")])
    return list(ranked["values"][:WORDS_PER_GROUP].to_pylist())


class WordCounter:
    """Finds a vocabulary's words in a batch."""

    def __init__(self, facts: Facts, vocabulary: pa.Array) -> None:
        self.facts, self.size = facts, len(vocabulary)
        words = _words(_sentences(facts))
        ids = pc.index_in(pc.list_flatten(words), vocabulary).fill_null(-1).to_numpy()
        sentences = pc.list_parent_indices(words).to_numpy()
        pairs = distinct(sentences[ids >= 0] * max(self.size, 1) + ids[ids >= 0])
        self.sentence, self.word = np.divmod(pairs, max(self.size, 1))

    def counts(self, docs: Mask) -> Indices:
        """The chosen documents' sentences that hold each word: a row for each group, then one for all."""
        kept = docs[self.facts.doc]
        chosen = [*(self.facts.mentions & kept), kept]
        return np.stack([np.bincount(self.word[mask[self.sentence]], minlength=self.size) for mask in chosen])


def words_in(texts: list[str]) -> list[str]:
    return list(pc.list_flatten(_words(pa.array(texts, pa.large_string()))).to_pylist())


def _sentences(facts: Facts) -> pa.Array:
    """Each sentence with the white space after it, as a view of the batch."""
    data, (starts, _) = facts.batch.utf8.data, facts.scan.byte_spans(np.arange(len(facts)))
    return cut_at(data, np.append(starts, len(data)))


def _words(texts: "pa.Array | pa.ChunkedArray") -> pa.Array:
    return pc.split_pattern_regex(pc.utf8_lower(texts), r"[^\pL\pM]+")
