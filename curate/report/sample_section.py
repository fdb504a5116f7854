"""Samples as report.json shows them: text cut into pieces, so that no reader has to count offsets."""

from collections.abc import Iterator
from typing import Any

from curate.census.tally import Sample, Tally

EDIT_POOLS = ("random", "surest", "doubtful")


def shown_sentence(sample: Sample) -> dict[str, Any]:
    """A counted sentence. Each piece is [text, "term" | "attribute" | "negated" | None]."""
    return {**_origin(sample), "text": sample.text, "pieces": list(_pieces(sample))}


def shown_edits(tally: Tally, step: str) -> list[dict[str, Any]]:
    """A step's sampled edits, with their places in the pools. A piece is [text, replacement | None]."""
    places: dict[Sample, dict[str, int]] = {}
    for pool in EDIT_POOLS:
        for place, sample in enumerate(tally.samples.get(f"steps/{step}/{pool}", ())):
            places.setdefault(sample._replace(rank=0), {})[pool] = place
    return [
        {
            **_origin(sample),
            "text": sample.text,
            "pieces": list(_pieces(sample)),
            "lead": sample.lead,
            "trail": sample.trail,
            "reason": sample.reason,
            "score": sample.score,
            "markable": sample.whole,
            "samples": pools,
        }
        for sample, pools in places.items()
    ]


def shown_articles(tally: Tally, step: str) -> list[dict[str, Any]]:
    return [
        {**_origin(sample), "edited": int(-sample.rank), "sentences": sample.sentences}
        for sample in tally.samples.get(f"steps/{step}/articles", ())
    ]


def _origin(sample: Sample) -> dict[str, Any]:
    return {"source": sample.source, "row": sample.row, "title": sample.title or None}


def _pieces(sample: Sample) -> Iterator[list[str | None]]:
    position = 0
    for start, end, note in sample.spans:
        if start < position:
            continue
        if start > position:
            yield [sample.text[position:start], None]
        yield [sample.text[start:end], note]
        position = end
    if position < len(sample.text):
        yield [sample.text[position:], None]
