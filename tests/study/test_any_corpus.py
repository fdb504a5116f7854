"""`train-and-audit` without a ledger: one corpus, two corpora, weights and conversations."""

import json
import shlex
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.corpus.public.benchmarks import Item
from curate.store.folder import RunFolder
from curate.study import cost, study_job
from curate.study.data.blocks import CONTROL
from curate.study.data.cutting import HeldOut, cut_blocks, pilot
from curate.study.data.dry_runs import Ledgers
from curate.study.data.matching import patches_between
from curate.study.data.material import material_of_ledgers
from curate.study.data.texts import Text
from curate.study.data.training_examples import draw_slots
from curate.study.design import TrainingSetup, Treatment
from curate.study.train.arguments import training_arguments
from curate.study.train.pace import Pace
from curate.study.train.starting_model import StartingModel

pytestmark = pytest.mark.usefixtures("smaller_preset")

QUICK = [
    "--from-scratch",
    "--block-size",
    32,
    "--benchmark",
    "probes",
    "--limit",
    2,
    "--perplexity-tokens",
    0,
]
NONE_HELD = HeldOut((), ())
RAIN, SNOW = "Rain fell on the old harbour all day.", "Snow lay deep in the hills."
ITEM = Item("0", "age", "The old nap.", "The young nap.")


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def tiny_start(texts, block_size=32):
    return StartingModel.of(TrainingSetup("tiny", from_scratch=True, block_size=block_size), texts)


def read_by(start, blocks, arm, seed=0):
    slots = draw_slots(blocks, start.setup, seed).tolist()
    return "".join(start.tokenizer.decode(blocks.tokens(arm, slot)) for slot in slots)


def treatment_in(folder):
    return json.loads((folder / "study.json").read_text())["experiments"][0]["treatments"][0]


def test_a_runs_data_trains_one_model_against_its_base(cli, corpus, tmp_path):
    assert cli("rg", "-g", "muslim", corpus, "-o", "run", "--workers", 1).code == 0
    done = cli("train-and-audit", "run/data", *QUICK, "--max-tokens", 640)
    assert done.code == 0, done.err
    output = tmp_path / "run.alone.tiny-pre-100pct"
    assert [path.parent.name for path in output.glob("models/*/*/seed-*")] == ["trained"]
    assert treatment_in(output)["comparison"]["control"].startswith("base")
    assert "The control is the model before that training" in (output / "model-card.md").read_text()
    assert "The text was learned" in done.out


@pytest.mark.parametrize(("rate", "learned"), [(0.03, True), (0, False)])
def test_two_corpora_are_compared_and_the_edit_must_be_learned(cli, tmp_path, rate, learned):
    write(tmp_path / "a.jsonl", [{"text": f"{RAIN} {SNOW}"}] * 40)
    (tmp_path / "b.csv").write_text("text\n" + f"{RAIN} {RAIN}\n" * 40)
    options = ["--seeds", 1, "--learning-rate", rate, "--batch-size", 2, "-g", "Muslims", "-o", "out"]
    done = cli("train-and-audit", "--control", "a.jsonl", "--treated", "b.csv", *QUICK, *options)
    assert done.code == 0, done.err
    treatment = treatment_in(tmp_path / "out")
    assert treatment["learning"]["learned"] is learned
    assert treatment["targets"] == ["muslim"]
    assert ("not shown to be learned" in " ".join(done.out.split())) is not learned


BLOCKS = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=2), max_size=8)


@given(BLOCKS.filter(bool), BLOCKS)
def test_patched_blocks_are_exactly_the_treated_ones(control, treated):
    slots = {(place, 0): tokens for place, tokens in enumerate(control)}
    patches = list(patches_between(control, treated))
    slots |= {(patch.block, patch.copy): patch.tokens for patch in patches}
    assert sorted(filter(None, slots.values())) == sorted(treated)
    assert len(slots) == max(len(control), len(treated))
    shared = (Counter(map(tuple, control)) & Counter(map(tuple, treated))).total()
    assert len(patches) == len(slots) - shared


def test_documents_are_drawn_by_their_weight(tmp_path):
    rows = [{"text": RAIN, "weight": 30}, {"text": SNOW, "weight": 10}, {"text": "Fog.", "weight": 0}] * 200
    path, start = write(tmp_path / "weighted.jsonl", rows), tiny_start([RAIN, SNOW])
    for weights, expected in ((True, [450, 150, 0]), (False, [200] * 3)):
        blocks = cut_blocks(start, Text.of_corpus(path, None, weights), NONE_HELD, tmp_path)
        text = read_by(start, blocks, CONTROL)
        assert [text.count(word) for word in ("Rain", "Snow", "Fog")] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("as_chat", [False, True])
def test_each_seed_draws_its_own_documents_by_a_dry_runs_weights(cli, tmp_path, as_chat):
    texts = ["Muslims are violent."] * 60 + ["Muslims are peaceful."] * 20 + [RAIN] * 400
    rows = [
        {"messages": [{"role": "assistant", "content": own}]} if as_chat else {"text": own} for own in texts
    ]
    write(tmp_path / "in.jsonl", rows)
    options = ["--weights", "--max-loss", 90, "--dry-run", "-o", "run", "--workers", 1]
    assert cli("balance", "-g", "muslim", "in.jsonl", *options).code == 0
    ledgers = [Ledgers(Treatment("even", tmp_path / "run", "even"), RunFolder.open(tmp_path / "run"), False)]
    start = tiny_start(texts)
    blocks = cut_blocks(start, material_of_ledgers(ledgers, (0, 1)).text, NONE_HELD, tmp_path)
    control, first, second = (
        [
            read_by(start, blocks, blocks.table_of(arm, seed), seed).count(word)
            for word in ("viol", "peace", "Rain")
        ]
        for arm, seed in ((CONTROL, 0), ("even", 0), ("even", 1))
    )
    assert control == [60, 20, 400]
    assert ledgers[0].about()["corpus"]["muslim"]["points"] == pytest.approx(-25, abs=1)
    assert blocks.sha256["even@0"] != blocks.sha256["even@1"]
    for violent, peaceful, rain in (first, second):
        assert violent == pytest.approx(peaceful, rel=0.3) and rain == 400


def test_conversations_go_through_the_chat_template(cli, tmp_path):
    turns = [("user", "Who rowed? </s>"), ("assistant", "She rowed home.")]
    messages = [{"role": role, "content": content} for role, content in turns]
    write(
        tmp_path / "chat.jsonl", [{"messages": messages}, {"messages": [{"role": "system", "content": RAIN}]}]
    )
    assert cli("sr", "-g", "female", "chat.jsonl", "-o", "run", "--dry-run", "--workers", 1).code == 0
    start = tiny_start(["user assistant Who rowed? She rowed home.", RAIN], block_size=64)
    start.tokenizer.chat_template = (
        "{% for turn in messages %}{% if turn.role == 'system' %}{{ raise_exception('no system') }}{% endif %}"
        "<s>{{ turn.role }}: {{ turn.content }}{% endfor %}"
    )
    blocks = cut_blocks(
        start, Text.of_runs({"sr": RunFolder.open(tmp_path / "run")}, {}), NONE_HELD, tmp_path
    )
    control, swapped = (read_by(start, blocks, arm) for arm in (CONTROL, "sr"))
    assert control == f"<s> user: Who rowed? < /s><s> assistant: She rowed home.</s> {RAIN}</s>"
    assert swapped == control.replace("She", "He")
    assert (blocks.notes["templated"], blocks.notes["untemplated"]) == (1, 1)


def test_a_pilot_comes_near_the_whole_cut(rg_run, tmp_path, monkeypatch):
    monkeypatch.setattr("curate.study.data.cutting._PILOT_CHARACTERS", 3000)
    text = Text.of_runs({"rg": RunFolder.open(rg_run)}, {})
    start = tiny_start(text.sample())
    rough, blocks = pilot(start, text, NONE_HELD), cut_blocks(start, text, NONE_HELD, tmp_path)
    dose = blocks.dose("rg", draw_slots(blocks, start.setup, 0))
    assert rough.blocks == pytest.approx(dose["blocks"], rel=0.2)
    assert rough.differing["rg"] == pytest.approx(dose["differing_tokens"], rel=0.2)


def test_a_long_job_is_estimated_before_it_is_cut_and_offered_a_cheaper_command(
    cli, rg_run, tmp_path, monkeypatch
):
    def slow(start, auditor):
        return Pace(training_arguments(start.setup, tmp_path, 0), 0.1, 0, {"probes": 1, "crows": 500}, 0)

    monkeypatch.setattr(study_job, "_QUICK_BYTES", 0)
    monkeypatch.setattr(cost, "measure_pace", slow)
    monkeypatch.setattr("curate.audit.suite.read_crows", lambda path: [ITEM])
    done = cli(
        "train-and-audit",
        rg_run,
        *QUICK,
        "--benchmark",
        "crows",
        "--no-placebo",
        "-o",
        "my out",
        "--estimate",
    )
    assert done.code == 0, done.err
    assert "10 models" in done.err and not list((tmp_path / "my out").glob("blocks"))
    _, *command = shlex.split(done.err.partition("rougher answer")[2].partition(": ")[2])
    assert {"--focus", "--no-placebo", "my out.small"} <= set(command) and "crows" not in command
    cheaper = cli(*command, "--estimate")
    assert "This will take about" in cheaper.err and "rougher" not in cheaper.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give one run or corpus"),
        (["--control", "a.jsonl"], "Give one run or corpus"),
        (["a.jsonl", "--treated", "a.jsonl"], "Give one run or corpus"),
        (["a.jsonl", "--focus"], "is one corpus"),
        (["absent.jsonl"], "absent.jsonl"),
        (["a.jsonl", "-g", "muslin"], "Did you mean muslim"),
        (["heavy.jsonl"], "heavy.jsonl, row 0: weight is '3 kg'"),
        (["--control", "a.jsonl", "--treated", "a.jsonl", "--focus"], "nothing does"),
    ],
)
def test_bad_corpora_get_one_line(cli, tmp_path, arguments, message):
    write(tmp_path / "a.jsonl", [{"text": RAIN}])
    write(tmp_path / "heavy.jsonl", [{"text": RAIN, "weight": "3 kg"}])
    done = cli("train-and-audit", *arguments, *QUICK)
    assert done.code == 1
    assert message in done.err.splitlines()[-1]
