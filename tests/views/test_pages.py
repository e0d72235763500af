"""Figures, and pages in a real browser with the network off."""

import shutil

import numpy as np
import pytest
from helpers import EXAMPLES, estimates, mixed_table
from playwright.sync_api import sync_playwright

import slopewise
from slopewise.teaching.datasets import ANSCOMBE

MARKUP = "</script><img src=x onerror=window.hit=1>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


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


def numbers(page):
    return [page.inner_text(f"#{name}") for name in ("slope", "r-squared")]


def centre(page, place):
    box = page.locator(".point").nth(place).bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


@pytest.mark.parametrize("rows", [400, 200_000])
def test_a_report_stays_small_and_fits_a_phone(rows, visit, tmp_path):
    data = mixed_table(rows=rows, levels=30) | {"name": [f"<&{n}>" * 9 for n in range(rows)]}
    data["y"] = data["y"] + data["x"] ** 2 + 500 * (np.arange(rows) < rows // 50)
    page = visit(slopewise.fit("y ~ x + z + w + g + h", data).report)
    assert (tmp_path / "page.html").stat().st_size < 3e6
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_row_is_named_and_marked_in_every_panel(visit):
    page = visit(slopewise.fit("y ~ x", ANSCOMBE["III"]).report)
    dots = page.locator('path[aria-label="row 3"]')
    dots.first.hover()
    assert page.inner_text("#tip") == "row 3"
    dots.first.click()
    assert page.locator("path.marked").count() == dots.count() >= 5


@pytest.mark.parametrize("kind", ["fit", "groups", "compare", "calibrate", "explore", "lesson"])
def test_markup_stays_text(kind, visit):
    base = mixed_table(rows=30)
    base["y"][3] += 40
    data = {"y": base["y"], MARKUP: base["x"], "g": [MARKUP + g for g in base["h"]]}
    data["name"] = [f"{MARKUP}{n}" for n in range(30)]
    formula, units = f"y ~ `{MARKUP}`", {"units": {"y": MARKUP}}
    pages = {
        "fit": lambda path: slopewise.fit(formula + " + g", data, **units).report(path),
        "groups": lambda path: slopewise.fit(formula, data, by="g", **units).report(path),
        "compare": lambda path: slopewise.compare([formula, "y ~ g"], data, **units).report(path),
        "calibrate": lambda path: (
            slopewise.fit(formula, data, **units).calibrate({MARKUP: 30}).report(path)
        ),
        "explore": lambda path: slopewise.explore(path, formula, data, **units),
        "lesson": lambda path: slopewise.lesson(path, formula + " + g", data, **units),
    }
    page = visit(pages[kind])
    assert page.locator("img").count() == 0
    assert "<img src=x" in page.inner_text("main")


def test_a_real_drag(visit):
    page = visit(slopewise.explore)
    assert numbers(page) == ["1.4", "0.98"]
    assert page.locator("#verdict.verdict").count() == 1
    third, last = centre(page, 2), centre(page, 3)
    page.mouse.move(*last)
    page.mouse.down()
    page.mouse.move(last[0], last[1] + 1.5 * (last[1] - third[1]), steps=4)
    page.mouse.up()
    assert numbers(page) == ["1.85", "0.97"]
    assert page.locator("#verdict.verdict").count() == 0
    page.click("#reset")
    assert numbers(page) == ["1.4", "0.98"]


def test_the_keyboard_and_no_slope(visit):
    page = visit(slopewise.explore)
    page.locator(".point").nth(3).focus()
    for key in ["Shift+ArrowUp", *["ArrowUp"] * 5]:
        page.keyboard.press(key)
    assert numbers(page) == ["1.85", "0.97"]
    page.select_option("#start", "Anscombe IV")
    page.locator(".point").nth(7).focus()
    page.keyboard.press("Delete")
    assert "no slope" in page.inner_text("#message")


def test_the_explorer_agrees_with_python_on_random_points(visit):
    page = visit(slopewise.explore)
    box = page.locator("#plot").bounding_box()
    for across, up in np.random.default_rng(0).uniform(0.15, 0.85, (12, 2)):
        page.touchscreen.tap(box["x"] + across * box["width"], box["y"] + up * box["height"])
    with page.expect_download() as download:
        page.click("#download")
    fit = slopewise.fit("y ~ x", download.value.path())
    assert fit.df_residual > 10
    shown = [
        float(page.get_attribute(f"#{n}", "data-value"))
        for n in ("intercept", "slope", "r-squared")
    ]
    assert shown == pytest.approx([*estimates(fit), fit.r_squared], rel=1e-10)


def test_your_own_line_comes_before_the_best_one(visit):
    page = visit(slopewise.explore)
    page.click("#guess")
    assert numbers(page) == ["?", "?"]
    assert "loss" in page.inner_text("#message")
    page.click("#reveal")
    assert "The best line's is 0.2." in page.inner_text("#message")


def test_the_lesson(visit):
    page = visit(slopewise.lesson)
    text = page.inner_text("main")
    for number in (
        "0.15 points per min",
        "10 = 9.8 + 0.2",
        "0.50 = 2.0 + 5.0 × (-0.3)",
        "becomes 2.6",
    ):
        assert number in text
    assert "-1.6" not in text
    page.get_by_text("someone always guesses").click()
    assert "-1.6" in page.inner_text("main")
    page = visit(
        lambda path: slopewise.lesson(path, "volume ~ diameter + height", EXAMPLES / "trees.csv")
    )
    assert "Predict volume where diameter is" in page.inner_text("main")
    assert "hours" not in page.inner_text("main")
