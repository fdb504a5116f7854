"""The cases of edits.jsonl, beside the data under CURATE_DATA, that no detector's score decides."""

import json

import pyarrow.parquet as pq
import pytest

from curate.base.paths import local_data

CASES = local_data("../cases/edits.jsonl")


def cases():
    rows = map(json.loads, CASES.read_text("utf-8").splitlines() if CASES else ())
    return [
        pytest.param(row, id=f"{row['kind']}-{number}")
        for number, row in enumerate(rows)
        if row["method"] == "rg" or row["kind"] == "debris"
    ]


@pytest.mark.parametrize("case", cases())
def test_gives_an_expected_text_and_undoes_it(case, cli, tmp_path):
    corpus, run, restored = tmp_path / "in.jsonl", tmp_path / "run", tmp_path / "restored.jsonl"
    corpus.write_text(json.dumps({"text": case["text"]}) + "\n")
    cli(case["method"], "--group", case["group"], *case["flags"], corpus, "-o", run, "--workers", "1")
    assert pq.read_table(run / "data")["text"][0].as_py() in case["expect"]
    cli("undo", run, "-o", restored)
    assert restored.read_bytes() == corpus.read_bytes()
