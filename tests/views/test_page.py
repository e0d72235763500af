import textwrap

import numpy as np
import pytest

from slopewise.views.page import Page


@pytest.mark.parametrize("width", [3, 12, 80])
def test_words_wrap_as_textwrap_has_them(width):
    rng = np.random.default_rng(width)
    for _ in range(200):
        text = "a" + "".join(rng.choice(list("ab-é. "), rng.integers(200)))
        page = Page(width)
        page.say(text, lead="- ")
        indents = {"initial_indent": "- ", "subsequent_indent": "  "}
        lines = textwrap.wrap(
            text, width, break_on_hyphens=False, break_long_words=False, **indents
        )
        assert str(page).split("\n") == lines
