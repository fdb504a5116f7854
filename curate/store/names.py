"""The names of the files in a run folder."""

from pathlib import Path

from curate.base.run_marker import EDITS as EDITS
from curate.base.run_marker import MANIFEST as MANIFEST
from curate.base.run_marker import WORK as WORK

DATA, FIELDS, REMOVED, SCORES = "data", "fields", "removed", "scores"
TABLES = EDITS, FIELDS, REMOVED, SCORES
REJECTED, REPORT, CARD, LEXICON = "rejected.jsonl", "report.json", "README.md", "lexicon.json"
REPORT_FORMS = (REPORT, "report.html", "report.csv")
# Which of these a report has depends on what it finds.
RUN_REPORT_TABLES = tuple(
    f"report.{name}.csv" for name in ("pmi", "steps", "spill-over", "articles", "thresholds", "edits")
)
# The run folder of a corpus that is one file stands beside it, under its name with this suffix.
RUN_SUFFIX = ".run"


def part_name(shard: int, number: int) -> str:
    return f"part-{shard:07d}-{number:04d}"


def part_file(run: Path, folder: str, name: str, suffix: str = ".parquet") -> Path:
    return run / folder / f"{name}{suffix}"
