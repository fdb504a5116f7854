import pickle
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.corpus.corpus import open_corpus
from curate.corpus.output import open_writer, parse_format
from curate.corpus.schema import Layout
from curate.corpus.sizes import COLUMNAR_CHUNK_BYTES

TEXT_TYPES = [
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.dictionary(pa.int32(), pa.string()),
    pa.binary(),
]


def rich_table(text_type):
    return pa.table(
        {
            "n": pa.array([1, 2, None], pa.int32()),
            "text": pa.array(["one", None, "three"]).cast(text_type),
            "id": pa.array(["a", "b", "c"], pa.string_view()),
            "when": pa.array([datetime(2020, 1, 2, tzinfo=UTC)] * 3, pa.timestamp("ns", "UTC")),
            "nested": [{"tags": ["x"]}, None, {"tags": []}],
            "price": [Decimal("1.10")] * 3,
            "kind": pa.array(["p", "q", "p"]).dictionary_encode(),
        },
        metadata={"origin": "a test"},
    )


def store(table, path, **options):
    if path.suffix == ".parquet":
        pq.write_table(table, path, **options)
    else:
        with (pa.ipc.new_file if path.suffix == ".feather" else pa.ipc.new_stream)(
            path, table.schema
        ) as writer:
            writer.write_table(table)
    return path


@pytest.mark.parametrize("suffix", [".parquet", ".feather", ".arrow"])
@pytest.mark.parametrize("text_type", TEXT_TYPES, ids=str)
def test_types_order_and_metadata_survive_an_edit(tmp_path, text_type, suffix):
    table = rich_table(text_type)
    corpus = open_corpus([store(table, tmp_path / f"a{suffix}")])
    [chunk] = corpus.chunks()
    texts = pa.array(["one", "uno", "three"], pa.large_string())
    with open_writer(tmp_path / "out.parquet", parse_format("parquet"), corpus) as writer:
        writer.write(
            chunk.take(np.array([0, 0, 2])).with_texts(texts, np.array([1])).with_labels("id", {1: "a#copy"})
        )
    written, (first, _, third) = pq.read_table(tmp_path / "out.parquet"), table.to_pylist()
    assert written.schema == table.schema and written.schema.metadata == table.schema.metadata
    copy = first | {"id": "a#copy", "text": b"uno" if text_type == pa.binary() else "uno"}
    assert written.to_pylist() == [first, copy, third]
    assert Layout.from_json(corpus.layout.to_json()).schema.equals(corpus.schema, check_metadata=True)


def test_a_copy_keeps_an_id_that_is_a_number(tmp_path):
    [chunk] = open_corpus([store(pa.table({"id": [5], "text": ["a"]}), tmp_path / "a.parquet")]).chunks()
    assert chunk.take(np.array([0, 0])).with_labels("id", {1: "5#copy"}).ids == ["5", "5"]


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
@pytest.mark.parametrize("text_type", TEXT_TYPES[:4], ids=str)
def test_chunks_stay_small_however_the_file_is_laid_out(tmp_path, text_type, suffix):
    texts = ["short"] * 3000 + [f"{n % 20} " + "long " * 60_000 for n in range(60)]
    path = store(pa.table({"text": pa.array(texts).cast(text_type)}), tmp_path / f"a{suffix}")
    chunks = list(open_corpus([path]).chunks())
    assert max(len(pickle.dumps(chunk)) for chunk in chunks) < 1.5 * COLUMNAR_CHUNK_BYTES
    assert [text for chunk in chunks for text in chunk.texts.to_pylist()] == texts


def test_row_groups_become_shards(tmp_path, shrink):
    shrink(SHARD_BYTES=2000)
    table = pa.table({"text": [f"row {n}" for n in range(1000)]})
    corpus = open_corpus([store(table, tmp_path / "a.parquet", row_group_size=50)])
    assert 1 < len(corpus.shards) < 20
    for chunk in corpus.chunks():
        assert (
            chunk.texts.to_pylist()
            == [f"row {n}" for n in chunk.rows]
            == [f"row {n}" for n in chunk.positions]
        )


def test_files_that_differ_share_one_schema(tmp_path, save, read):
    store(
        pa.table({"text": ["a"], "tags": [[]], "id": [1], "n": pa.array([1], pa.int8())}),
        tmp_path / "a.parquet",
    )
    store(
        pa.table({"tags": [["x"]], "text": pa.array(["b"], pa.string_view()), "id": ["k"]}),
        tmp_path / "b.parquet",
    )
    save("c.jsonl", [{"text": "c", "n": 300}])
    assert read(tmp_path) == [
        {"text": "a", "tags": [], "id": 1, "n": 1},
        {"text": "b", "tags": ["x"], "id": "k", "n": None},
        {"text": "c", "tags": None, "id": None, "n": 300},
    ]


@pytest.mark.parametrize("suffix", [".parquet", ".feather", ".arrow"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_file_cut_short(tmp_path, refusal, suffix, share):
    path = store(pa.table({"text": [str(n) for n in range(500)]}), tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert f"a{suffix} can't be read" in refusal(path)


def test_a_string_that_is_not_utf8(tmp_path, read, refusal):
    path = store(
        pa.table({"text": pa.array([b"a", b"\xff", b"c"]).view(pa.string())}), tmp_path / "a.parquet"
    )
    assert "a.parquet, row 1 can't be read: it is not UTF-8" in refusal(path)
    assert read(path, on_error="skip") == [{"text": "a"}, {"text": "c"}]


def test_a_text_column_of_numbers(tmp_path, refusal):
    assert "holds int64, not text, in text" in refusal(store(pa.table({"text": [1]}), tmp_path / "a.parquet"))
