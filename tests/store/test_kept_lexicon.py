import json
import shutil
from pathlib import Path

import pytest

from curate.store.kept_lexicon import lexicon_of
from curate.store.manifest import Manifest
from curate.text.lexicon.groups import earlier_lexicon

RELEASED = Path(__file__).with_name("released") / "dg-v1" / "run"


@pytest.fixture
def run(cli, tmp_path, rowers):
    """A dry run for a group of the user's own."""
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/rower.toml").write_text(rowers.replace("sport", "pastime"))
    (tmp_path / "in.jsonl").write_text('{"text": "Rowers met at dawn. The Muslims sang. Rain fell."}\n')
    assert cli("rg", "--group", "rower", "--lexicon", "mine", "in.jsonl", "--dry-run", "-o", "run").code == 0
    return tmp_path / "run"


def counts(folder):
    return json.loads(Path(folder, "report.json").read_text())["tally"]["counts"]["before"]


@pytest.mark.parametrize("command", [["apply"], ["placebo"], ["report", "--open-vocabulary"]])
def test_a_run_outlives_changes_to_both_lexicons(cli, run, change_shipped_lexicon, command):
    shutil.rmtree("mine")
    change_shipped_lexicon()
    result = cli(*command, "run", "-o", "next")
    assert result.code == 0, result.err
    assert counts("next") == counts("run")
    assert (counts("next")["sentences"], counts("next")["groups"]["muslim"]["sentences"]) == (3, 1)
    assert "Rowers" in cli("diff", "run").out


@pytest.mark.parametrize("damage", [lambda text: text[:100], lambda text: text.replace("rowers", "rovers")])
def test_a_damaged_copy_is_named(cli, run, damage):
    shutil.rmtree("mine")
    (run / "lexicon.json").write_text(damage((run / "lexicon.json").read_text()))
    result = cli("apply", "run", "-o", "next")
    assert (result.code, "lexicon.json" in result.err) == (1, True)


def test_a_run_with_no_copy_needs_only_the_users_own_files(cli, run, change_shipped_lexicon):
    manifest, first = Manifest.load(run), lexicon_of(RELEASED, Manifest.load(RELEASED))
    then = earlier_lexicon(run, first.language.source, first.texts, [Path("mine")])
    manifest.lexicon_fingerprint = then.fingerprint
    manifest.save(run)
    (run / "lexicon.json").unlink()
    change_shipped_lexicon()
    assert cli("apply", "run", "-o", "next").code == 0
    assert json.loads(Path("next/report.json").read_text())["groups"]["rower"]["axis"] == "pastime"
    shutil.rmtree("mine")
    assert "mine has changed or moved" in " ".join(cli("apply", "run", "-o", "last").err.split())
