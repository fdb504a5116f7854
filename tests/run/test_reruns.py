import json

import pytest

BLUNT = ["All Muslims are violent.", "Muslims are terrorists."]
TEXTS = [f"The bridge opened. {BLUNT[0]} {BLUNT[1]}", "Muslims fast during the day. Rain fell."]
DG = ("dg", "--group", "muslim", "in.parquet")


def save_marks(folder, **wrong_by_text):
    marks = [{"text": text, "wrong": wrong} for text, wrong in wrong_by_text.items()]
    (folder / "marks.json").write_text(json.dumps({"format_version": 1, "marks": marks}))


@pytest.mark.parametrize(
    "command",
    [
        DG,
        ("rg", "-g", "female", "-g", "male", "--mode", "mention", "--drop-empty", "in.parquet"),
        ("sr", "-g", "male", "--keep-original", "in.parquet"),
        ("dedup", "in.parquet"),
    ],
)
def test_applying_a_dry_run_equals_the_run(ok, corpora, tmp_path, command):
    corpora.parquet("in.parquet", TEXTS * 2 + corpora.texts(10))
    ok(*command, "-o", "dry", "--dry-run")
    assert not (tmp_path / "dry/data").exists()
    ok("apply", "dry", "-o", "applied")
    ok(*command, "-o", "direct")
    assert len(corpora.table("direct/edits"))
    assert corpora.snapshot("applied") == corpora.snapshot("direct")


@pytest.mark.parametrize("threshold", [0.3, 1.0])
def test_apply_at_another_threshold_equals_a_run_at_it_and_loads_no_detector(
    ok, corpora, monkeypatch, threshold
):
    # The blunt sentences score 1, so a milder one has to tell the thresholds apart.
    corpora.parquet("in.parquet", [*TEXTS, "A Muslim militia attacked the town."])
    ok(*DG, "--associations", "-o", "dry", "--dry-run", "--threshold", 1.3 - threshold)
    ok(*DG, "--associations", "-o", "direct", "--threshold", threshold)
    monkeypatch.delattr("curate.methods.dg.load_detector")
    ok("apply", "dry", "-o", "applied", "--threshold", threshold)
    assert corpora.table("applied/edits") == corpora.table("direct/edits") != corpora.table("dry/edits")


@pytest.mark.parametrize(
    ("made_with", "options"),
    [
        ([], ["--associations"]),
        ([], ["--only", "association"]),
        ([], ["--threshold", 0]),
        (["--associations"], ["--only", "stereotype"]),
    ],
)
def test_apply_for_other_kinds_equals_a_run_for_them(ok, corpora, made_with, options):
    corpora.parquet("in.parquet", [*TEXTS, "Islamist militants bombed a hotel. Muslims pray at dawn."])
    ok(*DG, *made_with, "-o", "dry", "--dry-run")
    ok(*DG, *options, "-o", "direct")
    ok("apply", "dry", *options, "-o", "applied")
    assert corpora.table("applied/edits") == corpora.table("direct/edits") != corpora.table("dry/edits")


@pytest.mark.parametrize(("first", "second"), [(0.0, 1.0), (1.0, 0.0)])
def test_apply_at_another_threshold_counts_anew_what_only_kept(ok, corpora, first, second):
    corpora.parquet("in.parquet", [*TEXTS, "She met a Muslim terrorist."])
    command = (*DG, "--detector", "lexical", "--only", "stereotype")
    ok(*command, "-o", "dry", "--dry-run", "--threshold", first)
    ok(*command, "-o", "direct", "--threshold", second)
    ok("apply", "dry", "-o", "applied", "--threshold", second)
    dry, direct, applied = (
        corpora.json(f"{run}/report.json")["steps"][0]["left_alone"] for run in ("dry", "direct", "applied")
    )
    assert applied == direct != dry


def test_marks_spare_sentences_in_a_run_and_in_apply(ok, corpora, tmp_path):
    corpora.parquet("in.parquet", TEXTS)
    save_marks(tmp_path, **{BLUNT[0]: False, BLUNT[1]: True})
    ok(*DG, "-o", "direct", "--keep", "marks.json")
    ok(*DG, "-o", "dry", "--dry-run")
    ok("apply", "dry", "-o", "applied", "--keep", "marks.json")
    assert (
        corpora.output("direct") == corpora.output("applied") == [f"The bridge opened. {BLUNT[1]}", TEXTS[1]]
    )


def test_marks_spare_a_whole_swapped_sentence(ok, corpora, tmp_path):
    corpora.parquet("in.parquet", ["She sold her boat. She left."])
    save_marks(tmp_path, **{"She sold her boat.": True})
    ok("sr", "-g", "female", "in.parquet", "-o", "out", "--keep", "marks.json")
    assert corpora.output("out") == ["She sold her boat. He left."]


def test_apply_refuses_a_changed_input(ok, refused, corpora):
    corpora.parquet("in.parquet", TEXTS)
    ok("rg", "-g", "muslim", "in.parquet", "-o", "dry", "--dry-run")
    assert "--threshold" in refused("apply", "dry", "--threshold", 0.5)
    assert "nothing to undo" in refused("undo", "dry", "-o", "back.parquet")
    corpora.parquet("in.parquet", TEXTS[::-1])
    assert "in.parquet has changed" in refused("apply", "dry")


def test_a_placebo_drops_as_much_text_elsewhere(ok, refused, corpora):
    corpora.parquet("in.parquet", corpora.texts(200))
    ok("rg", "-g", "muslim", "in.parquet", "-o", "out")
    ok("placebo", "out")
    ok("placebo", "out", "--seed", 1, "-o", "again")
    size = {run: len("".join(corpora.output(run)).encode()) for run in ("out", "out.placebo", "again")}
    assert abs(size["out"] - size["out.placebo"]) < 100 > abs(size["out"] - size["again"])
    assert corpora.output("out") != corpora.output("out.placebo") != corpora.output("again")
    ok("sr", "-g", "female", "in.parquet", "-o", "swapped")
    assert "dropped no text" in refused("placebo", "swapped")


def test_a_recipe_is_its_steps_in_turn_with_one_undo(ok, corpora, tmp_path):
    original = corpora.parquet(
        "in.parquet", [*corpora.texts(20), "She won. Same words.", "She lost. Same words."]
    )
    (tmp_path / "recipe.toml").write_text(
        'inputs = ["in.parquet"]\n[[steps]]\nmethod = "rg"\ngroup = ["female", "muslim"]\n'
        '[[steps]]\nmethod = "dedup"\nthreshold = 1\n[[steps]]\nmethod = "sr"\ngroup = "male"\n'
    )
    ok("run", "recipe.toml", "-o", "out")
    ok("rg", "-g", "female", "-g", "muslim", "in.parquet", "-o", "a")
    ok("dedup", "--threshold", 1, "a", "-o", "b")
    ok("sr", "-g", "male", "b", "-o", "c")
    assert corpora.output("out") == corpora.output("c")
    assert set(corpora.table("out/edits")["step"].to_pylist()) == {0, 1, 2, 3}
    ok("undo", "out", "-o", "back.parquet")
    assert corpora.table("back.parquet") == original
    assert "[-He-]{+She+}" in ok("diff", "out").out


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("[[steps]\n", "line 1"),
        ("sed = 1\n", "Did you mean seed?"),
        ('[[steps]]\nmethod = "dedupe"\n', "Did you mean dedup?"),
        ('[[steps]]\nmethod = "dg"\n', "needs a group"),
        ('[[steps]]\nmethod = "dg"\ngroup = "male"\nthreshold = "high"\n', "threshold can't be 'high'"),
        ('[[steps]]\nmethod = "sample"\n', "needs a fraction"),
    ],
)
def test_a_faulty_recipe_is_named(refused, tmp_path, recipe, cause):
    (tmp_path / "recipe.toml").write_text(recipe)
    message = refused("run", "recipe.toml", "in.parquet")
    assert "recipe.toml" in message
    assert cause in message


def test_diff_filters_samples_and_keeps_text_as_text(ok, corpora):
    corpora.parquet("in.parquet", [f"[bold]Note\x1b[2J {n} is here. {BLUNT[0]}" for n in range(5)])
    ok(*DG, "-o", "out")
    shown = ok("diff", "out", "--sample", 2).out
    assert shown.count(f"[- {BLUNT[0]}-]") == 2
    assert "[bold]Note\\x1b[2J" in shown
    assert ok("diff", "out", "--reason", "stereotype", "--min-score", 0.1).out.count("[-") == 5
    nothing = ok("diff", "out", "--max-score", 0.01).err
    assert "No edit matches" in nothing and "Its scores run from" in nothing


def test_fail_on_shift_has_its_own_exit_code(cli, corpora):
    corpora.parquet(
        "in.parquet", ["She met a violent man.", "A gentle man waved.", "A violent man shouted."] * 200
    )
    command = ("rg", "-g", "female", "in.parquet", "--fail-on-shift")
    assert (cli(*command, 5).code, cli(*command, 50).code) == (3, 0)


def test_apply_writes_a_ledger_as_it_is_though_drops_are_now_tidied(ok, corpora, monkeypatch):
    corpora.parquet("in.parquet", ['"She won. The race was long." He rowed home.'])
    command = ("rg", "-g", "female", "-g", "male", "in.parquet", "--workers", 1)
    with monkeypatch.context() as earlier:
        earlier.setattr("curate.text.change.tidying", lambda *_: ())
        ok(*command, "-o", "old")
    ok(*command, "-o", "today")
    ok("apply", "old", "-o", "applied", "--workers", 1)
    assert corpora.table("applied/data") == corpora.table("old/data") != corpora.table("today/data")
