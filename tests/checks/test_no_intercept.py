import numpy as np
import pytest
from helpers import estimates, finding, mixed_table, warned

import slopewise


@pytest.mark.parametrize("rows", [3, 5, 30, 3000, 1_000_000])
def test_far_worse_than_the_mean_at_any_size(rows):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(1, 9, rows), rng.normal(100, 1, rows)
    fit = slopewise.fit("y ~ 0 + x", {"x": x, "y": y})
    assert warned(fit) == {"no-intercept"}
    assert finding(fit, "no-intercept").remedy.estimates == pytest.approx(np.polyfit(x, y, 1)[::-1])


def test_a_constant_target():
    fit = slopewise.fit("y ~ 0 + x", {"x": [1, 2, 3], "y": [5, 5, 5]})
    assert estimates(fit.refit("no-intercept")) == pytest.approx([5, 0])


def test_a_true_zero_and_levels_in_place_of_an_intercept_are_sound():
    data = mixed_table()
    assert "no-intercept" not in warned(slopewise.fit("y ~ 0 + g", data))
    assert not warned(slopewise.fit("y ~ 0 + x", data | {"y": 2 * data["x"] + data["z"] - 50}))
