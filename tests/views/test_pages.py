"""Reports in a real browser."""

import re

import numpy as np
import pytest
from helpers import mixed_table
from playwright.sync_api import expect

import slopewise
from slopewise.teaching.datasets import ANSCOMBE
from slopewise.views import report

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


PHONE = {"width": 360, "height": 700}
AMOUNT = "concentration_of_free_testosterone"
SAMPLES = [f"2027-01-02_Plasma_patient_{n}_after_the_second_dose" for n in range(3)]
FEATURES = [f"dissolved_oxygen_at_the_{n}th_sampling_depth" for n in range(4, 11)]
SITES = [f"Northern reach of the river, at station {n}" for n in range(3)]


def survey():
    rng = np.random.default_rng(1)
    data = {name: rng.normal(size=90) for name in FEATURES}
    return data | {"y": sum(data.values()) + rng.normal(size=90) / 9, "site": SITES * 30}


def calibration():
    x = np.arange(1.0, 9)
    data = {AMOUNT: x, "y": 2 * x + np.cos(9 * x) / 20}
    fit = slopewise.fit(f"y ~ {AMOUNT}", data, units={AMOUNT: "ng/mL"})
    return fit.calibrate(dict(zip(SAMPLES, [5, 7, 9], strict=True)))


def long_named(kind):
    """A result, and the names that its tables must hold whole."""
    formulas = ["y ~ " + " + ".join(FEATURES[:n]) for n in range(1, 8)]
    return {
        "fit": lambda: (slopewise.fit(formulas[1] + " + site", survey(), means="site"), SITES),
        "groups": lambda: (slopewise.fit(formulas[-1], survey(), by="site"), SITES + FEATURES),
        "compare": lambda: (slopewise.compare(formulas, survey()), FEATURES),
        "calibrate": lambda: (calibration(), [*SAMPLES, f"{AMOUNT} (ng/mL)"]),
    }[kind]()


def overflow(page):
    """How far the widest table reaches past the edge of the text."""
    return page.evaluate(
        "Math.max(...[...document.querySelectorAll('.scroll')]"
        ".map((box) => box.scrollWidth - box.clientWidth))"
    )


@pytest.mark.parametrize("kind", ["fit", "groups", "compare", "calibrate"])
def test_tables_hold_whole_names_and_fit_a_phone_and_paper(kind, visit):
    result, names = long_named(kind)
    page = visit(result.report)
    assert set(names) <= set(page.locator("th, td").all_text_contents())
    assert "…" not in "".join(page.locator("h1, h2, p, li, table").all_text_contents())
    if kind == "compare":
        assert page.locator("h2:has-text('Model 7, the one chosen') ~ .figures").count() == 1
    for media, width in [("screen", 360), ("screen", 760), ("print", 680)]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 700})
        assert overflow(page) == 0


def test_the_terminal_cuts_names_and_keeps_them_distinct():
    lines = [line for line in str(calibration()).splitlines() if "…" in line and "2027" in line]
    assert len({line.split()[0] for line in lines}) == 3


def test_a_notebook_cuts_no_name():
    text = slopewise.fit("y ~ " + " + ".join(FEATURES) + " + site", survey())._repr_html_()
    assert "…" not in re.sub("<svg.*?</svg>", "", text, flags=re.DOTALL)


def with_outliers(rows, every):
    rng = np.random.default_rng(2)
    x = rng.normal(size=rows)
    y = x + rng.normal(size=rows) + 60 * (np.arange(1, rows + 1) % every == 0)
    return slopewise.fit("y ~ x", {"x": x, "y": y})


def test_every_flagged_row_is_listed_or_counted(visit, monkeypatch):
    fit = with_outliers(5000, 50)
    listed = visit(fit.report).inner_text(".rows")
    assert re.findall(r"\d+", listed) == ["100", *map(str, range(50, 5001, 50))]
    monkeypatch.setattr(report, "MOST_FLAGGED", 30)
    assert "1450, 1500. There are 70 more" in report.flagged_rows(fit, fit.findings[0])


def test_figures_past_the_limit_are_named(visit, monkeypatch):
    fit = slopewise.fit("y ~ x", ANSCOMBE["III"])
    last = report.illustrated(fit)["gallery"][-1].title
    monkeypatch.setattr(report, "MOST_FIGURES", 2)
    page = visit(fit.report)
    assert page.locator("figure").count() == 2
    assert last in page.inner_text("p:has-text('Not drawn')")


def test_the_one_refit_follows_the_verdict_with_what_it_changes(visit):
    page = visit(slopewise.fit("y ~ x", ANSCOMBE["III"]).report)
    assert page.locator("h2").all_inner_texts()[:2] == ["The refit", "What the fit says"]
    assert page.locator("tbody tr").nth(1).inner_text().split() == ["x", "0.50", "0.35"]
    assert page.locator("pre:has-text('without')").count() == 1


@pytest.mark.usefixtures("chromium_only")
def test_a_tapped_name_is_whole_and_leaves_with_a_scroll(visit):
    names = [f"{SITES[0]}, on the left bank, by marker {n}" for n in "abcdefghijk"]
    page = visit(slopewise.fit("y ~ x", {**ANSCOMBE["III"], "name": names}).report)
    page.set_viewport_size(PHONE)
    dot = page.locator('path[aria-label^="row 3"]').first
    dot.evaluate("(dot) => dot.scrollIntoView({block: 'center'})")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    dot.tap()
    tip = page.locator("#tip")
    box = tip.bounding_box()
    assert tip.inner_text() == f"row 3: {names[2]}"
    assert 0 <= box["x"] <= PHONE["width"] - box["width"]
    page.evaluate("scrollBy(0, 200)")
    tip.wait_for(state="hidden")
    expect(page.locator("figure text").first).to_have_css("pointer-events", "none")


@pytest.mark.usefixtures("chromium_only")
def test_the_page_follows_dark_mode_and_prints_light(visit):
    page = visit(slopewise.fit("y ~ x", ANSCOMBE["I"]).report)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 27, 33)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_groups_past_a_limit_are_counted(visit, monkeypatch):
    monkeypatch.setattr(report, "MOST_SECTIONS", 2)
    monkeypatch.setattr(report, "MOST_ROWS", 2)
    grouped, _ = long_named("groups")
    text = visit(grouped.report).inner_text("main")
    assert "the first 2 of 7 slopes" in text
    assert "the first 2 of 3 groups" in text
    assert "and 5 more slopes" in str(grouped)
