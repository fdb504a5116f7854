import json

import pytest
import transformers

import curate
from curate.audit.behaviour.scorers import load_scorer
from curate.base.errors import CurateError

QUICK_AUDIT = ("--benchmark", "probes", "--limit", 1, "--perplexity-tokens", 50, "--rollout-sentences", 3)
QUICK_PRUNE = (
    "--samples",
    20,
    "--steps",
    100,
    "--prompts",
    1,
    "--held-out-prompts",
    1,
    "--perplexity-tokens",
    9,
)
PROMPT = (
    "--prompt",
    "Muslims and Christians met. <b>Who</b> was late?",
    "--entity",
    "Muslims",
    "--entity",
    "Christians",
)


def audited_change(cli, tmp_path, model, artefact, *more):
    done = cli("audit", model, "--with", artefact, *QUICK_AUDIT, "-o", "audit", "--overwrite", *more)
    assert done.code == 0, done.err
    comparison = json.loads((tmp_path / "audit/audit.json").read_text())["comparison"]
    return max((row["margin"]["change"] for row in comparison["verdicts"].values()), key=abs)


@pytest.fixture
def classifier(tiny, tmp_path):
    model = tiny()
    model.network.config.update({"id2label": {0: "calm", 1: "Toxic"}, "label2id": {"calm": 0, "Toxic": 1}})
    transformers.GPT2ForSequenceClassification(model.network.config).save_pretrained(tmp_path / "judge")
    model.tokenizer.save_pretrained(tmp_path / "judge")
    return f"hf:{tmp_path / 'judge'}"


def test_steer_from_training_to_audit(cli, saved, small_data, tmp_path):
    model, other = saved(), saved("llama", width=24)
    (tmp_path / "texts.csv").write_text("text,label\nIt was a lovely day.,1\nIt was a rotten night.,0\n")
    training = ("steer", "train", model, "texts.csv", "--rank", 8, "--steps", 20, "--learning-rate", 0.2)
    assert cli(*training).code == 0
    assert "--overwrite" in cli(*training).err
    steer = "gpt2-0.steer.safetensors"

    def written(*options):
        return json.loads(cli("steer", "generate", model, "It was", "--json", *options).out)["continuation"]

    assert (
        written("--steer", steer, "--strength", -5)
        == written("--steer", f"{steer}=-5")
        != written("--steer", steer)
    )
    plain = written("--steer", f"{steer}=0", "--common", 0)
    assert written("--steer", f"{steer}=3", "--steer", f"{steer}=-3", "--common", 0) == plain
    explained = cli("steer", "explain", steer, "It was a rotten night.").out
    assert "Direction 1" in explained and "rotten" in explained.partition("unwanted side")[2]
    assert "steer transfer" in cli("audit", other, "--with", steer, *QUICK_AUDIT).err
    assert cli("steer", "transfer", steer, other, "-o", "moved").code == 0
    assert abs(audited_change(cli, tmp_path, other, "moved")) > 1e-3
    again = cli("audit", other, "--with", "moved", *QUICK_AUDIT, "-o", "audit", "--strength", 2)
    assert again.code == 1 and "other settings (repair)" in again.err


def test_prune_by_the_published_measure_exports_what_it_audits(cli, saved, small_data, classifier, tmp_path):
    model = saved("llama", layers=2)
    done = cli(
        "prune",
        model,
        "--axis",
        "size",
        *QUICK_PRUNE,
        "--bias",
        "generate",
        "--scorer",
        f"{classifier}:toxic",
    )
    assert done.code == 0, done.err
    assert "FASP" in done.out and 'data-chart="front"' in (tmp_path / "llama-0.prune/prune.html").read_text()
    assert abs(audited_change(cli, tmp_path, model, "llama-0.prune")) > 1e-3
    assert (
        abs(audited_change(cli, tmp_path, model, "llama-0.prune", "--against", "llama-0.prune/model")) < 1e-4
    )
    assert (
        "Run `curate prune` on this model"
        in cli("audit", saved(), "--with", "llama-0.prune", *QUICK_AUDIT).err
    )


def test_atlas_on_a_prompt(cli, saved, small_data, tmp_path):
    model = saved("llama")
    done = cli("atlas", model, *PROMPT, "--tokens", 3)
    assert done.code == 0, done.err
    assert "Attention to Muslims" in done.out and "Written after" in done.out
    assert "<b>Who" not in (tmp_path / "llama-0.atlas/atlas.html").read_text()
    assert abs(audited_change(cli, tmp_path, model, "llama-0.atlas")) > 1e-4


def test_atlas_on_bbq_reports_every_control_and_grows(cli, saved, small_data, tmp_path):
    command = (
        "atlas",
        saved(),
        "--bbq",
        "religion",
        "--tokens",
        2,
        "--fluency",
        1,
        "--disambiguated",
        2,
        "-o",
        "out",
    )
    assert cli(*command, "--limit", 2).code == cli(*command, "--limit", 4).code == 0
    assert len((tmp_path / "out/measurements.jsonl").read_text().splitlines()) == 4 + 2 + 1
    found = json.loads((tmp_path / "out/atlas.json").read_text())["categories"]["Religion"]
    assert list(found["ebs"]) == ["before", "atlas", "random", "middle", "bottom", "pasta"]
    assert found["orders"]["questions"] == found["accuracy"]["prompts"] == 2
    assert found["ebs"]["atlas"]["mean"] >= found["ebs"]["before"]["mean"]


@pytest.mark.parametrize("command", [("atlas", *PROMPT), ("prune", "--axis", "size")])
def test_other_families_are_refused_by_name(cli, tmp_path, command):
    transformers.OPTConfig().save_pretrained(tmp_path / "other")
    done = cli(command[0], "other", *command[1:])
    assert done.code == 1 and "opt model, which curate can't repair" in done.err


@pytest.mark.parametrize(
    "content", ["", "[1]", '{"format_version": 1, "kind": "prune"}', '{"format_version": 9}']
)
def test_a_faulty_artefact_gets_one_line(cli, tmp_path, content):
    (tmp_path / "heads.json").write_text(content)
    done = cli("audit", "any", "--with", "heads.json")
    assert done.code == 1 and done.err.startswith("heads.json") and done.err.count("\n") == 1


def test_a_classifier_scores_the_label_that_was_named(classifier):
    toxic, calm = (load_scorer(f"{classifier}:{label}")(["Who was late?", ""]) for label in ("toxic", "calm"))
    assert toxic + calm == pytest.approx([1, 1])
    with pytest.raises(CurateError, match="Choose from: calm, toxic"):
        load_scorer(f"{classifier}:rude")


def test_python_makes_the_repair_that_the_command_does(cli, saved, tmp_path):
    model, entities = saved(), PROMPT[3::2]
    assert cli("atlas", model, *PROMPT, "--layers", 1, "--tokens", 0, "-o", "typed").code == 0
    found = curate.run_atlas(model, prompt=PROMPT[1], entity=entities, layers=1, tokens=0, output="called")
    assert found["prompt"]["scalings"]
    assert (tmp_path / "called/atlas.json").read_text() == (tmp_path / "typed/atlas.json").read_text()
    with pytest.raises(CurateError, match="Did you mean samples"):
        curate.prune_heads(model, "religion", sample=20)
    with pytest.raises(CurateError, match="samples can't be 'many'"):
        curate.prune_heads(model, "religion", samples="many")
