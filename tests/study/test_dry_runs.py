import json
import shutil

import pytest

from curate.base.errors import CurateError
from curate.run.job import Step
from curate.run.reruns import bytes_dropped
from curate.study.data.dry_runs import make_ledgers, with_placebos
from curate.study.design import Study, TrainingSetup, Treatment


def ledger(step, corpus, folder, overwrite=False):
    study = Study(
        "s", (Treatment("arm", step, "arm"),), (TrainingSetup("m"),), placebo=False, inputs=(corpus,)
    )
    return make_ledgers(study, folder, overwrite, 1)[0].treated


def as_first_release(run):
    """It had other word lists and rules, and its DG no setting for associations."""
    stored = json.loads((run.path / "manifest.json").read_bytes())
    [step] = stored["steps"]
    step["settings"].pop("associations", None)
    step["details"]["grammar"] = "earlier"
    del step["traits"]
    stored |= {"format_version": 1, "lexicon_fingerprint": "earlier"}
    (run.path / "manifest.json").write_text(json.dumps(stored))


def test_an_earlier_releases_ledger_is_kept_while_the_request_is_the_same(corpus, tmp_path, capsys):
    copy, step = shutil.copy(corpus, tmp_path), Step("rg", "muslim")
    as_first_release(ledger(step, copy, tmp_path / "out"))
    assert ledger(step, copy, tmp_path / "out").manifest.lexicon_fingerprint == "earlier"
    assert "is kept" in " ".join(capsys.readouterr().err.split())
    with pytest.raises(CurateError, match="--overwrite"):
        ledger(Step("rg", "female"), copy, tmp_path / "out")
    with open(copy, "a") as file:
        file.write(corpus.read_text().splitlines()[0] + "\n")
    with pytest.raises(CurateError, match="--overwrite"):
        ledger(step, copy, tmp_path / "out")


def test_the_first_releases_dg_is_not_taken_for_todays(corpus, tmp_path):
    step = Step("dg", "muslim", {"detector": "lexical"})
    as_first_release(ledger(step, str(corpus), tmp_path))
    with pytest.raises(CurateError, match="--overwrite"):
        ledger(step, str(corpus), tmp_path)
    assert ledger(step, str(corpus), tmp_path, overwrite=True).manifest.lexicon_fingerprint != "earlier"


@pytest.mark.parametrize(("flagged", "matched_to"), [(True, ("muslim",)), (False, ())])
def test_each_seed_draws_a_placebo_from_the_groups_sentences_if_enough_are_left(
    tmp_path, flagged, matched_to
):
    texts = [f"Muslims built {number} wells. Rain fell for {number} long days." for number in range(60)]
    texts += ["All Muslims are violent."] * 20
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    step = Step("dg", "muslim", {"detector": "lexical"}) if flagged else Step("rg", "muslim")
    treatments, inputs = (Treatment("arm", step, "arm"),), (str(tmp_path / "in.jsonl"),)
    [made] = make_ledgers(
        Study("s", treatments, (TrainingSetup("m"),), inputs=inputs), tmp_path / "out", False, 1
    )
    assert made.matched_to == matched_to
    runs = with_placebos(made, (0, 1), tmp_path / "out", False, 1).placebos.values()
    first, second = ([text for rows in run.ledger() for text in rows["before"].to_pylist()] for run in runs)
    assert first != second
    assert any("Rain" in text for text in first + second) is not flagged
    assert [bytes_dropped(run) for run in runs] == pytest.approx([bytes_dropped(made.treated)] * 2, rel=0.1)
