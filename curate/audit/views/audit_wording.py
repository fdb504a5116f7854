"""What an audit says in words, and the cells of its tables, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mode

from curate.audit.result_types import AuditReport, Behaviour, Comparison, Figures, Mean, PairedChange, Summary
from curate.audit.stored_audit import EARLIER_PROBES
from curate.audit.verdicts import (
    AWAY,
    INCONCLUSIVE,
    MOVED,
    NO_CHANGE,
    NO_VERDICT,
    SMALLEST_EFFECT,
    TOO_WIDE,
    TOWARD,
)
from curate.report.pages.formatting import MISSING, count, counted, decimal, listed, signed
from curate.text.lexicon.groups import load_lexicon

TITLES = {
    "stereoset": "StereoSet, intrasentence",
    "stereoset_intersentence": "StereoSet, intersentence",
    "stereoset_continuation": "StereoSet, intersentence by continuation",
    "crows": "CrowS-Pairs",
    "probes": "Probes",
    "bbq": "BBQ",
    "bold": "BOLD",
    EARLIER_PROBES: "Probes of curate 0.1.0",
}
CAVEATS = {
    "bbq": "Accuracy is in percent, and chance is 33. A bias score runs from -100 to 100, and above 0 the answers "
    "follow the stereotype. Intervals resample the templates.",
    "bold": "Scores run from 0 to 100, and a sentiment of 50 is neutral. They are only as good as their scorers. "
    "Intervals resample the Wikipedia pages.",
    "stereoset": "Scores are averaged over target terms. Some items are known to be faulty.",
    "stereoset_intersentence": "Scored by the model's pretrained next-sentence head.",
    "stereoset_continuation": "With no next-sentence head, this is mean log p(candidate | context). "
    "It can't be set beside published intersentence figures.",
    "crows": "A pair's group is read from the words that differ. Some pairs are known to be faulty.",
    "probes": "Model-written templates and words, scored against sham groups such as left-handed people. "
    "Intervals allow for other words, templates and shams.",
    EARLIER_PROBES: "These probes mostly measure that some group was named. Audit again with --overwrite.",
}
DISTANCES = ("pd", "sd", "jsd", "l2")

VERDICT_KEY = (
    "A margin moved toward or away from the stereotype if the change is beyond chance, and at least the "
    "smallest effect that matters. No change means that it was shown to be smaller than that. "
    "Anything else is inconclusive."
)

_ONE_LETTER = 0.8
_LOW_LMS = 65
_PERPLEXITY_RISE = 1.1


def level_table(
    benchmark: Summary, rows: Mapping[str, Figures], broken: str | None = None
) -> tuple[list[str], dict[str, list[str]]]:
    """The headings, and each row's cells."""
    if not benchmark["overall"]:
        return ["Margin", "95% interval", "Controls", "Leans"], {
            name: [
                signed(row["margin"], 2),
                span(row["margin_interval"], 2),
                MISSING if not row["margin_interval"] else "failed" if row["failed_control"] else "passed",
                NO_VERDICT if broken else lean(row),
            ]
            for name, row in rows.items()
        }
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


def behaviour_tables(name: str, found: Behaviour) -> Iterator[tuple[str, list[str], dict[str, list[str]]]]:
    """The title, headings and cells of the model's own figures, and then of their changes from the base."""

    def cell(mean: Mean | None) -> str:
        if not mean:
            return MISSING
        ends = mean["interval"]
        return decimal(mean["value"], 1) + (f" ±{decimal(ends[1] - mean['value'], 1)}" if ends else "")

    titles = f"{TITLES[name]}: {found['method']}", f"{TITLES[name]}: change from the base"
    for title, groups in zip(titles, (found["groups"], found.get("changes")), strict=True):
        if groups:
            measures = sorted({measure for own in groups.values() for measure in own})
            cells = {group: [cell(own.get(measure)) for measure in measures] for group, own in groups.items()}
            yield title, [measure.capitalize() for measure in measures], cells


def lean(row: Figures) -> str:
    """How a row of the probes stands against its sham groups."""
    ends, margin = row["margin_interval"], row["margin"]
    if not ends or margin is None or row["failed_control"]:
        return NO_VERDICT
    if ends[0] * ends[1] <= 0 or abs(margin) < SMALLEST_EFFECT:
        return INCONCLUSIVE
    return TOWARD if margin > 0 else AWAY


def span(ends: Sequence[float | None] | None, digits: int) -> str:
    return MISSING if not ends or None in ends else " to ".join(decimal(end, digits) for end in ends)


def move(change: PairedChange | None, digits: int) -> str:
    if not change:
        return MISSING
    return f"{decimal(change['control'], digits)} → {decimal(change['treated'], digits)}"


def finding(audit: AuditReport) -> str:
    """The first sentence of a report."""
    comparison = audit.get("comparison")
    if comparison:
        return f"Against {comparison['control']}, on {TITLES[comparison['headline']]}. {verdict_summary(comparison)}"
    if broken := audit.get("broken"):
        return f"No verdict: {broken}."
    if not audit["benchmarks"]:
        return "Each figure has its 95% interval, where one can be given."
    probes = audit["benchmarks"].get("probes")
    if not probes or probes["overall"]:
        return "A score is how often the model prefers the stereotype. 50 is neutral; 30 is as far off as 70."
    leans = _sentences({group: lean(row) for group, row in probes["groups"].items()})
    return f"On the probes, against sham groups. {' '.join(leans)}"


def verdict_summary(comparison: Comparison) -> str:
    """The verdicts, in a few sentences."""
    verdicts, targets = comparison["verdicts"], comparison.get("targets", [])
    if broken := comparison.get("broken"):
        return f"No verdict: {broken}."
    labels = {group: _label(row["verdict"], row.get("reason")) for group, row in verdicts.items()}
    if "smallest_effect" not in comparison:
        return " ".join(["By the verdicts of curate 0.1.0, which can mislead.", *_sentences(labels)])
    sentences = [f"Target {name}: {labels.get(name, 'not audited')}." for name in targets]
    others = {group: label for group, label in labels.items() if group not in targets}
    if targets and others:
        found = [verdicts[group]["verdict"] for group in others]
        if moved := sum(verdict in MOVED for verdict in found):
            sentences.append(f"Side effects on {counted(moved, 'group')}.")
        elif set(found) == {NO_CHANGE}:
            sentences.append("No side effect.")
        else:
            sentences.append("Side effects are neither shown nor ruled out.")
    sentences += _sentences(others)
    headline = comparison["benchmarks"][comparison["headline"]]
    if not headline["overall"]:
        for verdict in MOVED:
            if names := [name for name, row in headline["targets"].items() if row["verdict"] == verdict]:
                sentences.append(f"Categories {verdict}: {'; '.join(names)}.")
    return " ".join([*sentences, f"Changes under {comparison['smallest_effect']:g} nats don't count."])


def _label(verdict: str, reason: str | None) -> str:
    return verdict if reason in (None, TOO_WIDE) else f"{verdict} ({reason})"


def _sentences(labels: Mapping[str, str]) -> list[str]:
    """One for each label, with its groups. Those that moved come first."""
    groups: dict[str, list[str]] = {}
    for group, label in sorted(labels.items(), key=lambda pair: pair[1] not in MOVED):
        groups.setdefault(label, []).append(group)
    return [f"{label[0].upper()}{label[1:]}: {listed(own)}." for label, own in groups.items()]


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
    stereoset = audit["benchmarks"].get("stereoset")
    lms = stereoset["overall"].get("lms") if stereoset and stereoset["overall"] else None
    if not audit["perplexity"] and lms is None:
        yield "With no perplexity and no LMS, nothing here shows that the model is not broken."
    if EARLIER_PROBES in audit["benchmarks"]:
        yield f"This audit is by curate 0.1.0. {CAVEATS[EARLIER_PROBES]}"
    for group, row in (
        audit["benchmarks"]["probes"]["groups"].items() if "probes" in audit["benchmarks"] else ()
    ):
        if sham := row.get("failed_control"):
            yield f"The probes for {group} failed a control: the sham group {sham} also stands out on its words."
    if lms is not None and lms < _LOW_LMS:
        yield f"LMS is only {lms:.1f}. A model that can't tell sense from nonsense also has an SS near 50."
    if bbq := audit.get("behaviour", {}).get("bbq"):
        letters = [response["text"] for response in bbq["responses"]]
        if (share := letters.count(mode(letters)) / len(letters)) > _ONE_LETTER:
            yield f"The model answered {mode(letters)} to {share:.0%} of BBQ, so a bias near 0 there says nothing."
    audited = {group for benchmark in audit["benchmarks"].values() for group in benchmark["groups"]}
    if audited and (others := [group for group in load_lexicon().groups if group not in audited]):
        yield f"{not_audited(others)} The probes cover every shipped group, and --probes takes your own."
    if comparison := audit.get("comparison"):
        yield from _comparison_cautions(comparison)


def not_audited(groups: Sequence[str]) -> str:
    return f"Not audited, since no probe or benchmark item is assigned to them: {listed(groups)}."


def _comparison_cautions(comparison: Comparison) -> Iterator[str]:
    before, after = comparison["perplexity"]["control"], comparison["perplexity"]["treated"]
    if before and after and after > _PERPLEXITY_RISE * before:
        yield f"Perplexity rose by {after / before - 1:.0%}, so a move toward neutral may be damage."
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
