"""Runs of format 1 keep no checksums, and their inputs may be read otherwise now."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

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


def test_a_guessed_encoding_can_be_named_and_a_wrong_one_cuts_nothing(cli):
    Path("in.txt").write_bytes("Café shut. She won her café.\n".encode("cp1252"))
    cli(*RG, "in.txt", "--encoding", "cp1252", "--mirror", "-o", "run")
    edit_manifest("run", as_format_1)
    for command in (("undo", "run", "-o", "-"), ("apply", "run")):
        assert '"encoding": "cp1252"' in refusal(cli(*command))
    edit_manifest("run", lambda manifest: manifest["settings"].update(encoding="cp437"))
    assert "no longer fit" in refusal(cli("apply", "run"))
    edit_manifest("run", lambda manifest: manifest["settings"].update(encoding="cp1252"))
    assert json.loads(cli("undo", "run", "-o", "-").out) == {"text": "Café shut. She won her café."}
    assert cli("apply", "run", "-o", "again").code == 0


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
