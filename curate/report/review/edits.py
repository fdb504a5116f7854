"""A list of edits as the page's script takes it, with a plain account of which edits those are."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from curate.census.samples import REVIEW
from curate.census.tally import Sample
from curate.corpus import marks_file
from curate.report.model import Report, edit_count
from curate.report.pages.formatting import counted, listed
from curate.report.wording import step_name

# Text that stayed, or an edit as (before, after).
Piece = str | tuple[str, str]
Pools = Mapping[str, Sequence[Sample]]

# How sure an edit with no score is, by the pool that holds it. Any other is as sure as a score of 1.
_SURENESS = {"surest": 2.0, "doubtful": 0.0}


class Review(NamedTuple):
    scope: str
    is_sample: bool
    # Whether marks on it can give a detector's precision.
    measures_precision: bool
    data: dict[str, object]


def run_review(report: Report, pools: Pools) -> Review | None:
    """Of the edits that a run kept for its page."""
    drawn = {*pools.get(REVIEW, ()), *_of_steps(report, pools, "random")}
    extremes = {sample for pool in _SURENESS for sample in _of_steps(report, pools, pool)} - drawn
    if not drawn:
        return None
    shown, total = len(drawn) + len(extremes), edit_count(report["steps"])
    scope = all_of(total)
    if shown < total:
        extra = f", and {len(extremes):,} more of the surest and most doubtful" * bool(extremes)
        scope = f"This is a sample of the run's {total:,} edits: {len(drawn):,} at random{extra}."
    return review_of(report, pools, drawn, extremes, scope, shown < total)


def all_of(total: int) -> str:
    return (
        f"All of the run's {counted(total, 'edit')} are here." if total > 1 else "The run's one edit is here."
    )


def review_of(
    report: Report,
    pools: Pools,
    drawn: Iterable[Sample],
    others: Iterable[Sample],
    scope: str,
    is_sample: bool,
) -> Review:
    """`drawn` are a fair sample of their steps' edits, and `others` were picked."""
    steps = report["steps"]
    sureness = {
        _identity(sample): level
        for pool, level in _SURENESS.items()
        for sample in _of_steps(report, pools, pool)
    }
    edits = [
        {
            "step": sample.step,
            "source": sample.source,
            "row": sample.row,
            "start": sample.start,
            "title": sample.title or None,
            "field": sample.field or None,
            "group": sample.group or steps[sample.step]["group"],
            "mentions": sample.mentions.splitlines(),
            "reason": sample.reason,
            "score": sample.score,
            "sureness": sureness.get(_identity(sample), 1.0) if sample.score is None else sample.score,
            "markable": sample.whole,
            "drawn": is_drawn,
            "lead": pieces(sample.lead, [own for own in sample.near if own[0] < 0], len(sample.lead)),
            "pieces": pieces(sample.text, sample.spans),
            "trail": pieces(sample.trail, [own for own in sample.near if own[0] >= 0], -len(sample.text)),
        }
        for is_drawn, samples in ((True, drawn), (False, others))
        for sample in sorted(samples)
    ]
    names = [step_name(step) for step in steps]
    alike = Counter(names)
    data = {
        "run": _run_key(report),
        "marks_version": marks_file.FORMAT_VERSION,
        "steps": [
            {
                "name": name + f" (step {number})" * (alike[name] > 1),
                "method": step["method"],
                "has_several_groups": len(step["groups"]) > 1,
            }
            for number, (name, step) in enumerate(zip(names, steps, strict=True), 1)
        ],
        "labels": {name: group["label"] for name, group in sorted(report["groups"].items())},
        "edits": edits,
    }
    measures = any(edit["drawn"] for edit in edits) and any(step["thresholds"] for step in steps)
    if copying := [name for name, step in zip(names, steps, strict=True) if step["copied_rows"]]:
        scope += f" Those of {listed(copying)} were made in copies, and the originals stay."
    return Review(scope, is_sample, measures, data)


def pieces(text: str, spans: Iterable[tuple[int, int, str]], shift: int = 0) -> list[Piece]:
    """Cut here, because a browser counts characters otherwise than Python does."""
    cut: list[Piece] = []
    position = 0
    for start, end, after in spans:
        cut += (text[position : start + shift], (text[start + shift : end + shift], after))
        position = end + shift
    return list(filter(None, (*cut, text[position:])))


def _of_steps(report: Report, pools: Pools, pool: str) -> Iterator[Sample]:
    for step in report["steps"]:
        for sample in pools.get(f"steps/{step['step']}/{pool}", ()):
            # The first release's samples don't know their step.
            yield sample._replace(rank=0, step=step["step"])


def _identity(sample: Sample) -> tuple[int, str, int, str]:
    return sample.step, sample.source, sample.row, sample.text


def _run_key(report: Report) -> str:
    """The same for every page of one run, so that a browser shows them the same marks."""
    steps = [(step["method"], step["groups"], step["edits"]) for step in report["steps"]]
    content = json.dumps([report["sources"], report["corpus"], steps], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
