import pickle

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curate
from curate import CurateError, Curator, Tally, curate_dataset, open_run, run_job, run_recipe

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


COLUMNS = {"id": ["a", "b", "c"], "text": ["She won.", None, "Rain fell."], "year": [1, 2, 3]}
CHAT = [
    {"role": "user", "content": "Who is she?"},
    {"role": "assistant", "content": "She is a pilot. The plane is red and has two engines."},
]


def frames():
    import pandas
    import polars
    from datasets import Dataset

    yield COLUMNS
    yield pa.table(COLUMNS).to_pylist()
    yield pandas.DataFrame(COLUMNS)
    yield polars.DataFrame(COLUMNS)
    yield Dataset.from_dict(COLUMNS)[:]


def test_every_kind_of_frame_gives_the_same_rows():
    curator = Curator("sr", group=["female"], keep_original=True)
    for frame in frames():
        result = curator(frame)
        assert result.texts == ["She won.", "He won.", None, "Rain fell."]
        assert result.table.to_pydict() == {
            "id": ["a", "a#swapped", "b", "c"],
            "text": result.texts,
            "year": [1, 1, 2, 3],
        }
        if hasattr(frame, "columns"):
            assert curator(frame["text"]).texts == result.texts
    assert pickle.loads(pickle.dumps(result)).rows == [0, 0, 1, 2]
    assert curator([]).texts == curator({"text": []}).texts == []


@pytest.mark.parametrize(
    "given",
    [None, 7, b"She won.", {"She won."}, {"text": "She won."}, {"text": [1]}, {"year": [1]}, [["She won."]],
     {"text": ["a"], "id": [1, 2]}, pa.array([1]), ["\ud800"], CHAT, [CHAT], {"messages": CHAT},
     pa.table([["a"], ["b"]], names=["text", "text"])],
)  # fmt: skip
def test_anything_else_is_refused(given):
    with pytest.raises(CurateError):
        Curator("rg", group="female")(given)


def test_conversations_keep_their_layout():
    result = Curator("rg", group="female", roles="assistant")([{"messages": CHAT}])
    answer = {"role": "assistant", "content": "The plane is red and has two engines."}
    assert result.table.to_pylist() == [{"messages": [CHAT[0], answer]}]


def test_tool_calls_and_turns_of_unlike_shapes_come_back_as_they_were():
    import pandas

    def rows(said):
        calls = ({"arguments": {"city": "Oslo"}}, {"arguments": {"city": 7, "days": 1.0}})
        return [
            {"messages": [{"role": "user", "content": own}, {"role": "assistant", "tool_calls": [call]}]}
            for own, call in zip((said, [{"type": "text", "text": said}]), calls, strict=True)
        ]

    curator, given = Curator("sr", group="female"), rows("Is she in?")
    for own in (given, {"messages": [row["messages"] for row in given]}, pandas.DataFrame(given)):
        assert curator(own).records == rows("Is he in?")


def test_a_stream_and_polars_categories_are_read():
    import polars
    from datasets import Dataset

    curator, columns = Curator("sr", group="female"), {"text": ["She won."]}
    stream = Dataset.from_dict(columns).to_iterable_dataset().with_format("arrow")
    [table] = stream.map(lambda rows: curator(rows).table, batched=True)
    assert table.to_pydict() == {"text": ["He won."]}
    assert curator(polars.DataFrame(columns, schema={"text": polars.Categorical})).texts == ["He won."]


@pytest.mark.parametrize("inputs", [[], [{"text": "She won."}]])
def test_a_job_takes_only_paths(inputs):
    with pytest.raises(CurateError, match=r"inputs is empty|Curator"):
        curate.run_job("rg", inputs, group="female")


def test_a_result_has_the_scores_of_kept_sentences_too():
    text = "Muslims are terrorists. Muslims live here."
    result = Curator("dg", group="muslim", detector="fast")(text)
    dropped, kept = result.scores.to_pylist()
    assert (result.texts, kept["before"]) == (["Muslims live here."], "Muslims live here.")
    assert dropped["score"] > kept["score"]


@pytest.mark.parametrize("num_proc", [None, 2])
def test_a_data_set_gains_rows_and_keeps_its_features(corpora, num_proc):
    from datasets import ClassLabel, Dataset

    texts, curator = corpora.texts(12), Curator("sr", group="female", keep_original=True)
    dataset = Dataset.from_dict({"text": texts, "label": [0, 1] * 6})
    dataset = dataset.cast_column("label", ClassLabel(names=["no", "yes"]))
    curated, tally = curate_dataset(dataset, curator, batch_size=5, num_proc=num_proc)
    whole = curator(texts)
    assert list(curated["text"]) == whole.texts and len(curated) > len(dataset)
    assert curated.features == dataset.features and curated.format["type"] is None
    assert tally == whole.tally


def test_a_data_set_can_lose_a_whole_batch():
    from datasets import Dataset, DatasetDict

    dataset = Dataset.from_dict({"text": ["She won.", "Rain fell."]})
    curator = Curator("rg", group="female", drop_empty=True)
    curated, tally = curate_dataset(dataset, curator, batch_size=1)
    assert list(curated["text"]) == ["Rain fell."]
    assert curator.report(tally)["corpus"]["before"]["documents"] == 2
    with pytest.raises(CurateError, match="one split"):
        curate_dataset(DatasetDict(train=dataset), curator)


def test_the_datatrove_step_keeps_copies_and_counts(corpora, tmp_path):
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    from curate import DatatroveStep

    corpora.jsonl(
        "in/a.jsonl", [{"id": "a", "text": "She won.", "year": 1}, {"id": "b", "text": "Rain fell."}]
    )
    corpora.jsonl("in/b.jsonl", [{"id": "c", "text": "Her boat sank."}])
    curator = Curator("sr", group="female", keep_original=True)
    step = DatatroveStep(curator, tallies=str(tmp_path / "tallies"))
    with pytest.raises(CurateError, match="one tally for each task"):
        step.tally()
    steps = [JsonlReader(str(tmp_path / "in")), step, JsonlWriter(str(tmp_path / "out"), compression=None)]
    stats = LocalPipelineExecutor(steps, tasks=2, workers=1, logging_dir=str(tmp_path / "logs")).run()
    rows = [(row["id"], row["text"], row["metadata"].get("year")) for row in corpora.lines("out/00000.jsonl")]
    assert rows == [("a", "She won.", 1), ("a#swapped", "He won.", 1), ("b", "Rain fell.", None)]
    assert [stats.stats[1][name].total for name in ("total", "added", "forwarded")] == [3, 2, 5]
    assert curator.report(step.tally())["corpus"]["after"]["documents"] == 5


def test_a_job_runs_as_its_command_does_and_can_be_redone(ok, corpora, tmp_path):
    corpora.parquet("in.parquet", corpora.texts(12))
    ok("rg", "-g", "female", "--mode", "mention", "in.parquet", "-o", "command")
    dry = run_job("rg", tmp_path / "in.parquet", group="female", mode="mention", dry_run=True, workers=1)
    run = dry.apply(output=tmp_path / "applied", workers=1)
    assert not dry.files
    assert [file.read_bytes() for file in run.files] == [f.read_bytes() for f in open_run("command").files]
    assert run.edits().read_all().num_rows == sum(run.report()["steps"][0]["edits"].values()) > 0
    assert run.undo(tmp_path / "back.parquet") == 12
    assert run.placebo(dry_run=True, workers=1).report()["steps"][0]["method"] == "placebo"
    with pytest.raises(CurateError, match="no option seed"):
        run.apply(seed=1)
    with pytest.raises(CurateError, match="no setting dry"):
        run_job("rg", "in.parquet", group="female", dry=True)


def test_a_recipe_runs_on_the_inputs_given(ok, corpora, tmp_path):
    corpora.parquet("in.parquet", ["Muslims are terrorists. Muslims live here."])
    (tmp_path / "r.toml").write_text('[[steps]]\nmethod = "dg"\ngroup = "muslim"\ndetector = "fast"\n')
    run = run_recipe("r.toml", "in.parquet", workers=1)
    assert (run.edits().read_all().num_rows, run.scores().read_all().num_rows) == (1, 2)


def test_shards_merge_into_the_run_that_one_job_makes(ok, corpora, tmp_path):
    corpora.parquet("in.parquet", corpora.texts(12))
    for part in ("1/2", "0/2"):
        curate.run_shard(part, "rg", "in.parquet", group="female", output=tmp_path / "parts", workers=1)
    whole = run_job("rg", "in.parquet", group="female", workers=1)
    assert curate.merge_run("parts").edits().read_all() == whole.edits().read_all()
    assert curate.convert(whole.path, "rows.jsonl") == len(corpora.lines("rows.jsonl")) == 12


def test_reports_return_what_they_wrote_and_print_only_if_asked(ok, corpora, tmp_path, capsys):
    corpora.parquet("in.parquet", corpora.texts(12))
    grid = curate.run_grid("in.parquet", method="rg", group=["female", "male"], output="grid", workers=1)
    assert grid == corpora.json("grid/report.json")
    again = curate.compare_runs(["grid/rg-female", tmp_path / "grid/rg-male"], output="again")
    assert again["findings"] == grid["findings"]
    run = open_run("grid/rg-female").apply(output="applied", workers=1)
    compared = curate.compare_corpora("in.parquet", run.path / "data", group="female", workers=1)
    assert compared["groups"]["female"]["after"] == run.report()["groups"]["female"]["after"]
    assert not capsys.readouterr().out
    found = curate.profile(tmp_path / "in.parquet", no_detector=True, output="own", show=True, workers=1)
    assert found["findings"] == corpora.json("own/report.json")["findings"]
    assert "female" in capsys.readouterr().out
    with pytest.raises(CurateError, match="Did you mean open_vocabulary"):
        curate.profile("in.parquet", vocabulary=True)
