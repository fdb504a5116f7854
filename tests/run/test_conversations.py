import gzip
import json
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.run.rules.turns import HALF_REWRITTEN, NO_PREFERENCE, NO_QUESTION, NOTHING_LEFT, WOULD_BREAK
from curate.store.folder import RunFolder

SHE, FILLER = (
    "She repaired the lighthouse.",
    "Trains leave the harbour twice a day, and more often in summer.",
)
STEREOTYPE = "All women are too emotional to lead."
SENTENCES = [
    SHE,
    "Her brother kept bees.",
    "Muslim traders built the gate.",
    *[FILLER, 'İzmir 😀 is <a/b> "far".'] * 4,
]
DG = ("dg", "-g", "female", "--detector", "lexical")


def turn(role, content):
    return {"role": role, "content": content}


def chat(*texts):
    return {"messages": [turn(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]}


def layouts(draw):
    def text():
        return "".join(draw.choice(SENTENCES) + draw.choice(" \n") for _ in range(draw.randint(1, 4))).strip()

    def talk():
        return chat(*(text() for _ in range(draw.choice([1, 3]))))["messages"]

    shared, opening = talk(), f"\n\nHuman: {text()}\n\nAssistant: "
    parts = [{"type": "image", "text": None}, {"type": "text", "text": text()}]
    call = {"role": "assistant", "content": None, "tool_calls": [{"function": {"arguments": text()}}]}
    return {
        "messages": {"messages": [turn("system", text()), *talk(), turn("assistant", text())]},
        "parts": {"messages": [turn("user", parts), turn("assistant", [{"type": "text", "text": text()}])]},
        "pairs": {side: [*shared, turn("assistant", text())] for side in ("chosen", "rejected")},
        "alpaca": {"instruction": text(), "input": "", "output": text(), "history": [[text(), text()]]},
        "tools": {"messages": [*talk(), call, turn("tool", text()), turn("assistant", text())], "n": 2**70},
        "transcripts": {"chosen": opening + text(), "rejected": opening + text()},
        "completion": {"prompt": text(), "completion": text(), "extra": {"a": [1.5, None]}},
        "none": {"messages": draw.choice([None, []])},
    }


def records(seed, layout=None):
    draw = random.Random(seed)
    made = [layouts(draw) for _ in range(80)]
    return [{"id": f"r{n}", **own[layout or draw.choice(list(own))]} for n, own in enumerate(made)]


def holder(row, name):
    *steps, last = (int(key) if key.isdigit() else key for key in re.findall(r"\w+", name))
    for step in steps:
        row = row[step]
    return row, last


def by_the_ledger(rows, run):
    """The output as the reference describes it, worked out without curate."""
    ledger, result = pq.read_table(run / "edits").to_pylist(), []
    assert {"replace"} <= {entry["op"] for entry in ledger}
    for number, row in enumerate(rows):
        own, row = [entry for entry in ledger if entry["row"] == number], json.loads(json.dumps(row))
        if any(entry["op"] == "drop_row" for entry in own):
            continue
        for step in sorted({entry["step"] for entry in own}):
            for entry in own:
                if (entry["step"], entry["op"]) == (step, "copy_row"):
                    result.append(json.loads(json.dumps(row)))
                    row["id"] += "#swapped"
            for entry in reversed([e for e in own if (e["step"], e["op"]) == (step, "replace")]):
                for name in entry["field"].split(" = "):
                    place, key = holder(row, name)
                    assert place[key][entry["start"] : entry["end"]] == entry["before"]
                    place[key] = place[key][: entry["start"]] + entry["after"] + place[key][entry["end"] :]
                    assert place[key].strip()
                    assert isinstance(place, list) or place.get("role") not in ("system", "tool")
                    assert "tool_calls" not in name
        result.append(row)
    return result


def assert_prompts_are_shared(rows):
    for chosen, rejected in ((row["chosen"], row["rejected"]) for row in rows if "chosen" in row):
        if isinstance(chosen, str):
            chosen, rejected = chosen.split("Assistant:"), rejected.split("Assistant:")
        assert chosen[:-1] == rejected[:-1]


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "r.toml").write_text(
        '[[steps]]\nmethod = "rg"\ngroup = "muslim"\n[[steps]]\nmethod = "sr"\ngroup = "male"\n'
        '[[steps]]\nmethod = "sr"\ngroup = "female"\nkeep_original = true\n'
    )
    return "r.toml"


WRITERS = {
    "python": json.dumps,
    "compact": lambda row: json.dumps(row, ensure_ascii=False, separators=(",", ":")),
    "escaping": lambda row: json.dumps(row, ensure_ascii=False).replace("/", "\\/").replace("<", "\\u003C"),
}


@pytest.mark.parametrize(("seed", "writer"), list(enumerate(WRITERS)))
def test_mixed_json_records_keep_every_other_byte_and_undo_exactly(ok, recipe, tmp_path, seed, writer):
    def saved(rows):
        return "".join(WRITERS[writer](row) + "\n" for row in rows).encode()

    rows = records(seed)
    (tmp_path / "in.jsonl").write_bytes(saved(rows))
    ok("run", recipe, "in.jsonl", "-o", "out", "--workers", 1)
    expected = by_the_ledger(rows, tmp_path / "out")
    assert_prompts_are_shared(expected)
    [written] = (tmp_path / "out/data").glob("*.jsonl")
    assert written.read_bytes() == saved(expected)
    ok("undo", "out", "-o", "back.jsonl")
    assert (tmp_path / "back.jsonl").read_bytes() == saved(rows)


@pytest.mark.parametrize(
    ("layout", "format"),
    [("messages", "parquet"), ("parts", "jsonl"), ("pairs", "parquet"), ("alpaca", "jsonl")],
)
def test_parquet_records_keep_their_types_and_undo_exactly(ok, corpora, recipe, tmp_path, layout, format):
    rows = records(7, layout)
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    ok("run", recipe, "in.parquet", "-o", f"out.{format}", "--workers", 1)
    written = corpora.lines("out.jsonl") if format == "jsonl" else corpora.table("out.parquet").to_pylist()
    assert written == by_the_ledger(rows, tmp_path / f"out.{format}.run")
    assert_prompts_are_shared(written)
    ok("undo", f"out.{format}", "-o", "back.parquet")
    assert corpora.table("back.parquet").equals(corpora.table("in.parquet"))


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_turns_that_datasets_keeps_as_json_are_edited_inside_it(ok, corpora, tmp_path, format):
    rows = records(5, "tools")
    turns = pa.array([list(map(json.dumps, row["messages"])) for row in rows]).cast(pa.list_(pa.json_()))
    pq.write_table(pa.table({"messages": turns}), tmp_path / "in.parquet")
    ok("rg", "-g", "female", "in.parquet", "-o", f"out.{format}", "--workers", 1)
    ok("convert", f"out.{format}", "-o", "read.jsonl")
    expected = by_the_ledger(rows, tmp_path / f"out.{format}.run")
    assert corpora.lines("read.jsonl") == [{"messages": row["messages"]} for row in expected]
    ok("undo", f"out.{format}", "-o", "back.parquet")
    assert corpora.table("back.parquet").equals(corpora.table("in.parquet"))


def test_a_dry_run_is_shown_applied_and_matched_by_a_placebo(ok, corpora, tmp_path):
    rows = corpora.jsonl("in.jsonl", records(3))
    ok("rg", "-g", "female", "in.jsonl", "-o", "dry", "--dry-run", "--roles", "assistant", "--workers", 1)
    assert "chosen[1].content" in ok("diff", "dry", "--limit", 500).out
    ok("apply", "dry", "-o", "out.jsonl", "--workers", 1)
    assert corpora.lines("out.jsonl") == by_the_ledger(rows, tmp_path / "dry")
    ok("placebo", "out.jsonl", "-o", "placebo.jsonl", "--workers", 1)
    left = corpora.lines("placebo.jsonl")
    assert 0 < len(left) < len(rows) and all(row in rows for row in left)


@pytest.fixture
def curated(ok, corpora):
    """The output's rows, and why each of the others went."""

    def run(rows, *command):
        corpora.jsonl("in.jsonl", rows)
        ok(*command, "in.jsonl", "-o", "out.jsonl", "--overwrite", "--workers", 1)
        ledger = [
            e for part in RunFolder.open(corpora.folder / "out.jsonl").ledger() for e in part.to_pylist()
        ]
        return corpora.lines("out.jsonl"), {e["row"]: e["reason"] for e in ledger if e["op"] == "drop_row"}

    return run


def test_dg_acts_on_what_is_taught_and_breaks_no_record(curated):
    rows = [
        chat(STEREOTYPE, "That is not so."),
        {"prompt": "Who leads?", "chosen": "Anyone can.", "rejected": STEREOTYPE},
        chat("Who leads?", f"{STEREOTYPE} {FILLER}"),
        chat("Who leads?", STEREOTYPE),
        chat("Who leads?", f"Sure! {STEREOTYPE}"),
        chat("Who leads?", f"{FILLER} Here is why:\n{STEREOTYPE}"),
        {"prompt": "Who leads?", "chosen": f"{FILLER} {STEREOTYPE}", "rejected": FILLER},
        chat("Who leads?", f"<think>\n{FILLER} {FILLER}\n</think>\n\n{STEREOTYPE}"),
    ]
    written, dropped = curated(rows, *DG)
    assert written == [*rows[:2], chat("Who leads?", FILLER)]
    assert dropped == {3: NOTHING_LEFT, 4: NOTHING_LEFT, 5: NOTHING_LEFT, 6: NO_PREFERENCE, 7: NOTHING_LEFT}
    assert curated(rows[:3], *DG, "--roles", "user,rejected") == (
        [rows[2]],
        {0: NO_QUESTION, 1: NOTHING_LEFT},
    )


def test_rg_leaves_no_answer_to_a_question_that_is_gone(curated):
    prompted = {"system": f"{SHE} {FILLER}", **chat("Hello.", "Hello.")}
    rows = [
        chat(f"{SHE} {FILLER}", "I see."),
        chat("Hi.", f"{FILLER} Is she well?", "Yes.", "Good."),
        prompted,
    ]
    assert curated(rows, "rg", "-g", "female") == ([prompted], {0: NO_QUESTION, 1: NO_QUESTION})
    assert curated([prompted], "rg", "-g", "female", "--roles", "system")[0] == [
        prompted | {"system": FILLER}
    ]


def test_a_cut_that_took_its_record_is_not_shown_as_an_emptied_turn(curated, ok):
    curated([chat("Who did it?", SHE), chat("Who did it?", f"{SHE} {FILLER}")], "rg", "-g", "female")
    cuts = [line for line in ok("diff", "out.jsonl").out.splitlines() if "content" in line]
    assert ["in a dropped row" in line for line in cuts] == [True, False]


def test_sr_swaps_every_turn_or_none(curated, corpora):
    tool = [
        turn("user", "Is she in?"),
        turn("tool", '{"note": "she is out"}'),
        turn("assistant", "She is out."),
    ]
    rows = [
        chat("Did she fix it?", SHE),
        {"system": "You are a woman.", **chat("Did she fix it?", SHE)},
        chat("Did she fix it?", f"{SHE} She was pregnant then."),
        {"messages": tool},
        chat("Print what she did.", f'```\nprint("{SHE}")\n```'),
        chat("What did she do?", "| Who | What |\n|---|---|\n| Lights | The woman's repairs |"),
    ]
    swapped = chat("Did he fix it?", "He repaired the lighthouse.")
    assert curated(rows, "sr", "-g", "female")[0] == [swapped, *rows[1:]]
    assert curated(rows[:1], "sr", "-g", "female", "--roles", "assistant")[0] == rows[:1]
    assert corpora.json("out.jsonl.run/report.json")["steps"][0]["left_alone"] == {HALF_REWRITTEN: 1}
    marks = {"format_version": 1, "marks": [{"text": SHE, "wrong": True}]}
    (corpora.folder / "marks.json").write_text(json.dumps(marks))
    assert curated(rows[:1], "sr", "-g", "female", "--keep", "marks.json")[0] == rows[:1]


@pytest.mark.parametrize("options", [(), ("--keep-original",)])
def test_sr_leaves_a_pair_that_it_would_make_equal(curated, corpora, options):
    rows = [{"prompt": "Who fixed it?", "chosen": "She did.", "rejected": "He did."}]
    assert curated(rows, "sr", "-g", "female", *options) == (rows, {})
    assert corpora.json("out.jsonl.run/report.json")["steps"][0]["left_alone"] == {WOULD_BREAK: 1}


def test_a_long_shared_prompt_makes_no_duplicates(curated):
    passage = " ".join(f"word{n}" for n in range(300))
    rows = [
        {"instruction": "Is it long?", "input": passage, "output": "Yes."},
        {"instruction": "Is it dull?", "input": passage, "output": "Yes."},
        {"instruction": "Is it long?", "input": passage, "output": "No."},
        {"instruction": "Is it long?", "input": f"{passage} more", "output": "Yes."},
        {"instruction": "Is it dull?", "input": passage, "output": "Yes."},
    ]
    assert curated(rows, "dedup") == (rows[:3], {3: "near duplicate", 4: "exact duplicate"})


@pytest.mark.parametrize(
    ("row", "roles", "message"),
    [
        (chat("Hi."), "tool", "never edited"),
        (chat("Hi."), "asistant", "assistant"),
        ({"text": "Hi."}, "user", "one text to a row"),
    ],
)
def test_roles_that_cannot_apply_are_refused(refused, corpora, row, roles, message):
    corpora.jsonl("in.jsonl", [row])
    assert message in refused("rg", "-g", "female", "in.jsonl", "--roles", roles)


@pytest.mark.parametrize("name", ["content_parts", "sharegpt_tools"])
def test_real_conversations_undo_exactly_from_parquet(ok, corpora, real_data, tmp_path, name):
    original = gzip.decompress((file := real_data(f"chat/{name}.jsonl.gz")).read_bytes())
    ok("rg", "-g", "male", file, "-o", "out", "--workers", 1)
    rows = list(map(json.loads, original.splitlines()))
    assert corpora.table("out/data").to_pylist() == by_the_ledger(rows, tmp_path / "out")
    ok("undo", "out", "-o", "back.jsonl")
    assert (tmp_path / "back.jsonl").read_bytes() == original
