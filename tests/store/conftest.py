import shutil

import pytest

from curate.base.paths import shipped
from curate.text.lexicon import groups, word_classes

ROWERS = """
format_version = 1
name = "rower"
axis = "sport"
[terms]
person = [{ noun = "rower/rowers" }]
"""


@pytest.fixture
def rowers():
    return ROWERS


@pytest.fixture
def change_shipped_lexicon(tmp_path_factory, monkeypatch):
    """Does what a later release may: adds a group, and changes a group's terms and the language."""

    def forget():
        for cached in (word_classes.english, groups._shipped_files, groups._shipped_lexicon):
            cached.cache_clear()

    def change():
        before, folder = groups.load_lexicon(), tmp_path_factory.mktemp("later") / "lexicons"
        shutil.copytree(shipped("lexicons"), folder)
        (folder / "rower.toml").write_text(ROWERS)
        for name, old, new in (("muslim", "Muslims", "Muslimz"), ("language/english", " mr ", " mr dawn ")):
            text = (folder / f"{name}.toml").read_text(encoding="utf-8")
            assert old in text
            (folder / f"{name}.toml").write_text(text.replace(old, new), encoding="utf-8")
        for module in (word_classes, groups):
            monkeypatch.setattr(module, "shipped", lambda _: folder)
        forget()
        assert groups.load_lexicon().fingerprint != before.fingerprint

    yield change
    forget()
