"""Which files a folder or a glob stands for, and the splits and columns that their paths give."""

import json
import os
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.corpus.locate.inputs import find_sources

ROW = [{"text": "a"}]
RUN = '{"format_version": 1, "finished": true, "output": {"files": ["data/0.jsonl"]}}'


@pytest.fixture
def make(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda names: [save(f"c/{name}", ROW) for name in names.split()]


def names(*inputs):
    return [source.name for source in find_sources(inputs).sources]


def splits(*inputs):
    return {source.name: source.split for source in find_sources(inputs).sources}


def test_a_saved_data_set_is_what_its_index_lists(tmp_path, read, refusal, capsys):
    datasets = pytest.importorskip("datasets")
    parts = {name: datasets.Dataset.from_dict({"text": [name]}) for name in ("train", "held_back")}
    datasets.DatasetDict(parts).save_to_disk(tmp_path / "d")
    datasets.load_from_disk(tmp_path / "d").map(lambda row: {"text": "mapped"})
    for given in ("d", "d/**/*.arrow", "."):
        assert [row["text"] for row in read(tmp_path / given)] == ["held_back", "train"]
        assert list(splits(tmp_path / given).values()) == ["held_back", "train"]
    assert "not listed in state.json" in capsys.readouterr().err
    assert list(splits(tmp_path / "d/train", tmp_path / "d/held_back").values()) == ["train", "held_back"]
    (tmp_path / "d/train/data-00000-of-00001.arrow").unlink()
    assert "lists data-00000-of-00001.arrow, which is missing" in refusal(tmp_path / "d")


@pytest.mark.parametrize(
    "files",
    [
        "train/a.jsonl test/a.jsonl dev/b/a.jsonl",
        "train.jsonl validation.jsonl my_test_file2.jsonl",
        "en/c4-train.00000-of-01024.json en/c4-validation.00000-of-00008.json",
        "data/train_sft-00000-of-00001.jsonl data/test-00000-of-00002-ab12.jsonl data/other-00000-of-00001.jsonl",
        "train/test-scores.jsonl test/a.jsonl",
        "test.jsonl",
    ],
)
def test_splits_are_named_as_datasets_names_them(make, tmp_path, files):
    data_files = pytest.importorskip("datasets.data_files")
    make(files)
    root = str(tmp_path / "c")
    theirs = data_files.DataFilesDict.from_patterns(data_files.get_data_patterns(root), root)
    assert splits("c") == {os.path.relpath(path, root): split for split in theirs for path in theirs[split]}


@pytest.mark.parametrize(
    ("files", "inputs", "expected"),
    [
        ("contest.jsonl latest.jsonl part-00000-of-00001.jsonl", "c", [None] * 3),
        ("test.jsonl", "c/test.jsonl", [None]),
        ("test-00000-of-00001.jsonl", "c/test-00000-of-00001.jsonl", ["test"]),
        ("Test.jsonl Train.jsonl", "c/Test.jsonl c/Train.jsonl", ["test", "train"]),
        ("test/a.jsonl rest/a.jsonl", "c/test c/rest", ["test", "train"]),
        ("dev/x/a.jsonl y/a.jsonl", "c/dev/x c/y", [None, None]),
        ("train_set/test.jsonl train_set/train.jsonl", "c", ["test", "train"]),
        ("x/test-00000-of-00001.jsonl x/spare-00000-of-00001.jsonl", "c/x/*", ["spare", "test"]),
    ],
)
def test_splits_where_datasets_has_no_rule(make, files, inputs, expected):
    make(files)
    assert list(splits(*inputs.split()).values()) == expected


def test_a_file_in_no_split_is_kept_and_named(make, capsys):
    make("extra.jsonl test.jsonl")
    assert splits("c") == {"extra.jsonl": "train", "test.jsonl": "test"}
    assert "so in train: extra.jsonl" in capsys.readouterr().err


def test_a_card_gives_the_files_and_their_splits(make, save, capsys, refusal):
    make("en/a.jsonl en/b.jsonl fr/test.jsonl")
    card = """---
configs:
- config_name: en
  default: true
  data_files:
  - {split: hard, path: [en/b.*]}
  - {split: train, path: "en/**"}
- config_name: fr
  data_dir: fr
---
"""
    save("c/README.md", "\ufeff" + card.replace("\n", "\r\n"))
    assert splits("c") == {"en/a.jsonl": "train", "en/b.jsonl": "hard"}
    assert "fr/test.jsonl: not listed in README.md" in capsys.readouterr().err
    assert splits("c/*/t*") == {"fr/test.jsonl": "test"}
    save("c/README.md", card.replace("default: true", "default: false"))
    assert len(splits("c")) == 3
    save("c/README.md", card.replace("hard", "../up"))
    assert "has a split named" in refusal("c")
    save("c/README.md", card.replace("]}", "}"))
    assert "configs that can't be read" in refusal("c")


def test_a_run_keeps_its_splits(make, save):
    make("data/x/0.jsonl data/train/0.jsonl removed/0.jsonl")
    own = {"x": ["data/x/0.jsonl"], "train": ["data/train/0.jsonl"]}
    output = {"files": own["x"] + own["train"], "splits": own}
    save("c/manifest.json", json.dumps(json.loads(RUN) | {"output": output}))
    assert splits("c") == splits("c/data") == {"x/0.jsonl": "x", "train/0.jsonl": "train"}
    assert splits("c/**/*.jsonl") == {"data/x/0.jsonl": "x", "data/train/0.jsonl": "train"}


def test_partitions_keep_their_values(tmp_path):
    columns = {"lang": ["a b/ç=%", None], "year": [2024, -1], "code": ["007", "12"]}
    table = pa.table({"text": ["a", "b"], **columns})
    pq.write_to_dataset(table, tmp_path / "t", partition_cols=list(columns))
    expected = {tuple(row.items()) for row in table.drop_columns("text").to_pylist()}
    for given in ("t", "t/**/*.parquet"):
        assert {source.partition for source in find_sources([tmp_path / given]).sources} == expected
    assert find_sources([next(tmp_path.rglob("*.parquet"))]).sources[0].partition == ()


@pytest.mark.parametrize(
    ("log", "kind"),
    [("_delta_log/0.json", "Delta"), (".hoodie/a.commit", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
@pytest.mark.parametrize("given", ["c", "c/t", "c/**/*.jsonl", "c/t/data/day=1", "c/t/data/*/*"])
def test_a_table_with_a_log_is_refused(make, refusal, log, kind, given):
    make(f"t/{log} t/data/day=1/a.jsonl")
    assert f"{kind} table" in refusal(given)


@pytest.mark.parametrize("given", ["c", "c/", "c/*", "c/**", "c/**/*.jsonl", "c/*/**/*.jsonl"])
def test_folders_and_globs_follow_one_rule(make, save, capsys, given):
    make("x/a.jsonl x/_temporary/0/a.jsonl x/.old/a.jsonl x/run/data/0.jsonl x/cut/edits/0.jsonl")
    save("c/x/run/manifest.json", RUN)
    save("c/x/cut/manifest.json", RUN[:20])
    assert names(given) == ["x/a.jsonl"]
    notices = capsys.readouterr().err
    assert all(f"x/{name}" in notices for name in ("_temporary", ".old", "run", "cut"))


def test_what_is_spelled_out_is_read(make):
    make("x/_raw/a.jsonl x/notice.txt")
    assert names("c/*/_r*/*") == ["x/_raw/a.jsonl"]
    assert names("c/*/notice.txt") == ["x/notice.txt"]
    assert names("c/x/_raw") == ["a.jsonl"]


def test_every_file_is_read_once_or_named(make, tmp_path, capsys):
    others = "notice.txt enwiki-20240101-md5sums.txt enwiki-latest-sha1sums.txt dumpstatus.json _b.jsonl"
    make(f"m.jsonl license/n.jsonl {others}")
    os.symlink("m.jsonl", "c/a.jsonl")
    os.symlink("license", "c/folder")
    os.link("c/m.jsonl", "c/z.jsonl")
    os.mkfifo("c/pipe.jsonl")
    assert sorted(names("c", "c/../c/m.jsonl")) == ["license/n.jsonl", "m.jsonl"]
    notices = capsys.readouterr().err
    assert all(name in notices for name in [*others.split(), "a.jsonl", "z.jsonl", "folder/n", "pipe.jsonl"])
    assert "notice.txt" in names("c", "c/notice.txt")
    assert "notice.txt" not in capsys.readouterr().err


def test_a_runs_recorded_files_are_found_whatever_the_rules_now_are(make):
    make("x/lang=en/test.jsonl x/md5sums.txt y/a.jsonl")
    today = find_sources(["c/x/lang=en/test.jsonl", "c/x/md5sums.txt", "c/y/a.jsonl"]).sources
    recorded = [{"name": source.name, "fingerprint": source.fingerprint} for source in today]
    again = find_sources(["c/x", "c/y/*"], recorded).sources
    assert [(s.location, s.fingerprint, None, ()) for s in today] == [
        (s.location, s.fingerprint, s.split, s.partition) for s in again
    ]


@pytest.mark.parametrize("name", ["a.jsonl.zstd", "a.jsonl.ZST", "a.jsonl"])
def test_zstd_may_open_with_a_skippable_frame(save, read, name):
    frames = struct.pack("<III", 0x184D2A50, 4, 0) + pa.compress(b'{"text": "a"}\n', "zstd", asbytes=True)
    assert read(save(name, frames)) == ROW
