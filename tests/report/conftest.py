import shutil
from types import SimpleNamespace

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Opens an HTML file; the result has the `page`, its console `errors` and its outside `requests`."""
    context = browser.new_context()

    def open_file(path, width=1200):
        seen = SimpleNamespace(page=context.new_page(), errors=[], requests=[])
        seen.page.set_viewport_size({"width": width, "height": 900})
        seen.page.on("console", lambda message: message.type == "error" and seen.errors.append(message.text))
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on(
            "request", lambda request: request.url == path.as_uri() or seen.requests.append(request.url)
        )
        seen.page.goto(path.as_uri(), timeout=120_000)
        return seen

    yield open_file
    context.close()
