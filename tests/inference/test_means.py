import json

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.formula.api as smf
from helpers import EXAMPLES, assert_same, run
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multicomp import pairwise_tukeyhsd

import slopewise
from slopewise.errors import DataError, FormulaError, LimitError
from slopewise.inference.studentized import range_quantile, range_tail


@pytest.fixture
def trial():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"x": rng.uniform(1, 9, 90), "site": np.arange(90) % 15})
    frame["g"], frame["h"] = rng.choice(list("abcd"), 90), rng.choice(list("uv"), 90, p=[0.6, 0.4])
    frame["y"] = 20 + 0.3 * frame.x + (frame.g == "c") * 1.5 + rng.normal(size=90)
    return frame


def quick(formula, frame, **options):
    return slopewise.fit(formula, frame, **{"checks": False, "errors": "classical", **options})


def column(entries, name):
    return np.array([getattr(entry, name) for entry in entries], float)


@pytest.mark.parametrize(("count", "df"), [(2, 1), (3, 2.5), (5, 68), (100, 3), (100, 5000)])
def test_the_studentized_range_is_scipys(count, df):
    theirs = stats.studentized_range(count, df)
    for value in (0.5, 3, 5, 7):
        assert range_tail(value, count, df) == pytest.approx(theirs.sf(value), rel=5e-5)
    assert theirs.cdf(range_quantile(0.9, count, df)) == pytest.approx(0.9, abs=5e-6)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.9999])
@pytest.mark.parametrize(("count", "df"), [(2, 4), (3, 1), (20, 30), (100, 1e6)])
def test_the_range_quantile_inverts_the_tail_at_any_level(count, df, level):
    assert range_tail(range_quantile(level, count, df), count, df) == pytest.approx(1 - level, 1e-5)


def test_one_factor_is_tukeys_test(trial):
    ours = quick("y ~ g", trial, means="g", level=0.9).differences
    theirs = pairwise_tukeyhsd(trial.y, trial.g, alpha=0.1)
    assert column(ours, "estimate") == pytest.approx(theirs.meandiffs)
    assert column(ours, "interval") == pytest.approx(theirs.confint, abs=1e-4)
    assert column(ours, "p_value") == pytest.approx(theirs.pvalues, rel=1e-4)


@pytest.mark.parametrize("formula", ["y ~ g*h + g*x", "y ~ 0 + g + h + I(x**2) + x"])
@pytest.mark.parametrize("errors", ["classical", "HC3"])
def test_means_hold_numbers_at_their_means_and_count_levels_equally(trial, formula, errors):
    theirs = smf.ols(formula, trial).fit(cov_type="nonrobust" if errors == "classical" else errors)
    grid = pd.DataFrame([{"g": g, "h": h, "x": trial.x.mean()} for g in "cabd" for h in "uv"])
    rows = np.asarray(patsy.dmatrix(formula.partition("~")[2], grid)).reshape(4, 2, -1).mean(axis=1)
    test = theirs.t_test(rows, use_t=True)
    fit = quick(formula.replace("I(x**2)", "x^2"), trial, errors=errors, baseline={"g": "c"})
    means = fit.means("g").means
    assert [mean.level for mean in means] == list("cabd")
    assert column(means, "estimate") == pytest.approx(test.effect)
    assert column(means, "interval") == pytest.approx(test.conf_int())


@pytest.mark.parametrize("errors", ["classical", "HC3", "CR1"])
def test_joint_tests_are_walds(trial, errors):
    kinds = {"classical": {}, "HC3": {"cov_type": "HC3"}}
    how = kinds.get(errors, {"cov_type": "cluster", "cov_kwds": {"groups": trial.site}})
    theirs = smf.ols("y ~ g + x + I(x**2) + h + h:x", trial).fit(**how, use_t=True)
    cluster = "site" if errors == "CR1" else None
    tests = quick("y ~ g + x + x^2 + h + h:x", trial, errors=errors, cluster=cluster).joint_tests
    assert [test.feature for test in tests] == ["g", "x", "h"]
    for test in tests:
        rows = np.eye(len(theirs.params))[[test.feature in name for name in theirs.params.index]]
        wald = theirs.wald_test(rows, use_f=True, scalar=True)
        assert (test.f_statistic, test.p_value) == pytest.approx((wald.statistic, wald.pvalue))


@pytest.mark.parametrize(
    ("whole", "rest"), [("g + pair + x", "pair + x"), ("0 + g + x", "x"), ("g*h", "h")]
)
@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_a_joint_test_is_the_loss_from_dropping_the_feature(trial, whole, rest):
    trial = trial.assign(pair=np.where(trial.g < "c", "ab", "cd")).query("g != 'b' or h != 'v'")
    theirs = anova_lm(*(smf.ols(f"y ~ {terms}", trial).fit() for terms in (rest, whole)))
    test = quick(f"y ~ {whole}", trial).joint_tests[0]
    assert (test.df, test.f_statistic) == pytest.approx((theirs.df_diff[1], theirs.F[1]))


def test_what_cannot_be_estimated_is_null_with_the_reason(trial):
    found = quick("y ~ g*h", trial.query("g != 'b' or h != 'v'")).means("g")
    assert [mean.level for mean in found.means if mean.estimate is None] == ["b"]
    assert all((each.estimate is None) == ("b" in each.levels) for each in found.differences)
    assert found.means[1].reason in " ".join(str(found).split())


def test_absorbed_effects_leave_the_differences(trial):
    absorbed, listed = (quick(f"y ~ g + x {s}", trial).means("g") for s in ("| site", "+ C(site)"))
    assert all(mean.estimate is None and "absorbed" in mean.reason for mean in absorbed.means)
    assert column(absorbed.differences, "interval") == pytest.approx(
        column(listed.differences, "interval")
    )


def test_a_logged_targets_sentence_has_the_geometric_mean(trial):
    mean = quick("log10(y) ~ g", trial, units={"y": "kg"}).means("g").means[0]
    assert f"typically {stats.gmean(trial.y[trial.g == 'a']):.2f} kg" in mean.sentence


def test_saved_converted_and_reported(tmp_path):
    data, options = EXAMPLES / "anorexia.csv", {"baseline": {"treatment": "FT"}}
    fit = slopewise.fit("after ~ treatment + before", data, means="treatment", **options)
    assert fit.remedy.command.endswith("--baseline treatment=FT --means treatment")
    assert fit.refit().differences[0].levels == ("CBT", "FT")
    slopewise.fit("after ~ treatment + before", data, **options).save(tmp_path / "plain.json")
    loaded = json.loads(
        run("fit", tmp_path / "plain.json", "--means", "treatment", "--json").stdout
    )
    fit.save(tmp_path / "means.json")
    for document in (loaded, slopewise.load(tmp_path / "means.json").to_dict()):
        for name in ("means", "differences", "joint_tests"):
            assert_same(document[name], fit.to_dict()[name])
    assert loaded["remedy"]["command"].endswith("--means treatment")
    kilos = fit.convert(after="kg", before="kg").means()
    assert column(kilos.means, "interval") == pytest.approx(
        0.45359237 * column(fit.means().means, "interval")
    )
    fit.report(tmp_path / "fit.html")
    for text in (str(fit), fit.details(), (tmp_path / "fit.html").read_text(encoding="utf-8")):
        assert "Cont − FT" in text
        assert "As a whole, treatment clearly adds" in text


def test_a_baseline_changes_no_finding(trial):
    trial.loc[7, "y"] += 12
    plain, moved = (slopewise.fit("y ~ x + g", trial, baseline=b) for b in (None, {"g": "d"}))
    assert [c.term for c in moved.coefficients[2:]] == ["g[a]", "g[b]", "g[c]"]
    assert moved.rows()["fitted"].to_list() == pytest.approx(plain.rows()["fitted"].to_list())
    assert [(f.kind, f.rows) for f in moved.findings] == [(f.kind, f.rows) for f in plain.findings]


def test_a_group_without_the_baseline_says_so(trial):
    rows = trial.query("g != 'b' or h != 'v'")
    groups = quick("y ~ g + x", rows, by="h", baseline={"g": "b"}, means="g")
    assert [groups[name].means().means[0].level for name in "uv"] == ["b", "a"]
    assert "Where h is v: No fitted row has g = b" in str(groups)


def test_refusals(trial):
    with pytest.raises(DataError, match='no level "z"'):
        quick("y ~ g", trial, baseline={"g": "z"})
    with pytest.raises(DataError, match="gives each column its level"):
        quick("y ~ g", trial, baseline="a")
    with pytest.raises(FormulaError, match="Choose g"):
        quick("y ~ g + x", trial, means="x")
    many = {"y": np.sin(np.arange(202)), "g": np.arange(202) % 101}
    with pytest.raises(LimitError, match="at most 100"):
        quick("y ~ C(g)", many, means="g")
