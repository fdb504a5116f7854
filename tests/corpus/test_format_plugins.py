"""Formats of other packages, found through the entry point `curate.formats`."""

import gzip
import json

import pytest

from curate.base import plugins
from curate.corpus.formats.table import format_named

MODULE = r"""
from curate.corpus.formats.common.lines import LineFormat


class Quotes(LineFormat):
    suffixes = ("quotes",)

    def parse(self, text, text_column):
        speaker, colon, said = text.partition(": ")
        if not colon:
            raise ValueError("it names no speaker")
        return {"speaker": speaker, text_column: said}

    def render(self, record, text_column):
        return f"{record['speaker']}: {record[text_column]}"


class Fortunes(LineFormat):
    suffixes = ("fortune",)

    def ends_record(self, line):
        return line == "%"

    def parse(self, text, text_column):
        return {text_column: text.removesuffix("\n%")}
"""
QUOTES = "Ann: She won. Rain fell.\nBo: Café.\nCy: Snow. She lost.\n"


@pytest.fixture(autouse=True)
def installed(save, tmp_path, monkeypatch):
    save("site/some_formats.py", MODULE)
    save("site/some-1.dist-info/METADATA", "Name: some\nVersion: 1\n")
    points = "[curate.formats]\nsaid = some_formats:Quotes\nfortune = some_formats:Fortunes\n"
    save("site/some-1.dist-info/entry_points.txt", points)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    plugins._entry_points.cache_clear()
    yield
    plugins._entry_points.cache_clear()
    format_named.cache_clear()


@pytest.mark.parametrize(
    ("options", "written"),
    [
        (["-o", "out", "--mirror"], "out/data/a.quotes"),
        (["-o", "out", "--format", "quotes"], "out/data/part-*.quotes"),
        (["-o", "out.quotes"], "out.quotes"),
    ],
)
def test_a_line_format_is_read_written_and_undone(cli, save, tmp_path, options, written):
    save("a.quotes", QUOTES)
    cli("rg", "--group", "female", "a.quotes", "--workers", "1", *options)
    (file,) = tmp_path.glob(written)
    assert file.read_text() == "Ann: Rain fell.\nBo: Café.\nCy: Snow.\n"
    cli("undo", options[1], "-o", "back.quotes")
    assert (tmp_path / "back.quotes").read_text() == QUOTES


def test_it_gets_compression_encodings_and_rejected_rows(cli, save, read, refusal, tmp_path):
    save("c/a.quotes.gz", gzip.compress("Bo: Café.\r\nnobody\r\n".encode("utf-16")))
    assert "a.quotes.gz, line 2 can't be read: it names no speaker" in refusal("c")
    cli("convert", "c", "-o", "b.quotes.zst", "--on-error", "skip")
    assert read("b.quotes.zst") == [{"speaker": "Bo", "text": "Café."}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [({"speaker": "Bo", "text": "One.\nAnn: Two."}, "read back"), ({"text": "One."}, "no 'speaker' field")],
)
def test_a_row_that_it_cannot_hold_is_refused(cli, save, tmp_path, row, cause):
    save("a.jsonl", [row])
    assert cause in cli("convert", "a.jsonl", "-o", "b.quotes").err
    assert not (tmp_path / "b.quotes").exists()


def test_a_format_that_is_only_read_is_mirrored_as_jsonl(cli, save, tmp_path):
    save("a.fortune", "She won. Rain fell.\n%\nSnow\nfell.\n%\n")
    cli("rg", "--group", "female", "a.fortune", "-o", "out", "--mirror", "--workers", "1")
    rows = map(json.loads, (tmp_path / "out/data/a.jsonl").read_text().splitlines())
    assert [row["text"] for row in rows] == ["Rain fell.", "Snow\nfell."]
    assert "--format can't be fortune" in cli("convert", "a.fortune", "-o", "b", "--format", "fortune").err
