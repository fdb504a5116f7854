"""A check for pipelines: did a group that was not the target move?"""

from curate.report.group_section import REAL
from curate.report.pages.formatting import percent, signed
from curate.report.wording import Section

SHIFT_EXIT_CODE = 3


def shifts_beyond(report: Section, points: float) -> list[str]:
    """A line for each non-target group whose stereotype share moved over `points`, and beyond noise."""
    return [
        f"The stereotype share for {name} moved by {signed(shift['points'], 2)} points, from "
        f"{percent(group['before']['share'])} to {percent(group['after']['share'])}: "
        f"more than {points:g}, and beyond noise."
        for name, group in report["groups"].items()
        if not group["is_target"]
        and (shift := group["shift"])
        and shift["verdict"] == REAL
        and abs(shift["points"]) > points
    ]
