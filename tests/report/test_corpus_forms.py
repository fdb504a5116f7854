import csv
import io
import json
import re

import pytest
from rich.console import Console

from curate.base.errors import CurateError
from curate.census.tally import POOL_SIZES
from curate.report.pages import formatting
from curate.report.stored import load_report
from curate.report.views.card import dataset_card
from curate.report.views.report_files import write_report
from curate.report.views.terminal import print_summary
from curate.text.edit import Edit

HOSTILE = ["=1+1 said the Muslims.", "[bold]Muslims[/bold] \x1b[31mare violent <script>alert(1)</script>."]


def drop_muslims(sentence):
    return "Muslims" in sentence.text and [Edit.drop(sentence, "association", 0.9)]


def summary(report, is_terminal=False):
    console = Console(file=io.StringIO(), width=200, force_terminal=is_terminal, color_system=None)
    print_summary(report, console)
    return console.file.getvalue()


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_summary_is_short_and_names_every_group(report_of, planted):
    report = report_of(planted, drop_muslims)
    text = summary(report)
    assert "It took 82 associations. Associations pair" in text
    assert "quotations" in text
    assert all(name in text and group["axis"] in text for name, group in report["groups"].items())
    assert len(text.splitlines()) <= 15


def group_rows(report):
    return [line.split()[0] for line in summary(report).splitlines() if re.match(r" [a-z]", line)]


def test_only_targets_and_groups_that_moved_have_a_row(report_of, planted):
    report = report_of(planted, lambda sentence: None)
    assert group_rows(report) == ["muslim*"]
    report["groups"]["male"]["shift"] |= {"verdict": "real", "points": 0.001}
    report["groups"]["black"]["shift"] |= {"verdict": "within noise", "sentences": -9, "sentence_share": -0.3}
    report["groups"]["white"]["shift"] |= {
        "verdict": "within noise",
        "sentences": -9,
        "sentence_share": -0.01,
    }
    assert group_rows(report) == ["male", "black", "muslim*"]
    [folded] = [line for line in summary(report).splitlines() if line.startswith("No real shift")]
    assert "gender (female)" in folded and "white" in folded and "black" not in folded


def test_piped_lines_are_whole_and_end_in_no_space(report_of, planted):
    lines = summary(report_of(planted, drop_muslims)).splitlines()
    assert lines[0].endswith("of all sentences.") and len(lines[0]) > 80
    assert lines == [line.rstrip() for line in lines]


def test_a_method_from_elsewhere_is_told_by_its_traits(report_of, planted, tmp_path):
    plain = report_of(planted, drop_muslims, "shorten", None)
    assert summary(plain).startswith("Shorten dropped 82 sentences: 8.2% of all sentences.")
    assert "ssociations" not in " ".join(plain["findings"] + plain["limits"])
    traits = {
        "label": "ZAP",
        "action": "Zapping {group} {0}",
        "caveat": "It is rough.",
        "warning": "Lossy. Mind <it>.",
    }
    told = report_of(planted, drop_muslims, "zap", traits=traits)
    assert told["findings"][0].endswith("It is rough.")
    card = dataset_card(told, {})
    assert "# Zapping Muslims {0}" in card and "**Lossy.** Mind \\<it\\>." in card
    for report in (plain, told):
        write_report(report, tmp_path)
        assert load_report(tmp_path / "report.json") == report


def test_every_kind_that_went_is_counted(report_of):
    kinds = ["stereotype", "stereotype", "abuse", "threat"]
    report = report_of(
        ["The Muslims left."] * 4,
        lambda sentence: [Edit.drop(sentence, kinds[sentence.doc], 0.9)],
        traits={"label": "DG", "kinds": ["stereotype", "abuse", "threat"]},
    )
    for text in (summary(report), report["findings"][0]):
        assert "It took 2 stereotypes, 1 abusive sentence and 1 threat sentence." in text


@pytest.mark.parametrize(
    "damage", [lambda r: r.pop("steps"), lambda r: r["groups"]["male"]["before"].pop("share")]
)
def test_a_damaged_report_is_refused_by_name(report_of, tmp_path, damage):
    damage(report := report_of(["The Muslims left."], drop_muslims))
    (tmp_path / "report.json").write_text(json.dumps(report))
    with pytest.raises(CurateError, match=r"report\.json is damaged"):
        load_report(tmp_path / "report.json")


def test_the_summary_fits_80_columns_at_any_size(report_of, planted):
    report = report_of(planted, drop_muslims)
    for group in report["groups"].values():
        group["before"]["sentences"] = group["after"]["sentences"] = 12_345_678_901
        group["shift"]["verdict"] = "too few"
    assert max(map(len, summary(report, is_terminal=True).splitlines())) <= 80
    assert summary(report).count("12.3457G") == 2 * len(report["groups"])


def test_every_form_has_the_same_numbers(report_of, planted, tmp_path):
    report = report_of(planted, lambda s: "Those Muslims were v" in s.text and drop_muslims(s))
    write_report(report, tmp_path)
    assert json.loads((tmp_path / "report.json").read_text()) == report
    muslim = next(row for row in rows(tmp_path / "report.csv") if row["group"] == "muslim")
    assert [muslim[f"{side}_ratio"] for side in ("before", "after")] == ["10.0", "4.0"]
    ties = rows(tmp_path / "report.pmi.csv")
    assert any(
        (r["group"], r["side"], r["name"], r["pmi"]) == ("muslim", "before", "violent", "2.0") for r in ties
    )
    for text in (
        summary(report),
        (tmp_path / "report.html").read_text(),
        dataset_card(report, {"train": ["data/*"]}),
    ):
        assert all(figure in text for figure in ("10.00", "4.00", "-10.9"))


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
    assert len(rows(tmp_path / "report.csv")) == len(report["groups"])
    assert report["findings"]
    assert "muslim" in summary(report)
    assert decide is None or "| religion | muslim" in dataset_card(report, {})


def test_the_page_does_not_grow_with_the_corpus(report_of, tmp_path, monkeypatch):
    monkeypatch.setitem(POOL_SIZES, "review", 300)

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
