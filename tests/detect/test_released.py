"""The first release wrote the detectors in `released/`. They are never regenerated, and must score as they did."""

import json
import shutil
from pathlib import Path

import pytest

from curate.base.errors import CurateError
from curate.detect.detector import load_detector

RELEASED = Path(__file__).with_name("released")
SENTENCES = [
    "Muslims are strict about time.",
    "Muslim rebels took the fort after a siege, and held it until the governor sent a larger force from the coast.",
    "The Muslim raiders were feared along the coast.",
    "Muslims pray at dawn.",
    "Muslim soldiers attacked the town.",
]


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("format-2", [0.9941, 0.0308, 0.0797, 0.004, 0.9274]),
        ("format-3", [0.9964, 0.1384, 0.0349, 0.0024, 0.986]),
    ],
)
def test_it_scores_as_it_did(folder, expected):
    scores = load_detector(str(RELEASED / folder)).score(SENTENCES, "muslim")
    # Products in int8 differ a little between processors.
    assert [score.probability for score in scores] == pytest.approx(expected, abs=0.04)


def test_a_format_that_no_release_wrote_is_refused(tmp_path):
    folder = shutil.copytree(RELEASED / "format-2", tmp_path / "old")
    stored = json.loads((folder / "detector.json").read_bytes())
    (folder / "detector.json").write_text(json.dumps(stored | {"format_version": 1}))
    with pytest.raises(CurateError, match="no release wrote format 1"):
        load_detector(str(folder))
