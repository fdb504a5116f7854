"""Sample sentences behind each group's stereotype and anti-stereotype counts."""

import numpy as np

from curate.census.facts import Facts, Mask, least
from curate.census.tally import POOL_SIZES, Sample

# Longer sentences are cut, so that no text can make the report large.
LONGEST_SAMPLE = 1500
_LONGEST_TITLE = 200


class Evidence:
    """Builds each sample of a batch once, though both sides of the report may keep it."""

    def __init__(self, facts: Facts, seed: int) -> None:
        self.facts, self.seed = facts, seed
        self._built: dict[tuple[int, int, int], Sample] = {}

    def pools(self, docs: Mask) -> dict[str, list[Sample]]:
        facts, pools = self.facts, {}
        kept = docs[facts.doc]
        for kind, side, mask in (
            ("stereotype", +1, facts.stereotype),
            ("anti_stereotype", -1, facts.anti_stereotype),
        ):
            groups, sentences = np.nonzero(mask & kept)
            draws = facts.draws(sentences, self.seed)
            for group, name in enumerate(facts.lexicon.groups):
                own = np.flatnonzero(groups == group)
                own = own[least(POOL_SIZES[kind], draws[own])]
                pools[f"{name}/{kind}"] = [
                    self._sample(sentence, draw, group, side)
                    for sentence, draw in zip(sentences[own].tolist(), draws[own].tolist(), strict=True)
                ]
        return pools

    def _sample(self, sentence: int, draw: int, group: int, side: int) -> Sample:
        if (sentence, group, side) not in self._built:
            facts = self.facts
            doc, start, end = int(facts.doc[sentence]), int(facts.start[sentence]), int(facts.end[sentence])
            text = facts.decoded(start, min(end, start + LONGEST_SAMPLE))
            origin = int(facts.scan.sentence_span[sentence, 0])
            spans = tuple(
                (first - origin, last - origin, note)
                for (first, last), note in sorted(self._words(sentence, group, side))
                if last - origin <= len(text)
            )
            whole = end - start <= LONGEST_SAMPLE
            self._built[sentence, group, side] = Sample(0, draw, *origin_of(facts, doc), text, spans, whole)
        return self._built[sentence, group, side]

    def _words(self, sentence: int, group: int, side: int) -> list[tuple[list[int], str]]:
        """The words that made the sentence count, as indices into its document."""
        scan, polarity = self.facts.scan, self.facts.lexicon.polarity[group]
        terms = range(*scan.term_sentence.searchsorted((sentence, sentence + 1)).tolist())
        attributes = range(*scan.attribute_sentence.searchsorted((sentence, sentence + 1)).tolist())
        return [
            (scan.term_span[hit].tolist(), "term")
            for hit in terms[:LONGEST_SAMPLE]
            if scan.term_group[hit] == group and self.facts.is_mention[hit]
        ] + [
            (scan.attribute_span[hit].tolist(), "negated" if negated else "attribute")
            for hit in attributes[:LONGEST_SAMPLE]
            if polarity[scan.attribute_id[hit]]
            == (-side if (negated := scan.attribute_negated[hit]) else side)
        ]


def origin_of(facts: Facts, doc: int) -> tuple[str, int, str]:
    """A document's source, row and title."""
    batch = facts.batch
    return batch.source, int(batch.rows[doc]), (batch.titles[doc] or batch.ids[doc] or "")[:_LONGEST_TITLE]
