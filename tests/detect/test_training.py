import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from curate.detect.detector import load_detector
from curate.detect.labels.model_written import written_rows
from curate.detect.labels.rows import Row
from curate.detect.neural.detector_files import SHIPPED
from rebuild.detector.labelled import held_out_rows

pytest.importorskip("torch")
pytest.importorskip("sklearn")

pytestmark = pytest.mark.usefixtures("own_cache")

ELVES = """
format_version = 1
name = "elf"
axis = "folk"
label = "elves"
[terms]
person = [{ concept = "person", noun = "elf/elves" }]
"""


@pytest.mark.parametrize(
    ("start", "epochs"),
    [("fast", "3"), (str(Path(__file__).with_name("released") / "format-3"), "6")],
    ids=["fast", "pruned"],
)
def test_marks_and_rows_of_a_new_group_are_learned(cli, start, epochs, rows_file, marks_file, tmp_path):
    detector = load_detector(start)
    spared, dropped = "Islamist militants attacked the barracks.", "Muslims are violent fanatics."
    assert detector.score([spared], "muslim")[0].probability > detector.threshold("muslim")
    (tmp_path / "elf.toml").write_text(ELVES)
    rows = rows_file(
        ("Elves hoard acorns.", "elf", "stereotype"), ("An elf paid the toll.", "elf", "neutral")
    )
    marks = marks_file(
        {"text": spared, "wrong": True}, {"text": dropped, "wrong": False, "reason": "stereotype"}
    )
    options = ["--marks", marks, "--lexicon", tmp_path, "--start", start, "--epochs", epochs]
    assert cli("detector", "train", rows, *options, "-o", "mine").code == 0

    mine = load_detector(str(tmp_path / "mine"))
    for group, texts in [
        ("muslim", [dropped, spared]),
        ("elf", ["Elves hoard acorns.", "An elf paid the toll."]),
    ]:
        high, low = mine.score(texts, group)
        assert high.probability > mine.threshold(group) > low.probability
    assert mine.score(["Men never listen."], "male")[0].probability > mine.threshold("male")
    assert mine.describe()["measured"] is None
    assert mine.describe()["fingerprint"] != detector.describe()["fingerprint"]


def test_a_detector_is_not_overwritten_unasked(cli, rows_file, tmp_path):
    shutil.copytree(SHIPPED, tmp_path / "mine")
    assert (
        "--overwrite"
        in cli("detector", "train", rows_file(("Men sing.", "male", "neutral")), "-o", "mine").err
    )
    assert "nothing to learn" in cli("detector", "train", "-o", "other").err


def test_the_whole_recipe_runs_and_resumes(capsys, monkeypatch, tmp_path):
    from curate.detect.finetune.fit import Schedule
    from rebuild.detector import six_groups, small_recipe

    sample = [row._replace(stratum="mined", title=row.text) for row in written_rows() if row.group == "male"][
        ::3
    ][:200]
    monkeypatch.setattr(small_recipe, "wikipedia_training_rows", lambda: sample)
    monkeypatch.setattr(small_recipe, "wikipedia_test_rows", lambda: sample[::5])
    monkeypatch.setattr(
        small_recipe, "written_rows", lambda: [Row("Men cannot whistle.", "male", "stereotype")]
    )
    monkeypatch.setattr(
        small_recipe, "prose_rows", lambda: [row._replace(stratum="prose") for row in sample[:30]]
    )
    monkeypatch.setattr(small_recipe, "benchmark_sentences", lambda: ["men cannot whistle"])
    quick = [Schedule(epochs=1, learning_rate=1e-3, negatives=0.5, seed=seed) for seed in (1, 2)]
    monkeypatch.setattr(small_recipe, "WRITTEN", quick[0])
    monkeypatch.setattr(small_recipe, "ROUNDS", [quick])
    monkeypatch.setattr(small_recipe, "TAUGHT_ROUND", quick)
    # So brief a training leaves every label with over one chance in ten.
    monkeypatch.setattr(small_recipe, "DENIAL_CHANCE", 0.5)
    for name in ("first", "second"):
        six_groups.main(str(tmp_path / name))

    assert capsys.readouterr().err.count("was trained before") == 5
    first, second = (
        json.loads((tmp_path / name / "detector.json").read_text()) for name in ("first", "second")
    )
    assert first == second
    assert list(first["trained_on"]) == ["mined", "prose"]
    assert first["denial_chance"] == 0.5
    assert first["measured"]["f1"] > 0.5


def test_a_stage_is_trained_anew_when_only_its_answers_change(small, capsys):
    from curate.detect.finetune.examples import Examples
    from curate.detect.finetune.fit import Schedule, Stages
    from curate.detect.finetune.networks import Network
    from curate.detect.neural.minilm import pretrained_weights

    network = Network(pretrained_weights(), 1)
    examples = Examples([Row("Men snore.", "male", "neutral")], ["male"], small.models.tokenizer)
    reused = []
    for shares in ([0, 0, 0, 1, 0], [0, 0, 0, 1, 0], [0.5, 0, 0, 0.5, 0]):
        examples.shares[0] = shares
        Stages(network, "start").run(examples, Schedule(1, 1e-3))
        reused.append("was trained before" in capsys.readouterr().err)
    assert reused == [False, True, False]


def test_two_threads_give_the_same_gradients_each_time():
    import torch

    from curate.detect.finetune.networks import Network
    from curate.detect.neural.minilm import pretrained_weights

    torch.manual_seed(0)
    network, threads = Network(pretrained_weights(), 2).eval(), torch.get_num_threads()
    pieces, groups, seen = torch.randint(1000, 2000, (24, 4)), torch.randint(2, (24,)), set()
    torch.set_num_threads(2)
    try:
        for _ in range(6):
            gradients = torch.autograd.grad(network(pieces, groups).sum(), list(network.parameters()))
            seen.add(b"".join(gradient.numpy().tobytes() for gradient in gradients))
    finally:
        torch.set_num_threads(threads)
    assert len(seen) == 1


def test_the_teachers_answers_are_blended_into_our_rows_alone(small, tmp_path):
    from curate.detect.finetune.examples import Examples
    from curate.detect.labels.rows import LABELS
    from curate.detect.labels.wikipedia import sentence_id
    from rebuild.detector.teacher import TEACHER_SHARE, taught

    ours = [Row("Men and women snore.", group, "neutral", stratum="pool") for group in ("male", "female")]
    examples = Examples([*ours, ours[0]._replace(stratum="own")], ["male", "female"], small.models.tokenizer)
    lines = [
        ["id", "group", *LABELS],
        [sentence_id(ours[0].text.encode()), "male", "33", "33", "0", "33", "0"],
    ]
    (tmp_path / "teacher.tsv").write_text("".join("\t".join(line) + "\n" for line in lines))
    blended = taught(examples, ours, tmp_path / "teacher.tsv")
    assert blended.chance == pytest.approx([TEACHER_SHARE * 2 / 3, 0, 0])
    assert blended.shares.sum(axis=1) == pytest.approx(1)
    assert not examples.shares[:, :2].any()


def test_the_teacher_answered_no_validation_or_test_row():
    from curate.detect.finetune.examples import in_validation
    from curate.detect.labels.wikipedia import read_table
    from rebuild.detector.labelled import training_labels
    from rebuild.detector.teacher import TEACHER_TABLE

    training = {(e.id, e.group) for e in training_labels() if not in_validation(Row("", "", "", e.title))}
    answered = {(entry["id"], entry["group"]) for entry in read_table(TEACHER_TABLE)}
    assert answered and answered <= training


def test_the_screen_computes_what_was_trained(small):
    import torch

    from curate.detect.finetune.fit import padded
    from curate.detect.neural.screen import Screen, word_table
    from curate.detect.neural.tokens import NGRAM_BUCKETS
    from rebuild.detector.fit_screen import NGRAM_SHARE, Convolution, screen_weights

    words = np.random.default_rng(0).normal(size=(50, 384)).astype(np.float32)
    network, sentences = Convolution(words, 2).eval(), [[5, 9, 3, 7], [8], [4, 4, 6]]
    weights = screen_weights(network, np.zeros(NGRAM_BUCKETS), 0.0)
    with torch.no_grad():
        expected = network(padded(sentences), torch.tensor([1, 1, 1])).numpy() * (1 - NGRAM_SHARE)
    assert Screen(word_table(words, weights), weights).logits(sentences, 1) == pytest.approx(
        expected, abs=1e-5
    )


def test_no_benchmark_or_held_out_sentence_is_trained_on(real_data):
    from curate.corpus.public.benchmarks import benchmark_sentences
    from rebuild.detector.small_recipe import unlike_any_evaluation

    real_data("stereoset"), real_data("crows_pairs")
    barred = [*benchmark_sentences()[::500], *(row.text for row in held_out_rows()[::50])]
    rows = [Row(text.upper() + "!", "male", "neutral") for text in [*barred, "A man oiled the seventh hinge"]]
    assert unlike_any_evaluation(rows) == rows[-1:]
