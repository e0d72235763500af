"""The lesson in a real browser."""

from helpers import EXAMPLES

import slopewise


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
