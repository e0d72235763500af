"""Absorbed effects, against dummies in statsmodels and against pyfixest."""

import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import assert_same, estimates, finding, run_json, warned

import slopewise
from slopewise.model import levels
from slopewise.tables.execution import spool
from slopewise.tables.sources import delimited

pytestmark = pytest.mark.filterwarnings(
    "ignore:The design matrix is rank-deficient", "ignore:.*singleton fixed effect"
)

FORMULA = "y ~ x + z | firm + year"
DUMMIES = "y ~ x + z + C(firm) + C(year)"


def panel(firms=40, years=10, kept=0.75, memory=0.0):
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(firms * years), years)
    of_firm, of_year = rng.normal(size=firms)[firm], rng.normal(size=years)[year]
    x, noise = series = rng.normal(size=(2, firms, years))
    for step in range(1, years):
        series[..., step] += memory * series[..., step - 1]
    frame = pd.DataFrame({"firm": firm + 100, "year": year + 2000, "state": firm // 4})
    frame["x"], frame["z"] = 10 + of_firm + x.ravel(), of_year + rng.normal(size=len(frame))
    frame["y"] = 50 + 2 * frame.x - frame.z + 3 * of_firm + 2 * of_year + noise.ravel()
    frame["w"], frame["shift"] = rng.uniform(0.3, 3, len(frame)), rng.integers(0, 5, len(frame))
    frame["state_year"] = 10_000 * frame.state + frame.year
    return frame[rng.random(len(frame)) < kept].reset_index(drop=True)


def two_eras():
    frame = panel()
    return frame.assign(year=frame.year + 50 * (frame.firm > 120))


def with_gaps():
    frame = panel()
    frame["firm"] = ("f" + frame.firm.astype(str)).mask(frame.index.isin([3, 50]))
    return frame.assign(y=frame.y.mask(frame.firm == "f120"))


def errors(fit):
    return [coefficient.std_error for coefficient in fit.coefficients]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("frame", "absorbed"),
    [
        pytest.param(panel(), "firm", id="one column"),
        pytest.param(panel(), "firm + year", id="unbalanced"),
        pytest.param(panel(), "firm + year + shift", id="three columns"),
        pytest.param(panel(), "state + firm + year", id="nested"),
        pytest.param(panel(), "firm + year + state_year", id="nested in a later column"),
        pytest.param(panel(kept=0.25), "firm + year", id="singletons"),
        pytest.param(two_eras(), "firm + year", id="disconnected"),
        pytest.param(two_eras(), "shift + firm + year", id="disconnected, of three"),
        pytest.param(with_gaps(), "firm + year", id="text and missing ids"),
    ],
)
def test_the_fit_equals_one_with_dummies(frame, absorbed, weights):
    fit = slopewise.fit(f"y ~ x + z | {absorbed}", frame, weights=weights, errors="classical")
    frame = frame.dropna()
    levels = " + ".join(f"C({name})" for name in absorbed.split(" + "))
    theirs, bare = (
        smf.wls(f"y ~ {terms}", frame, weights=frame.w if weights else 1.0).fit()
        for terms in (f"x + z + {levels}", levels)
    )
    document = fit.to_dict()
    assert estimates(fit) == pytest.approx(list(theirs.params[["x", "z"]]), rel=1e-9)
    assert errors(fit) == pytest.approx(list(theirs.bse[["x", "z"]]), rel=1e-9)
    assert document["df_residual"] == theirs.df_resid
    assert document["r_squared"] == pytest.approx(theirs.rsquared)
    assert document["adjusted_r_squared"] == pytest.approx(theirs.rsquared_adj)
    assert document["within_r_squared"] == pytest.approx(1 - theirs.ssr / bare.ssr)


@pytest.mark.parametrize("terms", ["x*state", "x:state", "x + x^2", "x*C(shift)", "x + C(year)"])
def test_terms_equal_those_beside_dummies(terms):
    absorbed = slopewise.fit(f"y ~ {terms} | firm", panel(), checks=False)
    listed = slopewise.fit(f"y ~ C(firm) + {terms}", panel(), checks=False)
    theirs = {each.term: each.estimate for each in listed.coefficients}
    assert estimates(absorbed) == pytest.approx([theirs[c.term] for c in absorbed.coefficients])


def test_counts_equal_repeated_rows():
    frame = panel(kept=0.25).eval("copies = 1 + shift // 3")
    options = {"errors": "CR1", "cluster": "firm"}
    counted = slopewise.fit(FORMULA, frame, counts="copies", **options)
    repeated = slopewise.fit(FORMULA, frame.loc[frame.index.repeat(frame.copies)], **options)
    assert errors(counted) == pytest.approx(errors(repeated))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("cluster", ["firm", "state", "shift"])
@pytest.mark.parametrize("kept", [0.75, 0.25], ids=["unbalanced", "singletons"])
def test_cr1_equals_pyfixest(kept, cluster, weights):
    pyfixest = pytest.importorskip("pyfixest")
    frame = panel(kept=kept)
    fit = slopewise.fit(FORMULA, frame, errors="cr1", cluster=cluster, weights=weights)
    theirs = pyfixest.feols(FORMULA, frame, vcov={"CRV1": cluster}, weights=weights)
    assert errors(fit) == pytest.approx(list(theirs.se()), rel=1e-5)
    intervals = np.array([coefficient.interval for coefficient in fit.coefficients])
    assert intervals == pytest.approx(theirs.confint().to_numpy(), rel=1e-5)


def test_cr1_equals_statsmodels_where_the_effects_cross_the_groups():
    frame = panel()
    fit = slopewise.fit(FORMULA, frame, errors="cr1", cluster="shift")
    theirs = smf.ols(DUMMIES, frame).fit(cov_type="cluster", cov_kwds={"groups": frame["shift"]})
    assert errors(fit) == pytest.approx(list(theirs.bse[["x", "z"]]))


@pytest.mark.parametrize("name", ["HC3", "CR1", "CR2"])
def test_a_column_that_follows_from_another_changes_no_error(name):
    options = {"errors": name, "cluster": None if name == "HC3" else "firm"}
    fit = slopewise.fit("y ~ x + z | state + firm + year", panel(), **options)
    assert errors(fit) == pytest.approx(errors(slopewise.fit(FORMULA, panel(), **options)))
    assert fit.notes[-1].endswith("The other levels already account for state.")


def test_singletons_and_unlinked_sets_are_told():
    frame = panel(kept=0.25)
    alone = (frame.firm.value_counts() == 1).sum()
    assert f"{alone} levels have only one row" in slopewise.fit(FORMULA, frame).notes[-1]
    fit = slopewise.fit("y ~ x | shift + firm + year", two_eras())
    assert "2 sets that no row links" in fit.notes[-1]
    new = {"x": 10, "shift": 0, "firm": 100, "year": [2001, 2051]}
    assert [each.estimate is None for each in fit.predict(new)] == [False, True]


def test_singletons_do_not_hide_the_held_out_r_squared():
    frame = panel(kept=0.3)
    fit = slopewise.fit("y ~ x + w | firm", frame)
    theirs = smf.ols("y ~ x + w + C(firm)", frame[frame.firm.duplicated(keep=False)]).fit()
    error = np.mean(theirs.get_influence().resid_press ** 2)
    assert fit.held_out_r_squared == pytest.approx(1 - error / frame.y.var(ddof=0))
    assert not fit.to_dict()["undefined"]


def test_numbered_ids_with_a_decimal_comma_are_those_numbers(write):
    frame = panel().astype(float)
    fit = slopewise.fit(FORMULA, write(frame.to_csv(index=False, sep=";", decimal=",")))
    assert fit.predict(frame).estimates == pytest.approx(fit.rows()["fitted"].to_numpy())


def test_ids_that_differ_only_as_text_stay_apart(write):
    codes = np.array(["250.1", "250.10", "007", "7", "1E3", "1000", str(2**60), str(2**60 + 1)])
    frame = panel()
    frame["firm"] = codes[frame.firm % len(codes)]
    path = write(frame.to_csv(index=False))
    in_memory, from_file = (slopewise.fit("y ~ x | firm", data) for data in (frame, path))
    assert in_memory.notes[-1] == from_file.notes[-1] == "Absorbed: 8 levels of firm."
    assert in_memory.predict(path).estimates == pytest.approx(from_file.predict(frame).estimates)


def test_a_feature_that_is_constant_within_levels_is_named():
    fit = slopewise.fit("y ~ x + state + z | firm + year", panel())
    assert estimates(fit)[1] is None
    assert "nothing is left of state" in finding(fit, "collinearity").sentence
    assert fit.refit("collinearity").formula == FORMULA
    assert "state has no estimate" in str(slopewise.fit(fit.formula, panel(), checks=False))
    with pytest.raises(slopewise.FitError, match="nothing is left of state"):
        slopewise.fit("y ~ state | firm", panel())


def test_a_sound_panel_with_large_and_small_firms_is_clear():
    frame = panel(300, 30, kept=1).query("firm < 105 or (firm + year) % 30 < 2")
    assert not slopewise.fit(FORMULA, frame).findings


@pytest.mark.parametrize("size", [30, 3000])
@pytest.mark.parametrize(
    ("frame", "rows"),
    [
        pytest.param(panel(), (41,), id="unbalanced"),
        pytest.param(panel(100, 3, kept=1), (41,), id="three rows a firm"),
        pytest.param(panel(100, 2, kept=1), (41, 42), id="either of two rows"),
        pytest.param(panel(4000, 3, kept=1), (41,), id="sampled"),
        pytest.param(panel(6000, 2, kept=1), (41, 42), id="sampled pairs"),
    ],
)
def test_an_outlier_is_not_blamed_on_the_rest_of_its_levels(frame, rows, size):
    frame = frame[["firm", "year", "x", "z"]].assign(y=frame.y + size * (frame.index == 40))
    fit = slopewise.fit(FORMULA, frame)
    assert finding(fit, "outlier").rows == rows
    assert warned(fit) <= {"outlier"}


def test_an_outlier_is_measured_from_the_fit_without_it():
    frame = panel()
    frame.loc[40, "y"] += 3000
    assert "Row 41 lies 3000 above" in finding(slopewise.fit(FORMULA, frame), "outlier").sentence


def test_a_curve_in_a_sampled_panel_keeps_its_shape():
    fit = slopewise.fit(FORMULA, panel(6000, 5).eval("y = y + 0.3 * (x - 10)**2"))
    assert [found.kind for found in fit.findings] == ["curve"]
    assert "bends up" in fit.findings[0].sentence


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("outlier", "y + 30 * (index == 40)"),
        ("curve", "y + 0.5 * (x - 10)**2"),
        ("uneven-spread", "y + (w - 1.65) * exp(0.7 * (x - 10))"),
    ],
)
def test_a_refit_command_keeps_the_effects_and_runs(kind, target, write):
    path = write(panel().eval(f"y = {target}").drop(columns="w").to_csv(index=False))
    fit = slopewise.fit(FORMULA, path)
    document = run_json(*shlex.split(finding(fit, kind).remedy.command)[1:])
    assert document["formula"].endswith("| firm + year")
    assert_same(document, fit.refit(kind).to_dict())


def test_memory_within_firms_is_found():
    fit = slopewise.fit(FORMULA, panel(memory=0.9))
    assert warned(fit) == {"clustering"}
    assert fit.cluster.column == "firm"


def test_predictions_and_rows_equal_those_with_dummies():
    frame = panel(kept=1)
    fit, theirs = slopewise.fit(FORMULA, frame, errors="classical"), smf.ols(DUMMIES, frame).fit()
    new = frame.iloc[[0, 105]].assign(x=[9, 13])
    ours = fit.predict(new).to_frame()["estimate", "mean_low", "prediction_high"].to_numpy()
    expected = theirs.get_prediction(new).summary_frame()[["mean", "mean_ci_lower", "obs_ci_upper"]]
    assert ours == pytest.approx(expected.to_numpy())
    rows, influence = fit.rows(), theirs.get_influence()
    assert rows["fitted"].to_numpy() == pytest.approx(theirs.fittedvalues.to_numpy())
    assert rows["leverage"].to_numpy() == pytest.approx(influence.hat_matrix_diag)
    score = slopewise.score(frame.y, fit.predict(frame).estimates)
    assert score.r_squared == pytest.approx(theirs.rsquared)


@pytest.mark.parametrize("firm", ["new", "f120"])
def test_a_level_that_was_not_fitted_has_no_estimate(firm):
    fit = slopewise.fit(FORMULA, with_gaps())
    rows = fit.predict({"x": 9, "z": 0, "firm": ["f100", firm], "year": 2001})
    assert [row.reason for row in rows] == [None, "firm has a level that the fit never saw"]


@pytest.mark.parametrize("frame", [with_gaps().dropna(), panel(kept=0.25), two_eras()])
def test_a_saved_and_converted_model_predicts_the_same(frame, tmp_path):
    fit = slopewise.fit("y ~ x + z | state + firm + year", frame, errors="classical")
    fit.save(tmp_path / "model.json")
    loaded = slopewise.load(tmp_path / "model.json")
    expected = fit.predict(frame).estimates
    assert loaded.predict(frame).estimates == pytest.approx(expected)
    assert loaded.notes == fit.notes
    converted = loaded.convert(x=60, y=1000)
    assert converted.predict(frame.eval("x = 60 * x")).estimates == pytest.approx(1000 * expected)


def test_each_group_absorbs_its_own_levels():
    frame = panel().eval("half = firm % 2")
    own = slopewise.fit(FORMULA, frame, by="half").groups["1"]
    alone = slopewise.fit(FORMULA, frame.query("half == 1"))
    assert estimates(own) + errors(own) == pytest.approx(estimates(alone) + errors(alone))


@pytest.mark.parametrize(
    ("formulas", "options", "method", "error"),
    [
        ([FORMULA, DUMMIES], {}, "each row", 0.005),
        ([FORMULA, DUMMIES], {"order": "year"}, "each row", 0.005),
        ([FORMULA, DUMMIES], {"cluster": "state"}, "each row", 0.005),
        ([FORMULA, DUMMIES], {"cluster": "shift"}, "each shift", 0.02),
        (
            ["y ~ x | year", "y ~ x + C(year)"],
            {"cluster": "firm", "weights": "w"},
            "each firm",
            1e-9,
        ),
    ],
)
def test_compare_scores_absorbed_and_listed_levels_alike(formulas, options, method, error):
    comparison = slopewise.compare(formulas, panel().drop(columns="state_year"), **options)
    absorbed, listed = comparison.held_out
    assert comparison.method.startswith(f"{method} left out in turn")
    assert absorbed.error == pytest.approx(listed.error, rel=error)


def test_every_export_works(tmp_path):
    fit = slopewise.fit(FORMULA, panel(kept=0.25), cluster="firm")
    fit.report(tmp_path / "report.html")
    assert "levels of firm" in (tmp_path / "report.html").read_text()
    for table in (fit.to_markdown(), fit.to_latex(), fit.to_csv()):
        assert "CR2" in table
        assert "Intercept" not in table
    assert fit.plot("all").to_dict()


@pytest.fixture(scope="module")
def large():
    frame = panel(3000, 6, kept=0.6, memory=0.5)
    frame.loc[5000, "y"] += 40
    return frame.assign(firm="f" + frame.firm.astype(str))


SPLIT_FITS = [(FORMULA, "CR1"), (FORMULA, "auto"), ("y ~ x + z", "CR1"), ("y ~ x + z", "auto")]


@pytest.mark.parametrize(("formula", "name"), SPLIT_FITS)
def test_a_file_in_parts_equals_the_same_in_memory(large, formula, name, write, monkeypatch):
    monkeypatch.setattr(delimited, "PART_BYTES", 100_000)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 50_000)
    ours, theirs = (
        slopewise.fit(formula, data, cluster="firm", weights="w", errors=name).to_dict()
        for data in (write(large.to_csv(index=False)), large)
    )
    assert_same(ours, theirs, rel=1e-7)


def test_a_dask_frame_equals_the_same_in_memory(large):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as workers, Client(workers):
        for formula, name in SPLIT_FITS[1:3]:
            ours, theirs = (
                slopewise.fit(formula, data, cluster="firm", errors=name).to_dict()
                for data in (dd.from_pandas(large, npartitions=3), large)
            )
            assert_same(ours, theirs, rel=1e-7)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("frame", [panel(), panel(kept=0.25), two_eras(), with_gaps()])
def test_passes_over_the_rows_give_what_cross_tables_give(frame, weights, monkeypatch):
    formula = "y ~ x + z | firm + year + shift"
    crossed = slopewise.fit(formula, frame, weights=weights, errors="classical")
    monkeypatch.setattr(levels, "_CELLS_A_ROW", 0)
    passed = slopewise.fit(formula, frame, weights=weights, errors="classical")
    assert estimates(passed) == pytest.approx(estimates(crossed), rel=1e-10)
    assert errors(passed) == pytest.approx(errors(crossed), rel=1e-10)


def test_effects_far_larger_than_the_noise_cost_the_slopes_no_digits():
    frame = panel()
    lifted = frame.assign(x=frame.x + 10.0 * frame.firm, y=frame.y + 100.0 * frame.year)
    plain, fit = (slopewise.fit(FORMULA, each, errors="classical") for each in (frame, lifted))
    assert estimates(fit) == pytest.approx(estimates(plain), rel=1e-11)
