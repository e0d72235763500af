"""The same jobs done with other libraries."""

import polars_ds
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset

SUMMARY_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
path = sys.argv[1]
read = pandas.read_excel if path.endswith("xlsx") else pandas.read_csv
print(smf.ols(sys.argv[2], read(path)).fit().summary())
"""
POLARS_SCRIPT = """
import sys, polars, polars_ds
path, features = sys.argv[1], sys.argv[2:]
scan = polars.scan_parquet if path.endswith("parquet") else polars.scan_csv
print(scan(path).select(polars_ds.lin_reg_report(*features, target="y", add_bias=True)).collect())
"""
ROWS_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
fit = smf.ols(sys.argv[2], pandas.read_csv(sys.argv[1])).fit()
influence = fit.get_influence()
columns = {"fitted": fit.fittedvalues, "residual": fit.resid, "leverage": influence.hat_matrix_diag}
columns["studentized"] = influence.resid_studentized_internal
columns["cook"] = influence.cooks_distance[0]
pandas.DataFrame(columns).to_csv(sys.argv[3])
"""


def features_of(frame):
    return [name for name in frame.columns if name.startswith("x")]


def polars_report(frame):
    return frame.select(polars_ds.lin_reg_report(*features_of(frame), target="y", add_bias=True))


def sklearn_fit(frame):
    return LinearRegression().fit(frame[features_of(frame)], frame["y"])


def statsmodels_fit(frame):
    return sm.OLS(
        frame["y"].to_numpy(), sm.add_constant(frame[features_of(frame)].to_numpy())
    ).fit()


def battery(fit):
    """Cook's distance, RESET, Breusch-Pagan and HC3."""
    return (
        fit.get_influence().cooks_distance,
        linear_reset(fit, use_f=True),
        het_breuschpagan(fit.resid, fit.model.exog),
        fit.HC3_se,
    )


def formula_fit(formula, frame):
    return smf.ols(formula, frame).fit()


def weighted_fit(formula, frame):
    return smf.wls(formula, frame, weights=frame["w"]).fit().HC3_se


def group_loop(formula, frame):
    return {name: formula_fit(formula, part).params for name, part in frame.groupby("g")}
