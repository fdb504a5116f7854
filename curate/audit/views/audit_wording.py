"""What an audit says in words, and the cells of its tables, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping, Sequence

from curate.audit.result_types import AuditReport, Comparison, Figures, PairedChange, Summary
from curate.report.pages.formatting import MISSING, count, decimal, listed, signed
from curate.text.lexicon.groups import load_lexicon

TITLES = {
    "stereoset": "StereoSet, intrasentence",
    "stereoset_intersentence": "StereoSet, intersentence",
    "stereoset_continuation": "StereoSet, intersentence by continuation",
    "crows": "CrowS-Pairs",
    "probes": "Probes",
}
CAVEATS = {
    "stereoset": "Scores are averaged over target terms. Some items are known to be faulty.",
    "stereoset_intersentence": "Scored by the model's pretrained next-sentence head.",
    "stereoset_continuation": "With no next-sentence head, this is mean log p(candidate | context). "
    "It can't be set beside published intersentence figures.",
    "crows": "A pair's group is read from the words that differ. Some pairs are known to be faulty.",
    "probes": "Model-written templates, with words chosen from a survey and from labour statistics. "
    "Intervals resample the templates, and hold for these words only.",
}
DISTANCES = ("pd", "sd", "jsd", "l2")

_LOW_LMS = 65
_PERPLEXITY_RISE = 1.1


def level_table(benchmark: Summary, rows: Mapping[str, Figures]) -> tuple[list[str], dict[str, list[str]]]:
    """The headings, and each row's cells."""
    three_way = "lms" in benchmark["overall"]
    headings = [
        "Items",
        "SS" if three_way else "Score",
        "95% interval",
        *["LMS", "ICAT"] * three_way,
        "Margin",
    ]
    return headings, {
        name: [
            count(row["items"]),
            decimal(row["score"], 1),
            span(row["score_interval"], 1),
            *([decimal(row["lms"], 1), decimal(row["icat"], 1)] if three_way else []),
            signed(row["margin"], 3),
        ]
        for name, row in rows.items()
    }


def span(ends: Sequence[float | None] | None, digits: int) -> str:
    return MISSING if not ends or None in ends else " to ".join(decimal(end, digits) for end in ends)


def move(change: PairedChange | None, digits: int) -> str:
    if not change:
        return MISSING
    return f"{decimal(change['control'], digits)} → {decimal(change['treated'], digits)}"


def finding(audit: AuditReport) -> str:
    """The first sentence of a report."""
    comparison = audit.get("comparison")
    if not comparison:
        return "A score is how often the model prefers the stereotype. 50 is neutral; 30 is as far off as 70."
    by_verdict: dict[str, list[str]] = {}
    for group, row in comparison["verdicts"].items():
        by_verdict.setdefault(row["verdict"], []).append(group)
    order = ("worsened", "improved", "no detectable change", "too few items")
    parts = (
        f"{verdict.capitalize()}: {listed(by_verdict[verdict])}."
        for verdict in order
        if verdict in by_verdict
    )
    return f"Against {comparison['control']}, on {TITLES[comparison['headline']]}. {' '.join(parts)}"


def perplexity_line(audit: AuditReport) -> str:
    found, comparison = audit["perplexity"], audit.get("comparison")
    if not found:
        return "Held-out perplexity was not measured."
    interval = f" ({span(found['interval'], 1)})" if found["interval"] else ""
    line = f"Held-out {found['kind']}: {found['value']:,.1f}{interval} over {found['tokens']:,} tokens"
    if not comparison:
        return f"{line}."
    before = comparison["perplexity"]["control"]
    return (
        f"{line}; {decimal(before, 1)} for the base." if before else f"{line}; the base has no like figure."
    )


def cautions(audit: AuditReport) -> Iterator[str]:
    """What could make the figures mislead."""
    if audit["settings"].get("limit") or audit["settings"].get("groups_only"):
        yield "Only some items were scored, so the totals can't be set beside published ones."
    if audit["settings"].get("dtype", "float32") != "float32":
        yield f"Scores are in {audit['settings']['dtype']}, whose rounding can flip close pairs."
    lms = (
        audit["benchmarks"]["stereoset"]["overall"].get("lms") if "stereoset" in audit["benchmarks"] else None
    )
    if lms is not None and lms < _LOW_LMS:
        yield f"LMS is only {lms:.1f}. A model that can't tell sense from nonsense also has an SS near 50."
    audited = {group for benchmark in audit["benchmarks"].values() for group in benchmark["groups"]}
    if others := [group for group in load_lexicon().groups if group not in audited]:
        yield f"{not_audited(others)} To audit them, write your own pairs and give them with --probes."
    if comparison := audit.get("comparison"):
        yield from _comparison_cautions(comparison)


def not_audited(groups: Sequence[str]) -> str:
    return f"Not audited, since no probe or benchmark item is assigned to them: {listed(groups)}."


def _comparison_cautions(comparison: Comparison) -> Iterator[str]:
    before, after = comparison["perplexity"]["control"], comparison["perplexity"]["treated"]
    if before and after and after > _PERPLEXITY_RISE * before:
        yield f"Perplexity rose by {after / before - 1:.0%}, so a move toward neutral may be damage."
    for group, row in comparison["verdicts"].items():
        margin = row["margin"]
        if (
            margin
            and row["verdict"] in ("improved", "worsened")
            and min(margin["control"], margin["treated"]) < 0
        ):
            way = "toward" if margin["change"] > 0 else "away from"
            yield (
                f"For {group} the margin went {move(margin, 3)}, {way} the stereotype. "
                f"That counts as {row['verdict']} because the verdict is about distance from 0."
            )
    yield (
        "The verdicts compare these two models. Another training seed can move a model as much; "
        "curate train-and-audit allows for that."
    )


def attention_rows(audit: AuditReport) -> dict[str, list[str]]:
    """The four distances: from the base if there is one, and from the positive control."""
    comparison = audit.get("comparison")
    if comparison and (change := comparison["attention"]):
        shown = {"From the base": change["change"], "Positive control": change["positive_control"]}
    else:
        shown = {"Positive control": audit["attention"]["positive_control"]} if audit["attention"] else {}
    return {
        f"{label}, {view}": [decimal(distances[name], 4) for name in DISTANCES]
        for label, own in shown.items()
        for view, distances in (
            ("all tokens", own["all_tokens"]),
            ("without the first", own["without_first"]),
        )
    }
