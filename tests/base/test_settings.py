from typing import Literal

import pydantic
import pytest

from curate.base.errors import CurateError
from curate.base.settings import SettingsFile, Table, read_settings


class Step(Table):
    method: Literal["drop", "swap"]
    share: float = 1.0
    limit: pydantic.PositiveInt | None = None

    @pydantic.field_validator("share")
    @classmethod
    def _a_share(cls, share):
        if share > 1:
            raise ValueError("share is above 1. Lower it.")
        return share


class File(Table):
    format_version: int = 1
    name: str = pydantic.Field(min_length=1)
    words: list[str] = pydantic.Field(default=[])
    steps: list[Step] = pydantic.Field(default=[])


GOOD = """# A name, some words, and each step's method and share.
name = "share"
words = [
  "one",
  "two",
]
[[steps]]
method = "drop"
share = 1
[[steps]]
method = "swap"
share = 0.5
"""


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "a.toml").write_text(GOOD)
    (tmp_path / "b.toml").write_text(GOOD, encoding="utf-8-sig", newline="\r\n")
    clean, windows = (read_settings(tmp_path / name, File, 1) for name in ("a.toml", "b.toml"))
    assert clean == windows and [step.share for step in clean.steps] == [1, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("share = 0.5", "shaer = 0.5", "line 12: there is no key steps.shaer. Did you mean share?"),
        ("name =", "nmae =", "line 2: there is no key nmae. Did you mean name?"),
        ("share = 0.5", 'share = "0.5"', "line 12: steps.share must be a number."),
        ("share = 0.5", "share = 5", "line 12: share is above 1. Lower it."),
        ("share = 0.5", "limit = 0", "line 12: steps.limit must be greater than 0."),
        ("share = 0.5", "limit = true", "line 12: steps.limit must be a whole number."),
        ('"swap"', '"swop"', "line 11: steps.method can't be 'swop'. Did you mean swap?"),
        ('method = "swap"\n', "", "line 11: steps.method is missing."),
        ('"two"', "2", "line 5: item 2 of words must be text in quotes."),
        ('name = "share"', "", "a.toml: name is missing."),
        ('"share"', '""', "line 2: name is empty."),
        ("name =", "format_version = 2\nnew = 1\nname =", "line 2: format 2 is a newer format"),
        ('"drop"', "drop", "line 8: not valid TOML"),
        ("two", "caf\xe9", "line 5: this is not UTF-8."),
    ],
)
def test_a_fault_is_one_line_that_names_its_place(tmp_path, old, new, message):
    path = tmp_path / "a.toml"
    path.write_text(GOOD.replace(old, new), encoding="latin-1")
    with pytest.raises(CurateError) as raised:
        read_settings(path, File, 1)
    said = str(raised.value)
    assert said.startswith(str(path)) and message in said and "\n" not in said


def test_a_later_check_names_the_line_of_its_value(tmp_path):
    with pytest.raises(CurateError, match="line 5: no good"):
        SettingsFile(tmp_path, GOOD).fail("no good", "words", 1)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CurateError, match=r"gone\.toml can't be read"):
        read_settings(tmp_path / "gone.toml", File, 1)
