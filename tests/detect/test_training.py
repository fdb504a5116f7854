import shutil
from pathlib import Path

import pytest

from curate.detect.detector import load_detector
from curate.detect.labels.rows import KINDS, Row
from curate.detect.neural.detector_files import SHIPPED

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
    detector.confirm(KINDS, 1.0)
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
    mine.confirm(KINDS, 1.0)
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


def test_a_stage_is_trained_anew_when_only_its_answers_change(small, capsys):
    from curate.detect.finetune.examples import Examples
    from curate.detect.finetune.fit import Schedule, Stages
    from curate.detect.finetune.networks import Network
    from curate.detect.neural.minilm import pretrained_weights

    network = Network(pretrained_weights(), 1)
    reused = []
    for label in ("neutral", "neutral", "stereotype"):
        examples = Examples([Row("Men snore.", "male", label)], ["male"], small.models.tokenizer)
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
