import pytest

from curate.corpus import corpus

RG = ("rg", "--group", "female")


@pytest.fixture
def rows(corpora, tmp_path):
    texts = corpora.texts(24, sentences=3)
    texts[7], texts[9] = texts[2], "She left."
    rows = [{"id": f"d{number}", "text": text} for number, text in enumerate(texts)]
    for number in range(12):
        corpora.jsonl(f"in/{number:02d}.jsonl", rows[2 * number : 2 * number + 2])
    (tmp_path / "in/03-empty.jsonl").touch()
    (tmp_path / "in/05-faulty.jsonl").write_text("not json\n", encoding="utf-8")
    return rows


@pytest.mark.parametrize(
    "command",
    [
        (*RG, "--drop-empty"),
        ("sr", "--group", "female", "--keep-original", "--probability", 0.5),
        ("dedup",),
        ("sample", "--fraction", 0.5),
    ],
)
def test_sharing_a_shard_changes_no_result(ok, corpora, rows, monkeypatch, tmp_path, command):
    ok(*command, "in", "--on-error", "skip", "-o", "shared")
    assert len(list((tmp_path / "shared").rglob("part-*"))) <= 4
    ok("apply", "shared", "-o", "applied")
    ok("undo", "shared", "-o", "back.jsonl")
    assert corpora.lines("back.jsonl") == rows
    shown = ok("diff", "shared").out
    monkeypatch.setattr(corpus, "SHARED_BYTES", 0)
    ok(*command, "in", "--on-error", "skip", "-o", "apart")
    for folder in ("data", "edits"):
        apart = corpora.table(f"apart/{folder}")
        assert len(apart) and corpora.table(f"shared/{folder}") == corpora.table(f"applied/{folder}") == apart
    assert ok("diff", "apart").out == shown
    shared, apart = (corpora.json(f"{run}/report.json")["tally"] for run in ("shared", "apart"))
    assert shared["counts"] == apart["counts"]
    assert corpora.lines("shared/rejected.jsonl") == corpora.lines("apart/rejected.jsonl")


def test_sharing_a_shard_changes_no_placebo_and_no_profile(ok, corpora, rows, monkeypatch):
    ok(*RG, "in", "--on-error", "skip", "--dry-run", "-o", "run")
    for name in ("shared", "apart"):
        ok("placebo", "run", "-o", name)
        ok("report", "in", "--on-error", "skip", "-o", f"{name}.report")
        monkeypatch.setattr(corpus, "SHARED_BYTES", 0)
    edits = corpora.table("apart/edits")
    assert len(edits) and corpora.table("shared/edits") == edits
    shared, apart = (corpora.json(f"{name}.report/report.json")["tally"] for name in ("shared", "apart"))
    assert shared["counts"] == apart["counts"]


def test_a_reports_samples_name_their_own_files(ok, corpora, rows):
    ok(*RG, "in", "--on-error", "skip", "-o", "out")
    samples = [one for pool in corpora.json("out/report.json")["tally"]["samples"].values() for one in pool]
    assert len({sample["source"] for sample in samples}) > 5
    for sample in samples:
        assert corpora.lines(f"in/{sample['source']}")[sample["row"]]["id"] == sample["title"]


def test_a_mirror_has_every_file_and_one_ledger_file(ok, corpora, rows, tmp_path):
    ok(*RG, "in", "--on-error", "skip", "--mirror", "-o", "out")
    ok(*RG, "in", "--on-error", "skip", "-o", "plain.jsonl")
    mirrored = sorted((tmp_path / "out/data").iterdir())
    assert [path.name for path in mirrored] == sorted(path.name for path in (tmp_path / "in").iterdir())
    assert [row for path in mirrored for row in corpora.lines(path)] == corpora.lines("plain.jsonl")
    assert [row["id"] for row in corpora.lines("out/data/04.jsonl")] == ["d8", "d9"]
    assert len(list((tmp_path / "out/edits").iterdir())) == 1
    ok("undo", "out", "-o", "back.jsonl")
    assert corpora.lines("back.jsonl") == rows


def test_shared_shards_are_split_among_a_job_array(ok, corpora, rows, monkeypatch):
    monkeypatch.setattr(corpus, "_SHARED_FILES", 4)
    command = (*RG, "in", "--on-error", "skip", "-o")
    ok(*command, "out", "--shard", "1/2")
    assert "2 of 4 shards are done" in ok(*command, "out").err
    ok(*command, "whole", "--workers", 2)
    assert corpora.snapshot("out") == corpora.snapshot("whole")
