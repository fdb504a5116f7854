"""Runs of format 1 keep no checksums, and their inputs may be read otherwise now."""

import hashlib
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from curate.corpus import corpus
from curate.store import format1

RELEASED = Path(__file__).with_name("released")
RG = ("rg", "--group", "female")


def edit_manifest(run, change):
    path = Path(run, "manifest.json")
    manifest = json.loads(path.read_bytes())
    change(manifest)
    path.write_text(json.dumps(manifest), encoding="utf-8")


def as_format_1(manifest):
    manifest["format_version"] = 1
    del manifest["checksums"], manifest["output"]["splits"]
    del manifest["settings"]["encoding"], manifest["settings"]["quoting"]
    for part in manifest["parts"]:
        (piece,) = part.pop("pieces")
        part |= piece


def refusal(result):
    assert (result.code, result.out) == (1, ""), result.err
    return result.err


def test_a_released_run_with_its_rows_reversed_is_refused(cli, tmp_path):
    shutil.copytree(RELEASED / "dg-v1/run", tmp_path / "run")
    assert "keeps no checksums" in cli("undo", "run", "-o", "whole.jsonl").err
    (path,) = Path("run/data").iterdir()
    pq.write_table(pq.read_table(path)[::-1], path)
    assert "has changed" in refusal(cli("undo", "run", "-o", "-"))
    assert "has changed" in refusal(cli("diff", "run"))


@pytest.mark.parametrize(
    ("old", "new", "has_input"),
    [("Rain", "Snow", False), ("Wind", "A gale", False), ("Wind", "Dust", True)],
    ids=["a quoted passage", "the size", "the input"],
)
def test_rows_with_nothing_but_text_are_checked_too(cli, old, new, has_input):
    Path("in.txt").write_text("She won. Rain fell.\nWind rose.\n", encoding="utf-8")
    cli(*RG, "in.txt", "-o", "x.jsonl")
    edit_manifest("x.jsonl.run", as_format_1)
    if not has_input:
        Path("in.txt").unlink()
    assert cli("undo", "x.jsonl", "-o", "-").code == 0
    Path("x.jsonl").write_bytes(Path("x.jsonl").read_bytes().replace(old.encode(), new.encode()))
    assert "has changed" in refusal(cli("undo", "x.jsonl", "-o", "-"))


def test_a_wrong_encoding_cuts_nothing(cli):
    Path("in.txt").write_bytes("Café shut. She won her café.\n".encode("cp1252"))
    cli(*RG, "in.txt", "--encoding", "cp1252", "--mirror", "-o", "run")
    edit_manifest("run", as_format_1)
    assert "no longer fit" in refusal(cli("apply", "run", "--encoding", "cp437"))


TEXTS = ["Café shut. She won her café. Très bien.", "Rain fell."]
LINES = "".join(f"{text}\n" for text in TEXTS)
JSON_LINES = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS)


def texts_of(jsonl):
    return [json.loads(line)["text"] for line in jsonl.splitlines()]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("in.txt", LINES, "cp1252"),
        ("in.txt", LINES, "utf-16-be"),
        ("in.csv", f"text\n{LINES}", "utf-16-le"),
        ("in.jsonl", JSON_LINES, "utf-16-le"),
    ],
    ids=["windows", "big-endian", "csv", "jsonl"],
)
def test_an_encoding_that_the_release_guessed_is_found_again(cli, name, content, encoding):
    Path(name).write_bytes(content.encode(encoding))
    cli(*RG, name, "--encoding", encoding, "--mirror", "-o", "run")
    cli(*RG, name, "--encoding", encoding, "--dry-run", "-o", "dry")
    for run in ("run", "dry"):
        edit_manifest(run, as_format_1)
    assert "her café" in cli("diff", "dry").out
    assert cli("placebo", "dry").code == 0
    assert cli("report", "dry", "--open-vocabulary").code == 0
    assert cli("apply", "dry", "--mirror", "-o", "again").code == 0
    assert Path("again/data", name).read_bytes() == Path("run/data", name).read_bytes()
    Path(name).unlink()
    for run in ("run", "again"):
        assert texts_of(cli("undo", run, "-o", "-").out) == TEXTS


def test_each_file_of_a_released_run_has_its_own_encoding(cli, monkeypatch):
    monkeypatch.setattr(corpus, "SHARED_BYTES", 0)  # The release gave each file its own parts.
    Path("set").mkdir()
    for name in ("cp1252", "utf-8"):
        Path("set", f"{name}.txt").write_bytes(LINES.encode("utf-8-sig"))
    cli(*RG, "set", "--dry-run", "-o", "run")
    edit_manifest("run", as_format_1)

    def saved_otherwise(manifest):
        for source in manifest["sources"]:
            content = LINES.encode(source["name"].removesuffix(".txt"))
            Path("set", source["name"]).write_bytes(content)
            source.update(bytes=len(content), fingerprint=hashlib.sha256(content).hexdigest())

    edit_manifest("run", saved_otherwise)
    cli("apply", "run", "-o", "out.jsonl")
    assert texts_of(Path("out.jsonl").read_bytes()) == ["Café shut. Très bien.", "Rain fell."] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_report_decides_how_a_file_that_starts_in_ascii_was_read(cli, monkeypatch, encoding):
    monkeypatch.setattr(format1, "_GUESSED_FROM_BYTES", 8)
    content = f"Rain fell all day.\n{LINES}".encode()
    Path("in.txt").write_bytes(content)
    cli(*RG, "in.txt", "--encoding", encoding, "--mirror", "-o", "run")
    edit_manifest("run", as_format_1)
    is_garbled = encoding == "cp1252"
    for command in ("apply", "placebo"):
        done = cli(command, "run", "-o", command)
        assert (done.code, "Make the run again" in done.err) == (is_garbled, is_garbled)
    assert ("garbled" in cli("diff", "run").err) == is_garbled
    Path("in.txt").unlink()
    undone = cli("undo", "run", "-o", "-")
    assert texts_of(undone.out) == content.decode(encoding).splitlines()
    assert ("garbled" in undone.err) == is_garbled


@pytest.mark.parametrize(("cell", "quoting"), [('"Go." She won.', "none"), ('"She won."', "csv")])
def test_the_quoting_that_the_release_guessed_is_found_again(cli, cell, quoting):
    Path("in.tsv").write_text(f'n\ttext\n1\t{cell}\n2\t"Rain."\n', encoding="utf-8")
    cli(*RG, "in.tsv", "--quoting", quoting, "--mirror", "-o", "run")
    rows = cli("undo", "run", "-o", "-").out
    edit_manifest("run", as_format_1)
    assert cli("undo", "run", "-o", "-").out == rows
    assert cli("apply", "run", "-o", "again").code == 0
    assert cli("undo", "again", "-o", "-").out == rows


def test_dropped_rows_are_not_applied_to_a_file_that_now_has_other_rows(cli):
    Path("in.tsv").write_text('n\ttext\n1\t"Go home\n2\tRain.\n3\tIt is 12"\n4\tSun.\n', encoding="utf-8")
    cli("sample", "--fraction", 0.01, "in.tsv", "--quoting", "csv", "-o", "run")
    edit_manifest("run", lambda manifest: manifest["settings"].update(quoting="none"))
    assert "now reads as 4 rows" in refusal(cli("apply", "run"))


def test_overwrite_clears_a_released_run_finished_or_not(cli, tmp_path):
    Path("in.txt").write_text("She won.\n", encoding="utf-8")
    for run in ("finished", "begun"):
        shutil.copytree(RELEASED / "dg-v1/run", tmp_path / run)
        Path(run, "report.edits.reviewed.csv").touch()
    edit_manifest("begun", lambda manifest: manifest.update(finished=False, parts=[]))
    for command in ((*RG, "in.txt", "-o", "begun"), ("merge", "begun")):
        message = refusal(cli(*command))
        assert "earlier release" in message and "--overwrite" in message
    for run in ("finished", "begun"):
        assert cli(*RG, "in.txt", "-o", run, "--overwrite").code == 0
        listed = json.loads(Path(run, "manifest.json").read_bytes())["checksums"]
        found = {path.relative_to(run).as_posix() for path in Path(run).rglob("*") if path.is_file()}
        assert found == {*listed, "manifest.json", "report.edits.reviewed.csv"}


def test_applying_a_run_that_knew_no_splits_keeps_them_apart(cli):
    for split in ("train", "test"):
        Path("set", split).mkdir(parents=True)
        Path("set", split, "0.txt").write_text(f"She won. Rain in {split}.\n", encoding="utf-8")
    cli(*RG, "set", "--dry-run", "-o", "run")
    edit_manifest("run", as_format_1)
    edit_manifest("run", lambda manifest: [source.pop("split") for source in manifest["sources"]])
    assert cli("apply", "run", "-o", "out").code == 0
    for split in ("train", "test"):
        assert pq.read_table(f"out/data/{split}")["text"].to_pylist() == [f"Rain in {split}."]
