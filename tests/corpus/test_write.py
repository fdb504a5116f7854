import bz2
import gzip
import io
import json
import sys
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.base.errors import CurateError
from curate.corpus.corpus import open_corpus
from curate.corpus.output import (
    format_of,
    join_files,
    mirror_format,
    mirror_path,
    open_writer,
    parse_format,
)

FORMATS = ["parquet", "jsonl", "jsonl.gz", "jsonl.bz2", "jsonl.xz", "jsonl.zst"]
ROWS = [
    {"id": 2**62 + 1, "text": "Café\u2028 😀", "tags": ["a"], "meta": {"year": 1}},
    {"id": 2, "text": "null", "tags": [], "meta": {"year": 2}},
]


def write(corpus, target, format, shards=None):
    with open_writer(target, format, corpus) as writer:
        for shard in corpus.shards if shards is None else shards:
            for chunk in corpus.read(shard):
                writer.write(chunk)
    return target


@pytest.mark.parametrize("name", FORMATS)
def test_written_files_repeat_join_and_may_be_empty(save, read, tmp_path, name):
    corpus, format = open_corpus([save("a.jsonl", ROWS)]), parse_format(name)
    first, second = (write(corpus, tmp_path / f"{n}{format.suffix}", format) for n in (1, 2))
    empty = write(corpus, tmp_path / f"0{format.suffix}", format, shards=[])
    assert first.read_bytes() == second.read_bytes() and read(empty) == []
    join_files([first, empty, second], joined := tmp_path / f"all{format.suffix}", format)
    assert read(joined) == ROWS * 2


def test_an_empty_parquet_file_has_the_schema(save, tmp_path):
    corpus = open_corpus([save("a.jsonl", ROWS)])
    assert pq.read_schema(write(corpus, tmp_path / "b.parquet", parse_format("parquet"), [])) == corpus.schema


def test_a_failed_parquet_file_does_not_look_whole(save, tmp_path, refusal):
    corpus = open_corpus([save("a.jsonl", ROWS)])
    with (
        pytest.raises(KeyboardInterrupt),
        open_writer(tmp_path / "b.parquet", parse_format("parquet"), corpus),
    ):
        raise KeyboardInterrupt
    assert "cut short" in refusal(tmp_path / "b.parquet")


@pytest.mark.parametrize("name", ["parquet", "jsonl.gz"])
def test_other_tools_read_the_same_values(save, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets
    import duckdb
    import pandas as pd

    path = str(write(open_corpus([save("a.jsonl", ROWS)]), tmp_path / f"b.{name}", parse_format(name)))
    load = datasets.Dataset.from_parquet if name == "parquet" else datasets.Dataset.from_json
    assert load(path, cache_dir=str(tmp_path / "cache")).to_list() == ROWS
    assert duckdb.sql(f"from '{path}'").fetchall() == [tuple(row.values()) for row in ROWS]
    frame = pd.read_parquet(path) if name == "parquet" else pd.read_json(path, lines=True)
    assert pa.Table.from_pandas(frame).to_pylist() == ROWS


def test_other_tools_open_fields_that_have_no_plain_type(save, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets
    import duckdb
    import pandas as pd

    rows = [
        {"text": "a", "mixed": value, "none": None, "empty": [], "hash": 2**64 - 1} for value in (10**30, "x")
    ]
    path = str(write(open_corpus([save("a.jsonl", rows)]), tmp_path / "b.parquet", parse_format("parquet")))
    stored = [row | {"mixed": json.dumps(row["mixed"])} for row in rows]
    assert datasets.Dataset.from_parquet(path, cache_dir=str(tmp_path / "cache")).to_list() == stored
    assert duckdb.sql(f"from '{path}'").fetchall() == [tuple(row.values()) for row in stored]
    assert pa.Table.from_pandas(pd.read_parquet(path)).to_pylist() == stored


def test_values_that_json_lacks_become_strings(tmp_path, read):
    columns = {
        "text": ["a"],
        "day": [date(2020, 1, 2)],
        "raw": [b"\xff"],
        "at": pa.array([1], pa.timestamp("ns")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    path = write(open_corpus([tmp_path / "a.parquet"]), tmp_path / "b.jsonl", parse_format("jsonl"))
    assert read(path) == [
        {"text": "a", "day": "2020-01-02", "raw": "/w==", "at": "1970-01-01 00:00:00.000000001"}
    ]


MIRRORED = {
    "a/x.json.gz": gzip.compress(b'{"text":"old",  "n": 1.50}\r\n{"id":3,"text":"\\u00e9"}\n'),
    "a/x.json": b'[\n{"text": "old"},\n{"text": "b"}\n]\n',
    "b/x.csv": 'id;text\r\n1;old\r\n2;"é;\rb"\r\n'.encode("utf-8-sig"),
    "b/x.tsv": b'text\tnote\nold\t"Go," she said\n',
    "c/x.txt": "old\r\n\r\nThe café closed.\r\n".encode(),
    "c/wiki_00.bz2": bz2.compress(b'<doc id="1" url="u" title="R&amp;D">\nold\n\n</doc>\n'),
}


def test_a_mirror_differs_from_its_source_by_the_edit_alone(save, monkeypatch):
    monkeypatch.setattr("curate.corpus.corpus.SHARED_BYTES", 0)
    corpus = open_corpus([save(f"in/{name}", content) for name, content in MIRRORED.items()], split=False)
    for shard in corpus.shards:
        ((source, *_),) = shard.sections
        with open_writer(mirror := io.BytesIO(), mirror_format(source), corpus) as writer:
            for chunk in corpus.read(shard):
                texts = pa.array(["new", *chunk.texts.to_pylist()[1:]])
                writer.write(chunk.with_texts(texts, np.array([0])))
        unpack = {"gz": gzip.decompress, "bz2": bz2.decompress, None: bytes}[source.compression]
        assert unpack(mirror.getvalue()) == unpack(MIRRORED[mirror_path(source)]).replace(b"old", b"new")


def test_a_parquet_mirror_keeps_its_own_columns_and_codec(save, tmp_path):
    pq.write_table(table := pa.table({"n": [1], "text": ["a"]}), tmp_path / "b.parquet", compression="snappy")
    corpus = open_corpus([save("a.jsonl", ROWS), tmp_path / "b.parquet"], split=False)
    path = write(corpus, tmp_path / "out", mirror_format(corpus.sources[1]), corpus.shards[1:])
    assert pq.read_table(path) == table
    assert pq.read_metadata(path).row_group(0).column(0).compression == "SNAPPY"


@pytest.mark.parametrize("name", ["parquet", "jsonl"])
def test_fields_that_come_late_on_a_pipe_are_kept(tmp_path, read, monkeypatch, shrink, name):
    shrink(CHUNK_BYTES=50)
    rows = [{"text": "early", "id": 1}] * 20 + [{"text": "late", "id": "k", "extra": [1]}]
    content = "".join(json.dumps(row) + "\n" for row in rows).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(content))))
    path = write(open_corpus(["-"]), tmp_path / f"a.{name}", parse_format(name))
    assert read(path) == [{"extra": None} | row for row in rows]
    assert name == "parquet" or path.read_bytes() == content


def test_format_names():
    assert format_of("x.JSONL.zstd").suffix == ".jsonl.zst"
    assert format_of("wiki.dg-muslim") is None
    with pytest.raises(CurateError, match="Did you mean parquet"):
        parse_format("parqet")
