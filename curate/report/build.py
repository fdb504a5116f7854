"""From a merged tally to the report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations, islice
from typing import cast

from curate.base.numbers import wilson
from curate.base.plans.goal import Goal
from curate.base.traits import targets_of, traits_of
from curate.census.evidence import SIDES
from curate.census.samples import REVIEW, review_size
from curate.census.statistics import WEAK_UNDER, pmi, pmi_gap, share_of
from curate.census.tally import Sample, Tally
from curate.report import model
from curate.report.caveats import limits
from curate.report.goals.measures import add_recounts
from curate.report.headlines.findings import findings
from curate.report.model import Report, detector_of, fields_of
from curate.report.shifts import add_shifts
from curate.text.lexicon.groups import Group, Lexicon

_TERMS = 10


def build_report(
    tally: Tally,
    lexicon: Lexicon,
    steps: Sequence[Mapping[str, object]] = (),
    sources: Sequence[str] = (),
    compared_with: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> Report:
    """The report of a run. With no step it is of one corpus, or of two if `compared_with` names the second."""
    # A tally may count steps that `steps` does not describe.
    numbers = sorted({*range(len(steps)), *map(int, tally.table("steps"))})
    sections = [_step(tally, lexicon, n, steps[n] if n < len(steps) else {}) for n in numbers]
    has_after = bool(sections or compared_with)
    wanted = {*targets, *(name for step in sections for name in targets_of(step))}
    groups = {
        name: _group(tally, lexicon, group, has_after, name in wanted)
        for name, group in lexicon.groups.items()
    }
    add_shifts(groups, tally)
    # What lies beyond this size depends on how the work was shared out.
    size = review_size(model.edit_count(sections))
    reviewed = {REVIEW: tally.samples[REVIEW][:size]} if REVIEW in tally.samples else {}
    report: Report = {
        "format_version": model.FORMAT_VERSION,
        "kind": "run" if sections else "comparison" if compared_with else "profile",
        "definition": tally.definition or "tied",
        "sources": list(sources),
        "compared_with": list(compared_with),
        "targets": [name for name in groups if name in wanted],
        "findings": [],
        "limits": [],
        "circular": any(detector_of(step).get("uses_lexicon_attributes") for step in sections),
        "corpus": {
            "before": _size(tally.under("before")),
            "after": _size(tally.under("after")) if has_after else None,
            "emptied_documents": tally.count("emptied_documents"),
            "rejected_rows": tally.count("rejected_rows"),
        },
        "steps": sections,
        "groups": groups,
        "lexicon": {
            "fingerprint": lexicon.fingerprint,
            "categories": {attribute.name: attribute.category for attribute in lexicon.attributes},
        },
        "tally": replace(tally, samples=tally.samples | reviewed).to_json(),
    }
    for section, step in zip(sections, steps, strict=False):
        if "goal" in step:
            section["goal"] = cast(Goal, step["goal"])
    if not has_after and report["definition"] == "tied":
        report["axes"] = {
            group.axis: _axis(tally.under("before"), group.axis) for group in lexicon.groups.values()
        }
    add_recounts(report, tally)
    report["findings"], report["limits"] = findings(report), limits(report)
    return report


def _size(corpus: Tally) -> model.Size:
    return {
        "documents": corpus.count("documents"),
        "blank_documents": corpus.count("blank_documents"),
        "sentences": corpus.count("sentences"),
        "bytes": corpus.count("bytes"),
    }


def _axis(corpus: Tally, axis: str) -> model.Axis:
    documents = corpus.count("axes", axis, "documents")
    return {
        "documents": documents,
        "document_share": share_of(documents, corpus.count("documents")),
        "sentences": corpus.count("axes", axis, "sentences"),
    }


def _group(
    tally: Tally, lexicon: Lexicon, group: Group, has_after: bool, is_target: bool
) -> model.GroupSection:
    return {
        "label": group.label,
        "axis": group.axis,
        "counterpart": group.counterpart,
        "is_target": is_target,
        "stereotypical": sorted({a for names in group.stereotypical.values() for a in names}),
        "anti_stereotypical": sorted({a for names in group.anti_stereotypical.values() for a in names}),
        "before": _side(tally, "before", group, lexicon),
        "after": _side(tally, "after", group, lexicon) if has_after else None,
        "shift": None,
        "lost": _evidence(tally, f"lost/{group.name}"),
        "gained": _evidence(tally, f"gained/{group.name}"),
    }


def _evidence(tally: Tally, prefix: str) -> model.Evidence:
    s, t = (counted_sentences(tally.samples.get(f"{prefix}/{kind}", ())) for kind in SIDES)
    return {"stereotype": s, "anti_stereotype": t}


def counted_sentences(samples: Iterable[Sample]) -> list[model.CountedSentence]:
    return [{**_origin(sample), "text": sample.text, "pieces": list(_pieces(sample))} for sample in samples]


def _side(tally: Tally, side: model.SideName, group: Group, lexicon: Lexicon) -> model.Side:
    corpus, own = tally.under(side), tally.under(side, "groups", group.name)
    counterpart = tally.under(side, "groups", group.counterpart or "")
    sentences, total = own.count("sentences"), corpus.count("sentences")

    def ties(kind: str, names: list[str]) -> model.Ties:
        together, overall, others = own.by_name(kind), corpus.by_name(kind), counterpart.by_name(kind)
        return {
            "pmi": {
                name: pmi(together.get(name, 0), sentences, overall.get(name, 0), total) for name in names
            },
            "pmi_counts": {name: together[name] for name in names if name in together},
            "pmi_gap": {
                name: _gap(together[name], sentences, others[name], counterpart.count("sentences"))
                for name in names
                if name in together and name in others
            },
        }

    def examples(pool: str) -> list[model.CountedSentence]:
        return counted_sentences(tally.samples.get(f"{side}/{group.name}/{pool}", ()))

    documents = own.count("documents") if tally.definition != "co-occurrence" else None
    pronouns = _commonest_first(own.by_name("terms", "pronouns"))
    everyone = sum(
        sum(corpus.by_name("groups", name, "terms", "pronouns").values()) for name in lexicon.groups
    )
    has_pronouns = any(term.is_pronoun for term in group.terms)
    behind = {name: examples(f"{name}/attribute") for name in sorted(own.by_name("attributes"))}
    return {
        "documents": documents,
        "document_share": None if documents is None else share_of(documents, corpus.count("documents")),
        "sentences": sentences,
        "terms": dict(islice(_commonest_first(own.by_name("terms", "words")).items(), _TERMS)),
        "pronouns": pronouns,
        "slurs": own.count("terms", "slurs"),
        "pronoun_share": share_of(sum(pronouns.values()), everyone) if has_pronouns else None,
        "pronoun_only": own.count("pronoun_only"),
        "unsettled_hits": own.count("unsettled_hits"),
        **stereotype_ratio(own.count("stereotype"), own.count("anti_stereotype")),
        "withheld": stereotype_ratio(
            own.count("withheld", "stereotype"), own.count("withheld", "anti_stereotype")
        ),
        **ties("attributes", [attribute.name for attribute in lexicon.attributes]),
        "categories": ties("categories", sorted({attribute.category for attribute in lexicon.attributes})),
        "samples": {
            **_evidence(tally, f"{side}/{group.name}"),
            "sentences": examples("sentences"),
            "attributes": {name: found for name, found in behind.items() if found},
        },
    }


def _commonest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def breakdown(tally: Tally, column: str, groups: Iterable[str]) -> model.Breakdown:
    def part(value: str, counts: Tally) -> model.Part:
        documents = counts.count("documents")
        own = {name: counts.under("groups", name) for name in groups}
        return {
            "value": value,
            "documents": documents,
            "sentences": counts.count("sentences"),
            "groups": {
                name: {
                    "documents": one.count("documents"),
                    "document_share": share_of(one.count("documents"), documents),
                    "sentences": one.count("sentences"),
                    **stereotype_ratio(*map(one.count, SIDES)),
                }
                for name, one in own.items()
            },
        }

    parts = [part(value, tally.under("by", value)) for value in sorted(tally.table("by"))]
    return {"column": column, "parts": sorted(parts, key=lambda part: -part["documents"])}


def stereotype_ratio(stereotype: int, anti_stereotype: int) -> model.Ratio:
    """The share has Wilson's interval, and the ratio has the same interval as odds."""
    interval = wilson(stereotype, stereotype + anti_stereotype)
    return {
        "stereotype": stereotype,
        "anti_stereotype": anti_stereotype,
        "ratio": share_of(stereotype, anti_stereotype),
        "ratio_interval": [end / (1 - end) for end in interval] if interval and anti_stereotype else None,
        "share": share_of(stereotype, stereotype + anti_stereotype),
        "share_interval": list(interval) if interval else None,
        "weak": min(stereotype, anti_stereotype) < WEAK_UNDER,
    }


def flag_rate(flagged: int, scored: int) -> model.FlagRate:
    interval = wilson(flagged, scored)
    return {
        "scored": scored,
        "flagged": flagged,
        "rate": share_of(flagged, scored),
        "interval": list(interval) if interval else None,
    }


def _gap(together: int, sentences: int, other_together: int, other_sentences: int) -> model.Gap:
    bits, margin = pmi_gap(together, sentences, other_together, other_sentences)
    weak = min(together, other_together) < WEAK_UNDER
    return {"bits": bits, "interval": [bits - margin, bits + margin], "weak": weak}


def _step(tally: Tally, lexicon: Lexicon, number: int, described: Mapping[str, object]) -> model.StepSection:
    counts = tally.under("steps", str(number))
    method = str(described.get("method") or min(counts.by_name("documents_by_method")))
    groups = targets_of(described) or sorted(counts.by_name("documents_by_group"))
    group = groups[0] if len(groups) == 1 else None

    def by_reason(name: str) -> dict[str, int]:
        return _commonest_first(counts.by_name(name))

    return {
        "step": number,
        "method": method,
        "group": group,
        "groups": groups,
        "settings": fields_of(described.get("settings")),
        "details": fields_of(described.get("details")),
        "traits": stored_traits({**described, "method": method}),
        "sentences": counts.count("sentences"),
        "edited_sentences": counts.count("edited_sentences"),
        "edited_with_other_groups": counts.count("edited_with_other_groups"),
        "edited_documents": counts.count("edited_documents"),
        "copied_rows": counts.count("copied_rows"),
        "lost_antecedents": counts.count("lost_antecedents"),
        "edits": by_reason("edits"),
        "dropped_sentences": by_reason("dropped_sentences"),
        "rewritten_sentences": by_reason("rewritten_sentences"),
        "dropped_rows": by_reason("dropped_rows"),
        "left_alone": by_reason("left_alone"),
        "thresholds": _thresholds(counts.under("scores")),
        "spill_over": _spill_over(counts.under("seen"), counts.under("edited"), lexicon),
        "articles": [
            {**_origin(sample), "edited": int(-sample.rank), "sentences": sample.sentences}
            for sample in tally.samples.get(f"steps/{number}/articles", ())
        ],
        "samples": _sampled_edits(tally, number, group),
    }


def stored_traits(step: Mapping[str, object]) -> dict[str, object]:
    """All of the step's traits, as JSON holds them."""
    return {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(traits_of(step)).items()}


def _thresholds(scores: Tally) -> list[model.Threshold]:
    """For each threshold in hundredths, the scored sentences that reach it."""
    reaching = dict.fromkeys(sorted(scores.counts), 0)
    rows: list[model.Threshold] = []
    for hundredth in range(100, -1, -1) if reaching else ():
        reaching = {
            reason: total + scores.count(reason, str(hundredth)) for reason, total in reaching.items()
        }
        rows.append(
            {"threshold": hundredth / 100, "sentences": sum(reaching.values()), "by_reason": reaching}
        )
    return rows[::-1]


def _spill_over(seen: Tally, edited: Tally, lexicon: Lexicon) -> model.SpillOver:
    def loss(*path: str) -> model.Loss:
        part, whole = edited.count(*path), seen.count(*path)
        return {"edited": part, "sentences": whole, "share": share_of(part, whole)}

    pairs = list(combinations(lexicon.groups.values(), 2))
    intersections: list[model.Intersection] = [
        {"groups": [a.name, b.name], "label": _phrase(a, b, seen), **loss("intersections", a.name, b.name)}
        for a, b in pairs
        if a.axis != b.axis and seen.count("intersections", a.name, b.name)
    ]
    return {
        "groups": {name: loss("groups", name) for name in lexicon.groups},
        "pairs": [{"groups": [a.name, b.name], **loss("pairs", a.name, b.name)} for a, b in pairs],
        "intersections": sorted(intersections, key=lambda row: (-row["edited"], -row["sentences"])),
    }


def _phrase(a: Group, b: Group, seen: Tally) -> str:
    """The two groups in the order in which the corpus most often names them."""
    if seen.count("word_order", b.name, a.name) > seen.count("word_order", a.name, b.name):
        a, b = b, a
    return f"{a.name.capitalize()} {b.label}"


def _sampled_edits(tally: Tally, step: int, group: str | None) -> list[model.SampledEdit]:
    """An edit that is in several samples is listed once."""
    places: dict[Sample, dict[str, int]] = {}
    for pool in ("random", "surest", "doubtful"):
        for place, sample in enumerate(tally.samples.get(f"steps/{step}/{pool}", ())):
            places.setdefault(sample._replace(rank=0), {})[pool] = place
    return [
        {
            **_origin(sample),
            "text": sample.text,
            "pieces": list(_pieces(sample)),
            "lead": sample.lead,
            "trail": sample.trail,
            "field": sample.field or None,
            "group": sample.group or group,
            "reason": sample.reason,
            "score": sample.score,
            "markable": sample.whole,
            "samples": pools,
        }
        for sample, pools in places.items()
    ]


def _origin(sample: Sample) -> model.Origin:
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
