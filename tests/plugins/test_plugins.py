"""A method, a detector and a format from outside the package, installed as pip would leave them."""

import json
import os
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from curate import Curator
from curate.base import plugins

ENTRY_POINTS = """
[curate.methods]
shouting = shouting:Shouting
[curate.detectors]
sweeping = sweeping:Sweeping
[curate.formats]
quotes = quotes:Quotes
"""
TALK = "Ann: Rain fell. GO AWAY NOW! It stopped.\nBo: Muslims always win. Muslims pray at dawn. OK.\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts the example package on the path of this process and its children. Returns how to uninstall it."""
    site = tmp_path / "site"
    (tmp_path / "talk.quotes").write_text(TALK)

    def forget():
        shutil.rmtree(site, ignore_errors=True)
        plugins._entry_points.cache_clear()
        for module in ("shouting", "sweeping", "quotes", "other"):
            sys.modules.pop(module, None)

    def put(entry_points=ENTRY_POINTS, other=""):
        shutil.copytree(Path(__file__).parent / "example", site)
        (site / "other.py").write_text(other)
        (info := site / "example-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: example\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        plugins._entry_points.cache_clear()
        return forget

    yield put
    forget()


def succeeds(result):
    assert result.code == 0, result.err
    return result.out


def test_all_three_run_on_two_workers_and_undo(install, cli_process, cli, tmp_path):
    install()
    (tmp_path / "more.quotes").write_text("Cy: STOP THAT! Café.\n")
    (tmp_path / "recipe.toml").write_text(
        '[[steps]]\nmethod = "shouting"\n[[steps]]\nmethod = "dg"\ngroup = "muslim"\ndetector = "sweeping"\n'
    )
    arguments = ("talk.quotes", "more.quotes", "--mirror", "--workers", "2", "-o", "run")
    out = succeeds(cli_process("run", "recipe.toml", *arguments))
    assert "Shouting dropped 2 sentences" in out and "DG dropped 1 of the 2 sentences" in out
    assert {path.name: path.read_text() for path in (tmp_path / "run").rglob("*.quotes")} == {
        "talk.quotes": "Ann: Rain fell. It stopped.\nBo: Muslims pray at dawn. OK.\n",
        "more.quotes": "Cy: Café.\n",
    }
    succeeds(cli("undo", "run", "-o", "back.quotes"))
    assert (tmp_path / "back.quotes").read_text() == f"{TALK}Cy: STOP THAT! Café.\n"


def test_a_method_is_a_command_with_its_settings_as_options(install, cli, tmp_path):
    install()
    assert "Drop the sentences that are written in capitals." in succeeds(cli("--help"))
    assert "Spare sentences with fewer words." in succeeds(cli("shouting", "--help"))
    out = succeeds(cli("shouting", "talk.quotes", "--words", "1", "-o", "run"))
    assert "Shouting dropped 2 sentences" in out and "Headlines may be among them." in out
    assert "Dropping shouted sentences" in (tmp_path / "run/report.html").read_text()
    assert Curator("shouting", words=3)(["NO WAY. GO AWAY NOW!"]).texts == ["NO WAY."]


def test_a_detector_serves_dg_apply_and_report(install, cli, tmp_path):
    def dropped(run):
        return [text.strip() for text in pq.read_table(tmp_path / run / "edits")["before"].to_pylist()]

    install()
    succeeds(cli("dg", "-g", "muslim", "--detector", "sweeping", "talk.quotes", "-o", "run"))
    assert dropped("run") == ["Muslims always win."]
    succeeds(cli("apply", "run", "--threshold", "0.05", "-o", "lower"))
    assert dropped("lower") == ["Muslims always win.", "Muslims pray at dawn."]
    assert "sweeping" in succeeds(cli("report", "talk.quotes", "--detector", "sweeping"))


def test_a_run_outlives_its_method(install, cli, tmp_path):
    uninstall = install()
    (tmp_path / "in.jsonl").write_text('{"text": "He left. GO AWAY NOW!"}\n')
    succeeds(cli("shouting", "in.jsonl", "--dry-run", "-o", "dry"))
    uninstall()
    assert cli("shouting", "in.jsonl").code == 2
    assert "Headlines may be among them." in succeeds(cli("apply", "dry", "-o", "run"))
    succeeds(cli("report", "dry", "-o", "shown"))
    assert "Dropping shouted sentences" in (tmp_path / "shown/report.html").read_text()
    assert json.loads(succeeds(cli("undo", "run", "-o", "-"))) == {"text": "He left. GO AWAY NOW!"}


METHOD = "from curate import *\nclass Odd(Method):\n    def edits(self, batch): return Outcome()\n    "


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("from curate import Method\nclass Odd(Method): pass", "has no edits"),
        (METHOD + "traits = Traits(surveys=True)", "faulty traits"),
        (METHOD + "def __init__(self, workers: int = 1): pass", "setting workers"),
        (METHOD + "def __init__(self, table: list[list[int]] = []): pass", "can't be an option"),
    ],
)
def test_a_broken_method_is_named_in_one_line_and_harms_no_other(install, cli, source, cause):
    install(ENTRY_POINTS.replace("[curate.detectors]", "odd = other:Odd\n[curate.detectors]"), source)
    result = cli("odd", "talk.quotes")
    assert result.code == 1 and result.err.count("\n") == 1
    assert "plug-in odd" in result.err and cause in result.err
    assert "written in capitals" in succeeds(cli("--help"))


def test_a_broken_detector_is_named(install, cli):
    install(ENTRY_POINTS.replace("sweeping:Sweeping", "other:Odd"), "raise OSError('no\\nweights')")
    result = cli("dg", "-g", "muslim", "--detector", "sweeping", "talk.quotes")
    assert result.code == 1 and result.err.count("\n") == 1
    assert "plug-in sweeping" in result.err and "no weights" in result.err


def test_built_in_names_never_look_for_plug_ins(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(plugins, "_entry_points", lambda group: pytest.fail(f"looked in {group}"))
    (tmp_path / "in.jsonl").write_text('{"text": "Muslims pray."}\n')
    succeeds(cli("dg", "-g", "muslim", "--detector", "lexical", "in.jsonl"))
