"""Rows, types, weights and units survive the way in from other tools."""

import numpy as np
import pandas as pd
import pint
import pyarrow as pa
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import r2_score

import slopewise


@pytest.fixture
def d():
    rng = np.random.default_rng(0)
    x, z, w = rng.uniform(1, 3, (3, 60))
    return pd.DataFrame({"x": x, "z": z, "w": w, "y": np.exp(x) + z + rng.normal(size=60)})


def test_different_indexes_are_refused(d):
    turned = d[::-1]
    for call in (
        lambda: slopewise.fit("y ~ x", {"x": d.x, "y": turned.y}),
        lambda: slopewise.score(d.y, turned.x),
        lambda: slopewise.score(d[["y"]], turned[["x"]]),
        lambda: slopewise.score(d.y, d.x, weights=turned.w),
        lambda: slopewise.fit_xy(d.x, d.y, weights=turned.w),
        lambda: slopewise.fit_xy(d.x.to_numpy(), d.y, weights=turned.w),
    ):
        with pytest.raises(slopewise.DataError, match="different indexes"):
            call()


CELLS = ["b", "a", None] * 20


@pytest.mark.parametrize(
    ("column", "term"),
    [
        (pd.Categorical(CELLS, ["b", "a"]), "g[a]"),
        (pd.CategoricalIndex(CELLS, ["b", "a"]), "g[a]"),
        (pd.Categorical([7, 3, None] * 20, [7, 3]), "g[3]"),
        (pa.array(pd.Categorical(CELLS, ["b", "a"], ordered=True)), "g[a]"),
        (pd.array(CELLS, "string[python]"), "g[b]"),
        (pd.array(CELLS, "string[pyarrow]"), "g[b]"),
        (["b", "a", pd.NA] * 20, "g[b]"),
        (pd.array([1, 2, None] * 20, "Int64"), "g"),
        (pd.array([True, False, None] * 20, "boolean"), "g"),
    ],
)
def test_arrays_keep_their_type_and_gaps(column, term, d):
    fit = slopewise.fit("y ~ g", {"y": d.y, "g": column})
    assert fit.terms()["term"].to_list() == ["Intercept", term]
    assert fit.to_dict()["rows"]["used"] == 40


@pytest.mark.parametrize("model", [PoissonRegressor(), PLSRegression(1), LinearRegression()])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_check_has_the_r_squared_of_predict(model, dtype, d):
    X = d[["x", "z"]].astype(dtype)
    expected = r2_score(d.y, model.fit(X, d.y).predict(X))
    assert slopewise.check(model, X, d.y).r_squared == pytest.approx(expected, rel=1e-5)


def test_check_passes_weights_to_score(d):
    model = PoissonRegressor().fit(X := d[["x"]], d.y)
    expected = r2_score(d.y, model.predict(X), sample_weight=d.w)
    assert slopewise.check(model, X, d.y, weights=d.w).r_squared == pytest.approx(expected)


def test_check_weights_a_statsmodels_fit(d):
    arrays = sm.OLS(d.y.to_numpy(), sm.add_constant(d.x.to_numpy())).fit()
    formula = smf.ols("y ~ x", d).fit()
    expected = r2_score(d.y, formula.fittedvalues, sample_weight=d.w)
    for fitted, weights in ((arrays, d.w.to_numpy()), (formula, "w"), (formula, d.w[::-1])):
        checked = slopewise.check(fitted, weights=weights)
        assert checked.r_squared == pytest.approx(expected)
        assert checked.findings and "not-least-squares" in [f.kind for f in checked.findings]


def test_score_without_outliers(d):
    observed = (d.y + d.z - 2).to_numpy().copy()
    observed[4] += 100
    expected = r2_score(np.delete(observed, 4), np.delete(d.y, 4))
    assert slopewise.score(observed, d.y, without="outliers").r_squared == pytest.approx(expected)


def test_score_in_one_unit(d):
    units, observed, predicted = pint.UnitRegistry(), d.y.to_numpy(), (d.y + d.z - 2).to_numpy()
    expected = pytest.approx(r2_score(observed, predicted))
    assert slopewise.score(observed * units.m, predicted * 100 * units.cm).r_squared == expected
    table = {"a (°C)": observed, "b (°F)": predicted * 1.8 + 32}
    assert slopewise.score("a", "b", table).r_squared == expected
    table = {"y (field)": observed, "y (model)": predicted}
    assert slopewise.score(*table, table).r_squared == expected
    with pytest.raises(slopewise.UnitError, match="cannot be compared"):
        slopewise.score(observed * units.m, predicted * units.s)
