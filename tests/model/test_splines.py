import re
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from helpers import finding, warned
from scipy.interpolate import CubicSpline

import slopewise as sw
from slopewise.errors import DataError, FitError, FormulaError
from slopewise.figures.pictures import panels
from slopewise.figures.plotting import Plotted
from slopewise.formula.parser import parse_formula
from slopewise.formula.terms import expand
from slopewise.model.knots import Tally


def hill(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    x, g = rng.uniform(1, 9, rows), rng.choice(["a", "b", "c"], rows)
    z = x / 2 + rng.normal(size=rows)
    y = 30 - (x - 5) ** 2 + z + (g == "b") + rng.normal(size=rows)
    return pd.DataFrame({"y": y, "x": x, "z": z, "g": g, "w": rng.uniform(0.5, 2, rows)})


def natural(x, size=4):
    """SciPy's natural splines through each unit vector, which also span the constant."""
    knots = np.quantile(x, np.linspace(0, 1, size + 1))
    return CubicSpline(knots, np.eye(size + 1), bc_type="natural")(x)


def projected(columns, y, weights=1.0):
    root = np.sqrt(np.broadcast_to(weights, len(y)))
    return columns @ np.linalg.lstsq(columns * root[:, None], y * root, rcond=None)[0]


def fitted(fit):
    return fit.rows()["fitted"].to_numpy()


def predicted(fit, **columns):
    return np.array([row.estimate for row in fit.predict(columns)])


def knots(fit):
    return fit.model.design.splines[0].knots


@pytest.mark.parametrize("term", ["spline(x)", "spline(log(x), 6)", "spline(x/z + 1, 2):g"])
def test_a_spline_is_spelled_as_it_is_parsed(term):
    assert expand(parse_formula(f"y ~ {term}")).text == f"y ~ {term}"


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("y ~ spline(x, 1)", "2 to 30"),
        ("y ~ spline(x, 2.5)", "2 to 30"),
        ("y ~ spline(x, df=4)", "with no name"),
        ("y ~ log(spline(x))", "whole term"),
        ("y ~ z | spline(x)", "plain columns"),
    ],
)
def test_a_misspelt_spline_is_explained(formula, said):
    with pytest.raises(FormulaError, match=said):
        parse_formula(formula)


@pytest.mark.parametrize("size", [2, 4, 30])
def test_fitted_values_are_those_of_scipys_natural_spline(size):
    data = hill()
    fit = sw.fit(f"y ~ spline(log(x), {size}) + z", data, weights="w")
    columns = np.column_stack([natural(np.log(data.x), size), data.z])
    assert fitted(fit) == pytest.approx(projected(columns, data.y, data.w), rel=1e-10)


def test_interactions_and_absorbed_effects_fit_as_their_columns_do():
    data = hill()
    basis, levels = natural(data.x), pd.get_dummies(data.g).to_numpy(float)
    for formula, columns in {
        "y ~ spline(x)*g": [basis * level[:, None] for level in levels.T],
        "y ~ spline(x)*z": [basis, basis * data.z.to_numpy()[:, None]],
        "y ~ spline(x) | g": [basis, levels],
    }.items():
        expected = projected(np.hstack(columns), data.y)
        assert fitted(sw.fit(formula, data)) == pytest.approx(expected, rel=1e-9)


def test_it_goes_on_straight_beyond_the_data():
    fit = sw.fit("y ~ spline(x)", hill())
    for end, outward in ((knots(fit)[0], -1), (knots(fit)[-1], 1)):
        x = end + outward * np.array([-1e-4, 0, 1, 50])
        slopes = np.diff(predicted(fit, x=x)) / np.diff(x)
        assert slopes == pytest.approx(slopes[0], rel=1e-6)


def test_knots_depend_on_neither_order_nor_chunks():
    rng = np.random.default_rng(1)
    x = rng.lognormal(0, 3, 60_000) - 1
    found = set()
    for chunks in (1, 3, 40):
        parts = np.array_split(rng.permutation(x), chunks)
        tally = reduce(Tally.merge, (Tally.of(part, None, part.max()) for part in parts))
        found.add(tuple(tally.knots(5)))
    (only,) = found
    assert [(x <= knot).mean() for knot in only] == pytest.approx(np.linspace(0, 1, 6), abs=0.01)
    assert (only[0], only[-1]) == (x.min(), x.max())


def test_knots_come_from_the_fitted_rows_as_often_as_they_count():
    data = hill(60).assign(n=np.arange(60) % 4)
    data.loc[data.x.idxmax(), "y"] = np.nan
    repeated = data.dropna().x.repeat(data.dropna().n)
    fit = sw.fit("y ~ spline(x)", data, counts="n")
    assert knots(fit) == pytest.approx(np.quantile(repeated, np.linspace(0, 1, 5)))


@pytest.mark.parametrize("seed", range(30))
def test_ties_never_cost_a_column(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 9))
    values = rng.uniform(size=size + 1 + rng.integers(4))
    x = values.repeat(rng.choice([1, 2, 300], len(values)))
    fit = sw.fit(f"y ~ spline(x, {size})", {"x": x, "y": rng.normal(size=len(x))}, checks=False)
    assert fit.model.rank == size + 1


def test_a_pile_at_one_end_leaves_the_knots_spread_over_the_rest():
    x = np.append(np.arange(100.0), np.full(900, 100))
    fit = sw.fit("y ~ spline(x)", {"x": x, "y": np.sin(x)}, checks=False)
    assert knots(fit) == pytest.approx([0, 25, 50, 75, 100], abs=1)


def test_an_argument_that_cannot_carry_a_spline_is_refused():
    data = hill().assign(few=np.arange(300) % 4)
    with pytest.raises(FitError, match=r"needs 5 different values.*spline\(few, 3\) or C\(few\)"):
        sw.fit("y ~ spline(few)", data)
    with pytest.raises(DataError, match="g holds text"):
        sw.fit("y ~ spline(g)", data)
    with pytest.raises(DataError, match=r"log\(few\) has no value in row 1"):
        sw.fit("y ~ spline(log(few), 2)", data)


def by_equation(fit, **columns):
    return pd.eval(
        fit.equation.partition("=")[2].replace("^", "**"), local_dict=columns, engine="python"
    )


def test_a_very_skewed_feature_keeps_its_digits():
    x = np.random.default_rng(2).lognormal(0, 5, 400)
    fit = sw.fit("y ~ spline(x, 8)", {"x": x, "y": np.log(x)})
    assert np.linalg.cond(fit.model.solution.root[:, :-1] / fit.model.working_sizes[:-1]) < 1e3
    assert by_equation(fit, x=x) == pytest.approx(fitted(fit), abs=1e-6)


@pytest.mark.parametrize("terms", ["spline(log(x))*z", "spline(x - 5, 2)*spline(z, 3)"])
def test_the_equation_gives_the_predictions(terms):
    fit = sw.fit(f"y ~ {terms}", hill())
    x, z = np.linspace(0.5, 12, 9), np.linspace(8, -3, 9)
    assert by_equation(fit, x=x, z=z) == pytest.approx(predicted(fit, x=x, z=z), rel=1e-9)


def test_knots_follow_a_conversion_and_a_save(tmp_path):
    fit, x = sw.fit("y ~ spline(x)", hill(), units={"x": "°C"}), np.array([-2, 3, 6.5, 12])
    fit.convert(x="°F").save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert predicted(loaded, x=x * 1.8 + 32) == pytest.approx(predicted(fit, x=x))
    assert "a peak near 41" in loaded.coefficients[1].sentence


def test_compare_and_groups_take_a_spline_and_calibration_refuses_it():
    data = hill()
    assert sw.compare(["y ~ x", "y ~ spline(x)"], data).best == 1
    own = sw.fit("y ~ spline(x)", data, by="g")["b"]
    assert knots(own) == knots(sw.fit("y ~ spline(x)", data[data.g == "b"]))
    with pytest.raises(FitError, match="not run backwards"):
        sw.fit("y ~ spline(x)", data).calibrate(20)


def test_the_reading_is_true_of_the_predictions_and_their_covariance():
    data = hill()
    fit = sw.fit("y ~ spline(x) + z", data, errors="classical")
    (sentence,) = {c.sentence for c in fit.coefficients[1:5]}
    pattern = r"from (\S+) to a peak near (\S+) it rises by (\S+) \(95% interval (\S+) to (\S+)\)"
    start, peak, rise, low, high = map(float, re.search(pattern, sentence).groups())
    assert peak == pytest.approx(5, abs=0.3)
    assert "with the same z" in sentence
    basis = CubicSpline(knots(fit), np.eye(5), bc_type="natural")
    columns, step = np.column_stack([basis(data.x), data.z]), [*(basis(peak) - basis(start)), 0]
    weights = step @ np.linalg.pinv(columns)
    change, margin = weights @ data.y, 1.968 * fit.residual_sd * np.linalg.norm(weights)
    assert [rise, low, high] == pytest.approx([change, change - margin, change + margin], abs=0.06)


def test_a_logged_target_reads_in_percentages_and_a_date_as_dates():
    days = np.arange(201)
    y = np.exp(days / 100 * np.log(1.5) + np.random.default_rng(3).normal(0, 1e-3, 201))
    data = pd.DataFrame({"y": y, "day": pd.date_range("2020-01-01", periods=201)})
    sentence = sw.fit("log(y) ~ spline(day)", data).coefficients[1].sentence
    rise = re.search(r"from 2020-01-01 to 2020-04-10 it rises by (\S+)%", sentence)[1]
    assert float(rise) == pytest.approx(50, abs=0.2)


def test_noise_has_no_peak():
    data = hill().assign(y=np.random.default_rng(4).normal(size=300))
    assert "peak" not in sw.fit("y ~ spline(x, 8)", data).coefficients[1].sentence


@pytest.mark.parametrize(
    "terms", ["spline(x)", "spline(x) + z", "spline(x)*g + z", "x + spline(x)"]
)
def test_no_sentence_names_a_basis_column(terms):
    data = hill().assign(unit=np.arange(300) // 10)
    data["y"] += np.random.default_rng(5).normal(0, 2, 30)[data.unit]
    data.loc[7, "y"] += 30
    fit = sw.fit(f"y ~ {terms}", data)
    said = [*fit.findings, *fit.gaps, fit.most_influential, fit.verdict]
    assert fit.findings
    assert not [part.sentence for part in said if "spline(x)[" in part.sentence]


def test_a_feature_that_follows_the_curve_is_collinear_with_it_as_a_whole():
    data = hill()
    data["z"] = data.x + np.random.default_rng(6).normal(0, 0.05, 300)
    fit = sw.fit("y ~ spline(x) + z", data, focus="z")
    assert finding(fit, "collinearity").terms == ("z", "spline(x)")


def test_a_far_row_that_the_curve_bends_to_meet_is_a_warning():
    data = hill(60)
    assert "leverage" not in warned(sw.fit("y ~ spline(x, 20)", data))
    data.loc[9, "x"] = 50
    found = finding(sw.fit("y ~ spline(x)", data), "leverage")
    assert (found.level, found.rows) == ("warning", (10,))
    assert "the end of spline(x)" in found.sentence


def test_a_curve_is_one_part_of_a_gap():
    data = hill()
    data["y"] -= 3 * data.x
    (gap,) = sw.fit("y ~ z + spline(x)", data).gaps
    assert [part.term for part in gap.parts] == ["spline(x)"]
    assert gap.held_fixed + gap.parts[0].contribution == pytest.approx(
        np.polyfit(data.z, data.y, 1)[0]
    )


def test_the_figure_holds_the_other_features_fixed():
    data = hill()
    fit = sw.fit("y ~ spline(x) + z", data)
    panel = panels(Plotted(fit), "summary")[0]
    (curve,) = panel.lines
    expected = predicted(fit, x=curve.x, z=np.full(len(curve.x), data.z.mean()))
    assert curve.y == pytest.approx(expected, abs=0.02)
    partial = data.y - fit.coefficients[-1].estimate * (data.z - data.z.mean())
    assert panel.y == pytest.approx(partial.to_numpy(), abs=0.02)
