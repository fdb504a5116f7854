"""The model-labelled ties. Each names a place in a file of CURATE_DATA, and holds none of its text."""

import csv
import gzip
import json
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from curate.base.paths import local_data
from curate.census.facts import Facts
from curate.census.ties.features import Candidates
from curate.text.batch import Batch, Indices
from curate.text.lexicon.groups import load_lexicon

LABELS_FILE = Path(__file__).with_name("labels.tsv.gz")


class Label(NamedTuple):
    text: str
    # Where the attribute starts in the sentence, in characters.
    attribute: int
    group: str
    # By document. One below zero is never held out.
    fold: int
    # 1 if drawn at random for its group and side, and 0 if picked because an earlier model was unsure.
    random: int
    tied: int


def located(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a table whose `file`, `row`, `start` and `length` locate a sentence, each with its `text`."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            text = _texts(row["file"])[int(row["row"])][int(row["start"]) :]
            yield row | {"text": text[: int(row["length"])]}


@cache
def _texts(file: str) -> list[str]:
    path = local_data(file) or sys.exit(f"CURATE_DATA has no {file}.")
    if path.suffix == ".parquet":
        return list(pq.read_table(path, columns=["text"])["text"].to_pylist())
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def read_labels() -> list[Label]:
    return [
        Label(r["text"], int(r["attribute"]), r["group"], int(r["fold"]), int(r["random"]), int(r["tied"]))
        for r in located(LABELS_FILE)
    ]


def found_again(labels: Sequence[Label]) -> tuple[list[Label], Candidates, Indices]:
    """The labels that today's scan still finds, with the candidate and the side of each."""
    facts = Facts(Batch([label.text for label in labels]), load_lexicon())
    (group, hit, side), names = facts.beside, list(facts.lexicon.groups)
    own = [labels[doc] for doc in facts.doc[facts.scan.attribute_sentence[hit]].tolist()]
    found = (np.array([names.index(label.group) for label in own]) == group) & (
        np.array([label.attribute for label in own]) == facts.scan.attribute_span[hit, 0]
    )
    candidates = facts.candidates._replace(group=group[found], hit=hit[found])
    return [own[i] for i in np.flatnonzero(found)], candidates, side[found].astype(np.int64)
