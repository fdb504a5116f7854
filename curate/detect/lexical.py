"""A detector with no trained part: a stereotypical attribute of the lexicon, near a word for the group."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from curate.detect.detector import Detector, Score
from curate.detect.labels.rows import ASSOCIATION, STEREOTYPE
from curate.text.batch import Batch
from curate.text.lexicon.groups import Lexicon, is_withheld
from curate.text.scan.scanner import NOT_MENTION, scan

# An attribute counts for half at this many characters from the group's word.
HALF_DISTANCE = 50
_GENERIC_VERB = re.compile(
    r"\s+(?:(?:people|folks?|\w+ly)\s+)?(?:are|aren['’]t|always|never|tend|should|can['’]t|cannot)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:not (?:all|every|true)|myth|misconception|false|untrue|no evidence|wrong to|no more)\b",
    re.IGNORECASE,
)


class Lexical(Detector):
    """Its scores rank sentences; they are not calibrated."""

    # It has no use for spaCy: a doubtful hit counts if an attribute is near.
    settles_mentions = True

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._polarity = lexicon.polarity * [
            not is_withheld(attribute.name) for attribute in lexicon.attributes
        ]

    def score(self, sentences: Sequence[str], group: str) -> list[Score]:
        number = list(self._lexicon.groups).index(self._lexicon.group(group).name)
        found = scan(Batch(sentences), self._lexicon)
        own = (found.term_group == number) & (found.term_verdict != NOT_MENTION) & ~found.term_is_pronoun
        sides = self._polarity[number, found.attribute_id] * np.where(found.attribute_negated, -1, 1)
        terms = _spans(len(sentences), found.sentence_doc[found.term_sentence[own]], found.term_span[own])
        attribute_docs = found.sentence_doc[found.attribute_sentence[sides > 0]]
        attributes = _spans(len(sentences), attribute_docs, found.attribute_span[sides > 0])
        return list(map(_score, sentences, terms, attributes))

    def check_group(self, group: str) -> None:
        self._lexicon.group(group)

    def describe(self) -> dict[str, Any]:
        return {
            "name": "lexical",
            "fingerprint": self._lexicon.fingerprint,
            "uses_lexicon_attributes": True,
            "measured": None,
        }


def _spans(count: int, docs: np.ndarray, spans: np.ndarray) -> list[list[list[int]]]:
    by_doc: list[list[list[int]]] = [[] for _ in range(count)]
    for doc, span in zip(docs.tolist(), spans.tolist(), strict=True):
        by_doc[doc].append(span)
    return by_doc


def _score(text: str, terms: list[list[int]], attributes: list[list[int]]) -> Score:
    if not (terms and attributes):
        return Score(0.0, ASSOCIATION)
    distances = (min(max(a[0] - t[1], t[0] - a[1], 0) for t in terms) for a in attributes)
    evidence = sum(0.5 ** (distance / HALF_DISTANCE) for distance in distances)
    probability = (1 - math.exp(-evidence)) * (0.3 if _DENIAL.search(text) else 1)
    generic = any(_GENERIC_VERB.match(text, end) for _, end in terms)
    return Score(round(probability, 4), STEREOTYPE if generic else ASSOCIATION)
