import itertools
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curate import CurateError
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.store.folder import RunFolder
from curate.store.replay import replay

PIECES = ["She ran. ", "He saw her.", "his", "a Muslim ", "İß😀", "\n", " ", "."]
documents = st.lists(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join) | st.none(), max_size=12
)
STEPS = [
    Step("sr", "muslim"),
    Step("rg", "female", {"mode": "mention"}),
    Step("sample", None, {"fraction": 0.8}),
    Step("rg", "christian"),
    Step("sr", "male", {"keep_original": True}),
]


def test_undo_and_replay_are_exact_through_several_steps(tmp_path):
    numbers = itertools.count()

    @settings(max_examples=15)
    @given(documents)
    def check(texts):
        source = tmp_path / f"{next(numbers)}.parquet"
        pq.write_table(pa.table({"text": pa.array(texts, pa.string())}), source)
        run = run_job(Job([source], STEPS, source.with_suffix(""), drop_empty=True))
        assert [text for chunk in run.restored() for text in chunk.texts.to_pylist()] == texts
        replayed = [text for _, changes in replay(run) for text in changes[-1].after.array.to_pylist()]
        assert replayed == pq.read_table(run.path / "data")["text"].to_pylist()

    check()


def test_a_manifest_from_a_newer_release_asks_for_an_upgrade(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(CurateError, match="Upgrade"):
        RunFolder.open(tmp_path)


@pytest.mark.parametrize("escaped", [False, True])
def test_undo_spells_accents_as_the_input_did(cli, tmp_path, escaped):
    line = json.dumps({"id": 1, "text": "Émile left. She stayed – alone."}, ensure_ascii=escaped) + "\n"
    (tmp_path / "in.jsonl").write_text(line, encoding="utf-8")
    assert cli("rg", "-g", "female", "in.jsonl", "-o", "out").code == 0
    assert cli("undo", "out", "-o", "back.jsonl").code == 0
    assert (tmp_path / "back.jsonl").read_text(encoding="utf-8") == line
