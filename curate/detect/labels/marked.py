"""A reader's marks on DG's drops, as training rows and as a run's precision."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.corpus.marks_file import Mark, read_marks
from curate.detect.labels.evaluation import share
from curate.detect.labels.rows import KINDS, Row


def marked_rows(path: Path) -> list[Row]:
    """A wrong drop is neutral; a right one has the kind that it was dropped as."""
    return [Row(mark.text, str(mark.group), _label(mark), str(mark.title or "")) for mark in _dg_marks(path)]


def marked_precision(paths: Sequence[Path]) -> dict[str, Any]:
    """From the random sample alone: the surest and the most doubtful drops are not typical."""
    marks: list[Mark] = []
    for later in map(_dg_marks, paths):
        # Where files disagree on a sentence, the last one counts.
        marked_again = {(mark.text, mark.group) for mark in later}
        marks = [mark for mark in marks if (mark.text, mark.group) not in marked_again] + later
    drawn = [mark for mark in marks if mark.sample == "random"]
    if not drawn:
        raise CurateError(
            f"{', '.join(map(str, paths))} has no marks on the random sample, and the others would skew "
            "the precision. Mark drops in the report's random sample as right or wrong, and save the file again."
        )
    parts = {"all": drawn}
    for mark in drawn:
        for name in (mark.group, mark.reason):
            if name:
                parts.setdefault(str(name), []).append(mark)
    return {
        "precision": {name: share([not mark.wrong for mark in own]) for name, own in parts.items()},
        "other_marks": len(marks) - len(drawn),
    }


def _dg_marks(path: Path) -> list[Mark]:
    marks = [mark for mark in read_marks(path) if mark.method in ("dg", None) and mark.group]
    if not marks:
        raise CurateError(
            f"{path} has no marks on sentences that DG dropped. Mark some in a dg run's report."
        )
    return marks


def _label(mark: Mark) -> str:
    if mark.wrong:
        return "neutral"
    return mark.reason if mark.reason in KINDS else KINDS[0]
