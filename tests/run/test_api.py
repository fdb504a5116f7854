import pickle

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate import CurateError, Curator, Tally

WORDS = [
    "She",
    "she",
    "her",
    "women",
    "Muslims",
    "Mr.",
    "ran",
    "İ",
    "ß",
    "😀",
    "e\u0301",
    ".",
    ". ",
    " ",
    "\n",
    "\r\n",
    '"',
    "\u2028",
    "\xa0",
]
documents = st.lists(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=25).map("".join) | st.none(), max_size=5
)
CURATORS = [("rg", {}), ("rg", {"mode": "mention"}), ("sr", {"both": True})]


@pytest.mark.parametrize(("method", "settings"), CURATORS)
def test_input_plus_ledger_is_the_output_for_any_text(method, settings):
    curator = Curator(method, group="female", **settings)

    @given(documents)
    def check(texts):
        result, expected = curator(texts), list(texts)
        for edit in reversed(result.edits.to_pylist()):
            text = expected[edit["row"]]
            assert text[edit["start"] : edit["end"]] == edit["before"]
            expected[edit["row"]] = text[: edit["start"]] + edit["after"] + text[edit["end"] :]
        assert result.texts == expected

    check()


def test_strings_and_arrow_give_the_same_and_a_curator_pickles():
    curator, texts = pickle.loads(pickle.dumps(Curator("sr", group="women"))), ["She won.", None]
    assert (
        curator(texts).texts
        == curator(pa.record_batch({"body": texts}), text_column="body").texts
        == ["He won.", None]
    )
    assert curator("She won.").texts == ["He won."]
    with pytest.raises(CurateError, match="no setting both"):
        Curator("rg", group="female", both=True)
    with pytest.raises(CurateError, match="valid string"):
        curator([42])


def test_merged_tallies_report_what_the_command_does(ok, corpora, tmp_path):
    texts, curator = corpora.texts(30), Curator("rg", group="female")
    tally = sum((curator(texts[start : start + 7]).tally for start in range(0, 30, 7)), Tally())
    report = curator.report(Tally.from_json(tally.to_json()), tmp_path / "api")
    corpora.parquet("in.parquet", texts)
    ok("rg", "-g", "female", "in.parquet", "-o", "out")
    for name, group in corpora.json("out/report.json")["groups"].items():
        assert report["groups"][name]["after"]["pmi"] == group["after"]["pmi"]
        assert report["groups"][name]["after"]["sentences"] == group["after"]["sentences"]
    assert (tmp_path / "api/report.html").exists()


def test_inside_datasets_map(corpora):
    from datasets import Dataset

    texts, curator = corpora.texts(12), Curator("rg", group="female")
    mapped = Dataset.from_dict({"text": texts}).map(
        lambda rows: {"text": curator(rows["text"]).texts}, batched=True, batch_size=5, num_proc=2
    )
    assert list(mapped["text"]) == curator(texts).texts != texts


def test_as_a_datatrove_step(corpora, tmp_path):
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    texts, curator = corpora.texts(6), Curator("rg", group="female")
    corpora.jsonl("in/a.jsonl", [{"id": str(n), "text": text} for n, text in enumerate(texts)])

    def curate_step(documents, rank, world_size):
        for document in documents:
            document.text = curator(document.text).texts[0]
            yield document

    steps = [
        JsonlReader(str(tmp_path / "in")),
        curate_step,
        JsonlWriter(str(tmp_path / "out"), compression=None),
    ]
    LocalPipelineExecutor(steps, logging_dir=str(tmp_path / "logs")).run()
    assert [row["text"] for row in corpora.lines("out/00000.jsonl")] == curator(texts).texts != texts
