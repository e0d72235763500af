import re

import numpy as np
import pytest
from helpers import estimates

import slopewise
from slopewise import FormulaError

RANDOM = np.random.default_rng(3)
X, G = np.arange(30.0, 90), np.resize([1, 2, 3], 60)
DATA = {"x": X, "g": G, "y": 0.1 * X + 3 * (X > 60) + RANDOM.normal(0, 0.3, 60)}


@pytest.mark.parametrize(
    ("term", "column"),
    [
        ("ln(x)", np.log(X)),
        ("np.log(x)", np.log(X)),
        ("log1p(x)", np.log1p(X)),
        ("abs(x - 50)", abs(X - 50)),
        ("sin(2*pi*x/12)", np.sin(np.pi * X / 6)),
        ("np.cos(np.pi*x/7)", np.cos(np.pi * X / 7)),
        ("I(x > 60)", X > 60),
        ("I(x <= 2*30)", X <= 60),
        ("I(g != 2)", G != 2),
        ("I((x - 60)*(x > 60))", np.maximum(X - 60, 0)),
    ],
)
def test_fitted_saved_and_predicted(term, column, tmp_path):
    fit = slopewise.fit(f"y ~ {term}", DATA)
    slope, intercept = np.polyfit(column.astype(float), DATA["y"], 1)
    assert estimates(fit) == pytest.approx([intercept, slope])
    assert slopewise.fit(fit.formula, DATA, checks=False).formula == fit.formula
    fit.save(tmp_path / "model.json")
    predicted = slopewise.load(tmp_path / "model.json").predict(DATA).estimates
    assert predicted == pytest.approx(intercept + slope * column)


def test_factor():
    assert slopewise.fit("y ~ factor(g)", DATA, checks=False).formula == "y ~ C(g)"


def test_a_column_called_pi_stays_a_column():
    fit = slopewise.fit("y ~ I(2*pi)", {"y": DATA["y"], "pi": X})
    assert estimates(fit)[1] == pytest.approx(np.polyfit(2 * X, DATA["y"], 1)[0])
    assert fit.ask("I(2*pi)*pi").estimate == pytest.approx(np.pi * estimates(fit)[1])


def test_a_condition_on_a_missing_value_is_missing():
    fit = slopewise.fit("y ~ I(x > 60)", DATA | {"x": np.where(X == 31, np.nan, X)})
    assert fit.to_dict()["rows"]["dropped_rows"] == [2]


def test_converting_restates_a_threshold(tmp_path):
    data = DATA | {"y": DATA["y"] + 9 * (X == 62)}
    options = {"units": {"x": "min"}, "ask": "I(x>60)", "focus": "I(x > 60)"}
    fit = slopewise.fit("y ~ abs(x) + I(x > 60)", data, **options)
    fit.convert(x="h").save(tmp_path / "model.json")
    hours = slopewise.load(tmp_path / "model.json")
    assert hours.formula == "y ~ abs(x) + I(x > 1)"
    assert "x > 60" not in hours.verdict.sentence + "".join(f.sentence for f in hours.findings)
    assert hours.answers[0].interval == pytest.approx(fit.answers[0].interval)
    assert hours.predict({"x": X / 60}).estimates == pytest.approx(fit.predict(data).estimates)
    assert fit.convert(x="h").refit().answers[0].estimate == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("y ~ poly(x, 2, raw=TRUE)", "x + x^2"),
        ("y ~ C(g, Treatment('a'))", "--baseline"),
        ("y ~ bs(x, df=4)", "spline(x)"),
        ("y ~ Q('x')", "{braces}"),
        ("y ~ x > 60", "I(x > 60)"),
        ("y + g ~ x", "I(y + g)"),
        ("log(y) + g + x ~ 1", "--stack"),
    ],
)
def test_advice(formula, advice):
    with pytest.raises(FormulaError, match=re.escape(advice)):
        slopewise.fit(formula, DATA)


@pytest.mark.parametrize("target", ["I(y + g)", "(y + g)", "y + 1", "y - g", "log(y + g)", "y+z"])
def test_other_sums_are_fitted(target):
    fit = slopewise.fit(f"{target} ~ x", DATA | {"y+z": X**2}, checks=False)
    assert len(fit.coefficients) == 2
