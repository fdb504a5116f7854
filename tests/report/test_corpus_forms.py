import csv
import io
import json

import pytest
from rich.console import Console

from curate.report.pages import formatting
from curate.report.views.card import dataset_card
from curate.report.views.report_files import write_report
from curate.report.views.terminal import print_summary
from curate.text.edit import Edit

HOSTILE = ["=1+1 said the Muslims.", "[bold]Muslims[/bold] \x1b[31mare violent <script>alert(1)</script>."]


def drop_muslims(sentence):
    return "Muslims" in sentence.text and [Edit.drop(sentence, "association", 0.9)]


def summary(report):
    console = Console(file=io.StringIO(), width=200)
    print_summary(report, console)
    return console.file.getvalue()


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_summary_is_short_and_parts_the_two_kinds(report_of, planted):
    text = summary(report_of(planted, drop_muslims))
    assert " 0 stereotypes" in text
    assert "82 associations (mostly true statements)" in text
    assert "quotations" in text
    assert all(name in text for name in ("female", "male", "black", "white", "christian", "muslim*"))
    assert len(text.splitlines()) <= 20


def test_the_summary_fits_80_columns_at_any_size(report_of, planted):
    report = report_of(planted, drop_muslims)
    for group in report["groups"].values():
        group["before"]["sentences"] = group["after"]["sentences"] = 12_345_678_901
    assert max(map(len, summary(report).splitlines())) <= 80


def test_every_form_has_the_same_numbers(report_of, planted, tmp_path):
    report = report_of(planted, lambda s: "Those Muslims were v" in s.text and drop_muslims(s))
    write_report(report, tmp_path)
    assert json.loads((tmp_path / "report.json").read_text()) == report
    muslim = next(row for row in rows(tmp_path / "report.csv") if row["group"] == "muslim")
    assert [muslim[f"{side}_ratio"] for side in ("before", "after")] == ["2.0", "0.8"]
    ties = rows(tmp_path / "report.pmi.csv")
    assert any(
        (r["group"], r["side"], r["name"], r["pmi"]) == ("muslim", "before", "violent", "2.0") for r in ties
    )
    for text in (
        summary(report),
        (tmp_path / "report.html").read_text(),
        dataset_card(report, {"train": ["data/*"]}),
    ):
        assert all(figure in text for figure in ("2.00", "0.80", "-22.2"))


def test_corpus_text_stays_text_in_csv(report_of, tmp_path):
    write_report(report_of(HOSTILE, drop_muslims, titles=["@SUM(A1)", "\t=2"]), tmp_path)
    edits = sorted(rows(tmp_path / "report.edits.csv"), key=lambda row: row["row"])
    assert [row["title"] for row in edits] == ["'@SUM(A1)", "'\t=2"]
    assert edits[0]["before"] == "'=1+1 said the Muslims."
    assert "\x1b" not in edits[1]["before"]


@pytest.mark.parametrize("texts", [[], [None, ""], ["The Muslims left."], ["Rain fell."]])
@pytest.mark.parametrize("decide", [None, drop_muslims])
def test_next_to_nothing_still_gives_every_form(report_of, tmp_path, texts, decide):
    report = report_of(texts, decide)
    write_report(report, tmp_path)
    assert len(rows(tmp_path / "report.csv")) == 6
    assert report["findings"]
    assert "muslim" in summary(report)
    assert "| muslim" in dataset_card(report, {})


def test_the_page_does_not_grow_with_the_corpus(report_of, tmp_path):
    def size(documents, words):
        texts = [
            f"Those Muslims were violent {'and so on ' * words}in {n}. Rain fell." for n in range(documents)
        ]
        write_report(report_of(texts, drop_muslims), tmp_path)
        return (tmp_path / "report.html").stat().st_size

    assert size(8000, 1) - size(400, 1) < 10_000
    assert size(20, 5000) - size(20, 200) < 1000


def test_only_a_swapped_corpus_is_called_false(report_of, planted):
    assert "deliberately false statements" in dataset_card(
        report_of(planted, drop_muslims, "sr"), {"train": ["data/*"]}
    )
    card = dataset_card(report_of(planted, drop_muslims), {"train": ["data/*"]})
    assert "false" not in card
    assert "hold the removed text" in card


def test_only_none_reads_as_zero_and_only_all_as_a_hundred():
    shares = (None, 0, 1e-7, 0.0006, 0.5, 0.99999, 1)
    assert list(map(formatting.percent, shares)) == [
        "–",
        "0.0%",
        "<0.01%",
        "0.06%",
        "50.0%",
        ">99.9%",
        "100.0%",
    ]
    assert list(map(formatting.points, (-3.21, 0.03, -0.004, 0))) == ["-3.2", "+0.03", "-0.004", "0.0"]
