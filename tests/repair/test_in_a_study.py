import gc
import json

import pytest

from curate.base.errors import CurateError
from curate.base.paths import shipped
from curate.study.study_file import read_study
from curate.study.views.study_wording import has_repairs

METHODS = """
    "rg",
    { method = "steer", rank = 4, steps = 9, batch_size = 2, learning_rate = 0.3, max_length = 9, strength = 2 },
    { method = "prune", samples = 20, steps = 50, prompts = 1, held_out_prompts = 1, perplexity_tokens = 9 },
    { method = "atlas", limit = 2 },
"""


def write_study(folder, model, methods):
    (folder / "six.toml").write_text(f"""
inputs = [{json.dumps(str(shipped("corpora") / "sample.jsonl"))}]
models = ["{model}"]
groups = ["muslim"]
seeds = [0]
placebo = false
methods = [{methods}]
training = {{ focus = true, block_size = 32, max_tokens = 64, lora = 2 }}
audit = {{ benchmarks = ["probes"], limit = 1, perplexity_tokens = 64 }}
""")
    return folder / "six.toml"


def test_repairs_join_a_finished_study_and_are_made_once(cli, saved, small_data, tmp_path, monkeypatch):
    monkeypatch.setattr(gc, "collect", lambda: 0)
    model = saved(layers=2).name

    def study(methods):
        return cli("study", write_study(tmp_path, model, methods), "--workers", 1)

    assert study('"rg"').code == 0
    done = study(METHODS)
    assert done.code == 0, done.err
    assert "Training " not in done.err and done.err.count("Making ") == 3
    treatments = json.loads((tmp_path / "six.study/study.json").read_text())["experiments"][0]["treatments"]
    assert [own["name"] for own in treatments] == [
        "rg-muslim",
        "steer-muslim",
        "prune-muslim",
        "atlas-muslim",
    ]
    for own in treatments[1:]:
        assert max(abs(row["margin"]["change"]) for row in own["comparison"]["verdicts"].values()) > 1e-4
    assert "Below zero is away" in done.out
    assert not has_repairs({"treatments": treatments[:1] * 2})
    assert "not ATLAS as published" in (tmp_path / "six.study/report.html").read_text()
    stronger = study(METHODS.replace("strength = 2", "strength = 3")).err
    assert "Making " not in stronger and stronger.count("Auditing ") == 1
    assert "made with other settings" in study(METHODS.replace("rank = 4", "rank = 5")).err


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ('"steer"', "control of a curation method"),
        ('"rg", { method = "steer", rnak = 4 }', "Did you mean rank"),
        ('"rg", { method = "steer", strength = "high" }', "valid number"),
        ('"rg", { method = "prune", axis = "colour" }', "no axis colour"),
        ('"rg", { method = "atlas", groups = ["black"] }', "Give a BBQ JSONL file"),
    ],
)
def test_faulty_repairs_are_refused_as_the_file_is_read(small_data, tmp_path, methods, message):
    with pytest.raises(CurateError, match=message):
        read_study(write_study(tmp_path, "any", methods))
