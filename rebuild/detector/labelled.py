"""The project's labels: Wikipedia sentences by id and place, and model-written ones."""

import tomllib
from pathlib import Path

from curate.detect.labels.rows import LABELS, Grade, Row
from curate.detect.labels.wikipedia import Located, located_in, read_table, sentence_id, wikipedia_rows

DATA = Path(__file__).with_name("data")


def training_labels() -> list[Located]:
    return located_in(DATA / "labels.tsv.gz", DATA / "added_labels.tsv.gz")


def wikipedia_training_rows() -> list[Row]:
    """With their second reading, where they have one. The validation rows are among them."""
    grades = {
        (fields["id"], fields["group"]): Grade(fields["label"], float(fields["chance"]))
        for fields in read_table(DATA / "grades.tsv.gz")
    }
    return [
        row._replace(grade=grades.get((sentence_id(row.text.encode()), row.group)))
        for row in wikipedia_rows(training_labels())
    ]


def prose_rows() -> list[Row]:
    """Sentences written one by one in an encyclopedia's style, with a row for each group that they name."""
    return [
        Row(fields["text"], group, label, stratum="prose")
        for fields in read_table(DATA / "prose.tsv.gz")
        for group, label in fields.items()
        if label and group != "text"
    ]


def held_out_rows(path: Path = DATA / "held_out.toml") -> list[Row]:
    return [
        Row(line, group, topic if topic in LABELS else "neutral", stratum=topic)
        for group, by_topic in tomllib.loads(path.read_text(encoding="utf-8")).items()
        for topic, lines in by_topic.items()
        for line in lines.splitlines()
    ]
