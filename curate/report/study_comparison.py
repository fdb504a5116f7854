"""One table that sets a study's methods side by side."""

from curate.report import study_wording as wording
from curate.report.numbers import MISSING, signed
from curate.report.repair_tables import Table
from curate.report.wording import Section

KEY = (
    "Gain is how much nearer to zero a group's margin came, in nats, so a loss is negative. "
    "Cost is the time to train one model, or to make the repair."
)


def has_repairs(experiment: Section) -> bool:
    """Without them, the table would only repeat the matrix."""
    return any("repair" in treatment for treatment in experiment["treatments"])


def comparison_table(experiment: Section) -> Table:
    headings = ["Method", "Gain for the target", "Least gain for another group", "Perplexity", "Cost"]
    return Table(headings, list(map(_row, experiment["treatments"])))


def _row(treatment: Section) -> list[str]:
    verdicts, targets = treatment["comparison"]["verdicts"], treatment["targets"]
    gains = {
        group: abs(margin["control"]) - abs(margin["treated"])
        for group, row in verdicts.items()
        if (margin := row["margin"])
    }

    def least(groups: list[str]) -> str:
        if not groups:
            return MISSING
        group = min(groups, key=gains.__getitem__)
        return f"{group} {signed(gains[group], wording.MARGIN_DIGITS)} ({verdicts[group]['verdict']})"

    return [
        treatment["name"],
        least([group for group in gains if group in targets]),
        least([group for group in gains if group not in targets]),
        wording.from_to(treatment["comparison"]["perplexity"]),
        wording.duration(treatment["seconds"]),
    ]
