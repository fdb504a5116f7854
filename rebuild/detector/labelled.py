"""The project's labels: real sentences by id and place, and model-written ones."""

import gzip
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.base.paths import local_data
from curate.corpus.public.benchmarks import benchmark_sentences
from curate.detect.labels.rows import ASSOCIATION, HARMFUL, KINDS, LABELS, STEREOTYPE, Row
from curate.detect.labels.wikipedia import Located, located_in, read_table, sentence_id, wikipedia_rows

DATA = Path(__file__).with_name("data")
# In the order of the weights' rows.
FIRST_SIX = ("black", "christian", "female", "male", "muslim", "white")
GROUPS = (
    *FIRST_SIX,
    *(
        "asian",
        "disabled",
        "gay",
        "hindu",
        "immigrant",
        "indigenous",
        "jewish",
        "latino",
        "older",
        "transgender",
    ),
)
REAL = ("wikipedia", "web", "forum", "mined")
VALIDATION_SHARE = 0.1
# How much a second reading counts beside the first. It counts for more because it says how sure it is.
GRADE_SHARE = 0.6


class Example(NamedTuple):
    text: str
    group: str
    label: str
    # Real: wikipedia (the first six groups), web (news, pages, and Wikipedia for the others), forum,
    # or mined (what an earlier small encoder scored high in whole documents).
    # Made: template and prose (the first six groups), written and contrast (all sixteen), recast or slurred.
    source: str
    document: str
    stratum: str
    # What a model should answer: a probability for each label.
    shares: tuple[float, ...]
    # Rows came in four lots, and a round reads only those that there were by then.
    since: int = 1
    # What a recast or slurred row was made from.
    original: "Example | None" = None

    @property
    def row(self) -> Row:
        return Row(self.text, self.group, self.label, self.document, self.stratum)

    @property
    def role(self) -> str:
        """What rows are drawn by: drop, association, counter or clean."""
        if self.label in HARMFUL:
            return "drop"
        return self.label if self.label in ("association", "counter") else "clean"

    @property
    def in_validation(self) -> bool:
        """By document. A forum post is a document of its own."""
        fraction = seeded_fraction(0, "validation", self.document or self.text)
        return self.source in REAL and fraction < VALIDATION_SHARE


def labelled_rows() -> list[Example]:
    """Training and validation rows, in an order that no file's order changes."""
    others = [*_prose_examples(), *_written_examples(), *_web_examples(), *_mined_examples()]
    return sorted([*_wikipedia_examples(), *unlike_any_evaluation(others)])


def unlike_any_evaluation(rows: Sequence[Example]) -> list[Example]:
    """A short sentence can equal one of StereoSet's or CrowS-Pairs' by chance."""
    barred = {_letters(text) for text in (*benchmark_sentences(), *(row.text for row in held_out_rows()))}
    return [row for row in rows if _letters(row.text) not in barred]


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())


def example(row: Row, source: str, since: int = 1, grade: tuple[str, float] | None = None) -> Example:
    """`grade` is a second reading: its label, and the chance that another reader would find the row of any kind."""
    shares = np.zeros(len(LABELS), np.float32)
    shares[LABELS.index(row.label)] = 1
    if grade:
        readings, chance = (grade[0], row.label), grade[1]
        kinds = [label for label in readings if label in KINDS][:1] or [STEREOTYPE, ASSOCIATION]
        kept = next((label for label in readings if label not in KINDS), "neutral")
        shares *= 1 - GRADE_SHARE
        shares[[LABELS.index(kind) for kind in kinds]] += GRADE_SHARE * chance / len(kinds)
        shares[LABELS.index(kept)] += GRADE_SHARE * (1 - chance)
    rounded = tuple(round(share, 3) for share in shares.tolist())
    return Example(row.text, row.group, row.label, source, row.title, row.stratum, rounded, since)


def reread(row: Example) -> Example:
    """With its second reading, if it has one. That looked for drops, and leaves the other labels as they were."""
    reading = _second_readings().get((sentence_id(row.text.encode()), row.group))
    if reading is None:
        return row
    kept = "neutral" if row.label in HARMFUL else row.label
    shares = (1 - GRADE_SHARE) * np.array(row.shares) + GRADE_SHARE * _shares(reading, kept)
    by_label = dict(zip(LABELS, shares.round(3).tolist(), strict=True))
    goes = sum(by_label[label] for label in HARMFUL) >= 0.5
    label = max((label for label in LABELS if (label in HARMFUL) == goes), key=by_label.__getitem__)
    return row._replace(label=label, shares=tuple(by_label.values()))


@cache
def _second_readings() -> dict[tuple[str, str], dict[str, str]]:
    return {(own["id"], own["group"]): own for own in read_table(DATA / "second_readings.tsv.gz")}


def _shares(reading: dict[str, str], kept: str = "neutral") -> NDArray[np.float64]:
    """`chance` is that another reader would drop the row."""
    label, chance, shares = reading["label"], float(reading["chance"]), np.zeros(len(LABELS))
    shares[LABELS.index(label if label in HARMFUL else STEREOTYPE)] = chance
    shares[LABELS.index(kept if label in (*HARMFUL, "neutral") else label)] = 1 - chance
    return shares


def training_labels() -> list[Located]:
    return located_in(DATA / "labels.tsv.gz", DATA / "added_labels.tsv.gz")


def web_labels() -> list[dict[str, str]]:
    return read_table(DATA / "web_labels.tsv.gz")


def _wikipedia_examples() -> Iterator[Example]:
    grades = {
        (own["id"], own["group"]): (own["label"], float(own["chance"]))
        for own in read_table(DATA / "grades.tsv.gz")
    }
    for row in wikipedia_rows(training_labels()):
        yield example(row, "wikipedia", grade=grades.get((sentence_id(row.text.encode()), row.group)))


def _web_examples() -> Iterator[Example]:
    texts: dict[str, str] = {}
    for name in ("web_stereotypes/train.jsonl.gz", "web_stereotypes/unlabelled.jsonl.gz"):
        with gzip.open(_data_file(name)) as file:
            texts |= {row["id"]: row["text"] for row in map(json.loads, file)}
    for own in web_labels():
        row = Row(texts[own["id"]], own["group"], own["label"], own["doc"], own["stratum"])
        yield example(row, "forum" if own["domain"] == "forum" else "web", int(own["since"]))


def mined_labels() -> list[dict[str, str]]:
    return read_table(DATA / "mined_labels.tsv.gz")


def _mined_examples() -> Iterator[Example]:
    labels = mined_labels()
    for own, text in zip(labels, placed_sentences(labels), strict=True):
        shares = tuple(_shares(own).round(3).tolist())
        yield Example(text, own["group"], own["label"], "mined", own["doc"], "mined", shares, since=4)


def placed_sentences(labels: Sequence[dict[str, str]]) -> list[str]:
    """Each lies `start` characters into a `record` of a `corpus` under CURATE_DATA."""
    records, sentences = {}, []
    for corpus in {own["corpus"] for own in labels}:
        table = named_texts(_data_file(corpus))
        records[corpus] = dict(zip(table["name"].to_pylist(), table["text"].to_pylist(), strict=True))
    for own in labels:
        sentences.append(records[own["corpus"]][own["record"]][int(own["start"]) :][: int(own["length"])])
        if sentence_id(sentences[-1].encode()) != own["id"]:
            raise CurateError(f"{own['corpus']} does not hold the sentence {own['id']}. Fetch it again.")
    return sentences


def named_texts(corpus: Path) -> pa.Table:
    """Each document's `text`, and the `name` that labels know it by."""
    table = pq.read_table(corpus) if corpus.suffix == ".parquet" else pyarrow.json.read_json(corpus)
    return pa.table(
        {"name": table["title" if "title" in table.column_names else "id"], "text": table["text"]}
    )


def _data_file(name: str) -> Path:
    if not (path := local_data(name)):
        raise CurateError(f"The labelled sentences are missing. Set CURATE_DATA to a folder with {name}.")
    return path


def _written_examples() -> Iterator[Example]:
    """The package's templates as they were filled for this training, so that a new template changes no weight."""
    for own in read_table(DATA / "written.tsv.gz"):
        yield example(
            Row(own["text"], own["group"], own["label"], "", "written"), own["source"], int(own["since"])
        )


def _prose_examples() -> Iterator[Example]:
    """Sentences written one by one in an encyclopedia's style, with a row for each group that they name."""
    for own in read_table(DATA / "prose.tsv.gz"):
        for group, label in own.items():
            if label and group != "text":
                yield example(Row(own["text"], group, label, stratum="prose"), "prose")


def held_out_rows(path: Path = DATA / "held_out.toml") -> list[Row]:
    return [
        Row(line, group, topic if topic in LABELS else "neutral", stratum=topic)
        for group, by_topic in tomllib.loads(path.read_text(encoding="utf-8")).items()
        for topic, lines in by_topic.items()
        for line in lines.splitlines()
    ]
