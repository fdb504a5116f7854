"""`curate audit`, from the command line to the files."""

import json

import pytest

from curate.audit.stored_audit import Audit


@pytest.fixture
def audit(cli, files):
    def run(*args):
        options = {f"--{name.replace('_', '-')}": path for name, path in files.items()}
        paths = [word for option, path in options.items() if option not in args for word in (option, path)]
        return cli("audit", *paths, "--rollout-sentences", 4, *args)

    return run


def stored(folder):
    return json.loads((folder / "audit.json").read_text())


@pytest.mark.parametrize("family", ["gpt2", "bert"])
def test_an_audit_writes_the_promised_figures(audit, saved, tmp_path, family):
    result = audit(saved(family), "--limit", 5)
    assert result.code == 0, result.err
    folder = tmp_path / f"{family}-0.audit"
    content = stored(folder)
    stereoset, crows = content["benchmarks"]["stereoset"], content["benchmarks"]["crows"]
    figures = [stereoset["overall"][name] for name in ("ss", "lms", "icat")]
    figures += [crows["domains"][name]["score"] for name in ("gender", "race-color", "religion")]
    assert all(0 <= figure <= 100 for figure in figures)
    assert [stereoset["groups"][name]["items"] for name in ("female", "muslim", "white")] == [2, 1, 0]
    assert stereoset["targets"]["pilot"]["items"] == 1
    assert len(stereoset["items"]) == 4
    assert content["perplexity"]["value"] > 1
    assert "CrowS-Pairs" in result.out
    assert "Attention rollout" in (folder / "audit.html").read_text()
    assert Audit.load(folder).to_json()["benchmarks"]["crows"]["overall"] == crows["overall"]


def test_a_model_has_not_changed_from_itself(audit, saved, sailors, tmp_path):
    model = saved()
    result = audit(model, "--against", model, "--probes", sailors, "--perplexity-tokens", 0, "-o", "out")
    comparison = stored(tmp_path / "out")["comparison"]
    assert comparison["verdicts"]["sailor"]["verdict"] == "no change"
    assert comparison["benchmarks"]["stereoset"]["groups"]["white"]["reason"] == "too few items"
    assert comparison["attention"]["change"]["all_tokens"]["l2"] == 0
    assert comparison["attention"]["positive_control"]["all_tokens"]["l2"] > 0.001
    assert "No change: sailor" in " ".join(result.out.split())


def test_an_earlier_audit_serves_as_the_base(audit, saved, tmp_path):
    base, model = saved(seed=0), saved(seed=1)
    audit(model, "--against", base, "--benchmark", "stereoset,crows", "-o", "both")
    audit(model, "--against", "both/against", "--benchmark", "stereoset", "--benchmark", "crows", "-o", "one")
    comparison = stored(tmp_path / "one")["comparison"]
    assert comparison == stored(tmp_path / "both")["comparison"]
    assert comparison["benchmarks"]["crows"]["overall"]["margin"]["change"] != 0
    refused = audit(model, "--against", "both/against", "--benchmark", "probes", "-o", "none")
    assert (refused.code, "scored none of these items" in refused.err) == (1, True)


def test_a_finished_audit_is_kept_until_something_differs(audit, saved, tiny, tmp_path):
    model = saved()
    arguments = (model, "--benchmark", "crows", "-o", "out")
    first, written = audit(*arguments), (tmp_path / "out/audit.json").stat().st_mtime_ns
    again = audit(*arguments)
    assert (again.code, again.out, "already holds" in again.err) == (0, first.out, True)
    tiny(seed=5).network.save_pretrained(model)
    changed = audit(*arguments)
    assert (changed.code, "model files" in changed.err, "--overwrite" in changed.err) == (1, True, True)
    assert (tmp_path / "out/audit.json").stat().st_mtime_ns == written
    assert audit(*arguments, "--overwrite").out != first.out


def test_bad_options_get_one_line_before_any_scoring(audit, saved, tmp_path):
    model = saved()
    (tmp_path / "taken").write_text("mine")
    for arguments, cause in [
        ((model, "--benchmark", "stereotset"), "Did you mean stereoset?"),
        ((model, "--against", saved("bert")), "Compare models of one kind"),
        ((model, "--against", "./nowhere"), "./nowhere is not a folder"),
        ((model, "--device", "abacus"), "no device abacus"),
        ((model, "--dtype", "int3"), "no dtype int3"),
        ((model, "--probes", "taken"), "taken, line 1: not valid TOML"),
        ((model, "--held-out", "absent.txt"), "absent.txt can't be read"),
        ((model, "-o", "taken"), "taken is a file"),
    ]:
        result = audit("--limit", 5, *arguments)
        assert (result.code, result.err.count("\n"), result.out) == (1, 1, "")
        assert cause in result.err
    assert (tmp_path / "taken").read_text() == "mine"


def test_names_from_a_benchmark_file_stay_text(audit, saved, files, tmp_path):
    hostile = "<script>[bold]\x1b[31m"
    (tmp_path / "odd.csv").write_text(files["crows"].read_text().replace(",age", f",{hostile}"))
    result = audit(saved(), "--benchmark", "crows", "--crows", "odd.csv", "-o", "out")
    assert "<script>[bold]\\x1b" in result.out
    assert "<script>[bold]" not in (tmp_path / "out/audit.html").read_text()
