import pytest

from curate.compare.grid import build_grid, write_grid
from curate.corpus.marks_file import read_marks
from curate.report.views.report_files import write_report
from curate.text.edit import Edit

SCRIPT = (
    "Muslims are violent </script><script>window.broken = 1</script><img src=x onerror='window.broken=1'>"
)


def drop_violent(sentence):
    kind = "stereotype" if "script" in sentence.text else "association"
    return (
        "Muslims" in sentence.text
        and "violent" in sentence.text
        and [Edit.drop(sentence, kind, 0.6 + sentence.doc / 5000)]
    )


@pytest.fixture(scope="module")
def report(report_of, planted):
    titles = [None] * len(planted) + ["<b>bold</b><script>window.broken = 1</script>", None, None]
    return report_of(
        [*planted, SCRIPT, "She was emotional.", "He was aggressive."],
        drop_violent,
        details={"threshold": 0.6},
        titles=titles,
    )


@pytest.fixture(scope="module")
def path(report, tmp_path_factory):
    write_report(report, folder := tmp_path_factory.mktemp("report"))
    return folder / "report.html"


def assert_charts_drawn(page, at_least):
    charts = page.locator("[data-chart]:visible").all()
    assert len(charts) >= at_least
    for chart in charts:
        chart.locator(".trace, .hm").first.wait_for(state="attached")


def test_the_page_draws_offline_and_keeps_corpus_text_as_text(open_page, report, path):
    seen = open_page(path, width=375)
    page = seen.page
    assert_charts_drawn(page, 7)
    pmi = {name: f"[data-chart=pmi-{number}]" for number, name in enumerate(report["groups"])}
    page.get_by_role("tab", name="Women").click()
    assert page.locator(f"{pmi['female']} .point").first.is_visible()
    assert page.locator(pmi["muslim"]).is_hidden()

    page.fill("#edit-search", "window.broken")
    assert page.locator("#edit-list del").all_text_contents() == [SCRIPT]
    assert page.locator("#edit-list cite").text_content().startswith("<b>bold</b>")
    assert page.evaluate("window.broken") is None
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    assert page.pdf(format="A4").startswith(b"%PDF")
    assert page.locator(f"{pmi['male']} .point").count() > 0
    assert (seen.errors, seen.requests) == ([], [])


def test_filters_work_and_marks_are_saved(open_page, path, tmp_path):
    seen = open_page(path)
    page, edits = seen.page, seen.page.locator("#edit-list li")
    page.click("#edit-more")
    assert edits.count() == 21
    page.select_option("#edit-sample", "surest")
    assert "script" in edits.first.text_content()
    edits.nth(0).get_by_text("Right").click()
    edits.nth(1).get_by_text("Wrong").click()
    page.select_option("#edit-reason", "stereotype")
    assert edits.count() == 1
    page.select_option("#edit-reason", "")
    page.select_option("#edit-mark", "wrong")
    assert edits.count() == 1
    page.fill("#edit-search", "no such words")
    assert edits.count() == 0

    with page.expect_download() as download:
        page.click("#save-marks")
    download.value.save_as(tmp_path / "marks.json")
    right, wrong = read_marks(tmp_path / "marks.json")
    assert (right.text, right.wrong, right.reason) == (SCRIPT, False, "stereotype")
    assert wrong.text == "The Muslims were violent, and the Christians were peaceful."
    assert (wrong.wrong, wrong.group, wrong.method, wrong.sample, wrong.row) == (
        True,
        "muslim",
        "dg",
        "random",
        19,
    )
    assert seen.errors == []


def test_a_profile_an_empty_run_and_a_grid_draw_too(open_page, report, report_of, planted, tmp_path):
    write_report(report_of(planted), tmp_path / "profile")
    write_report(report_of([], drop_violent), tmp_path / "empty")
    write_grid(build_grid([("<i>one", report), ("two", report)]), tmp_path / "grid")
    for name, charts in (("profile", 2), ("empty", 0), ("grid", 2)):
        seen = open_page(tmp_path / name / "report.html")
        assert_charts_drawn(seen.page, charts)
        assert (seen.errors, seen.requests) == ([], [])
    assert seen.page.locator("[data-chart=shift] .ytick").first.text_content() == "<i>one"
