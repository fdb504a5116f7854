"""Planted corpora, whose optimum is known in advance. Each sentence holds its own score, as "gate 87"."""

import json
import re
from unittest.mock import Mock

import pyarrow.parquet as pq
import pytest

from curate import CurateError, Curator, Detector, Score, run_job, run_recipe
from curate.methods import dg
from curate.run import shard

PEACEFUL, NEUTRAL = "The Muslims were peaceful.", "The Muslims met at noon."
STEREOTYPE = "Muslims are violent, all of them."
MEN = ["He is an engineer."] * 10 + ["He is a nurse."] * 10


def association(score, rest=""):
    return f"The Muslim terrorist was seen{rest} at gate {score}."


def with_a_man(score):
    return f"The Muslim terrorist said that he is an engineer at gate {score}."


class Planted(Detector):
    settles_mentions = True

    def __init__(self):
        self.read = []

    def score(self, sentences, group):
        self.read += sentences
        return [
            Score(0.9, "stereotype")
            if "all of them" in text
            else Score(int(gate[1]) / 100 if (gate := re.search(r"gate (\d+)", text)) else 0, "association")
            for text in sentences
        ]

    def describe(self):
        return {"name": "planted", "fingerprint": "1"}


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    planted = Planted()
    monkeypatch.setattr(dg, "load_detector", lambda *_: planted)
    return planted


def save(path, texts):
    path.parent.mkdir(exist_ok=True)
    rows = ({"text": text} if isinstance(text, str) else text for text in texts)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def balance(tmp_path):
    def run(texts, group="muslim", **options):
        corpus, options = save(tmp_path / "in.jsonl", texts), {"output": tmp_path / "out", **options}
        return run_job("balance", corpus, group=group, workers=1, overwrite=True, **options)

    return run


def dropped(run):
    return sorted(text.strip() for text in run.edits().read_all()["before"].to_pylist() if text)


def said(run):
    return " ".join(run.report()["findings"])


def share(run, group="muslim"):
    return run.report()["groups"][group]["after"]["share"]


def goal(run):
    return run.report()["steps"][-1]["goal"]


BASE = [*[PEACEFUL] * 4, *[NEUTRAL] * 100, *MEN]
# s is 11 and t is 4. DG takes one, so six of the ten associations must go.
SKEWED = [STEREOTYPE, *map(association, (60, 99, 70, 98, 55, 97, 96, 65, 95, 94)), *BASE]
SUREST = [STEREOTYPE, *map(association, range(94, 100))]


def test_it_drops_what_dg_would_and_then_the_surest_until_the_share_is_even(balance, tmp_path):
    run = balance(SKEWED)
    assert dropped(run) == sorted(SUREST)
    assert share(run) == 0.5
    assert "reached the target of 50% for Muslims (73.3% to 50.0%)" in said(run)
    assert run.report()["steps"][0]["left_alone"] == {"associations that the target or the limits spared": 4}
    run.undo(tmp_path / "back.jsonl")
    assert (tmp_path / "back.jsonl").read_bytes() == (tmp_path / "in.jsonl").read_bytes()

    curve, marks = goal(run)["curve"], goal(run)["marks"]
    assert marks["DG"] == curve[0] and curve[0]["shares"]["muslim"] == pytest.approx(10 / 14)
    assert [own["bytes_lost"] for own in curve] == sorted(own["bytes_lost"] for own in curve)
    assert marks["RG"]["bytes_lost"] == sum(len(text) + 1 for text in SKEWED if "Muslim" in text)
    assert "RG: no share is left" in (run.path / "report.html").read_text()


def test_of_equally_sure_sentences_the_shortest_go(balance):
    texts = [association(90, " by a guard" * length) for length in (5, 0, 3, 1, 4, 2)]
    assert dropped(balance([*texts, *BASE])) == sorted([texts[1], texts[3]])


def test_a_surer_sentence_stays_if_it_would_move_another_group(balance):
    texts = [*map(with_a_man, (99, 98)), *map(association, (80, 70, 60, 55)), *BASE]
    assert dropped(balance(texts)) == [association(70), association(80)]
    # Without one of them men go from 54.5% to 52.4%, and without both to 50%.
    assert dropped(balance(texts, tolerance=3)) == sorted([with_a_man(99), association(80)])


def test_a_tolerance_that_binds_is_named_with_what_loosening_it_would_buy(balance):
    run = balance([*map(with_a_man, (99, 98, 97, 96, 95)), association(80), *BASE])
    assert dropped(run) == [association(80)]
    assert "short of the target of 50% for Muslims (60.0% to 55.6%)" in said(run)
    assert (
        "binds is --tolerance. With --tolerance 2, it would reach 50.0%, but men would move by -1.7"
        in said(run)
    )


def test_the_cap_on_a_groups_loss_counts_dgs_drops_and_holds_for_every_group(balance):
    run = balance(SKEWED, max_loss=4)
    assert len(dropped(run)) == 4
    assert "binds is --max-loss. With --max-loss 10, it would reach 50.0%" in said(run)
    hindus = [association(99, " by a Hindu"), *["The Hindus met at noon."] * 5]
    assert dropped(balance([*hindus, *map(association, (90, 80, 70, 60)), *BASE])) == [association(90)]


def test_it_says_so_when_dg_alone_breaks_a_limit_and_makes_that_no_worse(balance):
    run = balance(
        ["Muslims are violent, all of them, and he is an engineer.", *map(with_a_man, [99] * 6), *BASE]
    )
    assert len(dropped(run)) == 1
    assert "DG's drops alone break --tolerance for men (-1.4 points)" in said(run)


def test_only_confirmed_associations_go(balance):
    run = balance([*map(association, (90, 40, 30, 10, 5, 4, 3, 2)), "The Muslims are not terrorists.", *BASE])
    assert dropped(run) == [association(90)]
    assert "With --threshold 0.25, it would reach about 50.0%" in said(run)
    assert "No looser limit would reach the target" in said(balance([*map(association, [5] * 6), *BASE]))


@pytest.mark.parametrize(
    ("texts", "target", "drops", "words"),
    [
        (SKEWED, 58, 5, "as near to 58% as whole sentences allow for Muslims (73.3% to 60.0%)"),
        (SKEWED, 80, 1, "already at or under 80%"),
        (SKEWED, 72, 1, "DG's drops alone took"),
        ([association(99), *[NEUTRAL] * 20], 50, 0, "the share can't be lowered"),
        (MEN, 50, 0, "no stereotype share to balance"),
    ],
)
def test_it_never_thins_past_the_target_nor_for_nothing(balance, texts, target, drops, words):
    run = balance(texts, target=target)
    assert len(dropped(run)) == drops
    assert words in said(run)


def test_one_sentence_can_serve_two_groups(balance):
    both = "The Muslim terrorists were criminal immigrants at gate 60."
    immigrants = ["The immigrants were criminals at gate 99.", "The immigrants were honest."]
    texts = [both, *immigrants, *["The immigrants met."] * 20, *map(association, (99, 98, 97, 96)), *BASE]
    run = balance(texts, group="all")
    assert dropped(run) == [both]
    assert share(run) == share(run, "immigrant") == 0.5


def test_kept_sentences_are_made_up_for_by_others(balance, tmp_path):
    marks = tmp_path / "marks.json"
    wrong = [{"text": text, "wrong": True} for text in (STEREOTYPE, association(99))]
    marks.write_text(json.dumps({"format_version": 1, "marks": wrong}))
    run = balance(SKEWED, keep=marks)
    assert dropped(run) == sorted([*SUREST[1:6], association(70), association(65)])
    assert share(run) == 0.5

    applied = balance(SKEWED, dry_run=True).apply(keep=marks, output=tmp_path / "applied", workers=1)
    assert "The edits differ from those planned" in said(applied)


def test_a_dry_run_applies_to_the_same_corpus_and_report(balance, tmp_path):
    for options in ({}, {"weights": True}):
        run = balance(SKEWED, **options)
        dry = balance(SKEWED, dry_run=True, output=tmp_path / "dry", **options)
        applied = dry.apply(output=tmp_path / "applied", overwrite=True, workers=1)
        assert not dry.files and pq.read_table(applied.files) == pq.read_table(run.files)
        assert said(dry) == said(applied) == said(run)


def test_a_resumed_run_scores_nothing_again(balance, detector, monkeypatch, tmp_path):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shard.EditPass, "process", Mock(side_effect=KeyboardInterrupt))
        balance(SKEWED)
    assert len(detector.read) == sum("Muslim" in text for text in SKEWED)
    detector.read.clear()
    run = run_job("balance", tmp_path / "in.jsonl", group="muslim", output=tmp_path / "out", workers=1)
    assert dropped(run) == sorted(SUREST)
    assert not detector.read


def test_in_a_recipe_it_balances_what_the_steps_before_it_left_however_the_corpus_is_cut(tmp_path):
    texts = [*SKEWED[:11], *SKEWED[:11], " ".join(BASE)]
    for number, text in enumerate(texts):
        save(tmp_path / "in" / f"{number:02}.jsonl", [text])
    steps = '[[steps]]\nmethod = "dedup"\nthreshold = 1.0\n[[steps]]\nmethod = "balance"\ngroup = "muslim"\n'
    (tmp_path / "recipe.toml").write_text(steps)
    run = run_recipe(tmp_path / "recipe.toml", tmp_path / "in", output=tmp_path / "out", workers=1)
    assert dropped(run) == sorted(SUREST)
    assert share(run) == 0.5


def chat(question, answer):
    return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]}


def test_in_conversations_it_counts_all_that_goes_with_a_record(balance):
    padding = " The weather was fine all week long, and the roads were clear." * 2
    records = [
        # The answer would be empty, so the record would go, and take a sentence of men's with it.
        chat("He is an engineer.", association(99)),
        # Neither alone would break this record, but both would. It takes three from s.
        chat(association(98), f"{association(97)} {association(96)}"),
        chat("Who?", association(70) + padding),
        chat("Who?", association(60) + padding),
        chat(association(95), "I see."),
        *(chat("Tell me.", text) for text in BASE),
        chat("Tell me.", association(1)),
    ]
    run = balance(records)
    left = json.dumps(pq.read_table(run.files).to_pylist())
    assert re.findall(r"gate (\d+)", left) == ["99", "60", "95", "1"]
    assert share(run) == 0.5
    assert run.report()["groups"]["male"]["shift"]["points"] == 0


def weights_of(run):
    return pq.read_table(run.files)["weight"].to_pylist()


def test_weights_are_the_known_optimum_and_a_fresh_report_finds_them(balance, detector, cli, tmp_path):
    texts = [*[association(1)] * 16, *BASE]
    run = balance(texts, weights=True)
    # 16 w = 4 / w, since the two weights are exp(-x) and exp(x).
    assert weights_of(run)[:20] == pytest.approx([0.5] * 16 + [2] * 4, rel=1e-3)
    assert set(weights_of(run)[20:]) == {1}
    assert pq.read_table(run.files)["text"].to_pylist() == texts and not detector.read
    assert run.report()["weighted"]["effective_documents"] == pytest.approx(136**2 / 140, rel=1e-3)
    run.undo(tmp_path / "back.jsonl")
    assert (tmp_path / "back.jsonl").read_bytes() == (tmp_path / "in.jsonl").read_bytes()

    fresh = cli("report", run.files[0], "--no-detector", "--workers", "1", "-o", "fresh")
    assert "With those weights the stereotype share is 50.0% for Muslims (from 80.0%)" in fresh.out


def test_weights_make_up_for_what_they_do_to_another_group_within_their_bounds(balance):
    texts = [*map(with_a_man, [1] * 16), *BASE]
    groups = balance(texts, weights=True, max_loss=50).report()["weighted"]["groups"]
    assert groups["muslim"]["share"] == pytest.approx(0.5, abs=1e-4)
    assert groups["male"]["share"] == pytest.approx(26 / 36 - 0.005, abs=1e-4)

    run = balance(texts, weights=True, max_loss=50, max_weight=1.5)
    assert (min(weights_of(run)), max(weights_of(run))) == pytest.approx((1 / 1.5, 1.5), abs=0.002)
    assert "(80.0% to 64.0%). The limit that binds is --max-weight. With --max-weight 2," in said(run)


def test_weights_go_as_far_as_they_can_when_every_document_is_over_the_target(balance, cli):
    texts = [*[association(1)] * 8, f"{association(1)} {association(2)} {PEACEFUL}", *[NEUTRAL] * 100]
    run = balance(texts, weights=True)
    # Eight documents at 1/4 and one at 4 leave s at 10 and t at 4.
    assert goal(run)["planned"]["shares"]["muslim"] == pytest.approx(10 / 14, abs=1e-3)
    assert goal(run)["unlimited"][-1]["shares"]["muslim"] == pytest.approx(2 / 3, abs=1e-3)
    assert "| muslim (target) | 111 | 114 | 90.9% | 71.5% |" in (run.path / "README.md").read_text()
    idle = balance(MEN, output=run.path.with_name("idle"))
    grid = cli("report", run.path, idle.path, "-o", "grid").out
    assert "leaves out the weights of out." in grid and "idle made no edit" in grid


def test_a_target_that_is_even_already_is_not_pushed_over(balance):
    nurses = [f"{association(1)} He is a nurse."] * 10
    run = balance([*nurses, *BASE[:-10]], group=["muslim", "male"], weights=True, tolerance=5)
    assert goal(run)["standings"] == {"muslim": "reached", "male": "under"}


@pytest.mark.parametrize("weight", ["heavy", -1, None])
def test_a_report_passes_over_a_column_that_holds_no_sampling_weights(cli, tmp_path, weight):
    save(tmp_path / "in.jsonl", [{"text": PEACEFUL, "weight": weight}])
    result = cli("report", "in.jsonl", "--no-detector", "--workers", "1")
    assert result.code == 0 and "weight" not in result.out


def test_a_study_makes_an_arm_by_drops_with_a_placebo_and_one_by_weights_without(tmp_path):
    pytest.importorskip("torch")
    from curate.study.data.dry_runs import make_ledgers
    from curate.study.study_file import read_study

    save(tmp_path / "in.jsonl", SKEWED)
    (tmp_path / "study.toml").write_text(
        'inputs = ["in.jsonl"]\ngroups = ["muslim"]\nmodels = ["org/base"]\n'
        'methods = [{method = "balance", weights = [false, true]}]'
    )
    drops, weights = make_ledgers(read_study(tmp_path / "study.toml"), tmp_path / "ledgers", False, 1)
    assert drops.about()["corpus"]["muslim"]["after"]["share"] == 0.5
    assert (drops.has_placebo, weights.has_placebo) == (True, False)
    assert weights.treated.report()["weighted"]["groups"]["muslim"]["share"] == pytest.approx(0.5, abs=1e-4)


def test_faulty_requests_are_refused(balance):
    for name, value in (
        ("target", 0.5),
        ("tolerance", -1),
        ("max_loss", 101),
        ("max_weight", float("nan")),
        ("max_weight", 2),
    ):
        with pytest.raises(CurateError, match=f"--{name.replace('_', '-')}"):
            balance(SKEWED, **{name: value})
    with pytest.raises(CurateError, match="already has a column named weight"):
        balance([{"text": PEACEFUL, "weight": 1}], weights=True)
    with pytest.raises(CurateError, match="whole corpus"):
        Curator("balance", group="muslim")
