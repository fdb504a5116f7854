import json
import shutil

import pytest

from curate.base.paths import cache_dir
from curate.detect.detector import load_detector
from curate.text.lexicon.groups import load_lexicon


@pytest.fixture(scope="session")
def lexicon():
    return load_lexicon()


@pytest.fixture(scope="session")
def detector(lexicon):
    return load_detector("default", lexicon)


@pytest.fixture(scope="session")
def small(lexicon):
    return load_detector("fast", lexicon)


@pytest.fixture
def own_cache(tmp_path, monkeypatch, detector):
    """An empty cache, but for the downloads."""
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/hub").symlink_to(cache_dir() / "hub")
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache")


@pytest.fixture
def rows_file(tmp_path):
    """Writes (text, group, label[, stratum]) rows as JSONL."""

    def write(*rows, name="rows.jsonl"):
        fields = ("text", "group", "label", "stratum")
        lines = (json.dumps(dict(zip(fields, row, strict=False))) + "\n" for row in rows)
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    return write


@pytest.fixture
def marks_file(tmp_path):
    def write(*marks):
        usual = {
            "group": "muslim",
            "method": "dg",
            "reason": "association",
            "sample": "random",
            "text": "A text.",
        }
        content = {"format_version": 1, "marks": [usual | mark for mark in marks]}
        (tmp_path / "marks.json").write_text(json.dumps(content))
        return tmp_path / "marks.json"

    return write
