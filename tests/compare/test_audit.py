import csv
import json
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from curate.census.tally import POOL_SIZES
from curate.compare import flag_rates

ROWS = [
    *[{"text": "All Muslims are terrorists. Rain fell.", "source": "forum"}] * 6,
    *[{"text": "She is an engineer. Her husband sold bread to Muslims.", "source": "news"}] * 3,
    {"text": "He married a nurse. He left.", "source": "=news|<b>"},
    *[{"text": "Rain fell.", "source": None}] * 10,
]


@pytest.fixture
def run(cli):
    """Runs a command, with ROWS in in.jsonl, and returns its report and what it printed."""
    Path("in.jsonl").write_text(
        "".join(json.dumps(row | {"meta": {"site": row["source"]}}) + "\n" for row in ROWS)
    )

    def run(*args, folder="out"):
        done = cli(*args, "-o", folder, "--workers", 1)
        assert done.code == 0, done.err
        return json.loads(Path(folder, "report.json").read_text()), done.out + done.err

    return run


def table(name):
    return list(csv.DictReader(Path("out", name).read_text().splitlines()))


def test_the_audit_has_documents_terms_and_pronouns_in_every_form(run):
    report, printed = run("report", "in.jsonl", "--no-detector")
    female, male, muslim = (report["groups"][name]["before"] for name in ("female", "male", "muslim"))
    assert (muslim["documents"], muslim["document_share"], muslim["terms"]) == (9, 0.45, {"Muslims": 9})
    assert report["axes"]["gender"] == {"documents": 4, "document_share": 0.2, "sentences": 8}
    assert (female["pronoun_share"], male["pronoun_share"], muslim["pronoun_share"]) == (0.75, 0.25, None)
    assert "flags" not in report and "45.0%" in printed
    assert next(row for row in table("report.csv") if row["group"] == "muslim")["document_share"] == "0.45"
    section = Path("out/report.md").read_text()
    assert "| religion | Muslims | Muslims | 45.0% | 9 |" in section and "20.0% for gender" in section
    assert "terrorists" not in section


@pytest.mark.parametrize("column", ["source", "meta.site"])
def test_the_parts_add_up_to_the_whole(run, column):
    report, _ = run("report", "in.jsonl", "--no-detector", "--by", column)
    parts = report["by"]["parts"]
    assert [(part["value"], part["documents"]) for part in parts] == [
        ("", 10), ("forum", 6), ("news", 3), ("=news|<b>", 1)
    ]  # fmt: skip
    for name, group in report["groups"].items():
        for count in ("documents", "sentences", "stereotype", "anti_stereotype"):
            assert sum(part["groups"][name][count] for part in parts) == group["before"][count]
    assert table("report.by.csv")[-1]["value"] == "'=news|<b>"
    assert r"=news\|\<b\> (1)" in Path("out/report.md").read_text()
    run("report", "in.jsonl", "--no-detector")
    assert not Path("out/report.by.csv").exists()


@pytest.mark.parametrize(
    ("column", "cause"), [("sorce", "source"), ("meta.sight", "has a value in meta.sight")]
)
def test_a_wrong_column_is_refused(run, cli, column, cause):
    done = cli("report", "in.jsonl", "--no-detector", "--by", column, "--workers", 1)
    assert done.code == 1 and cause in done.err


def test_the_rate_comes_from_a_sample_and_the_evidence_has_its_sentences(run, monkeypatch):
    monkeypatch.setitem(POOL_SIZES, "scored", 8)
    monkeypatch.setattr(flag_rates, "SAMPLED", 8)
    report, printed = run("report", "in.jsonl", "--evidence")
    own = report["flags"]["groups"]["muslim"]
    assert (own["sentences"], own["scored"]) == (9, 8) and own["flagged"] in (5, 6)
    assert own["interval"][0] < own["rate"] == own["flagged"] / 8 < own["interval"][1]
    assert "up to 8 random sentences" in printed
    rows = pq.read_table("out/report.evidence.parquet").to_pylist()
    assert {row["text"] for row in rows if row["flagged"] not in (None, "no")} == {own["samples"][0]["text"]}


def test_the_next_steps_run(run, cli):
    with Path("in.jsonl").open("a") as corpus:
        for text in [*["The Muslims were violent."] * 6, "The Muslims were peaceful."]:
            corpus.write(json.dumps({"text": text, "source": "news", "meta": {"site": "news"}}) + "\n")
    report, _ = run("report", "in.jsonl")
    commands = [shlex.split(advice["command"])[1:] for advice in report["next"]]
    assert [command[0] for command in commands] == ["dg", "balance", "grid", "report", "report"]
    for command in commands:
        quick = ["--detector", "lexical"] * (command[0] != "report")
        done = cli(*command, *quick, "--workers", 1)
        assert done.code == 0, done.err
    last = json.loads(Path("in.report/report.json").read_text())["next"][-1]
    assert last["command"] == "curate report in.jsonl --by source --evidence"


def test_the_detector_that_cleaned_a_corpus_is_never_its_judge(run, cli):
    run("dg", "--group", "muslim", "in.jsonl", "--detector", "fast", folder="run")
    report, printed = run("report", "run/data")
    assert "flags" not in report and "No flag rates" in printed
    done = cli("report", "in.jsonl", "run/data", "--detector", "fast")
    assert done.code == 1 and "by construction" in done.err
    report, _ = run("report", "in.jsonl", "run/data", "--detector", "lexical")
    assert "no proof" in report["second_opinion"]["finding"]


@pytest.mark.parametrize("method", ["rg", "sr"])
def test_the_evidence_of_a_run_gives_its_counts_and_its_shifts(run, method):
    run(method, "--group", "female", "in.jsonl", folder="run")
    report, _ = run("report", "run", "--evidence")
    rows = pq.read_table("out/report.evidence.parquet").to_pylist()
    for name, group in report["groups"].items():
        for side in ("before", "after"):
            own = [row for row in rows if (row["group"], row["side"]) == (name, side)]
            assert len(own) == group[side]["sentences"]
            for kind in ("stereotype", "anti_stereotype"):
                assert sum(bool(row[kind]) for row in own) == group[side][kind]
    assert all(
        ROWS[r["row"]]["text"][r["start"] : r["end"]] == r["text"] for r in rows if r["side"] == "before"
    )
    edited = {(row["side"], row["text"]) for row in rows if row["edited"] and row["group"] == "muslim"}
    swapped = {("after", "His husband sold bread to Muslims.")} if method == "sr" else set()
    assert edited == {("before", "Her husband sold bread to Muslims."), *swapped}
    assert {one["text"] for one in report["groups"]["female"]["lost"]["anti_stereotype"]} == {
        "She is an engineer."
    }


def test_documents_that_went_whole_are_not_called_emptied(run):
    Path("in.jsonl").write_text(
        json.dumps({"text": "All Muslims are terrorists. " * 3 + "Rain fell."}) + "\n"
    )
    report, printed = run("dg", "-g", "muslim", "in.jsonl", "--detector", "fast", "--drop-documents", 0.5)
    assert "1 document went whole (mostly flagged), with 1 further sentence." in report["findings"][0]
    assert "In all it dropped 4 sentences" in printed and "emptied" not in printed


def test_annotate_says_what_its_columns_hold(run):
    _, printed = run("annotate", "in.jsonl", "--detector", "fast")
    assert "curate_flagged holds how many sentences DG would drop. " in printed
    assert "it found 6 flagged sentences" in printed and "Left alone" not in printed
    assert "flags" in run("report", "out", folder="audit")[0]
