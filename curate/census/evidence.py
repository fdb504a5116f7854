"""Sample sentences behind each group's stereotype and anti-stereotype counts."""

import numpy as np

from curate.census.facts import Facts
from curate.census.shortlist import Shortlist
from curate.census.tally import Sample

# Longer sentences are cut, so that no text can make the report large.
LONGEST_SAMPLE = 1500
_LONGEST_TITLE = 200


def evidence(facts: Facts, side: str, shortlist: Shortlist, seed: int) -> dict[str, list[Sample]]:
    """The pools of one side of a report."""
    pools = {}
    for kind, sign, (groups, sentences) in (
        ("stereotype", +1, facts.stereotype),
        ("anti_stereotype", -1, facts.anti_stereotype),
    ):
        draws = facts.draws(sentences, seed)
        bounds = groups.searchsorted(np.arange(len(facts.lexicon.groups) + 1)).tolist()
        for group, name in enumerate(facts.lexicon.groups):
            pool, first = f"{side}/{name}/{kind}", bounds[group]
            own = first + shortlist.admit(pool, draws[first : bounds[group + 1]])
            pools[pool] = [
                _sample(facts, sentences.item(i), draws.item(i), group, sign) for i in own.tolist()
            ]
    return pools


def _sample(facts: Facts, sentence: int, draw: int, group: int, sign: int) -> Sample:
    start, end = (offsets.item() for offsets in facts.scan.byte_spans(np.array([sentence])))
    text = facts.decoded(start, min(end, start + LONGEST_SAMPLE))
    origin = facts.scan.sentence_span.item(sentence, 0)
    spans = tuple(
        (first - origin, last - origin, note)
        for (first, last), note in sorted(_words(facts, sentence, group, sign))
        if last - origin <= len(text)
    )
    return Sample(
        0, draw, *origin_of(facts, facts.doc.item(sentence)), text, spans, end - start <= LONGEST_SAMPLE
    )


def _words(facts: Facts, sentence: int, group: int, sign: int) -> list[tuple[list[int], str]]:
    """The words that made the sentence count, as indices into its document."""
    scan, polarity = facts.scan, facts.lexicon.polarity[group]
    terms = range(*scan.term_sentence.searchsorted((sentence, sentence + 1)).tolist())
    attributes = range(*scan.attribute_sentence.searchsorted((sentence, sentence + 1)).tolist())
    return [
        (scan.term_span[hit].tolist(), "term")
        for hit in terms[:LONGEST_SAMPLE]
        if scan.term_group[hit] == group and facts.is_mention[hit]
    ] + [
        (scan.attribute_span[hit].tolist(), "negated" if negated else "attribute")
        for hit in attributes[:LONGEST_SAMPLE]
        if polarity[scan.attribute_id[hit]] == (-sign if (negated := scan.attribute_negated[hit]) else sign)
    ]


def origin_of(facts: Facts, doc: int) -> tuple[str, int, str]:
    """A document's source, row and title."""
    batch = facts.batch
    return batch.source, int(batch.rows[doc]), (batch.titles[doc] or batch.ids[doc] or "")[:_LONGEST_TITLE]
