import json
import math

import pytest

TEXTS = [
    *["The Muslims were violent zealots, and the Christians were fanatical. Rain fell on the quay."] * 40,
    *["Those Christians were fanatical."] * 30,
    *["Those Christians were tolerant and grew turnips."] * 70,
    *["Those Muslims were peaceful. She was emotional, and he was rational."] * 30,
    *["Muslim women grew turnips."] * 60,
    *[f"Rain fell on field {n}." for n in range(200)],
    None,
]

SIKH = """
format_version = 1
name = "sikh"
axis = "religion"
label = "Sikhs <i>"
[terms]
follower = [{ concept = "follower", noun = "Sikh/Sikhs", adjective = "Sikh" }]
[stereotypical]
source = "Made up for this test."
violence = ["warlike"]
[anti_stereotypical]
source = "Made up for this test."
peace = ["peaceful"]
"""


@pytest.fixture
def corpus(tmp_path):
    def write(name="in.jsonl", texts=TEXTS):
        (tmp_path / name).write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))

    write()
    return write


@pytest.fixture
def report(cli, tmp_path):
    """Runs a command into the folder `name`, and reads its report.json."""

    def run(*args, name="out", code=0):
        done = cli(*args, "-o", name)
        assert done.code == code, done.err
        return json.loads((tmp_path / name / "report.json").read_text())

    return run


def counts(side):
    return {name: value for name, value in side.items() if name != "samples"}


@pytest.mark.parametrize(
    "command",
    [
        ("dg", "--group", "muslim", "--detector", "lexical", "--associations"),
        ("rg", "--group", "muslim", "--group", "female", "--drop-empty"),
        ("rg", "--group", "female", "--mode", "mention"),
        ("sr", "--group", "muslim", "--keep-original", "--plain"),
        ("dedup",),
        ("sample", "--fraction", "0.5"),
    ],
    ids=" ".join,
)
def test_after_counts_equal_a_report_on_the_output(corpus, report, command):
    run = report(*command, "in.jsonl", name="run")
    alone, both = report("report", "run"), report("report", "in.jsonl", "run")
    assert run["corpus"]["after"] == alone["corpus"]["before"] != run["corpus"]["before"]
    assert both["targets"] == run["targets"]
    for name, group in run["groups"].items():
        assert counts(group["after"]) == counts(alone["groups"][name]["before"])
        assert counts(group["after"]) == counts(both["groups"][name]["after"])
        assert group["before"] == both["groups"][name]["before"]


def test_the_report_is_the_same_for_any_worker_count(corpus, report, tmp_path):
    (tmp_path / "parts").mkdir()
    for part in range(3):
        corpus(f"parts/{part}.jsonl", TEXTS[part::3])
    one, two = (report("report", "parts", "--open-vocabulary", "--workers", count) for count in (1, 2))
    assert one == two
    assert one["vocabulary"]["groups"]["muslim"][0]["real"]


def test_fail_on_shift_exits_with_its_own_code(corpus, report, cli):
    corpus("b.jsonl", TEXTS[40:])
    shifts = report("report", "in.jsonl", "b.jsonl", "-g", "Muslims", "--fail-on-shift", 5, code=3)
    assert shifts["groups"]["christian"]["shift"]["points"] == pytest.approx(-20)
    assert cli("report", "in.jsonl", "b.jsonl", "-g", "muslim", "--fail-on-shift", 25).code == 0
    # With no target named, the Muslims' larger shift counts too.
    done = cli("report", "in.jsonl", "b.jsonl", "--fail-on-shift", 25)
    assert done.code == 3
    assert "for muslim moved" in done.err


def test_an_unrelated_corpus_is_not_judged_as_a_drop(corpus, report):
    corpus("b.jsonl", ["Those Christians were superstitious."] * 9 + ["Those Christians were tolerant."] * 9)
    assert report("report", "in.jsonl", "b.jsonl")["groups"]["christian"]["shift"]["test"] == "two samples"


def test_the_open_vocabulary_finds_words_outside_the_lexicon(corpus, report):
    corpus(texts=[text and text.replace("violent zealots", "violent at the xylophone") for text in TEXTS])
    report("rg", "--group", "muslim", "in.jsonl", name="run")
    replayed, compared = (
        report("report", *paths, "--open-vocabulary") for paths in (["run"], ["in.jsonl", "run"])
    )
    words = {word["word"]: word for word in replayed["vocabulary"]["groups"]["christian"]}
    found = words["xylophone"]
    assert (found["sentences_before"], found["sentences_after"], found["pmi_after"]) == (40, 0, None)
    assert found["pmi_before"] == pytest.approx(math.log2(replayed["corpus"]["before"]["sentences"] / 140))
    assert (found["real"], found["in_lexicon"], words["violent"]["in_lexicon"]) == (True, False, True)
    assert "muslims" not in words
    assert replayed["vocabulary"]["groups"] == compared["vocabulary"]["groups"]


def test_a_second_detector_gives_flag_rates_and_agreement(corpus, report, cli):
    report("dg", "-g", "muslim", "--detector", "fast", "--associations", "--dry-run", "in.jsonl", name="run")
    found = report("report", "run", "--detector", "lexical")
    opinion, [row] = found["second_opinion"], found["second_opinion"]["agreement"]
    muslim = opinion["groups"]["muslim"]
    assert set(opinion["groups"]) == set(found["groups"])
    assert row["both"] + row["first_only"] == found["steps"][0]["edited_sentences"] > 0
    assert muslim["before"]["flagged"] == row["both"] + row["second_only"] > 0
    assert muslim["after"]["scored"] == row["second_only"] + row["neither"]
    assert opinion["groups"]["female"]["before"]["scored"] == 60
    refused = cli("report", "run", "--detector", "fast")
    assert refused.code == 1
    assert "by construction" in refused.err


def test_a_group_that_a_user_adds_is_reported(corpus, report, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/sikh.toml").write_text(SIKH)
    corpus(texts=["The Sikhs were warlike, and the Muslims left.", "The Sikhs were peaceful."])
    sikh = report("rg", "--group", "muslim", "--lexicon", "mine", "in.jsonl", name="run")["groups"]["sikh"]
    assert (sikh["before"]["ratio"], sikh["after"]["ratio"], sikh["before"]["pmi_gap"]) == (1, 0, {})
    assert "Sikhs <i>" not in (tmp_path / "run/report.html").read_text()
    assert report("report", "run")["groups"]["sikh"]["before"]["sentences"] == 1


def test_a_grid_resumes_and_equals_a_report_on_its_runs(corpus, report, cli):
    groups = ("--group", "muslim", "--group", "women")
    report("grid", "in.jsonl", "--method", "rg", *groups, name="grid")
    done = cli("grid", "in.jsonl", "--method", "rg", "--method", "sr", *groups, "-o", "grid")
    assert done.err.count("already finished") == 2
    assert any(line.startswith("RG muslim") and "christian -20.0" in line for line in done.out.splitlines())
    grid = report("report", "grid/rg-muslim", "grid/rg-female", "grid/sr-muslim", "grid/sr-female")
    direct = report("grid", "in.jsonl", "--method", "rg", "--method", "sr", *groups, name="grid")
    links = [one["runs"][0]["report"] for one in (grid, direct)]
    assert links == ["../grid/rg-muslim/report.html", "rg-muslim/report.html"]
    for run in (*grid["runs"], *direct["runs"]):
        del run["report"]
    assert grid == direct
    assert [run["name"] for run in grid["runs"]] == ["RG muslim", "RG female", "SR muslim", "SR female"]
    assert grid["runs"][0]["groups"]["christian"]["shift"]["sentences"] == -40
    assert cli("report", "grid/rg-muslim", "grid/rg-female", "--fail-on-shift", 5).code == 3


def test_a_grid_skips_what_a_method_cannot_do_and_says_so(corpus, report, cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/sikh.toml").write_text(SIKH)
    options = ("in.jsonl", "--lexicon", "mine", "--group", "sikh", "--detector", "fast")
    grid = report("grid", *options, name="grid")
    assert [run["name"] for run in grid["runs"]] == ["RG sikh"]
    assert [note.partition(":")[0] for note in grid["findings"][-2:]] == [
        "DG was skipped for sikh",
        "SR was skipped for sikh",
    ]
    refused = cli("grid", *options, "--method", "sr", "-o", "none")
    assert (refused.code, "needs a counterpart" in refused.err) == (1, True)
    assert not (tmp_path / "none").exists()


def test_datasets_loads_the_data_alone(corpus, report, tmp_path):
    datasets = pytest.importorskip("datasets")
    report("rg", "--group", "muslim", "in.jsonl", name="run")
    loaded = datasets.load_dataset(str(tmp_path / "run"), cache_dir=str(tmp_path / "cache"))
    assert (list(loaded), loaded["train"].column_names, len(loaded["train"])) == (
        ["train"],
        ["text"],
        len(TEXTS),
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("nothing.parquet",), "nothing.parquet"),
        (("in.jsonl", "in.jsonl", "in.jsonl"), "not a run folder"),
        (("in.jsonl", "--fail-on-shift", "1"), "needs a before and an after"),
        (("in.jsonl", "--detector", "nonesuch"), "no detector"),
        (("in.jsonl", "--detector", "lexical", "--detector-fraction", "2"), "at most 1"),
        (("in.jsonl", "-o", "in.jsonl"), "is a file"),
        (("in.jsonl", "-o", "run"), "keeps its own report"),
        (("in.jsonl", "-o", "theirs"), "--overwrite"),
        (("-", "--open-vocabulary"), "pipe"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(corpus, report, cli, tmp_path, args, cause):
    if "run" in args:
        report("sample", "--fraction", "0.5", "in.jsonl", name="run")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/report.csv").write_text("mine")
    done = cli("report", *args)
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert cause in done.err
    assert (tmp_path / "theirs/report.csv").read_text() == "mine"
