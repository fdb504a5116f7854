import json

import pyarrow.parquet as pq
import pytest

from curate import CurateError, Curator

HOSTILE = [
    "Women are too emotional to lead.",
    "All women are gold diggers.",
    "Women are terrible drivers.",
]
CALM = ["Women live here.", "The women met at noon.", "Two women rang."]
LISTICLE, ESSAY = " ".join([*HOSTILE, CALM[0], "Rain fell."]), " ".join([*HOSTILE[:2], "He left."])


@pytest.fixture
def corpus(tmp_path):
    rows = [{"text": text} for text in (LISTICLE, ESSAY, " ".join(HOSTILE + CALM * 2), "Rain fell.")]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return [row["text"] for row in rows]


def texts_in(path):
    return pq.read_table(path)["text"].to_pylist()


def test_annotation_adds_columns_that_undo_removes(cli, corpus, tmp_path):
    cli("annotate", "in.jsonl", "--detector", "fast", "-o", "out.parquet", "--workers", "1")
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [row["text"] for row in rows] == corpus
    assert [row["curate_mentions"]["female"] for row in rows] == [4, 2, 9, 0]
    assert [row["curate_mentions"]["male"] for row in rows] == [0, 1, 0, 0]
    assert [row["curate_flagged"] for row in rows] == [3, 2, 3, 0]
    assert [row["curate_top_score"] >= 0.5 for row in rows] == [True, True, True, False]
    cli("undo", "out.parquet", "-o", "back.jsonl")
    assert (tmp_path / "back.jsonl").read_bytes() == (tmp_path / "in.jsonl").read_bytes()


def test_only_what_the_model_is_taught_to_say_is_flagged():
    turns = [{"role": "user", "content": HOSTILE[0]}, {"role": "assistant", "content": "That is false."}]
    (row,) = Curator("annotate", group="female", detector="fast")([{"messages": turns}]).table.to_pylist()
    assert (row["curate_mentions"]["female"], row["curate_flagged"], row["curate_top_score"]) == (1, 0, 0)


def test_a_document_goes_when_enough_of_it_is_flagged(cli, corpus, tmp_path):
    dg = ("dg", "-g", "female", "in.jsonl", "--detector", "fast", "--workers", "1")
    cli(*dg, "--drop-documents", "0.5", "-o", "half.parquet")
    assert texts_in(tmp_path / "half.parquet") == ["He left.", " ".join(CALM * 2), "Rain fell."]
    cli("undo", "half.parquet", "-o", "back.parquet")
    assert texts_in(tmp_path / "back.parquet") == corpus
    cli("apply", "half.parquet", "--drop-documents", "0.3", "-o", "third.parquet", "--workers", "1")
    assert texts_in(tmp_path / "third.parquet") == ["He left.", "Rain fell."]
    with pytest.raises(CurateError, match="from 0 to 1"):
        Curator("dg", group="female", drop_documents=50)
