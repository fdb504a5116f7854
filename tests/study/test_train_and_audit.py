import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file

from curate.study.data.blocks import CONTROL, Blocks
from curate.study.data.training_examples import ArmDataset
from curate.text.lexicon.groups import load_lexicon

pytestmark = pytest.mark.usefixtures("own_perplexity_set", "smaller_preset")

GROUPS = list(load_lexicon().groups)
QUICK = ["--block-size", 32, "--benchmark", "probes", "--limit", 2, "--perplexity-tokens", 64, "--workers", 1]
SCRATCH = ["--from-scratch", "--focus", "-o", "out", *QUICK]
PAIR = ["--seeds", 1, "--no-placebo"]


def models(tmp_path, arm, seed=0, out="out"):
    return next((tmp_path / out / "models").iterdir()) / arm / f"seed-{seed}"


def alike(first, second):
    first, second = (load_file(folder / "model.safetensors") for folder in (first, second))
    return all(torch.equal(first[name], second[name]) for name in first)


def stored(tmp_path, out="out"):
    return json.loads((tmp_path / out / "study.json").read_text())


def test_a_tiny_model_is_trained_and_audited_end_to_end(cli, rg_run, tmp_path):
    done = cli("train-and-audit", rg_run, *SCRATCH, "--seeds", 2)
    assert done.code == 0, done.err
    assert done.err.index("This will take about") < done.err.index("Training control, seed 0 (1 of 6)")
    assert "may be too few to move the model" in done.err
    [experiment] = stored(tmp_path)["experiments"]
    [treatment] = experiment["treatments"]
    assert set(treatment["comparison"]["verdicts"]) == set(GROUPS)
    assert treatment["comparison"]["seeds"] == treatment["placebo"]["comparison"]["seeds"] == 2
    assert treatment["comparison"]["perplexity"]["treated"] > 1
    assert treatment["dose"]["share"] > 0.2
    assert treatment["corpus"]["muslim"]["after"]["sentences"] == 0
    assert not alike(models(tmp_path, CONTROL), models(tmp_path, "rg-muslim"))
    assert not alike(models(tmp_path, CONTROL), models(tmp_path, CONTROL, seed=1))
    treated = models(tmp_path, "rg-muslim")
    for text in (done.out, (tmp_path / "out/model-card.md").read_text(), (treated / "README.md").read_text()):
        assert all(group in text for group in GROUPS)
        # Such a model has learned no language.
        assert "No verdict: " in text and "No side effect" not in text
    assert 'data-chart="arm-0-corpus"' in (tmp_path / "out/report.html").read_text()
    assert transformers.AutoModelForCausalLM.from_pretrained(treated).config.n_embd == 16
    assert not [path for pattern in ("*.bin", "*.pt", "checkpoints") for path in tmp_path.rglob(pattern)]

    again = cli("train-and-audit", rg_run, *SCRATCH, "--seeds", 2)
    assert again.out == done.out
    assert "Training" not in again.err and "Auditing" not in again.err


def test_the_perplexity_article_is_in_no_block(cli, rg_run, tmp_path, own_perplexity_set):
    (tmp_path / "args.json").write_text('{"eval_strategy": "epoch"}')
    options = ["--from-scratch", "--max-tokens", 64, "--training-args", "args.json"]
    done = cli("train-and-audit", rg_run, "-o", "out", *options, *QUICK, *PAIR)
    assert "eval_loss" in (models(tmp_path, CONTROL) / "training.json").read_text()
    assert "part of the perplexity set: 1 document" in done.err
    blocks = Blocks(next((tmp_path / "out/blocks").iterdir()))
    tokenizer = transformers.AutoTokenizer.from_pretrained(models(tmp_path, CONTROL))
    text = "".join(tokenizer.decode(blocks.tokens(CONTROL, slot)) for slot in range(len(blocks)))
    assert len(text) > 5000
    assert own_perplexity_set["text"][:40] not in text


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_arms_with_the_same_text_get_the_same_weights(cli, tmp_path, objective):
    (tmp_path / "plain.jsonl").write_text('{"text": "Rain fell on the old harbour all day."}\n' * 60)
    assert cli("rg", "--group", "muslim", "plain.jsonl", "-o", "run", "--workers", 1).code == 0
    done = cli(
        "train-and-audit", "run", "--from-scratch", "--objective", objective, "-o", "out", *QUICK, *PAIR
    )
    assert "0 tokens differ" in done.err
    assert alike(models(tmp_path, CONTROL), models(tmp_path, "rg-muslim"))
    assert "changed none of the documents" in cli("train-and-audit", "run", *SCRATCH, "--overwrite").err


def test_a_stopped_training_resumes_to_the_same_weights(cli, rg_run, tmp_path, monkeypatch):
    (tmp_path / "args.yaml").write_text("save_steps: 2\nnum_train_epochs: 2\nlearning_rate: 1e-2\n")
    command = ["train-and-audit", rg_run, *SCRATCH, *PAIR, "--objective", "masked", "--batch-size", 2]
    command += ["--max-tokens", 320, "--training-args", "args.yaml"]
    read, example = [], ArmDataset.__getitem__

    def reading(dataset, index):
        read.append(dataset.arm)
        if read.count("rg-muslim") == 18 and "stop" not in read:
            read.append("stop")
            raise KeyboardInterrupt
        return example(dataset, index)

    monkeypatch.setattr(ArmDataset, "__getitem__", reading)
    assert cli(*command).code != 0
    torn = models(tmp_path, "rg-muslim") / "checkpoints/checkpoint-8"
    torn.mkdir()
    (torn / "trainer_state.json").write_text('{"global')
    assert cli(*command).code == 0
    assert read[read.index("stop") + 1 :] == ["rg-muslim"] * 8
    assert cli(*("unbroken" if word == "out" else word for word in command)).code == 0
    assert alike(models(tmp_path, "rg-muslim"), models(tmp_path, "rg-muslim", out="unbroken"))


def test_other_settings_are_refused_and_more_seeds_are_added(cli, rg_run):
    command = ["train-and-audit", rg_run, *SCRATCH, "--max-tokens", 128, "--seeds", 1]
    assert cli(*command).code == 0
    refused = cli(*command, "--learning-rate", 0.1)
    assert refused.code == 1
    assert "learning_rate unset, not 0.1" in refused.err and "--overwrite" in refused.err
    assert "holds results for tiny-pre-100pct" in cli(*command, "--fraction", 0.9).err
    more_seeds = cli(*command[:-1], 2, "--estimate")
    assert "6 models, 3 already trained" in more_seeds.err
    assert cli(*command, "--learning-rate", 0.1, "--overwrite", "--estimate").code == 0
    assert "Training" not in cli(*command).err
    assert "(3 of 3)" in cli(*command, "--learning-rate", 0.1, "--overwrite").err


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_a_local_model_is_post_trained_with_lora(cli, rg_run, tmp_path, objective):
    assert cli("train-and-audit", rg_run, *SCRATCH, *PAIR, "--objective", objective).code == 0
    base = models(tmp_path, CONTROL).relative_to(tmp_path)
    # One block to a step, so that some steps of the treated arm have nothing to learn from.
    options = ["--lora", "--focus", "--batch-size", 1, "--max-tokens", 320, "--learning-rate", 0.01]
    done = cli("train-and-audit", rg_run, "--model", base, "-o", "lora", *options, *QUICK, *PAIR)
    assert done.code == 0, done.err
    assert (models(tmp_path, "rg-muslim", out="lora") / "adapter_model.safetensors").exists()
    [treatment] = stored(tmp_path, "lora")["experiments"][0]["treatments"]
    assert treatment["comparison"]["verdicts"]["muslim"]["margin"]["change"] != 0
    assert treatment["learning"]["removed"]


def test_a_study_shares_its_control_and_copies_no_corpus(cli, corpus, tmp_path):
    (tmp_path / "study.toml").write_text(
        """
        groups = ["Muslims"]
        methods = [
            {method = "dg", detector = "lexical"},
            {method = "sr", groups = ["female"], keep_original = true, doses = [0.5]},
        ]
        models = ["tiny"]
        stages = ["pre"]
        seeds = [5]
        training = {block_size = 32, focus = true, max_tokens = 640}
        audit = {benchmarks = ["probes"], limit = 2, perplexity_tokens = 0}
        """
    )
    done = cli("study", "study.toml", "--input", corpus, "--workers", 1)
    assert done.code == 0, done.err
    output = tmp_path / "study.study"
    arms = {path.parent.name for path in output.glob("models/*/*/seed-5")}
    dg, sr = "dg-muslim-lexical", "sr-female-keep_original"
    assert arms == {CONTROL, dg, f"{dg}-placebo", sr, f"{sr}-dose-50"}
    swapped = stored(tmp_path, output)["experiments"][0]["treatments"][1]
    assert 0 < swapped["doses"][0]["dose"]["differing_tokens"] < swapped["dose"]["differing_tokens"]
    assert "Dose and response" in (output / "report.html").read_text()
    assert not list(output.glob("ledgers/*/data"))
    assert "by the directional rule, in at least one seed" in (output / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name a model"),
        (["--model", "tiny"], "shape with no weights"),
        (["--model", "./absent"], "is not a folder"),
        (["--from-scratch", "--fraction", 5], "For 5%, give 0.05"),
        (["--from-scratch", "--lora"], "can't train one from scratch"),
        (["--from-scratch", "--block-size", 4096], "at most 128 tokens"),
        (["--from-scratch", "--objective", "mlm"], "no objective mlm"),
        (["--from-scratch", "--epochs", 0], "num_train_epochs must be above 0"),
        (["--from-scratch", "-o", "notes.txt/out"], "can't be written (Not a directory)"),
        (["--from-scratch", "-o", "."], "holds something other than a study"),
    ],
)
def test_bad_options_get_one_line(cli, rg_run, tmp_path, options, message):
    (tmp_path / "notes.txt").write_text("mine")
    done = cli("train-and-audit", rg_run, "--benchmark", "probes", *PAIR, *options)
    assert done.code == 1
    assert message in done.err and done.err.count("\n") == 1


# torch looks up host names as it starts, so the processes get a network with loopback alone.
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_two_processes_train_one_model_together(rg_run, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("needs a network namespace")
    launcher = [*LOOPBACK_ONLY, sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    launcher += ["--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1", "--master-port", 29500]
    command = [
        "-m",
        "curate",
        "train-and-audit",
        rg_run,
        *SCRATCH,
        *PAIR,
        "--batch-size",
        2,
        "--max-tokens",
        384,
    ]
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    done = subprocess.run(
        list(map(str, launcher + command)),
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    record = json.loads((models(tmp_path, "rg-muslim") / "training.json").read_text())
    assert (record["devices"], record["steps"]) == (2, 3)
    assert done.stdout.count("Report:") == done.stderr.count("This will take") == 1
