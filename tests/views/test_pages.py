"""Reports in a real browser."""

import numpy as np
import pytest
from helpers import mixed_table

import slopewise
from slopewise.teaching.datasets import ANSCOMBE

MARKUP = "</script><img src=x onerror=window.hit=1>"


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
