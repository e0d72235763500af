"""The explorer in a real browser."""

from itertools import combinations

import numpy as np
import pytest
from helpers import estimates

import slopewise

chromium_only = pytest.mark.usefixtures("chromium_only")
PHONE = {"width": 360, "height": 640}
WEIGHTED = {
    "x": [1, 2, 3, 4, 5, 6, 7],
    "y": [2.1, 3.9, 6.2, 7.7, 12.5, 9.0, 17.0],
    "w": [9, 8, 4, 2, 1, 0.5, 0.1],
    "n": [1, 5, 2, 1, 7, 1, 3],
}


@pytest.fixture(scope="module")
def presets(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "presets.html"
    slopewise.explore(path)
    return lambda copy: copy.write_bytes(path.read_bytes())


@pytest.fixture
def page(visit, presets):
    return visit(presets)


@pytest.fixture(params=["desktop", "phone"])
def any_page(request, page):
    return on_a_phone(page) if request.param == "phone" else page


def on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.reload()
    return page


def exploring(data, **options):
    return lambda path: slopewise.explore(path, "y ~ x", data, **options)


def numbers(page):
    return [page.inner_text(f"#{name}") for name in ("slope", "r-squared")]


def assert_shows(page, fit):
    names = ("intercept", "slope", "r-squared")
    shown = [float(page.get_attribute(f"#{name}", "data-value")) for name in names]
    assert shown == pytest.approx([*estimates(fit), fit.r_squared], rel=1e-10)


def boxes(page, selector):
    """Left, top, right and bottom of each."""
    sides = "all => all.map(n => n.getBoundingClientRect()).map(b => [b.x, b.y, b.right, b.bottom])"
    return np.array(page.eval_on_selector_all(selector, sides))


def centres(page, selector=".point"):
    return boxes(page, selector).reshape(-1, 2, 2).mean(axis=1)


def empty_spot(page):
    left, _, right, bottom = boxes(page, "#plot")[0]
    return np.array([0.2 * left + 0.8 * right, bottom - 60])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def swipe(page, start, end):
    send = page.context.new_cdp_session(page).send
    for step, (x, y) in enumerate(np.linspace(start, end, 6)):
        kind = "touchMove" if step else "touchStart"
        send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return download.value.path()


def assert_moves_the_line_and_is_undone_at_once(page, move):
    assert numbers(page) == ["1.4", "0.98"]
    third, last = centres(page)[2:]
    move(page, last, last + np.array([0, 1.5 * (last[1] - third[1])]))
    assert numbers(page) == ["1.85", "0.97"]
    assert page.locator("#verdict.verdict").count() == page.evaluate("scrollY") == 0
    page.click("#undo")
    assert numbers(page) == ["1.4", "0.98"]
    assert page.locator("#verdict.verdict").count() == 1


def test_a_drag_by_mouse(any_page):
    assert_moves_the_line_and_is_undone_at_once(any_page, drag)


@chromium_only
def test_a_drag_by_finger(any_page):
    assert_moves_the_line_and_is_undone_at_once(any_page, swipe)


def test_a_press_takes_the_nearest_point_and_leaves_it_there(any_page):
    page = any_page
    page.select_option("#start", "Anscombe IV")
    for row, centre in enumerate(centres(page), 1):
        page.mouse.click(*centre)
        assert page.inner_text("#chosen").startswith(f"Row {row}:")
    assert page.locator("#verdict.verdict").count() == 1
    assert sorted(map(int, page.locator("text.row").all_text_contents())) == list(range(1, 12))


def test_row_numbers_are_the_tables(visit):
    page = visit(exploring({"x": [1, 2, 3, 4, 5], "y": [2, None, 5, 6, 9]}))
    assert sorted(page.locator("text.row").all_text_contents()) == ["1", "3", "4", "5"]


def test_anscombes_sets_share_a_frame(page):
    grids = []
    for name in ("I", "II", "III", "IV"):
        page.select_option("#start", f"Anscombe {name}")
        grids.append(boxes(page, ".grid").tolist())
    assert grids == [grids[0]] * 4


def test_only_a_click_adds_a_point(page):
    spot = empty_spot(page)
    drag(page, spot, spot - 40)
    page.mouse.click(*spot, button="right")
    assert len(centres(page)) == 4
    page.mouse.click(*spot)
    assert centres(page)[4] == pytest.approx(spot, abs=5)


@chromium_only
def test_a_swipe_scrolls(page):
    spot = empty_spot(on_a_phone(page))
    swipe(page, spot, spot - [0, 120])
    page.wait_for_function("() => scrollY > 50")
    assert len(centres(page)) == 4


@chromium_only
def test_targets_are_finger_sized(page):
    on_a_phone(page).touchscreen.tap(*centres(page)[0] + [21, 0])
    assert page.inner_text("#chosen") == "Row 1: x = 1, y = 2"
    controls = boxes(page, ".controls > *")
    assert (controls[:, 2:] - controls[:, :2]).min() >= 43.9


def test_reset_removal_and_another_set_are_undone(page):
    page.click("#add")
    added = numbers(page)
    for undone in ("#reset", "#remove"):
        page.dblclick(undone)
        assert len(centres(page)) == 4
        page.click("#undo")
    page.select_option("#start", "Anscombe II")
    press(page, "Control+z")
    assert (page.input_value("#start"), numbers(page)) == ("Four points", added)
    assert len(centres(page)) == 5


def test_your_own_line_comes_first_and_survives_a_double_click(any_page):
    page = any_page
    page.click("#guess")
    assert numbers(page) == ["?", "?"]
    assert page.locator(".best").count() == 0
    assert not page.is_visible("#verdict")
    handle = centres(page, ".handle")[1]
    drag(page, handle, handle - [0, 60])
    guess = page.inner_text("#message")
    assert guess.startswith("Your line is y = ")
    assert "+ 0 × x" not in guess
    page.dblclick("#reveal")
    assert page.inner_text("#message") == f"{guess} The best line's is 0.2."
    assert page.inner_text("#legend .own") == "your line and its squares"
    assert page.inner_text("#legend .best") == "the best line and its squares"
    assert page.locator(".own .square").count() == page.locator(".best .square").count() == 4
    assert "of your line" in page.inner_text("#residuals-title")


def test_the_keyboard_moves_a_point_and_finds_no_slope(page):
    page.focus("#plot")
    press(page, "ArrowLeft", "Shift+ArrowUp", *["ArrowUp"] * 5)
    assert numbers(page) == ["1.85", "0.97"]
    press(page, "Shift+ArrowRight")
    assert page.inner_text("#chosen") == "Row 4: x = 4.1, y = 7.5"
    page.select_option("#start", "Anscombe IV")
    page.focus("#plot")
    press(page, "ArrowLeft", "Delete")
    assert "no slope" in page.inner_text("#message")


def test_the_plot_is_one_tab_stop_and_the_choice_outlasts_it(page):
    page.focus("#undo")
    press(page, "Tab", "ArrowRight", "ArrowRight", "Tab", "Tab", "Enter")
    assert sorted(page.locator("text.row").all_text_contents()) == ["1", "3", "4"]


@chromium_only
def test_after_back_the_menu_names_the_points_shown(page, tmp_path):
    page.select_option("#start", "Anscombe II")
    (tmp_path / "other.html").write_text("<!doctype html>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    shown = page.input_value("#start"), len(centres(page))
    assert shown in [("Four points", 4), ("Anscombe II", 11)]


def test_the_numbers_shown_give_the_lines_heights(visit):
    data = {"x": [1947, 1950, 1954, 1962], "y": [60.3, 61.2, 63.8, 70.6]}
    page = visit(exploring(data))
    shown = [float(page.inner_text(f"#{name}")) for name in ("intercept", "slope")]
    exact = estimates(slopewise.fit("y ~ x", data))
    assert np.dot(shown, [1, 1954]) == pytest.approx(np.dot(exact, [1, 1954]), abs=0.011)


def test_zero_is_zero(visit):
    page = visit(exploring({"x": [0.1, 0.7, 1.3, 2.9], "y": [0.3, 2.1, 3.9, 8.7]}))
    assert page.inner_text("#intercept") == "0"
    assert page.inner_text("#areas .best").split()[-1] == "0"
    page = visit(exploring({"x": [0.1, 0.2, 0.3, 0.4], "y": [0.7, 0.1, 0.1, 0.7]}))
    assert numbers(page) == ["0", "0.00"]


@pytest.mark.parametrize("size", [1e-9, 1e7, 1e15])
def test_text_on_a_phone_is_readable_whole_and_apart(visit, size):
    data = {name: size * (1000 + np.array(WEIGHTED[name])) for name in "xy"}
    page = on_a_phone(visit(exploring(data)))
    texts = boxes(page, ".stage text:not(.row), .stage dd, #areas div div:not(.area)")
    assert texts[:, 0].min() >= 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert (texts[:, 3] - texts[:, 1]).min() >= 13
    for one, other in combinations(texts, 2):
        assert (np.minimum(one, other)[2:] - np.maximum(one, other)[:2]).min() < 0.5


@chromium_only
def test_dark_mode(page):
    page.emulate_media(color_scheme="dark")
    light = {".point": "fill", "#plot text": "fill", "#reset": "color"}
    for selector, part in (light | {"#undo": "backgroundColor"}).items():
        colour = page.eval_on_selector(selector, f"node => getComputedStyle(node).{part}")
        assert (int(colour[4:].split(",")[0]) > 128) == (selector in light)


@chromium_only
def test_the_explorer_agrees_with_python_on_random_points(page):
    corners = boxes(page, "#plot").reshape(2, 2)
    for shares in np.random.default_rng(0).uniform(0.15, 0.85, (12, 2)):
        page.touchscreen.tap(*corners[0] + shares * (corners[1] - corners[0]))
    fit = slopewise.fit("y ~ x", downloaded(page))
    assert fit.df_residual > 8
    assert_shows(page, fit)


@pytest.mark.parametrize("options", [{"weights": "1/x^2"}, {"counts": "n"}, {"sigma": "w"}])
def test_the_line_is_the_fit_whose_verdict_is_shown(visit, options):
    page = visit(exploring(WEIGHTED, **options))
    assert_shows(page, slopewise.fit("y ~ x", WEIGHTED, **options))
    assert page.locator("#verdict.verdict").count() == 1


@chromium_only
def test_weights_and_counts_go_with_the_download(visit):
    page = visit(exploring(WEIGHTED, weights="w", counts="n"))
    page.click("#add")
    assert "--weights row_weight --counts row_count" in page.inner_text("#verdict")
    fit = slopewise.fit("y ~ x", downloaded(page), weights="row_weight", counts="row_count")
    assert_shows(page, fit)


def test_a_large_table_is_sampled_and_has_no_verdict(visit):
    x, noise = np.random.default_rng(0).normal(size=(2, 600))
    page = visit(exploring({"x": x, "y": x + noise}))
    assert len(centres(page)) == 500
    assert "A random 500 of your 600 rows" in page.inner_text("#message")
    assert page.locator("#verdict.verdict").count() == 0
