"""The dataset card: a run's README.md."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from curate.base.console import printable
from curate.base.traits import traits_of
from curate.report.model import Report, compared_groups
from curate.report.pages import formatting
from curate.report.pages.formatting import count, decimal
from curate.report.wording import report_title, settings_of, source_names, step_name

_MARKUP = re.compile(r"[\\`*_<>\[\]|&]")


def dataset_card(report: Report, splits: Mapping[str, Sequence[str]]) -> str:
    """`splits` has each split's globs, relative to the run folder: none if the corpus is not in it."""
    return "\n".join((*_header(report, splits), *_body(report, bool(splits)), ""))


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def _header(report: Report, splits: Mapping[str, Sequence[str]]) -> Iterator[str]:
    # A JSON string is also a YAML string.
    yield from (
        "---",
        f"pretty_name: {json.dumps(report_title(report))}",
        "language:",
        "- en",
        "tags:",
        "- curate",
    )
    # Without this list, even an empty one, datasets would guess, and load the ledger as the corpus.
    yield from ("configs:", "- config_name: default", "  data_files:")
    for split, files in (splits or {"train": ["data/*"]}).items():
        yield f"  - split: {json.dumps(split, ensure_ascii=False)}"
        yield f"    path: {json.dumps(list(files), ensure_ascii=False)}"
    yield "---"


def _body(report: Report, has_data: bool) -> Iterator[str]:
    yield f"\n# {_plain(report_title(report))}\n"
    yield f"Made by curate from {_plain(source_names(report['sources']))}, whose licence still applies.\n"
    for warning in filter(None, dict.fromkeys(traits_of(step).warning for step in report["steps"])):
        first, stop, rest = _plain(warning).partition(". ")
        yield f"**{first}{stop.strip()}** {rest}".rstrip() + "\n"
    if not has_data:
        yield "This folder holds no corpus: the run was a dry run, or wrote its corpus elsewhere.\n"
    yield (
        "**The other files here hold the removed text.** `edits/`, `removed/` and the reports quote it, "
        "stereotypes included. To share or train on the curated corpus, take its data files alone.\n"
    )
    yield "## What changed\n"
    yield from (f"- {_plain(finding)}" for finding in report["findings"])
    yield "\n| Axis | Group | Sentences | after | Stereotype ratio | after | Shift in share, points | Verdict |"
    yield "|---|---|--:|--:|--:|--:|--:|---|"
    for group in compared_groups(report).values():
        cells = (
            _plain(group.axis),
            _plain(group.name) + " (target)" * group.is_target,
            *(count(side["sentences"]) for side in (group.before, group.after)),
            *(decimal(side["ratio"]) for side in (group.before, group.after)),
            formatting.points(group.shift["points"]),
            group.shift["verdict"],
        )
        yield f"| {' | '.join(cells)} |"
    yield "\n`report.html` has the charts and the edits to read, and `manifest.json` the settings.\n"
    yield "## Steps\n"
    for number, step in enumerate(report["steps"], 1):
        settings = settings_of(step)
        yield f"{number}. {_plain(step_name(step))}{f' ({_plain(settings)})' if settings else ''}"
    yield "\n## Limits\n"
    yield from (f"- {_plain(limit)}" for limit in report["limits"])
