"""The measure of evidence, and the small fits that it is taken from, against SciPy and NumPy."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from slopewise.checks.search.chance import log_choices, surprise
from slopewise.checks.search.least_squares import Trial


@pytest.mark.parametrize(("gain", "terms", "df"), [(3.0, 1, 9), (20.0, 4, 30), (0.5, 3, 2000)])
def test_surprise_is_that_of_the_f_test(gain, terms, df):
    statistic = gain / terms / ((50 - gain) / (df - terms))
    expected = -stats.f.logsf(statistic, terms, df - terms)
    assert surprise(gain, terms, 50.0, df) == pytest.approx(expected)


@pytest.mark.parametrize("terms", [1, 5])
def test_surprise_goes_on_where_the_chance_underflows(terms):
    a, b, left = (3000 - terms) / 2, terms / 2, 0.4
    # The incomplete beta integral, with t = left * exp(-u / a).
    rest = integrate.quad(lambda u: np.exp(-u) * (1 - left * np.exp(-u / a)) ** (b - 1), 0, 50)[0]
    expected = special.betaln(a, b) - a * math.log(left) - math.log(rest / a)
    both = surprise(np.array([1 - left, 0.01]), terms, 1.0, 3000)
    assert both == pytest.approx([expected, -math.log(special.betainc(a, b, 0.99))], abs=0.01)


@pytest.mark.parametrize(("total", "chosen"), [(10, 3), (7, 0), (500, 41)])
def test_log_choices(total, chosen):
    assert log_choices(total, chosen) == pytest.approx(math.log(math.comb(total, chosen)))


@pytest.mark.parametrize("kept", [20, 14])
def test_a_trial_is_least_squares_on_the_rows_kept(kept):
    *columns, target = np.random.default_rng(0).normal(size=(4, 20))
    columns = np.array(columns)
    trial = Trial(columns, target, None if kept == 20 else 1.0 * (np.arange(20) < kept))
    slopes, (squares,), *_ = np.linalg.lstsq(columns.T[:kept], target[:kept])
    assert trial.coefficients == pytest.approx(slopes)
    assert trial.residuals == pytest.approx(target - slopes @ columns)
    assert (trial.df, trial.noise) == pytest.approx((kept - 3, math.sqrt(squares / (kept - 3))))


def test_leaving_rows_out_of_a_weighted_trial_is_fitting_the_rest():
    rng = np.random.default_rng(1)
    columns, target, weights = rng.normal(size=(3, 30)), rng.normal(size=30), 1 + rng.random(30)
    rest, root = Trial(columns, target, weights).without(np.arange(30) >= 22), np.sqrt(weights[:22])
    slopes, (squares,), *_ = np.linalg.lstsq((columns[:, :22] * root).T, target[:22] * root)
    assert rest.coefficients == pytest.approx(slopes)
    assert rest.squares == pytest.approx(squares)
