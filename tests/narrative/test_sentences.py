import re

import numpy as np
import pytest
from helpers import EXAMPLES, estimates, finding, mixed_table

import slopewise
from slopewise.teaching.datasets import FLATS, STUDY


def sentence(formula, term, data=None):
    fit = slopewise.fit(formula, data or mixed_table())
    return fit, next(c.sentence for c in fit.coefficients if c.term == term)


def first_number(text, after):
    return float(re.search(re.escape(after) + r" (-?[\d.]*\d)", text)[1])


def test_a_slope_has_units_an_interval_and_no_cause():
    fit, text = sentence("score ~ hours", "hours", STUDY)
    assert "9.0 points per hour (95% interval 5.3 to 12.7)" in text
    assert not re.search(
        "cause|affect|adds|increase", " ".join(c.sentence for c in fit.coefficients)
    )
    assert fit.equation == "score = 33 + 9*hours"
    assert max(map(len, str(fit).splitlines())) <= 80


def test_what_is_held_fixed_and_the_baseline_are_named():
    assert "same z and g" in sentence("y ~ x + z + g", "x")[1]
    assert "g is k02 rather than k00" in sentence("y ~ x + z + g", "g[k02]")[1]


def test_logs_read_as_percentages():
    fit, text = sentence("log(y) ~ x", "x")
    assert first_number(text, "by") == pytest.approx(100 * np.expm1(estimates(fit)[1]), rel=0.01)
    fit, text = sentence("y ~ log(x)", "log(x)")
    assert "10% higher" in text
    assert first_number(text, "by") == pytest.approx(estimates(fit)[1] * np.log(1.1), rel=0.01)


def test_squares_and_interactions_are_read_at_stated_values():
    fit, text = sentence("y ~ x + x^2", "x^2")
    _, linear, square = estimates(fit)
    at = first_number(text, "if x is")
    assert first_number(text, "It is") == pytest.approx(linear + 2 * square * at, abs=0.01)
    fit, text = sentence("y ~ x * z", "x:z")
    at = first_number(text, "if z is")
    assert first_number(text, "It is") == pytest.approx(
        estimates(fit)[1] + estimates(fit)[3] * at, abs=0.01
    )


def test_the_flats():
    gap = next(g for g in slopewise.fit("rent ~ rooms + central", FLATS).gaps if g.term == "rooms")
    assert "0.50 = 2.0 + 5.0 × (-0.3)" in gap.sentence


@pytest.mark.parametrize("seed", range(8))
def test_the_explained_gap_adds_up(seed):
    data = mixed_table(seed)
    data["z"] = data["z"] + 5 * data["x"]
    data["y"] = data["y"] + data["z"]
    fit = slopewise.fit("y ~ x + z + g", data, weights="w")
    gap = next(gap for gap in fit.gaps if gap.term == "x")
    assert gap.alone == pytest.approx(estimates(slopewise.fit("y ~ x", data, weights="w"))[1])
    assert gap.alone == pytest.approx(gap.held_fixed + sum(part.contribution for part in gap.parts))


def test_the_shared_scales():
    data = mixed_table()
    fit = slopewise.fit("y ~ x + z + g", data)
    scaled = estimates(fit)[1] * data["x"].std() / data["y"].std()
    assert fit.coefficients[1].standardized == pytest.approx(scaled)
    assert fit.own_shares["g"] == pytest.approx(
        fit.r_squared - slopewise.fit("y ~ x + z", data).r_squared
    )


def test_a_far_intercept_gives_a_typical_row_instead():
    fit = slopewise.fit("volume ~ diameter", EXAMPLES / "trees.csv")
    assert f"{fit.rows()['observed'].mean():.1f} ft³" in finding(fit, "far-intercept").sentence
