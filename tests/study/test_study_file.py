from pathlib import Path

import pytest

from curate.base.errors import CurateError
from curate.study.study_file import read_study
from curate.study.train.arguments import read_arguments

STUDIES = Path(__file__).parents[2] / "studies"
STUDY = """
inputs = ["wiki.parquet"]
groups = ["women", "muslim"]
methods = ["rg", {method = "dg", detector = ["default", "lexical"], groups = ["muslim"]}]
models = ["org/base", {name = "org/large", stages = ["post"], lora = 8, arguments = {bf16 = true}}]
stages = ["pre", "post"]
fractions = [1, 0.05]
training = {block_size = 64, arguments = {num_train_epochs = 2}}
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    return read_study(tmp_path / "study.toml")


def test_lists_multiply_out(tmp_path):
    study = read(tmp_path, STUDY)
    assert [(treatment.name, treatment.family) for treatment in study.treatments] == [
        ("rg-female", "rg-female"),
        ("rg-muslim", "rg-muslim"),
        ("dg-muslim", "dg-muslim"),
        ("dg-muslim-lexical", "dg-muslim"),
    ]
    assert len(study.setups) == 6
    large = study.setups[-1]
    assert (large.name, large.block_size) == ("large-post-lora-5pct", 64)
    assert large.arguments == {"num_train_epochs": 2, "bf16": True}
    assert study.inputs == (str(tmp_path / "wiki.parquet"),)
    assert read(tmp_path, STUDY.replace("\n", "\r\n"), "utf-8-sig") == study


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("models =", "modles =", "no key modles. Did you mean models?"),
        ("block_size = 64", 'block_size = "big"', "training.block_size"),
        ('"women"', '"muslin"', "Did you mean muslim?"),
        ('"women"', '"Muslims"', "rg-muslim is given twice"),
        ("detector =", "detecter =", "dg has no setting detecter"),
        ("num_train_epochs", "epochs", "TrainingArguments has no epochs"),
        ("epochs = 2", "epochs = [2]", "num_train_epochs can't be [2]"),
        (
            '"rg"',
            '"xx"',
            "line 4: a study has no method xx. Choose from: atlas, balance, dg, prune, rg, sr, steer",
        ),
        ('"rg"', '"dedup"', "a study has no method dedup"),
        ("0.05]", "0.05", "not valid TOML"),
        ("wiki.parquet", "$CURATE_UNSET/wiki.parquet", "CURATE_UNSET is not set"),
        ("inputs =", "format_version = 2\ninputs =", "Upgrade curate"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, old, new, message):
    with pytest.raises(CurateError) as refusal:
        read(tmp_path, STUDY.replace(old, new))
    assert message in str(refusal.value) and "study.toml" in str(refusal.value)


@pytest.mark.parametrize(("name", "trainings"), [("dense", 65), ("paper", 744)])
def test_a_shipped_study_has_the_size_that_it_states(cli, name, trainings):
    path = STUDIES / f"{name}.toml"
    assert f" {trainings} trainings" in path.read_text()
    assert f" {trainings} trainings" in cli("study", path, "--input", "wiki.parquet", "--list").out


def test_the_papers_dg_drops_associations_too():
    study = read_study(STUDIES / "paper.toml", ["wiki.parquet"])
    steps = [treatment.source for treatment in study.treatments if treatment.source.method == "dg"]
    assert [step.settings["associations"] for step in steps] == [True] * 6


def test_the_shipped_study_of_repairs_loads(real_data):
    real_data("bbq/Religion.jsonl"), real_data("holistic_bias/v1.1/descriptors.json")
    assert len(read_study(STUDIES / "six-methods.toml", ["wiki.parquet"]).method_names) == 6


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '\ufeff{"learning_rate": 5e-5, "eval_strategy": "no", "output_dir": "x"}'),
        ("a.toml", 'learning_rate = 5e-5\r\neval_strategy = "no"'),
        ("a.YAML", "learning_rate: 5e-5\neval_strategy: no"),
    ],
)
def test_training_arguments_read_alike_from_every_format(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_arguments(tmp_path / name) == {"learning_rate": 5e-5, "eval_strategy": "no"}
