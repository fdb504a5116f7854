import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.base.errors import CurateError
from curate.corpus.corpus import open_corpus
from curate.corpus.records.strings import line_with, line_without, string_at
from curate.store.replay import batch_of


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def opened(tmp_path, rows, **options):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return open_corpus([tmp_path / "a.jsonl"], **options)


def fields_of(corpus):
    batch = batch_of(next(corpus.chunks()))
    return [(f.name, f.role, batch.text(0)[f.start : f.end]) for f in batch.fields[0]]


ASKED = turn("user", "Q")
CALL = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": {"who": "A"}}}
LAYOUTS = {
    "parts, calls and nulls": (
        {
            "messages": [
                turn("developer", "S"),
                turn("user", [{"type": "image_url", "text": "alt"}, {"type": "text", "text": "Q"}]),
                turn("assistant", None, tool_calls=[CALL]),
                turn("user", [{"type": "tool_result", "content": [{"type": "text", "text": "R"}]}]),
                turn("assistant", "Yes <tool_call>{}</tool_call>", name="Ann"),
            ],
            "output": "no part of it",
        },
        [
            ("messages[0].content", "system", "S"),
            ("messages[1].content[1].text", "user", "Q"),
            ("messages[2].tool_calls[0].function.arguments.who", "tool", "A"),
            ("messages[3].content[0].content[0].text", "tool", "R"),
            ("messages[4].content", "assistant", "Yes "),
            ("messages[4].content", "tool", "<tool_call>{}</tool_call>"),
        ],
    ),
    "sharegpt": (
        {
            "conversations": [
                {"from": who, "value": who} for who in ("human", "function_call", "observation", "gpt")
            ]
        },
        [
            ("conversations[0].value", "user", "human"),
            ("conversations[1].value", "tool", "function_call"),
            ("conversations[2].value", "tool", "observation"),
            ("conversations[3].value", "assistant", "gpt"),
        ],
    ),
    "alpaca": (
        {"output": "A", "input": "", "instruction": "Q", "history": [["q", "a"]], "system": "S"},
        [
            ("system", "system", "S"),
            ("history[0][0]", "user", "q"),
            ("history[0][1]", "assistant", "a"),
            ("instruction", "user", "Q"),
            ("output", "assistant", "A"),
        ],
    ),
    "a completion not to learn": (
        {"prompt": "Q", "completion": "A", "label": False},
        [("prompt", "user", "Q"), ("completion", "rejected", "A")],
    ),
    "a pair of conversations": (
        {
            "prompt": "Q",
            "chosen": [ASKED, turn("assistant", "A")],
            "rejected": [ASKED, turn("assistant", "B")],
        },
        [
            ("prompt = chosen[0].content = rejected[0].content", "user", "Q"),
            ("chosen[1].content", "assistant", "A"),
            ("rejected[1].content", "rejected", "B"),
        ],
    ),
    "a pair of transcripts": (
        {"chosen": "\n\nHuman: Q\n\nAssistant: A", "rejected": "\n\nHuman: Q\n\nAssistant: B"},
        [("chosen = rejected", "user", "Q"), ("chosen", "assistant", "A"), ("rejected", "rejected", "B")],
    ),
    "a pair that begins with its prompt": (
        {"chosen": "Why? So A", "rejected": "Why? So B"},
        [
            ("chosen = rejected", "user", "Why? "),
            ("chosen", "assistant", "So A"),
            ("rejected", "rejected", "So B"),
        ],
    ),
}


@pytest.mark.parametrize(("row", "fields"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_is_found_with_no_option(tmp_path, row, fields):
    assert fields_of(opened(tmp_path, [row])) == fields


def test_a_record_is_given_as_messages_without_its_rejected_answer(tmp_path):
    rows = [{"instruction": "Q", "input": "I", "chosen": "A", "rejected": "B"}, {"instruction": None}]
    batch = batch_of(next(opened(tmp_path, rows).chunks()))
    assert [batch.messages(0), batch.messages(1)] == [[turn("user", "Q\n\nI"), turn("assistant", "A")], None]


def test_speakers_are_known_however_written_and_unknown_ones_are_named(tmp_path, capsys):
    known = opened(
        tmp_path, [{"messages": [turn("<|System|>", "S"), turn("ＵＳＥＲ:", "Q"), turn("Bot", "A")]}]
    )
    assert [role for _, role, _ in fields_of(known)] == ["system", "user", "assistant"]
    assert not capsys.readouterr().err
    opened(tmp_path, [{"messages": [turn("client", "Q"), turn("agent", "A")]}])
    assert "No speaker" in capsys.readouterr().err


def test_a_text_column_wins_and_says_so(tmp_path, capsys):
    corpus = opened(tmp_path, [{"text": "T", "instruction": "Q", "output": "A"}])
    assert next(corpus.chunks()).texts.to_pylist() == ["T"]
    assert "--text-column instruction --text-column output" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("paths", "fields"),
    [
        (["meta.title", "text"], [("meta.title", "text", "M"), ("text", "text", "T")]),
        (["talk"], [("talk[0].content", "system", "S"), ("talk[1].content", "user", "Q")]),
        (["talk[].content"], [("talk[0].content", "system", "S"), ("talk[1].content", "user", "Q")]),
        ("talk[1].content", [("talk[1].content", "user", "Q")]),
    ],
)
def test_paths_name_the_texts_in_json_and_parquet(tmp_path, paths, fields):
    rows = [{"text": "T", "meta": {"title": "M"}, "talk": [turn("system", "S"), ASKED]}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert fields_of(opened(tmp_path, rows, text_column=paths)) == fields
    assert fields_of(open_corpus([tmp_path / "a.parquet"], text_column=paths)) == fields


@pytest.mark.parametrize(
    ("rows", "paths", "message"),
    [
        ([{"text": "T", "meta": {"title": "M"}}] * 2, ["text", "meta.titel"], "has a text in meta.titel"),
        ([{"text": "T"}], ["text", "body"], "no column named body"),
        ([{"messages": [{"said": "Q"}]}] * 2, None, "has a text in messages"),
        ([{"messages": json.dumps([ASKED])}], None, "messages holds no lists of turns"),
        (
            [{"messages": [ASKED]}, {"messages": "Q"}],
            None,
            "line 2 .* messages field is a string, not a list",
        ),
    ],
)
def test_what_would_pass_unread_is_refused(tmp_path, rows, paths, message):
    with pytest.raises(CurateError, match=message):
        opened(tmp_path, rows, text_column=paths)


STRINGS = st.text('a/<"\\\n{],é😀\x7f', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | STRINGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
)


def places_of(value, place=()):
    if isinstance(value, str):
        yield place
    elif isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield from places_of(value[key], (*place, key))


@given(st.dictionaries(STRINGS, VALUES, min_size=1), st.booleans(), st.booleans(), STRINGS)
def test_strings_leave_a_line_and_come_back_byte_for_byte(row, in_ascii, escapes_slash, more):
    text = json.dumps(row, ensure_ascii=in_ascii)
    line = (text.replace("/", "\\/") if escapes_slash else text).encode()
    strings = {place: string_at(row, place) for place in places_of(row)}
    assert line_with(line_without(line, strings), strings) == line
    longer = {place: string + more for place, string in strings.items()}
    for place, string in longer.items():
        string_at(row, place[:-1])[place[-1]] = string
    assert json.loads(line_with(line, longer)) == row
