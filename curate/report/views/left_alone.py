"""The samples of what a run left alone, for a terminal."""

import random

from rich.text import Text

from curate.base.console import printable, results, say
from curate.base.errors import CurateError
from curate.base.record import BREAK
from curate.census.left_alone import left_alone_pool
from curate.census.tally import Sample, Tally
from curate.report.stored import load_report
from curate.store.diff import Selection
from curate.store.folder import RunFolder
from curate.store.names import REPORT

# Of each reason, when none is chosen.
_FEW = 3


def print_left_alone(run: RunFolder, selection: Selection, context: int) -> None:
    """A selected reason may be any part of one."""
    report = load_report(run.path / REPORT)
    counts = [(step, *count) for step in report["steps"] for count in step["left_alone"].items()]
    if not counts:
        say("The run counted nothing as left alone.")
        return
    wanted = [words.lower() for words in selection.reasons]
    chosen = [count for count in counts if any(words in count[1].lower() for words in wanted or [""])]
    if not chosen:
        reasons = "; ".join(dict.fromkeys(reason for _, reason, _ in counts))
        raise CurateError(f"{run.path} left nothing alone for that reason. Its reasons are: {reasons}.")
    pools = Tally.from_json(report["tally"]).samples
    for step, reason, amount in chosen:
        samples = pools.get(left_alone_pool(f"steps/{step['step']}", reason), [])
        if selection.sample:
            samples = random.Random(selection.seed).sample(samples, min(selection.sample, len(samples)))
        samples = samples[: selection.limit or selection.sample or (None if wanted else _FEW)]
        name = " ".join(filter(None, (step["method"], step["group"])))
        shown = Text().append(_flat(f"{name} left alone: {reason} ({amount:,})"), "bold").append("\n")
        for sample in samples:
            shown.append(_rendered(sample, context))
        if not samples:
            shown.append("  This run counted these, but stored no samples of them.\n")
        results.print(shown, soft_wrap=not results.is_terminal)


def _rendered(sample: Sample, context: int) -> Text:
    """What was spared is marked as [[this]], so that it reads without colour too."""
    origin = " · ".join(filter(None, (f"{sample.source}, row {sample.row}", sample.title)))
    start, end, _ = sample.spans[0] if sample.spans else (0, 0, "")
    before, after = sample.lead + sample.text[:start], sample.text[end:] + sample.trail
    lead, trail = start + context, len(sample.text) - end + context
    return Text.assemble(
        (f"  {_flat(origin)}\n    ", "dim"),
        _flat(before if len(before) <= lead else "…" + before[len(before) - lead :]),
        (f"[[{_flat(sample.text[start:end])}]]" * (start < end), "yellow"),
        _flat(after if len(after) <= trail else after[:trail] + "…"),
        "\n",
    )


def _flat(text: str) -> str:
    return printable(text.replace(BREAK, "\n\n")).replace("\n", "¶")
