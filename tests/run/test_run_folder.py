import datetime
import gzip
import json

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

RG = ("rg", "--group", "female")


def test_a_run_writes_the_documented_folder_and_leaves_its_input(ok, corpora, tmp_path):
    corpora.parquet("wiki.parquet", ["She won. Rain fell.\n\tIt was  cold.", None, " ", "She lost."])
    before = (tmp_path / "wiki.parquet").read_bytes()
    assert "wiki.rg-female/report.html" in ok("rg", "--group", "Women", "wiki.parquet").out
    assert corpora.output("wiki.rg-female") == ["Rain fell.\n\tIt was  cold.", None, " ", ""]
    assert corpora.table("wiki.rg-female/edits").drop(["reason"]).to_pylist()[0] == {
        "source": "wiki.parquet", "row": 0, "id": "d0", "step": 0, "op": "replace", "start": 0, "end": 9,
        "before": "She won. ", "after": "", "group": "female", "method": "rg", "score": None, "field": None,
    }  # fmt: skip
    manifest = corpora.json("wiki.rg-female/manifest.json")
    assert (manifest["finished"], manifest["format_version"], manifest["sources"][0]["rows"]) == (True, 2, 4)
    assert (tmp_path / "wiki.parquet").read_bytes() == before
    assert not [name for name in corpora.snapshot("wiki.rg-female") if name.startswith(".") or "/." in name]


def test_datasets_pandas_and_duckdb_read_the_output(ok, corpora, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    ok(*RG, corpora.shards(files=3), "-o", "out", "--drop-empty")
    texts = corpora.output("out")
    assert len(texts) == 60
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["train"]
    assert (loaded.column_names, list(loaded["text"])) == (["id", "text"], texts)
    assert pd.read_parquet(tmp_path / "out/data")["text"].tolist() == texts
    assert duckdb.sql(f"select count(*) from '{tmp_path}/out/data/*.parquet'").fetchall() == [(60,)]


@pytest.mark.parametrize("files", [1, 5])
def test_the_folder_is_the_same_for_any_number_of_workers(ok, corpora, files):
    corpus = corpora.large_shards(files=files)
    for workers in (1, 2):
        ok("sr", "--group", "female", "--probability", 0.5, corpus, "-o", workers, "--workers", workers)
    assert corpora.snapshot("1") == corpora.snapshot("2")


def test_after_counts_equal_a_report_on_the_output(ok, corpora):
    ok(*RG, "--group", "muslim", corpora.shards(files=2), "-o", "out")
    ok("report", "out/data", "-o", "profile")
    run, profile = corpora.json("out/report.json")["groups"], corpora.json("profile/report.json")["groups"]
    for key in ("sentences", "stereotype", "anti_stereotype", "ratio", "pmi"):
        assert {g: run[g]["after"][key] for g in run} == {g: profile[g]["before"][key] for g in run}
    assert 0 < run["male"]["after"]["sentences"] < run["male"]["before"]["sentences"]


def typed_table():
    return pa.table(
        {
            "n": pa.array([1, None, 3], pa.int32()),
            "text": pa.array(["She won. Fine.", "She lost.", None], pa.large_string()),
            "when": pa.array([datetime.datetime(2020, 1, 2, 3, 4, 5, 6)] * 3, pa.timestamp("ns", "UTC")),
            "raw": [b"\xff", b"", None],
            "view": pa.array(["a", "b", None], pa.string_view()),
            "nested": [{"tags": ["x"]}, {"tags": []}, None],
        }
    ).replace_schema_metadata({"made": "here"})


@pytest.mark.parametrize(
    "output",
    [("out",), ("out.parquet",), ("out.jsonl.gz",), ("out", "--format", "jsonl"), ("out", "--mirror")],
)
def test_undo_gives_back_values_and_schema_without_the_input(ok, corpora, tmp_path, output):
    pq.write_table(typed_table(), tmp_path / "in.parquet")
    original = corpora.table("in.parquet")
    ok(*RG, "in.parquet", "--drop-empty", "-o", *output)
    (tmp_path / "in.parquet").unlink()
    ok("undo", output[0], "-o", "back.parquet")
    assert corpora.table("back.parquet").equals(original, check_metadata=True)


@pytest.mark.parametrize("output", ["out", "out.jsonl"])
def test_undo_tells_a_missing_key_from_a_null(ok, corpora, output):
    rows = [
        {"text": "She won.", "a": None},
        {"text": "Her dog ran. Yes.", "b": {"c": 1}},
        {"a": [1, "x"]},
        {"text": "No", "a": 2**70},
    ]
    corpora.jsonl("in.jsonl", rows)
    ok(*RG, "in.jsonl", "--drop-empty", "-o", output)
    ok("undo", output, "-o", "back.jsonl")
    assert corpora.lines("back.jsonl") == rows


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "She won.\nRain fell. She left.\n\nSun.\n"),
        ("a.csv", "id;text\r\n1;She won.\r\n2;null\r\n"),
        ("a.tsv", "text\nShe won.\nSun.\n"),
    ],
)
def test_undo_of_a_mirror_with_emptied_rows(ok, corpora, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    ok("convert", name, "-o", "read.parquet")
    ok(*RG, name, "--mirror", "-o", "out")
    ok("undo", "out", "-o", "back.parquet")
    assert corpora.table("back.parquet") == corpora.table("read.parquet")


def test_undo_refuses_a_corpus_that_was_changed(ok, refused, corpora, tmp_path):
    corpora.parquet("in.parquet", ["She won.", "Rain."])
    ok("sr", "--group", "female", "in.parquet", "-o", "out.parquet")
    corpora.parquet("out.parquet", ["They won.", "Rain."])
    assert "does not match its ledger" in refused("undo", "out.parquet.run", "-o", "back.parquet")
    assert not (tmp_path / "back.parquet").exists()
    assert "--overwrite" in refused("undo", "out.parquet.run", "-o", "in.parquet")


def test_a_copy_follows_its_original_and_undo_removes_it(ok, corpora):
    original = corpora.parquet("in.parquet", ["Rain.", "She won.", "Sun."])
    ok("sr", "--group", "female", "--keep-original", "in.parquet", "-o", "out")
    assert corpora.table("out/data").to_pydict() == {
        "id": ["d0", "d1", "d1#swapped", "d2"],
        "text": ["Rain.", "She won.", "He won.", "Sun."],
    }
    ok("undo", "out", "-o", "back.parquet")
    assert corpora.table("back.parquet") == original


def test_a_mirror_keeps_paths_compression_and_unedited_bytes(ok, tmp_path):
    untouched = b'{ "text" : "Caf\\u00e9 open.",  "n": 1.50 }\n'
    (tmp_path / "tree/a").mkdir(parents=True)
    (tmp_path / "tree/a/x.json.gz").write_bytes(
        gzip.compress(untouched + b'{"text": "She won. Ok.", "n": 2}\n')
    )
    (tmp_path / "tree/empty.jsonl").write_bytes(b"")
    ok(*RG, "tree", "--mirror", "-o", "clean", "--run-dir", "records")
    first, second = gzip.decompress((tmp_path / "clean/a/x.json.gz").read_bytes()).splitlines(keepends=True)
    assert (first, json.loads(second)) == (untouched, {"text": "Ok.", "n": 2})
    assert sorted(path.name for path in (tmp_path / "clean").iterdir()) == ["a", "empty.jsonl"]


@pytest.mark.parametrize("texts", [[], ["She won."] * 3])
def test_an_output_with_no_rows_is_valid(ok, corpora, texts):
    original = corpora.parquet("in.parquet", texts).cast(pa.schema({"id": pa.string(), "text": pa.string()}))
    pq.write_table(original, corpora.folder / "in.parquet")
    ok(*RG, "in.parquet", "--drop-empty", "-o", "out")
    assert corpora.table("out/data") == original.slice(0, 0)
    assert len(corpora.table("out/edits")) == 2 * len(texts)
    ok("undo", "out", "-o", "back.parquet")
    assert corpora.table("back.parquet") == original


def test_faulty_rows_stop_the_run_or_are_set_aside(ok, refused, corpora, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(
        b'{"text": "She won. A."}\nnot json\n{"text": 42}\n{"text": "Go. She lost."}\n'
    )
    assert "in.jsonl, line 2" in refused(*RG, "in.jsonl", "-o", "out")
    ok(*RG, "in.jsonl", "-o", "out", "--on-error", "skip")
    assert [row["line"] for row in corpora.lines("out/rejected.jsonl")] == [2, 3]
    assert corpora.table("out/edits")["row"].to_pylist() == [0, 3]
    assert "2 rows" in ok("undo", "out", "-o", "back.jsonl").err
    assert corpora.lines("back.jsonl") == [{"text": "She won. A."}, {"text": "Go. She lost."}]


def test_a_pipe_carries_data_alone_and_can_be_undone_from_a_folder(cli_process, ok, corpora, tmp_path):
    rows = [{"text": "She won. Rain fell.", "n": 1}, {"text": "She lost.", "late": True}]
    piped = "".join(json.dumps(row) + "\n" for row in rows)
    result = cli_process(*RG, "-", "-o", "-", "--workers", 1, input=piped)
    assert [json.loads(line)["text"] for line in result.out.splitlines()] == ["Rain fell.", ""]
    assert not list(tmp_path.iterdir())
    assert cli_process(*RG, "-", "-o", "out", "--workers", 2, "--drop-empty", input=piped).code == 0
    ok("undo", "out", "-o", "back.jsonl")
    assert corpora.lines("back.jsonl") == rows
    assert "pipe" in cli_process("dedup", "-", "-o", "-", input=piped).err


def test_undo_reads_a_mirror_with_the_quoting_of_its_input(ok, corpora, tmp_path):
    (tmp_path / "a.tsv").write_text('n\ttext\n1\t"Go home." She left.\n', encoding="utf-8")
    ok(*RG, "a.tsv", "--mirror", "-o", "out")
    assert (tmp_path / "out/data/a.tsv").read_bytes() == b'n\ttext\n1\t"Go home."\n'
    ok("undo", "out", "-o", "back.jsonl")
    assert corpora.lines("back.jsonl") == [{"n": "1", "text": '"Go home." She left.'}]


def test_the_marks_of_several_files_all_count(ok, corpora, tmp_path):
    corpora.parquet("in.parquet", ["She won. She lost. She left."])
    for name, text in (("a.json", "She won."), ("b.json", "She left.")):
        corpora.jsonl(name, [{"format_version": 1, "marks": [{"text": text, "wrong": True}]}])
    ok(*RG, "in.parquet", "--keep", "a.json", "--keep", "b.json", "-o", "out")
    assert corpora.output("out") == ["She won. She left."]
    for keep, left in (('["a.json", "b.json"]', "She won. She left."), ('"a.json"', "She won.")):
        recipe = f'keep = {keep}\n[[steps]]\nmethod = "rg"\ngroup = "female"\n'
        (tmp_path / "recipe.toml").write_text(recipe, encoding="utf-8")
        ok("run", "recipe.toml", "in.parquet", "-o", "out", "--overwrite")
        assert corpora.output("out") == [left]
