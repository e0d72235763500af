"""The explorer in a real browser."""

import numpy as np
import pytest
from helpers import estimates

import slopewise


def numbers(page):
    return [page.inner_text(f"#{name}") for name in ("slope", "r-squared")]


def centre(page, place):
    box = page.locator(".point").nth(place).bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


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
