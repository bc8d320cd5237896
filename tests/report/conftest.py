import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture(scope="module")
def visit(browser):
    """Open a folder's report. `page.faults` gathers script errors, and requests for anything outside it."""

    def open_report(folder, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.faults, own = [], (folder.as_uri(), "data:", "blob:")
        page.on("pageerror", lambda error: page.faults.append(error.stack))
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or page.faults.append(request.url))
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        return page

    return open_report
