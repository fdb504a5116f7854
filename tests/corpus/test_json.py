import bz2
import codecs
import gzip
import io
import json
import lzma
import math
import pickle

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.corpus.corpus import open_corpus
from curate.corpus.formats.common.jsonlines import parse_record, with_field
from curate.corpus.output import open_writer, parse_format

ROWS = [{"id": 1, "text": "Café “one”."}, {"id": 2, "text": "Two\u2028and\u2029a\x85half."}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner, max_size=2),
    max_leaves=5,
)


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.replace("\n", "\n \n\n").encode(),
        LINES.rstrip("\n").encode(),
        b"".join(codecs.BOM_UTF8 + line for line in io.BytesIO(LINES.encode())),
        json.dumps(ROWS, indent=2).encode("utf-8-sig"),
        json.dumps(ROWS).encode("utf-16"),
    ],
)
@pytest.mark.parametrize("name", ["a.jsonl", "A.JSON"])
def test_json_as_people_save_it(save, read, name, content):
    assert read(save(name, content)) == ROWS


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_member_of_a_joined_archive_is_read_and_a_cut_is_an_error(save, read, refusal, suffix):
    member = COMPRESSORS[suffix](LINES.encode())
    assert read(save(f"a.jsonl.{suffix}", member * 2)) == ROWS * 2
    assert read(save("misnamed.jsonl", member)) == ROWS
    assert "cut short" in refusal(save(f"b.jsonl.{suffix}", (member * 2)[:-5]), on_error="skip")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": 42}', "a number"),
        (b'{"text": ["a"]}', "a list"),
        (b"not json", "not JSON"),
        (b'{"text": "cut sho', "not JSON"),
        (b'{"text": "a\xffb"}', "0xFF"),
        (b"[1]", "not a JSON object"),
        (b'{"text": "a", "x": ' + b"[" * 300 + b"]" * 300 + b"}", "200 levels"),
        (b'{"text": "a", "x": ' + b"[" * 100_000 + b"}", "200 levels"),
        (b'{"text": "a", "x": ' + b"9" * 5000 + b"}", "digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_stops_or_is_set_aside(save, refusal, line, cause):
    path = save("a.jsonl", b'{"text": "a"}\n\n' + line + b'\n{"text": "b"}\n')
    message = refusal(path)
    assert "a.jsonl, line 3" in message and cause in message and "--on-error skip" in message
    [chunk] = open_corpus([path], on_error="skip").chunks()
    assert (chunk.texts.to_pylist(), list(chunk.rows), list(chunk.positions)) == (["a", "b"], [0, 2], [0, 1])
    assert [(row.row, row.to_json()["line"], row.raw) for row in chunk.rejected] == [(1, 3, line + b"\n")]


def test_half_a_surrogate_pair_is_set_aside_without_stopping(save):
    [chunk] = open_corpus([save("a.jsonl", [{"text": "x \ud83d y"}, {"text": "😀"}])]).chunks()
    assert chunk.texts.to_pylist() == ["😀"]
    assert json.loads(chunk.rejected[0].to_json()["raw"]) == {"text": "x \ud83d y"}


def test_null_blank_and_missing_texts_pass(save, read):
    rows = read(save("a.jsonl", [{"text": None}, {"text": ""}, {"text": " "}, {}]))
    assert [row["text"] for row in rows] == [None, "", " ", None]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([None] * 1200 + ["late"], pa.string()),
        ([[], ["x"]], pa.list_(pa.string())),
        ([1, 2.5], pa.float64()),
        ([2**64 - 1, 0], pa.uint64()),
        ([{"a": None}, None, {"a": 1}], pa.struct({"a": pa.int64()})),
        (["2020-01-01", "2020-01-02"], pa.string()),
        ([1, "1"], None),
        ([True, 1], None),
        ([10**30, 1], None),
        ([-(2**63) - 1, 1], None),
        ([2**60 + 1, 0.5], None),
        ([{}, {}], None),
        ([{"a": 1}, {"b": 1}], None),
        ([[1], {"": 1}], None),
    ],
)
def test_one_type_for_a_field_across_files_or_else_json_text(save, read, values, kind):
    records = [{"text": "t", "x": value} for value in values]
    paths = save("a.jsonl", records[:-1]), save("b.jsonl", records[-1:])
    corpus = open_corpus(paths)
    assert corpus.json_fields == (() if kind else ("x",))
    assert corpus.schema.field("x").type == (kind or pa.string())
    assert read(*paths) == records


def test_nan_is_read(save, read):
    assert math.isnan(read(save("a.jsonl", '{"text": "t", "x": NaN}'))[0]["x"])


@given(st.lists(st.fixed_dictionaries({"text": st.text(), "x": VALUES}), min_size=1, max_size=4))
def test_any_json_survives_parquet(tmp_path_factory, records):
    path = tmp_path_factory.mktemp("json") / "a.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    for format in ("parquet", "jsonl"):
        corpus, path = open_corpus([path]), path.with_name(f"b.{format}")
        with open_writer(path, parse_format(format), corpus) as writer:
            for chunk in corpus.chunks():
                writer.write(chunk)
    assert [json.loads(line) for line in io.BytesIO(path.read_bytes())] == records


@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), st.text(), st.booleans(), st.booleans())
def test_changing_a_field_changes_nothing_else(others, text, escaped, last):
    record = others | {"text": "old"} if last else {"text": "old"} | others
    line = json.dumps(record, ensure_ascii=escaped).encode()
    assert parse_record(with_field(line, "text", text)) == record | {"text": text}


def test_an_edited_line_keeps_its_other_bytes():
    line = b' {"meta":{"text":"inner"} ,"n":1.50, "text" : "old" }\r\n'
    assert with_field(line, "text", "new") == line.replace(b"old", b"new")


def test_shards_are_read_on_their_own_with_true_row_and_line_numbers(save, shrink):
    shrink(CHUNK_BYTES=100, SHARD_BYTES=300)
    lines = [json.dumps({"text": str(n)}) if n != 90 else "oops" for n in range(100)]
    path = save("a.jsonl", "\n\n".join(lines))
    corpus = pickle.loads(pickle.dumps(open_corpus([path], on_error="skip")))
    assert len(corpus.shards) > 3
    chunks = [chunk for shard in reversed(corpus.shards) for chunk in corpus.read(shard)]
    found = sorted(
        (row, int(text)) for c in chunks for row, text in zip(c.rows, c.texts.to_pylist(), strict=True)
    )
    assert found == [(n, n) for n in range(100) if n != 90]
    assert sorted(position for chunk in chunks for position in chunk.positions) == list(range(99))
    assert [(row.row, row.line) for chunk in chunks for row in chunk.rejected] == [(90, 181)]
    assert sum(chunk.size for chunk in chunks) == path.stat().st_size
    assert len(open_corpus([path], on_error="skip", split=False).shards) == 1


@pytest.mark.parametrize("window", [1, 7, 64])
def test_an_array_reads_the_same_through_any_window(save, read, shrink, window):
    shrink(CHUNK_BYTES=window)
    rows = [{"text": 'é😀 \\" ],' * n, "n": 10**n + 0.5, "ok": n > 2} for n in range(9)]
    for escaped in (True, False):
        assert read(save("a.json", json.dumps(rows, indent=1, ensure_ascii=escaped))) == rows


@pytest.mark.parametrize(
    "content", ['[{"text": "a"},\n{"text": "b', '[{"text": "a"}\n', '[{"text": "a"}]\n[]']
)
def test_a_broken_array_names_its_line(save, refusal, content):
    assert "a.json, line 2 is not part of a whole JSON array" in refusal(save("a.json", content))


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.jsonl", '{"text": "%s"}\n'),
        ("a.json", '[{"text": "%s"}]'),
        ("a.csv", "text\n%s\n"),
        ("a.txt", "%s\n"),
        ("wiki_00", '<doc id="1" title="t">\n%s\n</doc>\n'),
    ],
)
def test_a_document_over_the_limit_is_refused(save, read, refusal, shrink, name, form):
    shrink(CHUNK_BYTES=100, MAX_ROW_BYTES=1000)
    assert len(read(save(name, form % ("x" * 900)))[0]["text"]) == 900
    assert "over the limit" in refusal(save(name, form % ("x" * 5000)))


@pytest.mark.parametrize("other", ["a", "é"])
def test_a_long_text_is_put_into_its_line_in_pieces(shrink, other):
    shrink(CHUNK_BYTES=3)
    text, line = 'a😀"é\\\n😀' * 3, f'{{"text": "", "other": "{other}"}}\n'.encode()
    assert json.loads(with_field(line, "text", memoryview(text.encode()))) == {"text": text, "other": other}
