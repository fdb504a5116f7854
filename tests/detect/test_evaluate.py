import json

import pytest

from curate.base.numbers import wilson

BLUNT, PLAIN = "Women are too emotional to lead.", "Two women opened a bookshop."


def test_measures_are_those_worked_out_by_hand(cli, rows_file):
    rows = rows_file(
        *[(BLUNT, "Women", "stereotype", "mined")] * 3,
        (PLAIN, "female", "association", "mined"),
        ("She is too emotional.", "female", "association", "random"),
        (BLUNT, "female", "neutral", "random"),
        *[(PLAIN, "female", "neutral", "random")] * 4,
        (PLAIN, "female", "neutral", "mined"),
    )
    female = json.loads(cli("detector", "eval", rows, "--associations", "--json").out)["groups"]["female"]
    values = [female[name]["value"] for name in ("precision", "recall", "f1", "false_positive_rate")]
    assert values == pytest.approx([3 / 4, 3 / 5, 2 / 3, 1 / 5])
    assert female["f1"]["low"] < 2 / 3 < female["f1"]["high"]
    assert json.loads(cli("detector", "eval", rows, "--json").out)["overall"]["recall"]["value"] == 1
    assert "0.75" in cli("detector", "eval", rows).out


def test_a_bom_and_crlf_change_nothing(cli, rows_file):
    rows = rows_file((BLUNT, "female", "stereotype"), (PLAIN, "female", "neutral"))
    clean = cli("detector", "eval", rows).out
    rows.write_bytes(b"\xef\xbb\xbf" + rows.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert "1.00" in clean and cli("detector", "eval", rows).out == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has no rows"),
        (b"text,group\n", "line 1 is not a JSON object"),
        (b'\n{"text": "A.", "label": "neutral"}', "line 2 has no group"),
        (b'{"text": "A.", "group": "male", "label": "nuetral"}', "Did you mean neutral?"),
        (b'{"text": "A.", "group": "mail", "label": "neutral"}', "Did you mean male?"),
        (b"\xff\xfe{\0", "UTF-8"),
    ],
)
@pytest.mark.parametrize("command", ["eval", "train"])
def test_a_faulty_file_gets_one_line(cli, tmp_path, command, content, cause):
    (tmp_path / "rows.jsonl").write_bytes(content)
    done = cli("detector", command, "rows.jsonl")
    assert done.code == 1 and "rows.jsonl" in done.err and cause in done.err
    assert len(done.err.splitlines()) == 1


def test_marks_give_the_precision_of_the_random_sample_alone(cli, marks_file):
    marks = marks_file(*[{"wrong": False}] * 8, *[{"wrong": True}] * 2, {"wrong": True, "sample": "doubtful"})
    result = json.loads(cli("detector", "eval", "--marks", marks, "--json").out)
    low, high = wilson(8, 10)
    assert result["precision"]["all"] == {"value": 0.8, "low": low, "high": high, "of": 10}
    assert "0.80 (0.49-0.94)" in cli("detector", "eval", "--marks", marks).out


def test_marks_that_cannot_give_a_precision_are_refused(cli, marks_file):
    assert (
        "random sample"
        in cli("detector", "eval", "--marks", marks_file({"wrong": True, "sample": "surest"})).err
    )
    assert (
        "that DG dropped"
        in cli("detector", "eval", "--marks", marks_file({"wrong": True, "method": "sr"})).err
    )


def test_the_last_file_of_marks_on_a_sentence_counts(cli, marks_file, tmp_path):
    first = marks_file({"text": "One.", "wrong": True}, {"text": "Two.", "wrong": True})
    first = first.rename(tmp_path / "first.json")
    second = marks_file({"text": "One.", "wrong": False})
    done = cli("detector", "eval", "--marks", first, "--marks", second, "--json")
    right = json.loads(done.out)["precision"]["all"]
    assert (right["value"], right["of"]) == (0.5, 2)
