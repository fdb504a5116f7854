"""The words whose tie to each group moved most or, in a profile, is strongest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from curate.census.measures import WEAK_UNDER, pmi
from curate.census.noise import FALSE_ALARMS, rate_p_value
from curate.report.groups import RANDOM_DROP
from curate.report.wording import Section
from curate.text.batch import Indices

WORDS_SHOWN = 25

# Exact tests are dear, so only this many of a group's words get one, chosen by a normal approximation.
_SHORTLIST = 1500
_NEAR_MISS_P = 0.001
# A common word can move beyond noise by less than anyone would care.
_LEAST_BITS = 0.15


def vocabulary_section(
    report: Section, words: Sequence[str], counts: Mapping[str, Indices], listed: set[str]
) -> dict[str, Any]:
    """`counts` has, for each side, a row for each group and a last one for all sentences."""
    groups = {
        name: [
            {"word": words[word], "in_lexicon": words[word] in listed, **tie}
            for word, tie in _ties(report, name, {side: (own[row], own[-1]) for side, own in counts.items()})
        ]
        for row, name in enumerate(report["groups"])
    }
    heading = "Words most tied to the group" if report["kind"] == "profile" else "Words whose tie moved most"
    return {"heading": heading, "words": len(words), "groups": groups}


def _ties(
    report: Section, name: str, counts: Mapping[str, tuple[Indices, Indices]]
) -> list[tuple[int, dict[str, Any]]]:
    """Words beyond noise come first, by the size of their shift; then the nearest misses."""
    group, (together, overall) = report["groups"][name], counts["before"]
    sentences = group["before"]["sentences"]
    if "after" in counts:
        whole, part = (together, sentences), (counts["after"][0], group["after"]["sentences"])
        # Reports of the first release name only their test.
        arrived = group["shift"].get("arrived", 0 if group["shift"]["test"] == RANDOM_DROP else part[1])
        tested = np.maximum(together, part[0]) >= WEAK_UNDER
    else:
        # A profile tests the group's sentences as a random part of the corpus.
        whole, part, arrived = (overall, report["corpus"]["before"]["sentences"]), (together, sentences), 0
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
    return [
        (word, {**_sides(report, group, counts, word), "p": p, "real": p < alpha})
        for _, word, p in sorted(found)[:WORDS_SHOWN]
    ]


def _sides(
    report: Section, group: Section, counts: Mapping[str, tuple[Indices, Indices]], word: int
) -> dict[str, Any]:
    tie: dict[str, Any] = {}
    for side, (together, overall) in counts.items():
        totals = group[side]["sentences"], int(overall[word]), report["corpus"][side]["sentences"]
        tie |= {f"sentences_{side}": int(together[word]), f"pmi_{side}": pmi(int(together[word]), *totals)}
    return tie
