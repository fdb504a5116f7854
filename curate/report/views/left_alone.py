"""The samples of what a run left alone: choosing them, and showing them in a terminal."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.text import Text

from curate.base.console import printable, results, say
from curate.base.errors import CurateError
from curate.base.record import BREAK
from curate.census.left_alone import left_alone_pool
from curate.census.tally import Sample, Tally
from curate.report.model import Report, StepSection
from curate.report.stored import stored_report
from curate.store.diff import Selection
from curate.store.folder import RunFolder

# Of each reason, when none is chosen.
_FEW = 3


class Spared(NamedTuple):
    """What one step left alone for one reason."""

    step: StepSection
    reason: str
    amount: int
    samples: Sequence[Sample]


def left_alone(report: Report, pools: Mapping[str, Sequence[Sample]]) -> list[Spared]:
    return [
        Spared(step, reason, amount, pools.get(left_alone_pool(f"steps/{step['step']}", reason), ()))
        for step in report["steps"]
        for reason, amount in step["left_alone"].items()
    ]


def chosen_reasons(run: RunFolder, spared: Sequence[Spared], selection: Selection) -> list[Spared]:
    """A selected reason may be any part of one."""
    wanted = [words.lower() for words in selection.reasons] or [""]
    chosen = [own for own in spared if any(words in own.reason.lower() for words in wanted)]
    if spared and not chosen:
        reasons = "; ".join(dict.fromkeys(own.reason for own in spared))
        raise CurateError(f"{run.path} left nothing alone for that reason. Its reasons are: {reasons}.")

    def drawn(samples: Sequence[Sample]) -> Sequence[Sample]:
        if selection.sample:
            samples = random.Random(selection.seed).sample(samples, min(selection.sample, len(samples)))
        return samples[: selection.limit]

    return [own._replace(samples=drawn(own.samples)) for own in chosen]


def print_left_alone(run: RunFolder, selection: Selection, context: int) -> None:
    report = stored_report(run)
    chosen = chosen_reasons(run, left_alone(report, Tally.from_json(report["tally"]).samples), selection)
    if not chosen:
        say("The run counted nothing as left alone.")
    most = None if selection.reasons or selection.limit or selection.sample else _FEW
    for step, reason, amount, samples in chosen:
        name = " ".join(filter(None, (step["method"], step["group"])))
        shown = Text().append(_flat(f"{name} left alone: {reason} ({amount:,})"), "bold").append("\n")
        for sample in samples[:most]:
            shown.append(_rendered(sample, context))
        if not samples:
            shown.append("  This run counted these, but stored no samples of them.\n")
        results.print(shown, soft_wrap=not results.is_terminal)


def _rendered(sample: Sample, context: int) -> Text:
    """What was spared is marked as [[this]], so that it reads without colour too."""
    origin = " · ".join(filter(None, (f"{sample.source}, row {sample.row}", sample.title, sample.field)))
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
