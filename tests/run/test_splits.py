import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

RG = ("rg", "--group", "female")
TEXTS = {"train": ["She won. Rain fell.", "Sun."], "test": ["Snow fell. She lost."]}
CURATED = {"train": ["Rain fell.", "Sun."], "test": ["Snow fell."]}


@pytest.fixture
def splits(corpora):
    for split, texts in TEXTS.items():
        corpora.parquet(f"set/{split}/0.parquet", texts)
    return "set"


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)

    def load(folder):
        found = datasets.load_dataset(str(tmp_path / folder), cache_dir=tmp_path / "cache")
        return {split: list(rows["text"]) for split, rows in found.items()}

    return load


@pytest.mark.parametrize("options", [(), ("--format", "jsonl.gz"), ("--mirror",), ("--run-dir", "records")])
def test_datasets_loads_the_splits_that_went_in(ok, splits, loaded, options):
    ok(*RG, splits, "-o", "out", *options)
    assert loaded("out") == CURATED


def test_splits_last_through_a_second_run_a_job_array_and_apply(ok, splits, loaded):
    ok(*RG, splits, "-o", "trial", "--dry-run")
    for share in ("0/2", "1/2"):
        ok("apply", "trial", "-o", "first", "--shard", share)
    ok("merge", "first")
    ok("rg", "--group", "male", "first", "-o", "second")
    assert loaded("second") == CURATED


def test_a_split_that_loses_all_its_rows_leaves_the_others_loadable(ok, corpora, splits, loaded):
    corpora.parquet("set/test/0.parquet", ["She lost."])
    ok(*RG, splits, "-o", "out", "--drop-empty")
    assert loaded("out") == {"train": CURATED["train"]}
    assert len(corpora.table("out/data/test")) == 0


def test_one_file_or_pipe_never_merges_splits(ok, refused, corpora, splits, tmp_path):
    for output in ("x.parquet", "-"):
        assert "Give -o a folder" in refused(*RG, splits, "-o", output)
    assert "x-{split}.parquet" in refused("convert", splits, "-o", "x.parquet")
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
    ok(*RG, splits, "-o", "out")
    assert "back-{split}.jsonl" in refused("undo", "out", "-o", "back.jsonl")
    ok("convert", splits, "-o", "x-{split}.parquet")
    ok("undo", "out", "-o", "back-{split}.jsonl")
    ok("undo", "out", "-o", "back")
    for split, texts in TEXTS.items():
        assert [row["text"] for row in corpora.lines(f"back-{split}.jsonl")] == texts
        original = corpora.table(f"set/{split}")
        assert corpora.table(f"x-{split}.parquet") == corpora.table(f"back/{split}.parquet") == original


ROWS = [
    {"text": "She won. Rain fell.", "lang": "de", "year": 1999},
    {"text": "She lost.", "lang": "en", "year": 2001},
    {"text": "Sun.", "lang": "en", "year": 2001},
    {"text": "Snow.", "lang": None, "year": 2002},
]


def write_partitioned(root, suffix):
    for row in ROWS:
        folder = root / f"lang={row['lang'] or '__HIVE_DEFAULT_PARTITION__'}" / f"year={row['year']}"
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{len(list(folder.iterdir()))}.{suffix}"
        if suffix == "parquet":
            pq.write_table(pa.table({"text": [row["text"]]}), path)
        else:
            line = json.dumps({"text": row["text"]}) if suffix == "jsonl" else row["text"]
            path.write_text("text\n" * (suffix == "csv") + line + "\n", encoding="utf-8")


def as_set(rows):
    return {(row["text"], row["lang"], row["year"]) for row in rows}


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv", "txt"])
@pytest.mark.parametrize("output", [("out",), ("out.jsonl",), ("out", "--mirror")])
def test_partition_columns_are_kept_and_restored(ok, corpora, tmp_path, suffix, output):
    write_partitioned(tmp_path / "set", suffix)
    ok(*RG, "set", "--drop-empty", "-o", *output)
    ok("convert", output[0], "-o", "curated.parquet")
    curated = corpora.table("curated.parquet").to_pylist()
    assert as_set(curated) == {("Rain fell.", "de", 1999), ("Sun.", "en", 2001), ("Snow.", None, 2002)}
    ok("undo", output[0], "-o", "back.jsonl")
    assert as_set(corpora.lines("back.jsonl")) == as_set(ROWS)
    if "--mirror" in output and suffix != "parquet":
        untouched = f"lang=en/year=2001/1.{suffix}"
        assert (tmp_path / "out/data" / untouched).read_bytes() == (tmp_path / "set" / untouched).read_bytes()


def test_arrow_reads_the_mirror_of_its_own_partitions(ok, corpora, tmp_path):
    pq.write_to_dataset(pa.Table.from_pylist(ROWS[:3]), tmp_path / "set", partition_cols=["lang", "year"])
    ok("rg", "--group", "male", "set", "--mirror", "-o", "out")
    assert corpora.table("out/data") == corpora.table("set")
