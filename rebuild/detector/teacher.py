"""The large encoder's answers on the hardest training rows, which the small encoder learns from.

They are stored, so that rebuilding the small one needs no large one. `rebuild/detector/teacher_answers.py` writes them.
"""

import gzip
from collections.abc import Iterable, Sequence
from copy import copy
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from curate.detect.finetune.examples import Examples
from curate.detect.labels.rows import KINDS, LABELS, Row
from curate.detect.labels.wikipedia import read_table, sentence_id
from rebuild.detector.labelled import DATA

TEACHER_TABLE = DATA / "teacher.tsv.gz"
TEACHER_SHARE = 0.7


def write_answers(
    table: Path, columns: Sequence[str], answers: Iterable[tuple[Sequence[str], NDArray[np.float32]]]
) -> None:
    """Each answer is a row's fields and its logits, which are stored as a percentage for each label."""
    lines = [[*fields, *(f"{100 * chance:.0f}" for chance in softmax(logits))] for fields, logits in answers]
    text = "".join("\t".join(line) + "\n" for line in [[*columns, *LABELS], *lines])
    table.write_bytes(gzip.compress(text.encode(), mtime=0))


def taught(
    examples: Examples,
    training: Sequence[Row],
    table: Path = TEACHER_TABLE,
) -> Examples:
    """The examples, with the teacher's answers blended into those of `training`. A user's labels stand."""
    answers = {(fields["id"], fields["group"]): fields for fields in read_table(table)}
    ours, blended = set(training), copy(examples)
    blended.shares = examples.shares.copy()
    for shares, row in zip(blended.shares, examples.rows, strict=True):
        if row in ours and (fields := answers.get((sentence_id(row.text.encode()), row.group))):
            percents = np.array([int(fields[label]) for label in LABELS])
            shares += TEACHER_SHARE * (percents / percents.sum() - shares)
    blended.chance = blended.shares[:, : len(KINDS)].sum(axis=1)
    return blended
