import numpy as np
import pytest

import slopewise
from slopewise.model.focus import focused

RNG = np.random.default_rng(1)
DATA = {name: RNG.uniform(1, 9, 80) for name in ("y", "a", "b")}
DATA |= {"school": [f"s{n % 10}" for n in range(80)], "arm": ["p", "q", "r", "r"] * 20}


@pytest.mark.parametrize(
    ("formula", "focus", "names"),
    [
        ("y ~ a + b", None, ["a"]),
        ("y ~ a*b", None, ["a", "a:b"]),
        ("y ~ school + b", None, ["b"]),
        ("y ~ a + log(b)", "b", ["log(b)"]),
        ("y ~ a + log(b)", "log(b)", ["log(b)"]),
        ("y ~ a*b", "b:a", ["a:b"]),
        ("y ~ a + arm", "arm", ["arm[q]", "arm[r]"]),
        ("y ~ a + b + arm", ["arm[r]", "b"], ["arm[r]", "b"]),
    ],
)
def test_the_columns_in_focus(formula, focus, names):
    model = slopewise.fit(formula, DATA, focus=focus, checks=False).model
    assert [model.design.columns[place].name for place in focused(model)] == names


def test_a_focus_that_is_no_term_is_refused():
    with pytest.raises(slopewise.SlopewiseError, match="Its terms are a and b"):
        slopewise.fit("y ~ a + b", DATA, focus="c")
