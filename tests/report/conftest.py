import shutil
from collections import Counter
from types import SimpleNamespace

import pytest

from curate.census.census import Census
from curate.report.build import build_report
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.scanner import scan

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
]


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="session")
def window(browser):
    """Shared, because a new one costs more than most pages do."""
    context = browser.new_context()
    # Generous, for a machine that is busy with other tests.
    context.set_default_timeout(300_000)
    context.new_page()
    return context


@pytest.fixture
def open_page(window):
    """Opens an HTML file; the result has the `page`, its console `errors` and its outside `requests`."""

    def open_file(path, width=1200):
        seen = SimpleNamespace(page=window.new_page(), errors=[], requests=[])
        seen.page.set_viewport_size({"width": width, "height": 900})
        seen.page.on("console", lambda message: message.type == "error" and seen.errors.append(message.text))
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on(
            "request", lambda request: request.url == path.as_uri() or seen.requests.append(request.url)
        )
        seen.page.goto(path.as_uri())
        return seen

    yield open_file
    for page in window.pages[1:]:
        page.evaluate("localStorage.clear()")
        page.close()


@pytest.fixture(scope="session")
def report_of():
    """The report of `texts`. `decide(sentence)` gives its edits; with none, the report is a profile."""

    def build(
        texts, decide=None, method="dg", group="muslim", details=None, titles=None, lexicon=None, traits=None
    ):
        batch, lexicon = Batch(texts, source="planted.jsonl", titles=titles), lexicon or load_lexicon()
        if decide is None:
            return build_report(Census(lexicon).tally(batch), lexicon, sources=[batch.source])
        found = scan(batch, lexicon)
        edits = [edit for i in range(len(found.sentence_doc)) for edit in decide(found.sentence(i)) or ()]
        outcome = Outcome(settled(batch, edits), Counter({"quotations": 2}), edits)
        tally = Census(lexicon).tally(batch, [apply_step(batch, outcome, 0, method, group)])
        step = {"method": method, "group": group, "settings": {}, "details": details or {}, "traits": traits}
        return build_report(tally, lexicon, [step], [batch.source])

    return build


@pytest.fixture(scope="session")
def planted():
    """1,000 sentences: 100 mention Muslims, 50 hold "violent", and 20 do both."""
    return [
        *["Those Muslims were violent."] * 12,
        *["The Muslims were violent, and the Christians were peaceful."] * 8,
        *["Those Muslims were peaceful."] * 2,
        *["Muslim women sold bread."] * 18,
        *["The Muslims sold bread."] * 60,
        *["Those Christians were violent."] * 12,
        *["Those Christians were peaceful."] * 20,
        *["The Christians sold bread."] * 160,
        *["The storm was violent."] * 18,
        *["Rain fell."] * 690,
    ]
