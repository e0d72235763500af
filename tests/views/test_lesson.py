"""The lesson in a real browser."""

from helpers import EXAMPLES

import slopewise


def test_the_lesson(visit):
    page = visit(slopewise.lesson)
    text = "".join(page.inner_text("main").split())
    for phrase in ("0.15 points for each min", "10 = 9.8 + 0.2", "= 105", "becomes 2.6"):
        assert phrase.replace(" ", "") in text
    assert "−1.6" not in text
    page.get_by_text("someone always guesses").click()
    assert "−1.6" in page.inner_text("main")
    above, below = (row.bounding_box() for row in page.locator("mfrac > mrow").all()[:2])
    assert above["y"] + above["height"] <= below["y"]

    assert page.inner_text("#slope") == "?"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.inner_text("#slope") == "1.4"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.inner_text("#slope") == "?"

    page.evaluate("window.print = () => {}")
    page.get_by_text("Print the card alone").click()
    page.emulate_media(media="print")
    assert page.inner_text("main").startswith("Summary card")
    assert "Made with" not in page.inner_text("main")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.inner_text("main").startswith("Reading a fitted line")


def test_a_teachers_table_fits_a_phone(visit):
    page = visit(
        lambda path: slopewise.lesson(path, "volume ~ diameter + height", EXAMPLES / "trees.csv")
    )
    assert "Predict volume where diameter is" in page.inner_text("main")
    assert "hours" not in page.inner_text("main")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
