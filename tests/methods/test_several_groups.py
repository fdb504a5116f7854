import json
import re

import pyarrow.parquet as pq
import pytest

from curate import CurateError, Curator, Detector, Score
from curate.text.lexicon.groups import load_lexicon

BOTH, WOMEN, MUSLIMS = "Muslim women are odd.", "Women are odd.", "Muslims are odd."
LINKED, PLAIN = "A Muslim man saw a woman.", "Christians sing."
ROWS = [f"It rained. {BOTH} {WOMEN}", f"{MUSLIMS} {LINKED} She left.", PLAIN]
SCORES = {
    (BOTH, "muslim"): Score(0.7),
    (BOTH, "female"): Score(0.9),
    (WOMEN, "female"): Score(0.6),
    (MUSLIMS, "muslim"): Score(0.6),
    (LINKED, "muslim"): Score(0.9, "association"),
    (LINKED, "male"): Score(0.8, "association"),
    (LINKED, "female"): Score(0.3),
}
KEPT = [f"It rained. {WOMEN}", f"{LINKED} She left.", PLAIN]


class Scripted(Detector):
    settles_mentions = True

    def score(self, sentences, group):
        return [SCORES.get((sentence, group), Score(0.0)) for sentence in sentences]

    def threshold(self, group):
        return 0.8 if group == "female" else 0.5

    def describe(self):
        return {"name": "scripted", "fingerprint": "1"}


@pytest.fixture(autouse=True)
def scripted(monkeypatch, tmp_path):
    monkeypatch.setattr("curate.methods.dg.load_detector", lambda *args: Scripted())
    (tmp_path / "c.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in ROWS))


@pytest.fixture
def run(cli, tmp_path):
    """Runs a command that must succeed, and returns what it printed."""

    def run(*args):
        done = cli(*args)
        assert done.code == 0, done.err
        return done.out

    return run


def column(folder, name="text"):
    return pq.read_table(folder)[name].to_pylist()


def test_all_groups_are_one_step_and_a_sentence_goes_once(run, tmp_path):
    summary, folder = run("dg", "c.jsonl", "-g", "all"), tmp_path / "c.dg-all"
    assert column(folder / "data") == KEPT
    assert column(folder / "edits", "group") == ["female", "muslim"]
    assert column(folder / "scores", "before").count(BOTH) == 2
    report = json.loads((folder / "report.json").read_text())
    [step] = report["steps"]
    assert report["targets"] == step["groups"] == list(load_lexicon().groups)
    assert step["left_alone"] == {"associations": 1, "sentences whose only reference is a pronoun": 1}
    assert step["thresholds"][0]["sentences"] == 5
    assert {edit["text"]: edit["group"] for edit in step["samples"]} == {BOTH: "female", MUSLIMS: "muslim"}
    assert "That includes 2 of the 3 that mention Muslims" in summary
    assert summary.count("DG dropped") == summary.count("--associations") == 1
    assert re.findall(r"^ (\w+)\*", summary, re.MULTILINE) == ["female", "muslim"]
    assert "christian" in summary.partition("Unchanged targets")[2]

    assert "dg female" in run("diff", folder)
    run("undo", folder, "-o", "back.parquet")
    assert column(tmp_path / "back.parquet") == ROWS
    run("placebo", folder)
    run("report", folder, "--detector", "lexical", "-o", "again")
    rows = json.loads((tmp_path / "again/report.json").read_text())["second_opinion"]["agreement"]
    dropped = {row["group"]: count for row in rows if (count := row["both"] + row["first_only"])}
    assert dropped == {"female": 1, "muslim": 1}


def test_apply_decides_again_as_a_new_run_would(run, tmp_path):
    groups = ("-g", "women", "-g", "muslim")
    run("dg", "c.jsonl", *groups, "--dry-run")
    (tmp_path / "marks.json").write_text(
        json.dumps({"format_version": 1, "marks": [{"text": BOTH, "wrong": True}]})
    )
    results = []
    for options in (
        ("--threshold", 0.25),
        ("--only", "association"),
        ("--associations",),
        ("--keep", "marks.json"),
    ):
        run("apply", "c.dg-female+dg-muslim.dry-run", *options, "-o", "applied", "--overwrite")
        run("dg", "c.jsonl", *groups, *options, "-o", "direct", "--overwrite")
        for table in ("data", "edits"):
            assert pq.read_table(tmp_path / "applied" / table) == pq.read_table(tmp_path / "direct" / table)
        results.append(column(tmp_path / "applied/edits", "group"))
    assert results == [
        ["female", "female", "muslim", "female"],
        ["muslim"],
        ["female", "muslim", "muslim"],
        ["muslim"],
    ]


def test_a_recipe_and_a_curator_take_all_or_a_list(run, cli, tmp_path):
    (tmp_path / "r.toml").write_text('[[steps]]\nmethod = "dg"\ngroup = "all"\n')
    run("run", "r.toml", "c.jsonl", "-o", "out")
    assert column(tmp_path / "out/data") == KEPT
    assert "already finished" in cli("dg", "c.jsonl", "-g", "all", "-o", "out").err
    assert "group was" in cli("dg", "c.jsonl", "-g", "male", "-g", "muslim", "-o", "out").err
    assert (
        Curator("dg", group="all")(ROWS).texts
        == Curator("dg", group=["female", "muslim"])(ROWS).texts
        == KEPT
    )


def test_rg_takes_a_step_for_each_group_and_sr_refuses_all():
    result = Curator("rg", group="all")([f"It rained. {BOTH} {PLAIN}"])
    assert result.texts == ["It rained."] and len(set(result.edits["step"].to_pylist())) == 2
    with pytest.raises(CurateError, match="Name the groups"):
        Curator("sr", group="all")


def test_groups_that_the_detector_does_not_know_are_all_named(monkeypatch):
    def check_group(self, group):
        if group in ("male", "muslim"):
            raise CurateError(f"It was never trained on {group}.")

    monkeypatch.setattr(Scripted, "check_group", check_group)
    with pytest.raises(CurateError, match=r"trained on male.*know muslim"):
        Curator("dg", group="all")


@pytest.mark.parametrize("detector", ["hf:someone/model", "sweeping"])
def test_apply_loads_no_model_or_plug_in_that_a_run_names(run, cli, tmp_path, monkeypatch, detector):
    run("dg", "c.jsonl", "-g", "muslim", "--detector", detector, "-o", "theirs")
    monkeypatch.setattr("curate.methods.dg.load_detector", lambda *args: pytest.fail("it was loaded"))
    monkeypatch.setattr("curate.detect.detector.plugin_names", lambda kind: ["sweeping"])
    run("apply", "theirs", "--threshold", 0, "-o", "mine")
    manifest = json.loads((tmp_path / "theirs/manifest.json").read_text())
    manifest["steps"][0]["details"]["confirmed"] = {}
    (tmp_path / "theirs/manifest.json").write_text(json.dumps(manifest))
    assert "Make the run again" in cli("apply", "theirs", "--threshold", 0, "-o", "other").err
