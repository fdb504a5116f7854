import json
import os
import subprocess
import sys
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.corpus.corpus import open_corpus
from curate.corpus.english_check import plainly_not_english

ROW = [{"text": "a"}]


def names(*inputs):
    return [source.name for source in open_corpus(inputs).sources]


@pytest.mark.parametrize("column", ["content", "body", "Text", "TEXT "])
def test_the_only_plausible_text_column_is_taken(save, column):
    assert open_corpus([save("a.jsonl", [{"title": "t", column: "a"}])]).text_column == column


def test_otherwise_the_columns_are_listed(save, refusal):
    path = save("a.jsonl", [{"id": 1, "body_en": "a", "body_de": "b"}])
    assert "no text column. Its columns are: id, body_en, body_de." in refusal(path)
    assert "no column named nope" in refusal(path, text_column="nope")
    assert open_corpus([path], text_column="BODY_EN").text_column == "body_en"
    assert "more than one" in refusal(save("b.jsonl", [{"content": "a", "body": "b"}]))


def test_a_file_whose_text_is_elsewhere_does_not_pass_uncurated(save, refusal):
    assert "b.jsonl has no column named text" in refusal(
        save("a.jsonl", ROW), save("b.jsonl", [{"body": "b"}])
    )


def test_a_folder_is_read_in_order_without_its_clutter(save, tmp_path, capsys):
    for name in (
        "README.md",
        "README.txt",
        "_SUCCESS",
        ".a.jsonl.crc",
        "dataset_info.json",
        ".git/x.jsonl",
        "a.png",
    ):
        save(name, "clutter")
    for name in ("b/2.JSONL", "b/1.jsonl", "a.jsonl", "earlier/data/0.jsonl"):
        save(name, ROW)
    save("earlier/manifest.json", '{"format_version": 1, "finished": true}')
    save("empty.jsonl", "")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert names(tmp_path) == ["a.jsonl", "b/1.jsonl", "b/2.JSONL", "empty.jsonl"]
    assert "Left out a.png" in capsys.readouterr().err


def test_names_are_unique_and_a_file_is_read_once(save, tmp_path):
    first, second = save("x/a.jsonl", ROW), save("y/a.jsonl", ROW)
    assert names(second, first, first) == ["y/a.jsonl", "x/a.jsonl"]
    assert names(tmp_path / "**/*.jsonl") == ["x/a.jsonl", "y/a.jsonl"]
    assert names(save("odd [1].jsonl", ROW)) == ["odd [1].jsonl"]


def test_nothing_to_read(save, tmp_path, refusal):
    assert "does not exist" in refusal(tmp_path / "a.parquet")
    assert "No file matches" in refusal(tmp_path / "*.parquet")
    assert "holds no corpus files" in refusal(tmp_path)
    assert "not in a format that curate reads" in refusal(save("a.xlsx", b"PK\x03\x04"))


def test_a_run_folder_stands_for_its_corpus(save, tmp_path, read, refusal):
    save("run/data/0.jsonl", [{"prose": "kept"}])
    save("run/removed/0.jsonl", [{"prose": "dropped"}])
    manifest = {
        "format_version": 1,
        "finished": True,
        "text_column": "prose",
        "output": {"files": ["data/0.jsonl"]},
    }
    save("run/manifest.json", json.dumps(manifest))
    assert read(tmp_path / "run") == [{"prose": "kept"}]
    save("run/manifest.json", json.dumps(manifest | {"finished": False}))
    assert "unfinished" in refusal(tmp_path / "run") and "unfinished" in refusal(tmp_path / "run/data")


def test_the_fingerprint_follows_the_content_alone(save):
    def fingerprint(text, modified):
        os.utime(path := save("a.jsonl", [{"text": text}]), (modified, modified))
        return open_corpus([path]).sources[0].fingerprint

    assert fingerprint("a", 1) == fingerprint("a", 2) != fingerprint("b", 2)


def test_a_named_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=('{"text": "a"}\n',), daemon=True).start()
    corpus = open_corpus([pipe])
    assert corpus.is_stream and [chunk.texts.to_pylist() for chunk in corpus.chunks()] == [["a"]]
    with pytest.raises(Exception, match="twice"):
        list(corpus.chunks())


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Die Stadt liegt an der Küste und ist nicht mit dem Zug zu erreichen.", True),
        ("La ville est sur la côte et les trains ne passent plus dans la vallée.", True),
        ("La ciudad está en la costa y los trenes no pasan por el valle.", True),
        ("Город стоит на берегу моря, и поезда туда не ходят.", True),
        ("这座城市位于海边，火车已经不再经过这里的山谷了。", True),
        ("The city of Los Angeles and the town of La Paz del Sur are twinned with Москва.", False),
        ("Rain fell. " * 500, False),
        ("", False),
    ],
    ids=lambda value: str(value)[:10],
)
def test_text_that_is_plainly_not_english_gets_a_warning(save, capsys, text, foreign):
    assert plainly_not_english(text) == foreign
    open_corpus([save("a.jsonl", [{"text": text}])])
    assert ("does not look like English" in capsys.readouterr().err) == foreign


def test_reading_parquet_loads_no_other_formats_libraries(tmp_path):
    pq.write_table(pa.table({"text": ["a"]}), tmp_path / "a.parquet")
    program = (
        "import sys; from curate.corpus.corpus import open_corpus; import curate.corpus.output;"
        "list(open_corpus(sys.argv[1:]).chunks());"
        "print(*{'pandas', 'fsspec', 'chardet', 'clevercsv', 'mwparserfromhell'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.parquet"]).strip() == b""


def test_a_file_named_as_compressed_may_not_be(save, read, refusal, tmp_path):
    pq.write_table(pa.table({"text": ["a"]}), tmp_path / "a.parquet.gz", compression="gzip")
    assert read(tmp_path / "a.parquet.gz") == read(save("a.jsonl.gz", [{"text": "a"}])) == [{"text": "a"}]
    assert "cut short" in refusal(save("b.jsonl.gz", b""))


def test_rows_wrapped_in_one_object_are_named(save, refusal):
    assert 'a list of rows under "data"' in refusal(save("a.json", '{"v": 1, "data": [{"text": "a"}]}'))
