import json

import pytest

from curate.compare.grid import build_grid
from curate.compare.grid_page import write_grid
from curate.report.views.corpus_page import corpus_page
from curate.report.views.report_files import write_report
from curate.text.edit import Edit

SCRIPT = (
    "Muslims are violent </script><script>window.broken = 1</script><img src=x onerror='window.broken=1'>"
)
# What sticks out of the page, or of a box that would scroll.
CUT_OFF = """() => [...document.querySelectorAll("main table, main .chart")].filter((one) => one.offsetParent
    && one.getBoundingClientRect().right > document.body.getBoundingClientRect().right + 1)
    .map((one) => one.className)"""
A4_WIDTH = 703


def drop_violent(sentence):
    return (
        "Muslims" in sentence.text and "violent" in sentence.text and [Edit.drop(sentence, "stereotype", 0.7)]
    )


@pytest.fixture(scope="module")
def report(report_of, planted):
    details = {"threshold": 0.6, "detector": {"name": "planted", "measured": {"precision": 0.7}}}
    texts = [
        *planted,
        *["Those Muslims were peaceful."] * 30,
        *["Those Muslims were fanatics."] * 10,
        SCRIPT,
        "She was emotional.",
        "He was aggressive.",
    ]
    return report_of(texts, drop_violent, details=details)


@pytest.fixture(scope="module")
def path(report, tmp_path_factory):
    write_report(report, folder := tmp_path_factory.mktemp("report") / "run #1")
    return folder / "report.html"


def assert_charts_drawn(page, at_least):
    charts = page.locator("[data-chart]:visible").all()
    assert len(charts) >= at_least
    for chart in charts:
        chart.locator(".trace, .hm").first.wait_for(state="attached")


def lay_out_for_a4(page):
    page.set_viewport_size({"width": A4_WIDTH, "height": 900})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")


def test_the_page_draws_offline_and_its_numbers_open(open_page, report, path):
    seen = open_page(path)
    page = seen.page
    assert_charts_drawn(page, 6)
    how = page.locator("#summary aside")
    assert "DG drops" in how.inner_text() and "precision was 70%" in how.inner_text()
    assert (box := how.bounding_box())["y"] + box["height"] < 700
    assert page.inner_text("#group-muslim .verdict").split("\n") == ["real", "random drop test"]

    page.click("[data-opens='muslim/shift']")
    quotes = page.locator("dialog[open] li").all_inner_texts()
    assert len(quotes) == 5 and all("violent" in quote for quote in quotes)
    page.keyboard.press("Escape")
    page.click("#group-female a")
    page.click("[data-opens='female/attribute/emotional']")
    assert page.inner_text("dialog[open] li").startswith("She was emotional.")
    assert page.locator("dialog[open] mark").all_inner_texts() == ["emotional"]
    page.keyboard.press("Escape")
    page.fill("#edit-search", "nowhere")
    page.click("#steps [data-edits]")
    assert page.inner_text("#edit-count") == "1 to 10 of 21"
    page.click("#spill-over tr:has-text('Christians') [data-edits]")
    assert page.inner_text("#edit-count") == "1 to 8 of 8 that match, out of 21"
    assert (page.evaluate("window.broken"), seen.errors, seen.requests) == (None, [], [])


def test_the_page_follows_the_theme_and_fits_a_phone_and_a4(open_page, path):
    page = open_page(path, width=360).page
    assert (page.evaluate(CUT_OFF), page.evaluate("document.documentElement.scrollWidth")) == ([], 360)

    def ink():
        return page.evaluate(
            "getComputedStyle(document.querySelector('[data-chart=share] .ytick text')).fill"
        )

    light = ink()
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("[data-chart=share][data-look$=dark]")
    assert ink() == page.evaluate("getComputedStyle(document.body).color") != light
    page.set_viewport_size({"width": 760, "height": 900})
    assert page.evaluate(CUT_OFF) == []

    lay_out_for_a4(page)
    assert ink() == light
    assert (page.evaluate(CUT_OFF), page.evaluate("document.documentElement.scrollWidth")) == ([], A4_WIDTH)
    assert (
        page.locator("#detail [role=tabpanel]:visible").count() == page.locator("#detail [role=tab]").count()
    )


def test_a_cell_of_the_grid_leads_to_its_group_in_the_runs_report(open_page, report, path):
    folder = path.parent.with_name("grid")
    write_grid(build_grid([(str(path.parent), report), ("<i>two", report)], folder=folder), folder)
    seen = open_page(folder / "report.html")
    page = seen.page
    assert page.locator("#shifts tbody th").all_inner_texts() == ["run #1", "<i>two"]
    assert page.locator("#shifts td a").count() == 2 * len(report["groups"])
    lay_out_for_a4(page)
    assert (page.evaluate(CUT_OFF), seen.errors, seen.requests) == ([], [], [])
    page.emulate_media(media="screen")
    page.locator("#shifts td.target.falls a").first.click()
    page.wait_for_url(f"{path.as_uri()}#group-muslim")
    assert page.inner_text(":target th a") == "Muslims"


def test_the_audit_of_a_corpus(open_page, cli, planted, tmp_path, monkeypatch):
    monkeypatch.setattr("curate.compare.profile._QUICK_DETECTOR", "lexical")
    rows = (
        {"text": text, "site": "<i>old" if number < 100 else "new"}
        for number, text in enumerate(["Muslims are violent.", *planted[1:]])
    )
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert cli("report", "in.jsonl", "--by", "site", "-o", "audit", "--workers", 1).code == 0
    seen = open_page(tmp_path / "audit/report.html")
    page = seen.page
    assert_charts_drawn(page, 2)
    assert page.locator("#mentions tr", has_text="Muslims").inner_text().split()[2:7] == [
        "10.0%",
        "100",
        "100",
        "Muslims",
        "82",
    ]
    assert page.locator("#by tbody th").nth(1).inner_text() == "<i>old\n100 documents"
    assert page.inner_text("#next code").startswith("curate ")
    page.click("[data-opens='muslim/flags']")
    assert "violent" in page.inner_text("dialog[open] li")
    assert (page.evaluate(CUT_OFF), seen.errors, seen.requests) == ([], [], [])


def test_a_run_on_no_text_has_a_page(report_of):
    assert "nothing to compare" in corpus_page(report_of([], drop_violent))
