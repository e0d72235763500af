import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import slopewise


@pytest.fixture
def data():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.uniform(1, 5, (120, 4)), columns=["x", "z", "v", "w"])
    frame["firm"], frame["g"] = np.repeat(np.arange(20), 6), rng.choice(list("abc"), 120)
    return frame.assign(y=20 + frame.x + 0.3 * frame.z + rng.normal(size=120))


def only_test(formulas, data, **options):
    (test,) = slopewise.compare(formulas, data, checks=False, **options).nested_tests
    return test


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["y ~ x", "y ~ x + z + g"], None),
        (["y ~ 0 + x", "y ~ x"], None),
        (["y ~ 1", "y ~ x*g"], None),
        (["y ~ I(x + z)", "y ~ x + z"], None),
        (["y ~ x | firm", "y ~ x + z | firm"], ["y ~ x + C(firm)", "y ~ x + z + C(firm)"]),
        (["y ~ x", "y ~ x + z | firm"], ["y ~ x", "y ~ x + z + C(firm)"]),
    ],
)
def test_classical_errors_give_the_analysis_of_variance(data, ours, theirs):
    test = only_test(ours, data, errors="classical", weights="w")
    row = anova_lm(*(smf.wls(f, data, weights=data.w).fit() for f in theirs or ours)).iloc[1]
    assert (test.f_statistic, test.p_value) == pytest.approx((row["F"], row["Pr(>F)"]))
    assert test.df == (row["df_diff"], row["df_resid"])


@pytest.mark.parametrize("errors", ["HC3", "CR1"])
def test_the_test_is_on_the_larger_models_covariance(data, errors):
    cluster = "firm" if errors == "CR1" else None
    test = only_test(["y ~ x + z + v", "y ~ x"], data, errors=errors, cluster=cluster)
    kind = ("cluster", {"groups": data.firm}) if cluster else (errors, None)
    theirs = smf.ols("y ~ x + z + v", data).fit(cov_type=kind[0], cov_kwds=kind[1], use_t=True)
    wald = theirs.f_test("z = 0, v = 0")
    assert (test.smaller, test.larger) == (1, 0)
    assert (test.f_statistic, test.p_value) == pytest.approx((wald.fvalue, wald.pvalue))


def test_one_added_term_has_its_coefficients_p_value(data):
    ranking = slopewise.compare(["y ~ x", "y ~ x + z"], data, cluster="firm", errors="CR2")
    test = ranking.to_dict()["nested_tests"][0]
    assert test["p_value"] == pytest.approx(ranking.models[1].coefficients[2].p_value)
    assert test["sentence"] in " ".join(str(ranking).split())


def test_nesting_is_of_columns_and_needs_one_target(data):
    assert only_test(["y ~ x", "y ~ spline(x)"], data).p_value > 0
    for formulas in (["y ~ v", "y ~ x + z"], ["y ~ x", "log(y) ~ x + z"], ["y ~ x", "y ~ z"]):
        assert not slopewise.compare(formulas, data, checks=False).nested_tests


def test_robust_errors_cannot_test_absorbed_levels(data):
    test = only_test(["y ~ x", "y ~ x | firm"], data, cluster="firm")
    assert test.p_value is None
    assert "no F test" in test.sentence
