"""An input, a corpus or a ledger that is no longer what it was."""

import gzip
import os

import pytest

from curate.corpus.corpus import Corpus
from curate.run import runner
from curate.run.workers.executor import Executor

RG = ("rg", "--group", "female")
TEXTS = ["She won. Rain fell.", "Snow fell. Wind rose.", "Sun shone. She lost."]


def halve(path):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: len(lines) // 2]))


def reverse(path):
    path.write_bytes(b"".join(reversed(path.read_bytes().splitlines(keepends=True))))
    os.utime(path, ns=(0, 0))


@pytest.fixture
def inputs(corpora, tmp_path):
    corpora.jsonl("in.jsonl", [{"text": text} for text in TEXTS])
    corpora.parquet("in.parquet", TEXTS)
    (tmp_path / "in.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    (tmp_path / "in.csv").write_text("\n".join(["text", *TEXTS]), encoding="utf-8")
    (tmp_path / "in.txt.gz").write_bytes(gzip.compress("\n".join(TEXTS).encode()))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *((name, halve) for name in ("in.jsonl", "in.parquet", "in.txt", "in.csv", "in.txt.gz")),
        ("in.jsonl", reverse),
        ("in.jsonl", os.remove),
    ],
)
def test_an_input_that_changes_during_a_run_stops_it(
    ok, refused, corpora, inputs, tmp_path, monkeypatch, name, change
):
    whole = (tmp_path / name).read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_survey", lambda *_: change(tmp_path / name))
        assert f"{name} was cut short or changed" in refused(*RG, name, "-o", "out")
    assert not corpora.json("out/manifest.json")["finished"]
    (tmp_path / name).write_bytes(whole)
    ok(*RG, name, "-o", "out")
    assert corpora.output("out") == ["Rain fell.", TEXTS[1], "Sun shone."]


@pytest.mark.parametrize("command", ["convert", "report"])
@pytest.mark.parametrize("can_stat", [True, False])
def test_convert_and_report_stop_too(refused, inputs, tmp_path, monkeypatch, command, can_stat):
    def run(*arguments, original=Executor.run, **options):
        halve(tmp_path / "in.jsonl")
        return original(*arguments, **options)

    monkeypatch.setattr(Executor, "run", run)
    if not can_stat:
        # As for a remote file, where only the count of rows tells.
        monkeypatch.setattr(Corpus, "_check_unchanged", lambda *_: None)
    assert "cut short" in refused(command, "in.jsonl", "-o", "x.parquet")
    assert not (tmp_path / "x.parquet").exists()


@pytest.mark.parametrize(
    ("content", "options", "named"),
    [
        ('{\n "data": [\n  {\n   "text": "a"\n  }\n ]\n}\n', (), "data"),
        ('{"v": 1, "data": [\n{"text": "a"},\n{"text": "b"}\n]}\n', (), 'under "data"'),
        ('{"data": [{"text": "a"}]}\n', (), "data"),
        ('{"marks": [1, 2]}\n' * 2, ("--text-column", "marks"), "marks"),
        ('{"id": 1, "text": 4}\n{"id": 2, "text": 5}\n', (), "is a number"),
    ],
)
def test_skipping_every_row_is_an_error(refused, cli_process, tmp_path, content, options, named):
    (tmp_path / "in.jsonl").write_text(content, encoding="utf-8")
    for command in (RG, ("convert",), ("report",)):
        assert named in refused(*command, "in.jsonl", "--on-error", "skip", *options, "-o", "x.parquet")
    if options:
        piped = cli_process(
            *RG, "-", "-o", "-", "--workers", 1, "--on-error", "skip", *options, input=content
        )
        assert (piped.code, named in piped.err) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_whatever_reads_a_changed_corpus_refuses_it(ok, refused, inputs, tmp_path):
    ok(*RG, "in.jsonl", "-o", "x.jsonl")
    reverse(tmp_path / "x.jsonl")
    for command in (
        ("undo", "x.jsonl", "-o", "-"),
        ("diff", "x.jsonl"),
        ("report", "x.jsonl.run"),
        ("convert", "x.jsonl.run"),
        (*RG, "x.jsonl.run"),
    ):
        assert "has changed since the run" in refused(*command)


def test_a_changed_ledger_is_refused(ok, refused, inputs, tmp_path):
    ok(*RG, "in.jsonl", "-o", "out")
    ok(*RG, "in.jsonl", "--mode", "mention", "-o", "other")
    os.replace(*(tmp_path / run / "edits/part-0000000-0000.parquet" for run in ("other", "out")))
    for command in (("undo", "out", "-o", "-"), ("diff", "out"), ("apply", "out"), ("placebo", "out")):
        assert "ledger of out is damaged" in refused(*command)


@pytest.mark.parametrize("name", ["data/part-*", "edits/part-*", "report.json", "report.html"])
def test_a_finished_run_that_lost_a_file_is_not_finished(ok, refused, corpora, inputs, tmp_path, name):
    command = (*RG, "in.parquet", "-o", "out")
    ok(*command)
    whole, (path,) = corpora.snapshot("out"), (tmp_path / "out").glob(name)
    path.write_bytes(b"")
    assert f"{path.name} was emptied" in refused(*command)
    path.unlink()
    assert f"{path.name} is missing" in refused(*command)
    ok(*command, "--overwrite")
    assert corpora.snapshot("out") == whole


def test_an_edited_card_leaves_a_run_finished(ok, inputs, tmp_path):
    ok(*RG, "in.parquet", "-o", "out")
    (tmp_path / "out/README.md").write_text("Ours.", encoding="utf-8")
    assert "already finished" in ok(*RG, "in.parquet", "-o", "out").err


def test_a_part_emptied_while_a_run_stood_still_is_done_again(ok, refused, corpora, inputs, tmp_path):
    ok(*RG, "in.parquet", "-o", "out", "--shard", "0/1")
    (tmp_path / "out/data/part-0000000-0000.parquet").write_bytes(b"")
    assert "still to do" in refused("merge", "out")
    ok(*RG, "in.parquet", "-o", "out")
    assert len(corpora.output("out")) == 3


def test_a_truncated_manifest_names_its_cause_and_a_cure_that_works(ok, refused, corpora, inputs, tmp_path):
    ok(*RG, "in.parquet", "-o", "out")
    halve(tmp_path / "out/manifest.json")
    before = corpora.snapshot("out")
    message = refused(*RG, "in.parquet", "-o", "out", "--overwrite")
    assert "cut short" in message and "delete out yourself" in message
    assert corpora.snapshot("out") == before
