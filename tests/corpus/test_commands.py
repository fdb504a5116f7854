"""`curate convert` and `curate fetch`."""

import bz2
import json

import pyarrow.parquet as pq
import pytest

from curate.run import conversion


def test_convert_writes_wiki_parquet_and_guards_what_exists(cli, save, tmp_path):
    save("a.csv", "id;Text\n1;null\n")
    assert cli("convert", "a.csv").err == "Wrote 1 row to wiki.parquet.\n"
    assert pq.read_table("wiki.parquet").to_pylist() == [{"id": "1", "Text": "null"}]
    assert "--overwrite" in cli("convert", "a.csv").err
    assert cli("convert", "a.csv", "--overwrite").code == 0
    assert "is an input" in cli("convert", ".", "--overwrite", "--text-column", "Text").err
    assert "names no output format" in cli("convert", "a.csv", "-o", "b.xlsx").err
    assert "can't be written" in cli("convert", "a.csv", "-o", "a.csv/b.parquet").err


def test_convert_leaves_nothing_after_an_error_and_keeps_what_it_skips(cli, save, tmp_path):
    save("a.jsonl", '{"text": "a"}\noops\n')
    assert cli("convert", "a.jsonl").code == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]
    assert "Set aside 1" in cli("convert", "a.jsonl", "--on-error", "skip").err
    assert json.loads((tmp_path / "wiki.parquet.rejected.jsonl").read_text())["raw"] == "oops"


def test_convert_gives_the_same_file_with_workers(cli, save, tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "_WORTH_WORKERS_BYTES", 0)
    page = "<page><title>T</title><id>{0}</id><revision><text>[[Page]] {0}.</text></revision></page>"
    save("a.xml.bz2", bz2.compress(f"<mediawiki>{''.join(map(page.format, range(50)))}</mediawiki>".encode()))
    for workers in (1, 2):
        assert cli("convert", "a.xml.bz2", "-o", f"{workers}.parquet", "--workers", workers).code == 0
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "2.parquet").read_bytes()
    assert pq.read_table("2.parquet")["text"][49].as_py() == "Page 49."


def test_fetch_lists_and_suggests(cli, save):
    assert [line.split()[0] for line in cli("fetch").out.splitlines()] == ["wikipedia", "models", "accurate"]
    assert "Did you mean wikipedia?" in cli("fetch", "wikipeda").err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('sha256 = "0"', "line 2: this source has no address"),
        ('url = "x"', "sources.a.sha256 is missing"),
        ('url = "x"\nsha256 = 7', "line 6: sources.a.sha256 must be text"),
    ],
)
def test_a_faulty_list_of_sources_is_explained(cli, save, keys, message):
    listing = f'format_version = 1\n[sources.a]\nlicence = "MIT"\nsave_as = "a.txt"\n{keys}'
    assert message in cli("fetch", "--sources", save("s.toml", listing)).err


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.tsv", 'text\nShe won.\nA 12" pipe.\n'), ("a.csv", "id,text\n,She won.\n2,Rain.\n")],
)
def test_a_mirrored_row_that_became_blank_is_undone(cli, save, read, tmp_path, name, content):
    path, run, back = save(name, content), tmp_path / "run", tmp_path / "back.jsonl"
    cli("rg", "--group", "female", path, "-o", run, "--mirror", "--workers", "1")
    cli("undo", run, "-o", back)
    assert read(back) == read(path)
