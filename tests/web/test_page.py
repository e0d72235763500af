"""The local page in a real browser."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from helpers import EXAMPLES
from playwright.sync_api import expect

import slopewise
from slopewise.teaching.datasets import ANSCOMBE

expect.set_options(timeout=30_000)
MARKUP = "</script><img src=x onerror=window.hit=1>"
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def tab(browser):
    """Opens a server's page, and fails the test on a script error or a request to anyone else."""
    context, problems = browser.new_context(viewport={"width": 1100, "height": 900}), []

    def opened(server):
        page, ours = context.new_page(), (f"http://127.0.0.1:{server.port}/", "blob:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url.startswith(ours) or problems.append(sent.url))
        page.goto(server.address)
        return page

    yield opened
    context.close()
    assert not problems


def enter(page, selector, text):
    page.fill(selector, text)
    page.locator(selector).blur()


def button(page, column, name):
    return page.get_by_role("group", name=column, exact=True).get_by_role("button", name=name)


def expect_formula(page, text):
    expect(page.locator("#result h1")).to_have_text(text)
    expect(page.locator("#formula")).to_have_value(text)


def test_clicks_and_the_formula_follow_each_other_and_the_refit_has_a_way_back(tab, server):
    page = tab(server)
    page.set_input_files("#file", EXAMPLES / "trees.csv")
    button(page, "volume", "Target").click()
    button(page, "diameter", "Feature").click()
    expect_formula(page, "volume ~ diameter")
    verdict = slopewise.fit("volume ~ diameter", EXAMPLES / "trees.csv").verdict
    expect(page.locator("#result .verdict")).to_contain_text(verdict.sentence)
    page.click("#refit")
    expect_formula(page, "log(volume) ~ log(diameter)")
    expect(page.locator("#pair figure")).to_have_count(2)
    page.click("#unrefit")
    expect_formula(page, "volume ~ diameter")
    enter(page, "#formula", "log(volume) ~ height^2")
    expect(button(page, "height", "Feature")).to_have_attribute("aria-pressed", "true")
    button(page, "diameter", "Feature").click()
    expect_formula(page, "log(volume) ~ height^2 + diameter")


def test_a_row_is_left_out_from_a_figure_and_put_back(tab, server):
    page = tab(server)
    page.select_option("#example", "Anscombe III")
    page.locator('path[aria-label="row 3"]').first.click()
    page.click("#leave-out")
    expect(page.locator("#command")).to_contain_text("--without 3")
    expect(page.locator("#result .facts")).to_contain_text("10 rows")
    page.get_by_role("button", name="Put back row 3").click()
    expect(page.locator("#result .facts")).to_contain_text("11 rows")


def test_questions_have_buttons_and_what_was_skipped_is_shown(tab, server):
    page = tab(server)
    rows = [f"0{n}/02/2026\t{2 * n + n % 3}" for n in range(1, 9)]
    page.evaluate(PASTE, "\n".join(["Spring run", "day\tmass (g)", *rows, "09/02/2026\t<LOD"]))
    expect(page.locator("#table")).to_contain_text("Skipped 1 line above the header")
    page.get_by_role("button", name="Day first").click()
    expect(page.get_by_role("group", name="day")).to_contain_text("time:")
    page.get_by_role("button", name="<LOD means no value").first.click()
    expect_formula(page, "mass ~ day")
    expect(page.locator("#command")).to_contain_text('--missing "<LOD" --dates day-first')
    assert page.get_attribute("#unit-2", "placeholder") == "g"


def test_predict_ask_group_calibrate_and_download(tab, server):
    page = tab(server)
    page.select_option("#example", "Hours of study and scores")
    page.click("#tool-predict summary")
    enter(page, "#at-1", "8")
    expect(page.locator("#predictions")).to_contain_text("105")
    enter(page, "#at-1", "1..8")
    expect(page.locator("#predictions tbody tr")).to_have_count(8)
    page.click("#tool-ask summary")
    enter(page, "#ask", "2*hours")
    expect(page.locator("#result")).to_contain_text("You asked")
    starts = {"report.html": b"<!doctype", "figure.png": b"\x89PNG", "rows.csv": b"row,"}
    for file, start in (starts | {"model.json": b"{"}).items():
        with page.expect_download() as download:
            page.click(f'[data-file="{file}"]')
        assert download.value.path().read_bytes().startswith(start)
    assert slopewise.load(download.value.path()).coefficients[1].estimate == pytest.approx(9)
    page.click("#tool-calibrate summary")
    enter(page, "#readings", "A=60")
    expect(page.locator("#result")).to_contain_text("Unknowns")
    page.evaluate(DROP, ["penguins.csv", (EXAMPLES / "penguins.csv").read_text("utf-8")])
    expect(page.locator("#table")).to_contain_text("penguins.csv")
    enter(page, "#formula", "bill_depth ~ bill_length")
    page.click("#tool-group summary")
    page.select_option("#by", "species")
    expect(page.locator("#result h1")).to_have_text("bill_depth ~ bill_length by species")


def test_two_tabs_keep_their_own_work_through_a_reload(tab, server):
    work = [(tab(server), "Rents of flats", "rent ~ rooms"), (tab(server), "Anscombe II", "x ~ y")]
    for page, title, formula in work:
        page.select_option("#example", title)
        expect(page.locator("#result h1")).to_be_visible()
        enter(page, "#formula", formula)
    for page, _, formula in work:
        page.reload()
        expect_formula(page, formula)


def test_cells_stay_text_by_keyboard_on_a_phone(tab, server):
    page = tab(server)
    page.set_viewport_size({"width": 360, "height": 700})
    rows = [f"{n}\t{n * n % 7}\t{MARKUP}{n % 2}\t{n % 3}" for n in range(12)]
    page.evaluate(DROP, [f"{MARKUP}.tsv", "\n".join([f"{MARKUP}\ty\tg\t__proto__", *rows])])
    page.press("#target-2", "Enter")
    expect(page.locator("#target-2")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#target-2")).to_be_focused()
    page.press("#feature-1", "Space")
    expect(page.locator("#result h1")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.input_value("#unit-4") == ""
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_long_fit_shows_progress_and_can_be_cancelled(tab, server, tmp_path):
    rng, rows = np.random.default_rng(0), 600_000
    frame = pl.DataFrame({"x": rng.random(rows), "y": rng.random(rows), "g": np.arange(rows) // 10})
    frame.write_parquet(tmp_path / "long.parquet")
    page = tab(server)
    page.set_input_files("#file", tmp_path / "long.parquet")
    page.click("#tool-group summary")
    page.select_option("#by", "g")
    enter(page, "#formula", "y ~ x")
    expect(page.locator("#progress")).to_contain_text("(2 s)")
    page.click("#cancel")
    expect(page.locator("#cancelled")).to_be_visible()
    page.select_option("#by", "")
    expect_formula(page, "y ~ x")


def test_the_named_file_opens_and_a_stopped_server_is_said_plainly(tab, own_server):
    page = tab(own_server)
    expect(page.locator("#table")).to_contain_text("trees.csv: 31 rows")
    own_server.stop()
    button(page, "volume", "Target").click()
    expect(page.locator("#trouble")).to_contain_text("slopewise has stopped")


def test_the_explorers_verdict_is_live_and_a_late_one_is_dropped(tab, server):
    page = tab(server)
    page.click("#explore")
    page.select_option("#start", "Anscombe I")
    clear, held = page.inner_text("#verdict"), []
    page.focus("#plot")
    for key in ["ArrowRight", *["Shift+ArrowUp"] * 12]:
        page.keyboard.press(key)
    expect(page.locator("#verdict.warning")).to_contain_text("row 8")
    page.reload()
    expect(page.locator("#verdict.warning")).to_contain_text("row 8")
    expect(page.locator("#start")).to_have_value("Anscombe I")
    page.focus("#plot")
    page.keyboard.press("ArrowRight")
    page.route("**/verdict?*", lambda route: held.append(route))
    page.keyboard.press("ArrowDown")
    while not held:
        page.wait_for_timeout(20)
    page.click("#reset")
    with page.expect_response("**/verdict?*"):
        held[0].continue_()
    page.wait_for_timeout(100)
    assert page.inner_text("#verdict") == clear
    page.click("#home")
    expect(page.locator("#choose")).to_be_visible()


def test_no_click_or_typing_is_lost_however_quick(tab, server):
    page = tab(server)
    page.set_input_files("#file", EXAMPLES / "trees.csv")
    expect(page.locator("#next")).to_contain_text("Choose the target")
    page.evaluate("['target-3', 'feature-1'].forEach(id => document.getElementById(id).click())")
    expect_formula(page, "volume ~ diameter")
    page.fill("#formula", "log(volume) ~ diameter")
    page.click("#feature-2", delay=300)
    expect_formula(page, "log(volume) ~ diameter + height")


def test_another_sheet_is_a_button_and_starts_afresh(tab, server, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        for name in ("One", "Two"):
            pl.DataFrame(ANSCOMBE["I"]).write_excel(book, name)
    page = tab(server)
    page.set_input_files("#file", path)
    page.get_by_role("button", name="One").click()
    page.click("#tool-rows summary")
    enter(page, "#without", "3")
    expect(page.locator("#result .facts")).to_contain_text("10 rows")
    page.get_by_role("button", name="Two").click()
    expect(page.locator("#result .facts")).to_contain_text("11 rows")
