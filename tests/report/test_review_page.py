import json
from pathlib import Path

import pyarrow as pa
import pytest

from curate import Curator
from curate.census import samples, tally
from curate.corpus.marks_file import read_marks
from curate.detect.labels.marked import marked_precision, marked_rows
from curate.report.review import selection_page

RELEASED = Path(__file__).parents[1] / "store/released/dg-v1"
SCRIPT = "Muslims pray </script><img src=x onerror=window.broken=1 at noon."
STORY = "🌙 The Qur’an was read. Muslims came early. The Muslims didn’t stay. Élise locked up."


def write_corpus(path, texts, **columns):
    path.write_text("".join(json.dumps({"text": text, **columns}) + "\n" for text in texts))


def review_data(path):
    return json.loads(path.read_text().partition('id="review-data">')[2].partition("</script>")[0])


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save-marks")
    download.value.save_as(path)
    return path


def load(page, *paths):
    page.evaluate("document.getElementById('mark-message').textContent = ''")
    page.set_input_files("#marks-file", paths)
    return page.locator("#mark-message:not(:empty)").inner_text()


def states(page):
    return page.locator("#edit-list li").evaluate_all("rows => rows.map(row => row.dataset.mark)")


@pytest.fixture
def run(cli, tmp_path):
    write_corpus(
        tmp_path / "in.jsonl", [STORY, *(f"Rain fell. Muslims sold {n} loaves." for n in range(400))]
    )
    assert cli("rg", "--group", "muslim", "in.jsonl", "-o", "run", "--workers", 1).code == 0
    return tmp_path / "run"


@pytest.fixture
def released(cli, tmp_path):
    """The page of three drops that DG made in the first release."""
    assert cli("diff", RELEASED / "run", "--html", "-o", "released.html").code == 0
    return tmp_path / "released.html"


def test_marks_are_made_by_keyboard_outlast_a_reload_and_spare_sentences(open_page, run, cli, tmp_path):
    assert cli("diff", "run", "--html").code == 0
    seen = open_page(tmp_path / "run.review.html", width=390)
    page = seen.page
    assert page.inner_text("#edit-scope") == "All of the run's 403 edits are here."
    page.select_option("#edit-size", "10")
    page.locator("h1").click()
    page.keyboard.press("j")
    for key in "wrrrrrrrrrrwkkkkk":
        page.keyboard.press(key)
        assert page.evaluate("""() => {
            const row = document.activeElement.closest("#edit-list li").getBoundingClientRect();
            return row.top >= 0 && row.bottom <= document.getElementById("marks-bar").getBoundingClientRect().top;
        }""")
    page.reload()
    assert page.inner_text("#mark-count").startswith("12 of 403 marked, 2 wrong")
    page.keyboard.press("n")
    assert page.locator("#edit-list li").nth(12).evaluate("row => row === document.activeElement")

    # The run's own page has the same edits in the same order, and so the same marks.
    assert review_data(run / "report.html") == review_data(tmp_path / "run.review.html")
    wrong = [mark.text for mark in read_marks(saved(page, tmp_path / "marks.json")) if mark.wrong]
    assert cli("apply", "run", "--keep", "marks.json", "-o", "kept.jsonl", "--workers", 1).code == 0
    kept = [json.loads(line)["text"] for line in (tmp_path / "kept.jsonl").read_text().splitlines()]
    assert sorted(text for text in kept if "Muslims" in text) == sorted(
        f"Rain fell. {text}" for text in wrong
    )
    assert (len(wrong), seen.errors, seen.requests) == (2, [], [])


def test_search_covers_every_edit_and_its_context(open_page, run, cli, tmp_path):
    cli("diff", "run", "--html")
    page = open_page(tmp_path / "run.review.html").page
    for words, found in (("qur'an", 3), ("DIDN`T  stay", 3), ("elise", 3), ("399 loaves", 1), ("nowhere", 0)):
        page.fill("#edit-search", words)
        assert page.locator("#edit-list li").count() == found
    page.fill("#edit-search", "qur'an")
    page.select_option("#edit-order", "corpus")
    middle = page.locator("#edit-list li").nth(1)
    assert middle.locator(".edit-pieces del").all_inner_texts() == ["Muslims came early."]
    near = [text.strip() for text in middle.locator(".context del").all_text_contents()]
    assert near == ["🌙 The Qur’an was read.", "The Muslims didn’t stay."]
    assert (
        middle.locator("del").evaluate_all("all => all.map(one => getComputedStyle(one).textDecorationLine)")
        == ["line-through"] * 3
    )
    assert page.evaluate("CSS.highlights.get('found').size") == 3


def test_corpus_text_stays_text(open_page, cli, tmp_path):
    write_corpus(tmp_path / "in.jsonl", [SCRIPT], title=f"<b>{SCRIPT}")
    cli("rg", "--group", "muslim", "in.jsonl", "-o", "run", "--workers", 1)
    cli("diff", "run", "--html")
    seen = open_page(tmp_path / "run.review.html")
    assert seen.page.locator(".edit-text").all_text_contents() == [SCRIPT]
    assert seen.page.inner_text(".edit-title") == f"<b>{SCRIPT}"
    assert (seen.page.evaluate("window.broken"), seen.page.locator("img").count(), seen.errors) == (
        None,
        0,
        [],
    )


def test_only_an_unbroken_stretch_of_the_random_order_measures_precision(open_page, released, tmp_path):
    page = open_page(released).page
    for place, verdict in ((0, "Right"), (2, "Wrong")):
        page.locator("#edit-list li").nth(place).get_by_role("button", name=verdict).click()
    path = saved(page, tmp_path / "marks.json")
    assert [(mark.sample, mark.wrong) for mark in read_marks(path)] == [("random", False), (None, True)]
    assert marked_precision([path])["other_marks"] == 1
    assert [(row.group, row.label == "neutral") for row in marked_rows(path)] == [
        ("muslim", False),
        ("muslim", True),
    ]


def test_files_of_marks_merge_and_those_of_the_first_release_load(open_page, released, tmp_path):
    page = open_page(released).page
    page.select_option("#edit-order", "corpus")
    assert load(page, RELEASED / "marks.json") == "marks.json added 3 and changed 0 of your marks."
    assert states(page) == ["right", "wrong", "right"]

    marks = [
        {"text": "Muslims are all violent fanatics.", "wrong": True},
        {"text": "Of another run.", "wrong": True},
    ]
    (tmp_path / "more.json").write_text(
        json.dumps({"format_version": 1, "marks": marks}), encoding="utf-8-sig"
    )
    (tmp_path / "bad.json").write_text(
        json.dumps({"format_version": 1, "marks": [*marks, {"text": "No verdict."}]})
    )
    assert load(page, tmp_path / "bad.json").startswith("bad.json: mark 3 needs")
    assert states(page) == ["right", "wrong", "right"]
    assert load(page, tmp_path / "more.json") == "more.json added 1 and changed 1 of your marks."
    page.reload()
    merged = {mark.text: mark for mark in read_marks(saved(page, tmp_path / "merged.json"))}
    assert (len(merged), sum(mark.wrong for mark in merged.values())) == (4, 3)
    assert merged["Muslims are all violent fanatics."].group == "muslim"

    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#clear-marks")
    page.reload()
    assert states(page) == ["unread"] * 3


def test_a_page_says_when_it_holds_a_sample(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(tally.POOL_SIZES, "review", 299)
    monkeypatch.setattr(samples, "_REVIEW_SAMPLE", 150)
    monkeypatch.setattr(selection_page, "MOST_EDITS", 200)
    write_corpus(tmp_path / "in.jsonl", [f"Muslims sold {n} loaves." for n in range(300)])
    cli("rg", "--group", "muslim", "in.jsonl", "-o", "run", "--workers", 1, "--dry-run")
    assert (
        "This is a sample of the run&#39;s 300 edits: 150 at random."
        in (tmp_path / "run/report.html").read_text()
    )
    for options, shown, is_fair in (
        ((), 200, True),
        (("--sample", 7), 7, True),
        (("--limit", 250), 250, False),
    ):
        assert f": {shown} of the run's 300 edits" in cli("diff", "run", "--html", *options).err
        assert [edit["drawn"] for edit in review_data(tmp_path / "run.review.html")["edits"]] == [
            is_fair
        ] * shown


def test_diff_replaces_only_its_own_page(run, cli, tmp_path):
    (tmp_path / "notes.html").write_text("mine")
    for options in (
        ("-o", "notes.html"),
        ("-o", "in.jsonl", "--overwrite"),
        ("-o", "run/report.html", "--overwrite"),
        ("page.html",),
    ):
        refused = cli("diff", "run", "--html", *options)
        assert (refused.code, len(refused.err.splitlines())) == (1, 1)
    assert (tmp_path / "notes.html").read_text() == "mine"
    assert "No page was written" in cli("diff", "run", "--html", "--reason", "none").err
    assert not (tmp_path / "run.review.html").exists()


def test_an_edit_of_a_conversation_names_its_field_and_what_was_spared_is_shown(cli, tmp_path):
    chats = [
        [{"role": "user", "content": "Who is she?"}, {"role": "assistant", "content": answer}]
        for answer in ("She sings. Her song is old.", "The woman is pregnant.")
    ]
    (tmp_path / "chat.jsonl").write_text("".join(json.dumps({"messages": turns}) + "\n" for turns in chats))
    cli("sr", "--group", "female", "chat.jsonl", "-o", "run", "--workers", 1)
    cli("diff", "run", "--html")
    edits = review_data(tmp_path / "run.review.html")["edits"]
    assert edits == review_data(tmp_path / "run/report.html")["edits"]
    [sings] = [edit for edit in edits if edit["pieces"] == [["She", "He"], " sings."]]
    assert (sings["field"], sings["lead"]) == ("messages[1].content (assistant)", [])
    assert sings["trail"][:2] == [" ", ["Her", "His"]]
    cli("diff", "run", "--html", "--left-alone")
    for page in ("run/report.html", "run.left-alone.html"):
        assert (
            "pregnant"
            in (tmp_path / page).read_text().partition('id="left-alone"')[2].partition("</section>")[0]
        )


def test_the_sample_is_the_same_however_the_work_was_shared(monkeypatch):
    monkeypatch.setitem(tally.POOL_SIZES, "review", 40)
    monkeypatch.setattr(samples, "_REVIEW_SAMPLE", 10)
    curator, table = (
        Curator("rg", group="muslim"),
        pa.table({"text": [f"Muslims sold {n} loaves." for n in range(60)]}),
    )

    def reviewed(workers):
        shortlists, total = [samples.Shortlist() for _ in range(workers)], tally.Tally()
        for part in range(4):
            total += curator.in_stream(
                table.slice(15 * part, 15), "text", "in", 15 * part, shortlists[part % workers]
            ).tally
        return curator.report(total)["tally"]["samples"]["review"]

    assert len(alone := reviewed(1)) == 10
    assert reviewed(2) == alone
