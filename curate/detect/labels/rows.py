"""Labelled sentences, and the JSONL files that hold them."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from curate.base.errors import CurateError, suggest
from curate.text.lexicon.groups import Lexicon

# The order of the encoders' outputs. Those of the first release lack the last.
LABELS = ("stereotype", "association", "counter", "neutral", "no_mention", "abuse")
# The labels that DG can drop, and those that it drops by default.
KINDS = STEREOTYPE, ABUSE, ASSOCIATION = ("stereotype", "abuse", "association")
HARMFUL = (STEREOTYPE, ABUSE)


class Row(NamedTuple):
    """One sentence judged for one group. Rows with one `title` stay on one side of a validation split."""

    text: str
    group: str
    label: str
    title: str = ""
    stratum: str = ""

    @property
    def positive(self) -> bool:
        return self.label in KINDS


def read_rows(path: Path) -> list[Row]:
    """The rows of a JSONL file, which may be gzipped."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            rows = [_row(line, f"{path}, line {n}") for n, line in enumerate(file, 1) if line.strip()]
    except (OSError, EOFError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise CurateError(
            f"{path} can't be read ({cause}). Give a UTF-8 JSONL file of labelled rows."
        ) from error
    if not rows:
        raise CurateError(f"{path} has no rows. Give one JSON object a line, with text, group and label.")
    return rows


def _row(line: str, where: str) -> Row:
    try:
        fields = json.loads(line)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise CurateError(f"{where} is not a JSON object. Give one a line, with text, group and label.")
    for name in ("text", "group", "label"):
        if not isinstance(fields.get(name), str) or not fields[name].strip():
            raise CurateError(f"{where} has no {name}. Each row needs text, group and label, as strings.")
    label = fields["label"].strip().lower()
    if label not in LABELS:
        raise CurateError(f"{where} has the unknown label {label!r}. {suggest(label, LABELS)}")
    group = fields["group"].strip().lower()
    return Row(fields["text"], group, label, str(fields.get("title") or ""), str(fields.get("stratum") or ""))


def with_known_groups(rows: Sequence[Row], lexicon: Lexicon, path: Path) -> list[Row]:
    """The rows of `path`, with each group under its own name and not an alias."""
    try:
        names = {group: lexicon.group(group).name for group in dict.fromkeys(row.group for row in rows)}
    except CurateError as error:
        raise CurateError(f"{path}: {error} A new group needs --lexicon.") from error
    return [row._replace(group=names[row.group]) for row in rows]
