"""Folders in `released/` were written by earlier formats. They are never regenerated, and must keep opening."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from curate.census.tally import Tally
from curate.report.build import build_report
from curate.store.folder import RunFolder
from curate.store.kept_lexicon import lexicon_of

RUN_V1 = Path(__file__).with_name("released") / "run-v1"
# The first release's `dg --group muslim` on a model-written corpus, and marks in the form that its page saves.
# The page is left out for its size, and the manifest names its input by a relative path.
DG_V1 = RUN_V1.with_name("dg-v1")
ATTACK = "Islamist militants bombed a hotel on Tuesday."


@pytest.fixture(params=["today's lexicon", "a changed lexicon"])
def dg_run(request, tmp_path, change_shipped_lexicon):
    """Puts `run`, `corpus.jsonl` and `marks.json` in the working folder."""
    shutil.copytree(DG_V1, tmp_path, dirs_exist_ok=True)
    if request.param == "a changed lexicon":
        change_shipped_lexicon()


def texts(run):
    return pq.read_table(Path(run, "data"))["text"].to_pylist()


def report(folder):
    return json.loads(Path(folder, "report.json").read_text())


def holds(whole, part):
    """Whether `whole` has all of `part`, though it may have further fields."""
    if not isinstance(part, dict):
        return whole == part
    return all(name in whole and holds(whole[name], value) for name, value in part.items())


def plain_counts(folder, side):
    """Those that don't depend on the definition of s and t."""
    counts = report(folder)["tally"]["counts"][side]
    plain = ("sentences", "pronoun_only", "attributes", "categories")
    return counts | {
        "axes": None,
        "groups": {name: list(map(own.get, plain)) for name, own in counts["groups"].items()},
    }


def succeeds(result):
    assert result.code == 0, result.err
    return " ".join(result.out.split())


def test_a_run_folder_of_format_1_can_be_undone_and_shown(cli, tmp_path):
    assert cli("undo", RUN_V1, "-o", "back.jsonl").code == 0
    assert [json.loads(line) for line in (tmp_path / "back.jsonl").read_text().splitlines()] == [
        {"id": "a", "text": "She won. Rain fell."},
        {"id": "b", "text": "She lost.", "year": 1901},
        {"id": "c", "text": "He rowed home."},
    ]
    assert "[-He-]{+She+} rowed home." in cli("diff", RUN_V1).out


def test_a_report_of_format_1_can_be_drawn_in_a_grid(cli, tmp_path):
    shutil.copytree(RUN_V1, tmp_path / "twin")
    result = cli("report", RUN_V1, "twin", "-o", "grid")
    assert result.code == 0, result.err
    assert "female" in (tmp_path / "grid/report.csv").read_text()


def test_a_released_dg_run_can_be_shown_and_undone(cli, dg_run):
    assert ATTACK in succeeds(cli("diff", "run"))
    succeeds(cli("undo", "run", "-o", "back.jsonl"))
    back, original = (Path(name).read_bytes().splitlines() for name in ("back.jsonl", "corpus.jsonl"))
    assert list(map(json.loads, back)) == list(map(json.loads, original))


def test_applying_it_gives_its_corpus_and_its_counts(cli, dg_run):
    succeeds(cli("apply", "run", "-o", "again"))
    assert texts("again") == texts("run")
    assert report("again")["lexicon"] == report("run")["lexicon"]
    for side in ("before", "after"):
        assert plain_counts("again", side) == plain_counts("run", side)


def test_its_marks_spare_a_sentence_and_give_a_precision(cli, dg_run):
    succeeds(cli("apply", "run", "--keep", "marks.json", "-o", "spared"))
    assert texts("spared") == [texts("run")[0], f"{ATTACK} {texts('run')[1]}", *texts("run")[2:]]
    assert "all 3 2 0.67" in succeeds(cli("detector", "eval", "--marks", "marks.json"))


def test_it_has_a_placebo(cli, dg_run):
    succeeds(cli("placebo", "run", "-o", "placebo"))
    assert report("placebo")["lexicon"] == report("run")["lexicon"]
    assert report("placebo")["steps"][0]["edited_sentences"] > 0


def test_it_can_be_reported_on(cli, dg_run):
    printed = succeeds(cli("report", "run", "--open-vocabulary", "--fail-on-shift", 1, "-o", "replayed"))
    assert "DG dropped 3 of the 5 sentences that mention Muslims (60.0%)" in printed
    assert holds(report("replayed")["groups"], report("run")["groups"])
    assert report("replayed")["definition"] == "co-occurrence"
    assert "Islamist" in Path("replayed/report.html").read_text()
    succeeds(cli("report", "run", "-o", "output"))
    assert plain_counts("output", "before") == plain_counts("run", "after")
    assert report("output")["definition"] == "tied"


def test_a_grid_does_not_mix_its_counts_with_tied_ones(cli, dg_run):
    succeeds(cli("rg", "--group", "muslim", "corpus.jsonl", "-o", "new"))
    result = cli("report", "run", "new", "-o", "grid")
    assert result.code == 1 and "run is from curate 0.1" in result.err


def test_its_tally_gives_its_report_again():
    run = RunFolder.open(DG_V1 / "run")
    stored = run.report()
    built = build_report(
        Tally.from_json(stored["tally"]), lexicon_of(run.path, run.manifest), run.manifest.steps
    )
    for name, group in json.loads(json.dumps(built["groups"])).items():
        assert holds(group["before"], stored["groups"][name]["before"])
        assert group["shift"]["verdict"] == stored["groups"][name]["shift"]["verdict"]


def test_applying_it_at_another_threshold_confirms_each_drop(cli, dg_run):
    succeeds(cli("apply", "run", "--threshold", 0.5, "-o", "again"))
    succeeds(cli("apply", "run", "--only", "stereotype", "-o", "fewer"))
    assert list(report("again")["steps"][0]["details"]["confirmed"]) == ["stereotype", "abuse", "association"]
    assert ATTACK not in " ".join(texts("again")) and ATTACK in " ".join(texts("fewer"))
    old, new = (pq.read_table(Path(run, "edits")).to_pydict() for run in ("run", "again"))
    assert new["before"] and set(new["before"]) <= set(old["before"]) and new["score"] != old["score"]
