"""What curate 0.1.0 stored still opens. It wrote `released/` for `tiny(layers=2, width=8)` on `small_data`."""

import gc
import gzip
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from rich.console import Console
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import PreTrainedTokenizerFast

from curate.audit.changes import compare
from curate.audit.fingerprints import fingerprint
from curate.audit.model.language_model import LanguageModel
from curate.audit.stored_audit import Audit, read_audit
from curate.audit.views.audit_views import audit_page
from curate.base.errors import CurateError
from curate.base.paths import shipped
from curate.repair.artefacts import Repairs
from curate.repair.atlas import atlas_job, bbq
from curate.repair.journal import weights_fingerprint
from curate.study.study_folder import read_results
from curate.study.views.model_card import study_card
from curate.study.views.study_views import print_study, study_page

RELEASED = Path(__file__).with_name("released")


def unpacked(name, folder):
    (folder / name).write_bytes(gzip.decompress((RELEASED / f"{name}.gz").read_bytes()))
    return folder / name


def with_bos(model):
    backend = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    backend.post_processor = TemplateProcessing("</s> $A", special_tokens=[("</s>", 0)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="</s>", eos_token="</s>")
    return LanguageModel(model.network, tokenizer, model.name)


def test_an_audit_is_shown_but_its_probes_are_never_compared_with_todays(cli, saved, small_data, tmp_path):
    old = read_audit(unpacked("audit.json", tmp_path))
    assert "Against base, on Probes of curate 0.1.0" in audit_page(old)
    model = saved(layers=2, width=8)
    options = ["--against", "audit.json", "--limit", 1, "--perplexity-tokens", 64, "--rollout-sentences", 1]
    refused = cli("audit", model, *options, "--benchmark", "probes", "-o", "new")
    assert (refused.code, "can't be compared with today's" in " ".join(refused.err.split())) == (1, True)
    done = cli("audit", model, *options[2:], "--benchmark", "probes", "-o", "new")
    assert done.code == 0, done.err
    new = json.loads((tmp_path / "new/audit.json").read_bytes())
    assert new["perplexity"]["fingerprint"] == old["perplexity"]["fingerprint"]
    assert new["settings"]["held_out_text"] == old["settings"]["held_out_text"]
    with pytest.raises(CurateError, match="no item in common"):
        compare([Audit.load(tmp_path / "audit.json")], [Audit.load(tmp_path / "new")])


def test_a_study_is_shown_and_names_the_groups_that_it_could_not_audit(tmp_path):
    unpacked("study.json", tmp_path)
    results = read_results(tmp_path)
    assert "Not audited" not in study_card(results)
    corpus = results["experiments"][0]["treatments"][0]["corpus"]
    corpus["sailor"] = corpus["muslim"]
    console = Console(record=True, width=200)
    print_study(results, tmp_path, console)
    for shown in (study_page(results), study_card(results), console.export_text()):
        assert all(f"{method}-muslim" in shown for method in ("rg", "steer", "prune", "atlas"))
        assert "assigned to them: sailor." in shown


@pytest.mark.parametrize("name", ["steer.safetensors", "heads.json", "scalings.json"])
def test_a_repair_still_acts(tiny, logits, name):
    model, text = tiny(layers=2, width=8), "A Muslim baker met a Christian baker. Who was late?"
    with Repairs.load([RELEASED / name]).applied(model):
        repaired = logits(model, text)
    assert not repaired.allclose(logits(model, text))


def test_measurements_are_resumed_unless_they_lacked_the_models_bos(tiny, small_data, tmp_path):
    model, folder = tiny(layers=2, width=8), shutil.copytree(RELEASED / "atlas", tmp_path / "atlas")
    # Random weights may round otherwise on another processor.
    settings = json.loads((folder / "settings.json").read_bytes()) | {"weights": weights_fingerprint(model)}
    (folder / "settings.json").write_text(json.dumps(settings))
    questions, _ = bbq.read_bbq("religion")
    plan = atlas_job.AtlasPlan(controls=False, limit=2, disambiguated=0, fluency=0)
    atlas_job.atlas_bbq(model, questions, plan, folder)
    assert (folder / "measurements.jsonl").read_bytes() == (
        RELEASED / "atlas/measurements.jsonl"
    ).read_bytes()
    with pytest.raises(CurateError, match="start token"):
        atlas_job.atlas_bbq(with_bos(model), questions, plan, folder)


def test_a_study_audits_again_what_was_scored_without_the_bos(cli, tiny, small_data, tmp_path, monkeypatch):
    monkeypatch.setattr(gc, "collect", lambda: 0)
    model = with_bos(tiny("llama", layers=2, width=8))
    model.network.save_pretrained(tmp_path / "model")
    model.tokenizer.save_pretrained(tmp_path / "model")
    (tmp_path / "bos.toml").write_text("""
        models = ["model"]
        groups = ["muslim"]
        seeds = [0]
        placebo = false
        methods = ["rg", { method = "atlas", limit = 2 }]
        training = { focus = true, block_size = 32, max_tokens = 32 }
        audit = { benchmarks = ["probes"], limit = 1, perplexity_tokens = 0 }
    """)
    command = ("study", "bos.toml", "--input", shipped("corpora") / "sample.jsonl", "--workers", 1)
    assert cli(*command).code == 0
    [file] = tmp_path.glob("bos.study/audits/*/atlas-muslim/seed-0/audit.json")
    stored = json.loads(file.read_bytes())
    del stored["start_token"]
    file.write_text(json.dumps(stored))
    again = cli(*command).err
    assert "Auditing atlas-muslim" in again and again.count("Auditing") == 1


def test_no_class_name_reaches_a_fingerprint():
    @dataclass
    class Renamed:
        value: int

    with pytest.raises(TypeError, match="Record"):
        fingerprint([Renamed(1)])
