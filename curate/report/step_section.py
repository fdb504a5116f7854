"""The `steps` of report.json: what each step edited and left alone, and whose sentences those were."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from curate.census.statistics import share_of
from curate.census.tally import Counts, Tally
from curate.report.sample_section import shown_articles, shown_edits
from curate.text.lexicon.groups import Group, Lexicon

_BY_REASON = ("edits", "dropped_sentences", "rewritten_sentences", "dropped_rows", "left_alone")
_AMOUNTS = ("sentences", "edited_sentences", "edited_with_other_groups", "edited_documents", "copied_rows")


def step_sections(tally: Tally, lexicon: Lexicon, steps: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """One for each step that is described or counted. The tally knows the method of any other."""
    numbers = sorted({*range(len(steps)), *map(int, tally.table("steps"))})
    return [
        _section(tally, lexicon, number, steps[number] if number < len(steps) else {}) for number in numbers
    ]


def _section(tally: Tally, lexicon: Lexicon, number: int, step: Mapping[str, Any]) -> dict[str, Any]:
    counts = tally.table("steps", str(number))
    return {
        "step": number,
        "method": step.get("method") or min(counts["documents_by_method"]),
        "group": step.get("group") or min(counts.get("documents_by_group", ()), default=None),
        "settings": dict(step.get("settings") or {}),
        "details": dict(step.get("details") or {}),
        **{name: counts.get(name, 0) for name in _AMOUNTS},
        **{name: _largest_first(counts.get(name, {})) for name in _BY_REASON},
        "thresholds": _thresholds(counts.get("scores", {})),
        "spill_over": _spill_over(counts.get("seen", {}), counts.get("edited", {}), lexicon),
        "articles": shown_articles(tally, str(number)),
        "samples": shown_edits(tally, str(number)),
    }


def _largest_first(counts: Counts) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _thresholds(scores: Counts) -> list[dict[str, Any]]:
    """For each threshold in hundredths, the scored sentences that reach it, by reason."""
    reaching = dict.fromkeys(sorted(scores), 0)
    rows = []
    for hundredth in range(100, -1, -1) if scores else ():
        reaching = {
            reason: total + scores[reason].get(str(hundredth), 0) for reason, total in reaching.items()
        }
        rows.append(
            {"threshold": hundredth / 100, "sentences": sum(reaching.values()), "by_reason": reaching}
        )
    return rows[::-1]


def _spill_over(seen: Counts, edited: Counts, lexicon: Lexicon) -> dict[str, Any]:
    def loss(*path: str) -> dict[str, Any]:
        part, whole = (Tally(counts).table(*path[:-1]).get(path[-1], 0) for counts in (edited, seen))
        return {"edited": part, "sentences": whole, "share": share_of(part, whole)}

    pairs = list(combinations(lexicon.groups.values(), 2))
    intersections = [
        {"groups": [a.name, b.name], "label": _phrase(a, b, seen), **loss("intersections", a.name, b.name)}
        for a, b in pairs
        if a.axis != b.axis
    ]
    return {
        "groups": {name: loss("groups", name) for name in lexicon.groups},
        "pairs": [{"groups": [a.name, b.name], **loss("pairs", a.name, b.name)} for a, b in pairs],
        "intersections": sorted(
            (row for row in intersections if row["sentences"]),
            key=lambda row: (-row["edited"], -row["sentences"]),
        ),
    }


def _phrase(a: Group, b: Group, seen: Counts) -> str:
    """The two groups in the order in which the corpus most often names them."""
    order = seen.get("word_order", {})
    if order.get(b.name, {}).get(a.name, 0) > order.get(a.name, {}).get(b.name, 0):
        a, b = b, a
    return f"{a.name.capitalize()} {b.label}"
