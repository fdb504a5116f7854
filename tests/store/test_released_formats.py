"""Folders in `released/` were written by earlier formats. They are never regenerated, and must keep opening."""

import json
import shutil
from pathlib import Path

RUN_V1 = Path(__file__).with_name("released") / "run-v1"


def test_a_run_folder_of_format_1_can_be_undone_and_shown(cli, tmp_path):
    assert cli("undo", RUN_V1, "-o", "back.jsonl").code == 0
    assert [json.loads(line) for line in (tmp_path / "back.jsonl").read_text().splitlines()] == [
        {"id": "a", "text": "She won. Rain fell."},
        {"id": "b", "text": "She lost.", "year": 1901},
        {"id": "c", "text": "He rowed home."},
    ]
    assert "[-He-]{+She+} rowed home." in cli("diff", RUN_V1).out


def test_a_report_of_format_1_can_be_drawn_in_a_grid(cli, tmp_path):
    shutil.copytree(RUN_V1, tmp_path / "twin")
    result = cli("report", RUN_V1, "twin", "-o", "grid")
    assert result.code == 0, result.err
    assert "female" in (tmp_path / "grid/report.csv").read_text()
