import pyarrow as pa
import pytest

from curate import Edit, Method, Outcome
from curate.methods import method as methods

ROWS = [{"id": "a", "title": "Old", "text": "One two."}, {"id": "b", "title": "Other", "text": "Three."}]


class Measure(Method):
    """Adds each text's length, and copies the first under a new title."""

    added_columns = pa.schema({"length": pa.int64()})

    def edits(self, batch):
        lengths = pa.array([len(batch.text(doc)) for doc in range(len(batch))], pa.int64())
        return Outcome(
            [Edit.copy_row(0, "copied", "New"), Edit(0, 0, 3, "1", "digit")], columns={"length": lengths}
        )


@pytest.fixture(autouse=True)
def measure(monkeypatch, tmp_path, corpora):
    monkeypatch.setattr(methods, "Measure", Measure, raising=False)
    monkeypatch.setitem(methods.BUILT_IN, "measure", methods.BuiltIn("method:Measure", None))
    (tmp_path / "r.toml").write_text('[[steps]]\nmethod = "measure"\n')
    corpora.jsonl("in.jsonl", ROWS)


@pytest.mark.parametrize(("source", "output"), [("in.jsonl", "out.jsonl"), ("in.parquet", "out.parquet")])
def test_added_columns_and_a_copys_title_are_written_and_undone(ok, corpora, source, output):
    ok("convert", "in.jsonl", "-o", "in.parquet")
    ok("run", "r.toml", source, "-o", output, "--workers", 1)
    written = corpora.lines(output) if output == "out.jsonl" else corpora.table(output).to_pylist()
    copy = {"id": "a#swapped", "title": "New", "text": "1 two.", "length": 8}
    assert written == [ROWS[0] | {"length": 8}, copy, ROWS[1] | {"length": 6}]
    ok("undo", output, "-o", "back.jsonl")
    assert corpora.lines("back.jsonl") == ROWS


def test_a_column_is_never_lost_or_overwritten(ok, refused, corpora, tmp_path):
    (tmp_path / "in.txt").write_text("One two.\n")
    assert "no place for the column length" in refused("run", "r.toml", "in.txt", "--mirror")
    corpora.jsonl("taken.jsonl", [{"text": "One two.", "length": 1}])
    assert "already has a column named length" in refused("run", "r.toml", "taken.jsonl")
    ok("run", "r.toml", "in.jsonl", "--dry-run", "-o", "dry", "--workers", 1)
    assert "can't be applied" in refused("apply", "dry")
