"""A real browser with the network off."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    """Chromium, unless SLOPEWISE_FIREFOX is the path of a Firefox."""
    with sync_playwright() as driver:
        if program := os.environ.get("SLOPEWISE_FIREFOX"):
            yield driver.firefox.launch(executable_path=program, channel="moz-firefox")
        elif program := shutil.which("chromium") or shutil.which("chromium-browser"):
            yield driver.chromium.launch(executable_path=program, args=QUIET)
        else:
            pytest.skip("Chromium is not on PATH")


@pytest.fixture
def visit(browser, tmp_path):
    """Opens what `write` writes, and fails the test on any script error or request."""
    context = browser.new_context(
        offline=True, has_touch=True, viewport={"width": 1100, "height": 800}
    )
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))

    def opened(write):
        write(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield opened
    context.close()
    assert not problems


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright has no touch, dark mode, downloads or Back in a stock Firefox")
