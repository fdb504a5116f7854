"""Generalisations and abuse for each 1,000 sentences on a group, from a bounded sample of a corpus."""

from collections import Counter
from collections.abc import Iterator, Mapping

from curate.census.facts import Facts
from curate.census.samples import LONGEST_SAMPLE, Shortlist, origin_of
from curate.census.statistics import WEAK_UNDER
from curate.census.tally import POOL_SIZES, Sample
from curate.detect.detector import UNANSWERED, Confirming, Detector, kinds_to_drop, knows_group
from curate.report.build import counted_sentences, flag_rate
from curate.report.headlines.profile import level_with
from curate.report.model import Flags, GroupFlags, Report
from curate.report.pages.formatting import listed
from curate.report.wording import label_of, per_thousand

_SHOWN = 5
SAMPLED = POOL_SIZES["scored"]

# By group and sentence, the kind that it was flagged as, or "no".
Verdicts = dict[tuple[str, str], str]


def candidates(facts: Facts, shortlist: Shortlist, seed: int) -> dict[str, list[Sample]]:
    """Of the sentences that name each group by more than a pronoun, those that may be in its sample."""
    groups, sentences = facts.named.nonzero()
    draws, names = facts.draws(sentences, seed), list(facts.lexicon.groups)
    kept = shortlist.admit_cells("scored", len(names), groups, draws)
    columns = (groups[kept], draws[kept], facts.doc[sentences[kept]], *facts.scan.byte_spans(sentences[kept]))
    pools: dict[str, list[Sample]] = {}
    for group, draw, doc, start, end in zip(*(column.tolist() for column in columns), strict=True):
        text = facts.decoded(start, min(end, start + LONGEST_SAMPLE))
        pools.setdefault(f"{names[group]}/scored", []).append(Sample(0, draw, *origin_of(facts, doc), text))
    return pools


def flag_rates(
    report: Report, pools: Mapping[str, list[Sample]], detector: Detector
) -> tuple[Flags, Verdicts]:
    kinds = kinds_to_drop()
    if isinstance(detector, Confirming):
        detector.confirm(kinds, 1.0)
    groups: dict[str, GroupFlags] = {}
    verdicts: Verdicts = {}
    for name in filter(lambda name: knows_group(detector, name), report["groups"]):
        sample, side = pools.get(f"{name}/scored", []), report["groups"][name]["before"]
        scores = detector.score([one.text for one in sample], name) if sample else []
        scored = [(one, score) for one, score in zip(sample, scores, strict=True) if score != UNANSWERED]
        least = detector.threshold(name)
        flagged = [
            (one, score) for one, score in scored if score.probability >= least and score.kind in kinds
        ]
        verdicts |= {(name, one.text): "no" for one, _ in scored}
        verdicts |= {(name, one.text): score.kind for one, score in flagged}
        groups[name] = {
            "sentences": side["sentences"] - side["pronoun_only"],
            **flag_rate(len(flagged), len(scored)),
            "by_kind": dict(Counter(score.kind for _, score in flagged)),
            "samples": counted_sentences(one for one, _ in flagged[:_SHOWN]),
        }
    flags: Flags = {"finding": "", "detector": dict(detector.describe()), "groups": groups}
    flags["finding"] = " ".join(_finding(report, flags))
    return flags, verdicts


def _finding(report: Report, flags: Flags) -> Iterator[str]:
    groups = {name: group for name, group in flags["groups"].items() if group["scored"]}
    is_sample = any(group["sentences"] > SAMPLED for group in groups.values())
    which = f"up to {SAMPLED:,} random sentences on" if is_sample else "the sentences that name"
    flagged = sum(group["flagged"] for group in groups.values())
    yield (
        f"The {flags['detector']['name']} detector read {which} each group, "
        f"and flagged {f'{flagged:,}' if flagged else 'none'} as generalisations or abuse."
    )
    firm = [name for name, group in groups.items() if group["flagged"] >= WEAK_UNDER]
    if firm:
        top = max(firm, key=lambda name: groups[name]["rate"] or 0)
        others = [group["interval"] for name, group in groups.items() if name != top]
        low, high = map(per_thousand, groups[top]["interval"] or ())
        rate = f"{label_of(report, top)}, at {per_thousand(groups[top]['rate'])} in 1,000 ({low} to {high})"
        if level_with([groups[top]["interval"], *others]) == 1:
            yield f"The rate is highest for {rate}."
        else:
            yield f"No group's rate is clearly the highest. Among the highest is that for {rate}."
    if unknown := [label_of(report, name) for name in report["groups"] if name not in flags["groups"]]:
        yield f"It was not trained on {listed(unknown)}."
