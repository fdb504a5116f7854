"""report.json, derived from a merged tally."""

from collections.abc import Mapping, Sequence
from typing import Any

from curate.census.tally import Tally
from curate.report.caveats import limits
from curate.report.group_section import add_shifts, group_sections
from curate.report.headlines import findings
from curate.report.step_section import step_sections
from curate.report.wording import detector_of
from curate.text.lexicon.groups import Lexicon

FORMAT_VERSION = 1

Report = dict[str, Any]

_CORPUS_COUNTS = ("documents", "blank_documents", "sentences", "bytes")


def build_report(
    tally: Tally,
    lexicon: Lexicon,
    steps: Sequence[Mapping[str, Any]] = (),
    sources: Sequence[str] = (),
    compared_with: Sequence[str] = (),
    targets: Sequence[str] = (),
) -> Report:
    """The report of a run; with no step, of one corpus, or of two if `compared_with` names the second."""
    sections = step_sections(tally, lexicon, steps)
    kind = "run" if sections else "comparison" if compared_with else "profile"
    has_after = kind != "profile"
    targets = [name for name in lexicon.groups if name in {*targets, *(step["group"] for step in sections)}]
    groups = group_sections(tally, lexicon, has_after, targets)
    if has_after:
        add_shifts(groups, tally)
    report = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "sources": list(sources),
        "compared_with": list(compared_with),
        "targets": targets,
        "findings": [],
        "limits": [],
        "circular": any(detector_of(step).get("uses_lexicon_attributes") for step in sections),
        "corpus": {
            "before": _corpus(tally, "before"),
            "after": _corpus(tally, "after") if has_after else None,
            "emptied_documents": tally.counts.get("emptied_documents", 0),
            "rejected_rows": tally.counts.get("rejected_rows", 0),
        },
        "steps": sections,
        "groups": groups,
        "lexicon": {
            "fingerprint": lexicon.fingerprint,
            "categories": {attribute.name: attribute.category for attribute in lexicon.attributes},
        },
        "tally": tally.to_json(),
    }
    return report | {"findings": findings(report), "limits": limits(report)}


def _corpus(tally: Tally, side: str) -> dict[str, int]:
    return {name: tally.table(side).get(name, 0) for name in _CORPUS_COUNTS}
