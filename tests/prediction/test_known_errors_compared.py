import numpy as np
import pytest
from scipy import stats

import slopewise

RNG = np.random.default_rng(0)
X = np.arange(1.0, 19)
DATA = {"x": X, "g": list("abc") * 6, "y": 2 * X + RNG.normal(0, 0.5, 18), "s": np.full(18, 0.5)}


def test_with_error_bars_the_nested_test_is_the_fall_in_chi_square():
    formulas = "y ~ x", "y ~ x + g"
    small, large = (slopewise.fit(f, DATA, sigma="s") for f in formulas)
    fall = small.chi_square.value - large.chi_square.value
    (test,) = slopewise.compare(formulas, DATA, sigma="s").nested_tests
    assert test.p_value == pytest.approx(stats.chi2.sf(fall, 2))
    assert test.df == (2, None)
    assert "χ²" in test.sentence
    assert large.joint_tests[0].df_residual is None


def test_a_table_gives_a_unit_to_its_column_and_not_to_a_log():
    fit = slopewise.fit("y ~ log(x)", DATA, sigma="s", units={"x": "mA", "y": "V"})
    text = slopewise.table([fit]).to_markdown()
    assert "(x in mA)" in text
    assert "Weights" not in text
