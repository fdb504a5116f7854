import pytest

RG = ("rg", "--group", "female")


@pytest.fixture(autouse=True)
def corpus(corpora):
    corpora.parquet("in.parquet", corpora.texts(5))


def test_faults_get_one_line_and_write_nothing(refused, corpora, tmp_path):
    corpora.jsonl("odd.jsonl", [{"id": 1, "body_en": "a", "body_de": "b"}])
    assert "missing.parquet does not exist" in refused(*RG, "missing.parquet")
    assert "Did you mean muslim?" in refused("dg", "--group", "muslin", "in.parquet")
    assert "--text-column" in refused(*RG, "odd.jsonl")
    assert "would overwrite the input" in refused(*RG, "in.parquet", "-o", "in.parquet", "--overwrite")
    assert "would overwrite the input" in refused(*RG, "in.parquet", "-o", ".", "--overwrite")
    assert "--mirror" in refused(*RG, "in.parquet", "-o", "out.csv")
    assert "in.parquet" in refused(*RG, "in.parquet", "-o", "in.parquet/out")
    assert "0/4" in refused(*RG, "in.parquet", "--shard", "4/4")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", "odd.jsonl"]


def test_the_same_command_again_changes_nothing(ok, corpora, tmp_path):
    ok(*RG, "in.parquet", "-o", "out")
    times = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").rglob("*")}
    assert "already finished" in ok("rg", "--group", "women", "in.parquet", "-o", "out", "--workers", 1).err
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "out").rglob("*")} == times


def test_other_settings_or_input_are_refused_by_name(ok, refused, corpora):
    ok(*RG, "in.parquet", "-o", "out")
    message = refused(*RG, "in.parquet", "-o", "out", "--mode", "mention")
    assert "mode was sentence and is now mention" in message
    assert "--overwrite" in message
    assert "group was female and is now male" in refused("rg", "--group", "male", "in.parquet", "-o", "out")
    corpora.parquet("in.parquet", corpora.texts(5, seed=1))
    assert "the input in.parquet has changed" in refused(*RG, "in.parquet", "-o", "out")


def test_overwrite_deletes_only_what_a_run_wrote(ok, corpora, tmp_path):
    ok("sample", "--fraction", 0.5, corpora.shards(files=3), "-o", "out")
    for name in ("notes.txt", "data/notes.txt"):
        (tmp_path / "out" / name).write_text("mine")
    ok(*RG, "in.parquet", "-o", "out", "--overwrite")
    ok(*RG, "in.parquet", "-o", "fresh")
    assert corpora.snapshot("out") == corpora.snapshot("fresh") | {
        "notes.txt": b"mine",
        "data/notes.txt": b"mine",
    }


def test_a_folder_that_holds_something_else(ok, refused, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("mine")
    assert "holds something else" in refused(*RG, "in.parquet", "-o", "out")
    assert "not written by a run" in refused(*RG, "in.parquet", "-o", "out", "--overwrite")
    (tmp_path / "out/README.md").rename(tmp_path / "out/notes.md")
    ok(*RG, "in.parquet", "-o", "out", "--overwrite")
    assert (tmp_path / "out/notes.md").read_text() == "mine"


def test_overwrite_leaves_a_corpus_that_the_old_run_wrote_elsewhere(ok, corpora):
    ok(*RG, "in.parquet", "-o", "first.parquet", "--run-dir", "records")
    ok(*RG, "first.parquet", "-o", "second.parquet", "--run-dir", "records", "--overwrite")
    assert corpora.table("first.parquet") == corpora.table("second.parquet")


def test_a_run_folder_is_an_input_but_not_its_own_output(ok, refused, corpora):
    ok(*RG, "in.parquet", "-o", "out")
    assert "would overwrite the input" in refused(*RG, "out", "-o", "out", "--overwrite")
    ok(*RG, "out")
    assert corpora.output("out.rg-female") == corpora.output("out")


MINE = (
    "report.edits.reviewed.csv",
    "plan-0.notes.parquet",
    "data/part-0000000-0000.backup.parquet",
    "data/part-1-2.parquet",
    "edits/part-0000000-0000.csv",
    ".download.7.partial",
    "data/.mine.parquet.7.partial",
    ".work/notes.txt",
    ".work/done/notes.txt",
    ".work/data/notes.txt",
    ".work/locks/end-of-day",
)


def plant(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"mine")
    return dict.fromkeys(names, b"mine")


@pytest.mark.parametrize("first", [("dedup",), (*RG, "--shard", "0/2", "--seed", 1)])
def test_files_named_like_a_runs_survive_overwrite(ok, corpora, tmp_path, first):
    ok(*first, "in.parquet", "-o", "out")
    mine = plant(tmp_path / "out", MINE)
    ok(*RG, "in.parquet", "-o", "out", "--overwrite")
    ok(*RG, "in.parquet", "-o", "out")
    ok(*RG, "in.parquet", "-o", "fresh")
    assert corpora.snapshot("out") == corpora.snapshot("fresh") | mine


def test_a_first_run_leaves_what_its_work_folder_held(ok, refused, corpora, tmp_path):
    mine = plant(tmp_path / "out", [".work/notes.txt", ".work/plan-0/notes.txt"])
    assert "not written by a run" in refused("dedup", "in.parquet", "-o", "out")
    ok(*RG, "in.parquet", "-o", "out")
    assert corpora.snapshot("out").items() >= mine.items()


def test_a_file_that_the_old_run_did_not_write_is_not_replaced(ok, refused, corpora, tmp_path):
    ok(*RG, "in.parquet", "-o", "out")
    mine = plant(tmp_path / "out", ["rejected.jsonl"])
    assert "not written by a run" in refused(*RG, "in.parquet", "-o", "out", "--overwrite")
    assert corpora.snapshot("out").items() >= mine.items()


def test_a_report_and_a_grid_clear_only_the_earlier_reports_tables(ok, corpora, tmp_path):
    mine = plant(tmp_path / "out", ["report.edits.reviewed.csv"])
    ok("report", "in.parquet", "-o", "out", "--open-vocabulary")
    assert "report.pmi.csv" in corpora.snapshot("out")
    for _ in range(2):
        ok("grid", "in.parquet", "--method", "rg", "--group", "female", "-o", "out", "--overwrite")
    assert "report.pmi.csv" not in corpora.snapshot("out")
    assert corpora.snapshot("out").items() >= mine.items()


def test_convert_leaves_a_file_named_like_its_rejected_rows(ok, refused, corpora, tmp_path):
    mine = plant(tmp_path, ["x.parquet.rejected.jsonl"])
    ok("convert", "in.parquet", "-o", "x.parquet")
    ok("convert", "in.parquet", "-o", "x.parquet", "--overwrite")
    corpora.jsonl("odd.jsonl", [{"text": "a"}, {"text": 1}])
    assert "not written by curate" in refused(
        "convert", "odd.jsonl", "-o", "x.parquet", "--overwrite", "--on-error", "skip"
    )
    assert corpora.snapshot(".").items() >= mine.items()
