"""The same jobs done with other libraries."""

import polars_ds
import pyfixest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset

SUMMARY_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
print(smf.ols(sys.argv[2], pandas.read_csv(sys.argv[1])).fit().summary())
"""
POLARS_SCRIPT = """
import sys, polars, polars_ds
report = polars_ds.lin_reg_report(*sys.argv[2:], target="y", add_bias=True)
print(polars.scan_csv(sys.argv[1]).select(report).collect())
"""


def _features(frame):
    return [name for name in frame.columns if name.startswith("x")]


def _four_checks(fit):
    """Cook's distance, RESET, Breusch-Pagan and HC3."""
    return (
        fit.get_influence().cooks_distance,
        linear_reset(fit, use_f=True),
        het_breuschpagan(fit.resid, fit.model.exog),
        fit.HC3_se,
    )


def polars_report(frame):
    return str(frame.select(polars_ds.lin_reg_report(*_features(frame), target="y", add_bias=True)))


def formula_fit(formula, frame):
    return smf.ols(formula, frame).fit()


def checked_formula(formula, frame):
    return _four_checks(formula_fit(formula, frame))


def checked_arrays(frame):
    features = sm.add_constant(frame[_features(frame)].to_numpy())
    return _four_checks(sm.OLS(frame["y"].to_numpy(), features).fit())


def clustered_fit(formula, frame):
    return pyfixest.feols(formula, frame, vcov={"CRV1": "firm"})


def group_loop(formula, frame):
    return {name: formula_fit(formula, part).params for name, part in frame.groupby("g")}
