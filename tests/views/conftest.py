"""A real browser with the network off."""

import pytest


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
