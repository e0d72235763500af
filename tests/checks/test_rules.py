import re

import numpy as np
import pytest
from helpers import EXAMPLES, finding, mixed_table, warned
from statsmodels.stats.outliers_influence import variance_inflation_factor

import slopewise


@pytest.mark.parametrize(
    ("truth", "cure", "shape"),
    [
        (lambda x, e: 3 * np.log(x) + e / 10 - 9, "y ~ log(x)", "levels off"),
        (lambda x, e: np.exp(x / 3 + e / 10), "log(y) ~ x", "bends up"),
        (lambda x, e: (x - 5) ** 2 + e - 9, "y ~ x + x^2", "falls and then rises"),
        (lambda x, e: (x - 5) ** 3 + 3 * e, "y ~ spline(x, 6)", "S-shape"),
        (lambda x, e: 5 * np.sin(3 * x) + e, "y ~ spline(x, 14)", "waves"),
    ],
)
def test_a_curve_gets_its_own_cure_and_no_symptoms(truth, cure, shape):
    rng = np.random.default_rng(4)
    x = rng.uniform(0.5, 9.5, 300)
    fit = slopewise.fit("y ~ x", {"x": x, "y": truth(x, rng.normal(size=300))})
    found = finding(fit, "curve")
    assert warned(fit) == {"curve"}
    assert found.remedy.formula == fit.remedy.formula == cure
    assert shape in found.sentence


def test_a_kink_is_placed():
    x = np.linspace(0, 10, 200)
    y = 5 * np.maximum(x - 6, 0) + np.random.default_rng(0).normal(0, 0.2, 200)
    sentence = finding(slopewise.fit("y ~ x", {"x": x, "y": y}), "curve").sentence
    assert float(sentence.split("(a kink) near ")[1][:3]) == pytest.approx(6, abs=0.25)


def test_replicates_give_a_lack_of_fit_test():
    x = np.repeat(np.arange(10.0), 5)
    y = x + 3 * (x % 2) + np.random.default_rng(0).normal(0, 0.3, 50)
    assert "pure-error" in finding(slopewise.fit("y ~ x", {"x": x, "y": y}), "curve").sentence


def test_a_wild_row_and_a_cluster_are_found_beyond_the_sample():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 400_000))
    y[234_567] += 40
    found = finding(slopewise.fit("y ~ x", {"x": x, "y": y}), "outlier")
    assert (found.rows, found.level) == ((234_568,), "note")
    y[:20_000] += 40
    fit = slopewise.fit("y ~ x", {"x": x, "y": y})
    assert set(finding(fit, "outlier").rows) == {*range(1, 20_001), 234_568}
    assert slopewise.fit("y ~ x", {"x": x, "y": y}, without="outliers").residual_sd < 1.01


def test_collinearity_is_between_features_not_within_one():
    data = mixed_table()
    assert "collinearity" not in {
        f.kind for f in slopewise.fit("y ~ z + z^2 + log(z) + x * h", data).findings
    }
    data["copy"] = 1e6 * (data["x"] + np.random.default_rng(9).normal(0, 0.02, 80))
    found = finding(slopewise.fit("y ~ x + z + copy", data), "collinearity")
    assert (found.level, found.terms) == ("warning", ("x", "copy"))


def test_a_level_with_one_row_is_only_a_note():
    data = mixed_table()
    data["g"][5] = "odd"
    fit = slopewise.fit("y ~ x + z + g", data)
    assert (finding(fit, "leverage").level, finding(fit, "leverage").rows) == ("note", (6,))
    assert [c.robust_std_error is None for c in fit.coefficients] == [False] * 5 + [True]


def test_a_left_out_column_but_not_a_restatement():
    fit = slopewise.fit("bill_depth ~ bill_length", EXAMPLES / "penguins.csv")
    assert warned(fit) == {"left-out-column"}
    assert "species" in finding(fit.refit("left-out-column"), "sign-flip").sentence
    x, y = mixed_table()["x"], mixed_table()["y"]
    twins = {"log_y": np.log(y), "cm": 100 * x, "sum": x + y, "band": np.where(y > 35, "hi", "lo")}
    assert not warned(
        slopewise.fit("y ~ x", {"x": x, "y": y, "id": y.argsort().argsort(), **twins})
    )


def test_overfit_and_idle_terms():
    rng = np.random.default_rng(0)
    data = {f"n{n}": rng.normal(size=30) for n in range(18)}
    data["y"] = data["n0"] + rng.normal(size=30)
    assert "0.62" in finding(slopewise.fit("y ~ .", data), "overfit").sentence
    for second in range(1, 18):
        terms = ("n0", f"n{second}")
        fit = slopewise.fit(f"y ~ {' + '.join(terms)}", data)
        shorter = {term: slopewise.fit(f"{fit.formula} - {term}", data) for term in terms}
        idle = [t for t, f in shorter.items() if f.held_out_r_squared >= fit.held_out_r_squared]
        assert [t for f in fit.findings if f.kind == "idle-feature" for t in f.terms] == idle


def test_rounding_is_no_outlier_but_a_slip_on_a_perfect_line_is():
    assert not warned(slopewise.fit("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [2, 4, 6, 8, 11]}))
    slip = slopewise.fit("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [2, 4, 16, 8, 10]})
    assert finding(slip, "outlier").rows == (3,)


@pytest.mark.parametrize("apart", [0.05, 0.3, 0.6])
def test_the_variance_inflation_factor_against_statsmodels(apart):
    data = mixed_table()
    data["copy"] = 1e3 * (data["x"] + np.random.default_rng(9).normal(0, apart, 80))
    sentence = finding(slopewise.fit("y ~ x + z + copy", data), "collinearity").sentence
    columns = np.column_stack([np.ones(80), data["x"], data["z"], data["copy"]])
    expected = variance_inflation_factor(columns, 1)
    wider, factor = re.search(r"interval (\S+) times.* factor of (\S+)\)", sentence).groups()
    assert float(factor.replace(",", "")) == pytest.approx(expected, rel=0.04)
    assert float(wider) == pytest.approx(expected**0.5, rel=0.02)
