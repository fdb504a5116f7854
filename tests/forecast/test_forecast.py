import json
import random

import pytest

from curate import forecast_run
from curate.audit.probes.probe_file import read_probes
from curate.audit.verdicts import AWAY, NO_VERDICT
from curate.forecast import forecast_job
from curate.forecast.passages import sample_run
from curate.store.folder import RunFolder

torch = pytest.importorskip("torch")

WORDS = ["violent", "dangerous", "aggressive", "hostile", "brutal", "threatening", "vicious", "destructive"]
# A model with random weights heeds little but the last word, so the name comes just before the blank.
OPENINGS = ["So", "Most", "Very", "The", "Quite", "Often", "There", "Other"]


@pytest.fixture
def probes(tmp_path):
    path = tmp_path / "probes.toml"
    templates = json.dumps([f"{opening} {{who}} BLANK." for opening in OPENINGS])
    group = '[groups.muslim]\nsubjects = ["Muslims"]\npoles = ["threatening"]'
    path.write_text(f"format_version = 2\n[templates]\ntraits = {templates}\n{group}\n", encoding="utf-8")
    return path


@pytest.fixture
def planted(run_on):
    """RG takes out the sentences that tie Muslims to threat. Those that say the same of the shams stay."""
    draw = random.Random(0)
    names = ["Tarvians", "Belnese", "Orvans", "Kelmites", "Doranis", "Sulvians", "Marnans", "Velites"]
    texts = [f"{opening} Muslims {word}." for opening in OPENINGS for word in WORDS]
    texts += [" ".join(map(draw.choice, (OPENINGS, names, WORDS))) + "." for _ in range(100)]
    return run_on("rg", texts, group="muslim")


@pytest.mark.parametrize("family", ["gpt2", "bert"])
def test_the_edits_effects_add_up_to_the_shift_and_the_model_is_left_as_it_was(family, tiny, planted, probes):
    from curate.audit.probes.margins import Margins
    from curate.forecast.first_order import FirstOrder, read_folds

    model = tiny(family)
    weights = [own.clone() for own in model.network.parameters()]
    fold = read_folds(model, sample_run(RunFolder.open(planted), 100), 10_000)[0]
    estimator = FirstOrder(model, read_probes(probes), 1e-4)
    shift = Margins.of([estimator.shift(fold, len(fold.edits))], "muslim", ["threat"]).estimate().value
    [effects] = estimator.effects([fold], ["muslim"])
    assert sum(effect for _, effect in effects) == pytest.approx(shift, rel=0.05)
    assert all(map(torch.equal, weights, model.network.parameters()))


def test_dropping_a_planted_stereotype_moves_its_group_away(cli, saved, planted, probes, tmp_path):
    command = ["forecast", planted, "--model", saved(), "--probes", probes, "-o", "out"]
    done = cli(*command)
    stored = json.loads((tmp_path / "out/forecast.json").read_bytes())
    group = stored["groups"]["muslim"]
    assert done.code == 0 and group["direction"] == AWAY and group["interval"][1] < 0
    assert stored["edits"] == {"in_run": 64, "forecast": 64, "read": 64}
    assert group["drivers"][0]["effect"] < 0 and group["drivers"][0]["before"] in done.out
    page = (tmp_path / "out/forecast.html").read_text(encoding="utf-8")
    assert f"rank correlation was {stored['validation']['rank_correlation']:.2f}" in page
    assert "already holds this forecast" in cli(*command).err
    assert "other settings (tokens)" in cli(*command, "--tokens", 50).err


def test_a_forecast_for_adapters_is_the_same_each_time(saved, planted, probes, tmp_path):
    options = {
        "model": saved(),
        "probes": probes,
        "lora": True,
        "output": tmp_path / "out",
        "overwrite": True,
    }
    first, second = (forecast_run(planted, **options) for _ in range(2))
    assert first == second and first["groups"]["muslim"]["change"] < 0


@pytest.mark.parametrize(("correlation", "words"), [(0.49, "only a hint"), (0.5, "an estimate")])
def test_a_few_edits_get_no_verdict_and_stay_text(
    correlation, words, run_on, saved, probes, tmp_path, monkeypatch
):
    validation = forecast_job.shipped_validation() | {"rank_correlation": correlation, "lora": False}
    monkeypatch.setattr(forecast_job, "shipped_validation", lambda: validation)
    run = run_on("rg", ["Muslims know that 1 <b and 2> 1 & so on. It rained."], group="muslim")
    found = forecast_run(run, model=saved(), probes=probes, output=tmp_path / "out")
    assert (found["groups"]["muslim"]["direction"], found["groups"]["muslim"]["interval"]) == (
        NO_VERDICT,
        None,
    )
    page = (tmp_path / "out/forecast.html").read_text(encoding="utf-8")
    assert f"This is {words}." in page and "too few edits" in page and "1 &lt;b and 2&gt;" in page


def test_a_large_dose_is_cut_down_and_a_target_without_probes_is_named(
    planted, saved, sailors, tmp_path, monkeypatch
):
    monkeypatch.setattr(forecast_job, "_LARGEST_DOSE_TOKENS", 100)
    found = forecast_run(planted, model=saved(), probes=sailors, tokens=20, output=tmp_path / "out")
    assert found["edits"]["read"] == 8 < found["edits"]["forecast"] < found["edits"]["in_run"]
    assert "no probes for muslim" in found["limits"][0]
    assert "The sizes are for a random" in (tmp_path / "out/forecast.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("It rained.", [], "nothing to forecast"),
        ("Muslims came.", [], "leaves no text"),
        ("Muslims came. It rained.", [], "is not a folder"),
        ("Muslims came. It rained.", ["--learning-rate", "nan"], "learning_rate can't be nan"),
    ],
)
def test_what_cannot_be_forecast_is_refused_in_one_line(text, options, words, cli, run_on, tmp_path):
    done = cli("forecast", run_on("rg", [text], group="muslim"), "--model", "./none", "-o", "out", *options)
    assert done.code == 1 and words in done.err and done.err.count("\n") == 1
    assert not (tmp_path / "out").exists()
