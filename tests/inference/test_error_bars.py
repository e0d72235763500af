import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import slopewise
from slopewise.errors import SlopewiseError
from slopewise.formula.expressions import Number, evaluate
from slopewise.formula.parser import parse_expression
from slopewise.formula.propagation import propagated

Z = stats.norm.ppf(0.975)


def measured(rows=12, stretch=1.0, seed=0):
    rng = np.random.default_rng(seed)
    x, s = np.linspace(1, 9, rows), rng.uniform(0.1, 0.5, rows)
    return {"x": x, "y": 10 + 2 * x + stretch * s * rng.normal(size=rows), "s": s}


def by_scipy(x, y, sigma):
    return optimize.curve_fit(
        lambda x, a, b: a + b * x, x, y, sigma=np.broadcast_to(sigma, len(x)), absolute_sigma=True
    )


def errors(fit):
    return [c.std_error for c in fit.coefficients]


def about_bars(fit):
    return [found for found in fit.findings if found.kind == "error-bars"]


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("sigma", ["s", 0.3, "0.1*x + s"])
def test_errors_and_chi_square_are_scipys(sigma, checks):
    data = measured(stretch=3)
    bars = pd.DataFrame(data).eval(str(sigma))
    best, covariance = by_scipy(data["x"], data["y"], bars)
    fit = slopewise.fit("y ~ x", data, sigma=sigma, checks=checks)
    sds = np.sqrt(np.diag(covariance))
    assert errors(fit) == pytest.approx(sds, rel=1e-5)
    assert fit.coefficients[1].interval == pytest.approx(best[1] + Z * sds[1] * np.array([-1, 1]))
    value = np.square((data["y"] - best[0] - best[1] * data["x"]) / bars).sum()
    expected = {"value": value, "df": 10, "p_value": stats.chi2.sf(value, 10)}
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["chi_square"] == pytest.approx(
        expected
    )


def test_a_saved_and_converted_model_predicts_from_the_error_bars(tmp_path):
    data = measured(stretch=3)
    best, covariance = by_scipy(data["x"], data["y"], data["s"])
    fit = slopewise.fit("y ~ x", data, sigma="s", units={"y": "m"})
    fit.convert({"y": "cm"}).save(tmp_path / "m.json")
    loaded = slopewise.load(tmp_path / "m.json")
    at = np.array([1, 4])
    reach = Z * np.sqrt(at @ covariance @ at + 0.7**2) * np.array([-1, 1])
    predicted = loaded.predict({"x": 4, "s": 0.7})[0]
    assert predicted.prediction_interval == pytest.approx(100 * (at @ best + reach))
    assert loaded.chi_square.value == pytest.approx(fit.chi_square.value)
    assert about_bars(loaded)[0].level == "warning"


def test_two_rows_have_intervals():
    fit = slopewise.fit_xy([0, 1], [1, 3], sigma=[0.3, 0.4])
    assert errors(fit) == pytest.approx([0.3, 0.5])
    assert fit.coefficients[1].p_value == pytest.approx(2 * stats.norm.sf(4))
    assert fit.chi_square.p_value is None
    assert "no row to spare" in fit.r_squared_sentence


def test_absorbed_effects_agree_with_listed_ones():
    data = measured(30) | {"g": list("abc") * 10}
    absorbed, listed = (slopewise.fit(f, data, sigma="s") for f in ("y ~ x | g", "y ~ x + g"))
    assert errors(absorbed)[-1] == pytest.approx(errors(listed)[1])
    assert absorbed.chi_square.df == listed.chi_square.df


@pytest.mark.parametrize(("rows", "stretch"), [(3, 100), (6, 10), (6, 0.02), (2000, 1.5)])
def test_a_mismatch_is_a_warning_that_gives_the_scatters_interval(rows, stretch):
    data = measured(rows, stretch)
    (found,) = about_bars(slopewise.fit("y ~ x", data, sigma="s"))
    scatter = slopewise.fit("y ~ x", data, sigma="s", errors="classical")
    assert found.level == "warning"
    assert slopewise.words.span(*scatter.coefficients[1].interval) in found.sentence
    assert errors(scatter) == errors(slopewise.fit("y ~ x", data, weights="1/s^2", checks=False))


def test_a_slight_mismatch_in_many_rows_is_a_note():
    assert about_bars(slopewise.fit("y ~ x", measured(3000, 1.1), sigma="s"))[0].level == "note"


def test_false_alarms_are_one_in_a_hundred_and_on_both_sides():
    data = measured(6)
    exact = slopewise.fit("y ~ x", data, sigma="s").chi_square.value
    for share, alarm in {0.004: True, 0.006: False, 0.994: False, 0.996: True}.items():
        scale = np.sqrt(exact / stats.chi2.ppf(share, 4))
        fit = slopewise.fit("y ~ x", data | {"s": data["s"] * scale}, sigma="s")
        assert bool(about_bars(fit)) == alarm


def test_a_refit_keeps_the_error_bars_and_the_target():
    data = measured(30)
    data["y"] = np.exp(data["y"] / 6)
    fit = slopewise.fit("y ~ x", data, sigma="s")
    assert fit.remedy.formula.startswith("y ~")
    assert "--sigma s" in fit.remedy.command
    assert "--weights" not in fit.remedy.command
    assert fit.refit().coefficients[1].interval_method == "sigma"


@pytest.mark.parametrize("cell", ["{} ± {}", "{}+/-{}", "{} ± {} V", "({} ± {}) V"])
def test_cells_give_value_and_sigma(cell, tmp_path):
    data = measured()
    cells = [cell.format(*pair) for pair in zip(data["y"], data["s"], strict=True)]
    pd.DataFrame({"x": data["x"], "y": cells}).to_csv(path := tmp_path / "d.csv", index=False)
    plain = slopewise.fit("y ~ x", data, sigma="s")
    assert errors(slopewise.fit(None, path)) == pytest.approx(errors(plain))
    logged = slopewise.fit("log(y) ~ x", data, sigma="s/y")
    assert errors(slopewise.fit("log(y) ~ x", path)) == pytest.approx(errors(logged))
    assert "SD of log(y)" in " ".join(logged.notes)


@pytest.mark.parametrize("text", ["log10(y)", "1/y", "y^2", "3 - sqrt(y)*2", "exp(-y)/y", "2^y"])
def test_propagation_follows_the_slope(text):
    expression, y = parse_expression(text), np.array([0.5, 3.0])
    rise = evaluate(expression, {"y": y + 1e-6}) - evaluate(expression, {"y": y - 1e-6})
    sd = evaluate(propagated(expression, {"y": Number(0.1)}), {"y": y})
    assert sd == pytest.approx(0.1 * np.abs(rise) / 2e-6)


def test_error_bars_in_another_unit_are_converted():
    data = measured()
    fit = slopewise.fit(
        "y ~ x", data | {"s": data["s"] * 1000}, sigma="s", units={"y": "V", "s": "mV"}
    )
    assert errors(fit) == pytest.approx(errors(slopewise.fit("y ~ x", data, sigma="s")))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"sigma": "s - 0.3"}, "above zero"),
        ({"sigma": 0}, "above zero"),
        ({"sigma": "s", "weights": "x"}, "sets the weights"),
        ({"sigma": "s", "units": {"s": "%"}}, "share"),
    ],
)
def test_refusals(options, said):
    with pytest.raises(SlopewiseError, match=said):
        slopewise.fit("y ~ x", measured(), **options)


@pytest.mark.parametrize(("name", "hinted"), [("y_err", True), ("SD", True), ("terror", False)])
def test_weights_are_said_to_be_relative_and_error_bars_get_a_hint(name, hinted):
    data = measured()
    notes = " ".join(slopewise.fit("y ~ x", data | {name: data["s"]}, weights=name).notes)
    assert "only relative" in notes
    assert (f"--sigma {name}" in notes) == hinted


def test_groups_slopes_are_compared_by_their_error_bars():
    data = measured(20, stretch=4) | {"g": list("ab") * 10}
    groups = slopewise.fit("y ~ x", data, sigma="s", by="g")
    interaction = slopewise.fit("y ~ x*g", data, sigma="s").coefficients[-1]
    assert groups.slopes[0].p_value == pytest.approx(interaction.p_value)


@pytest.mark.parametrize("checks", [True, False])
def test_stacked_cells_with_one_error_bar_throughout(checks):
    wide = {
        "x": [1, 2, 3],
        "a": ["2 ± 0.5", "4 ± 0.5", "6.5 ± 0.5"],
        "b": ["2.2 ± 0.5", None, "6 ± 0.5"],
    }
    fit = slopewise.fit("y ~ x", wide, stack="y=a,b", checks=checks)
    assert errors(fit)[1] == pytest.approx(0.25)


def test_a_percentage_after_the_sign_is_refused_with_a_way_that_works():
    data = {"x": [0, 1], "y": ["6 ± 5%", "8 ± 5%"]}
    with pytest.raises(SlopewiseError, match=r"y\*\{y ±\}/100"):
        slopewise.fit("y ~ x", data)
    fit = slopewise.fit("y ~ x", data, sigma="y*{y ±}/100")
    assert errors(fit) == pytest.approx([0.3, 0.5])
    assert "not used" not in " ".join(fit.notes)
