"""The numbers of the coefficient table."""

from typing import Any

import numpy as np

from slopewise.arrays import all_defined
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.model.submodels import Alone


def coefficient_table(
    model: Model, quoted: Covariance, hc3: Covariance | None, alone: Alone
) -> list[dict[str, Any]]:
    """A row for each design column, with None for what is undefined."""
    loadings, unknown = model.loadings, np.full(len(model.estimates), np.nan)
    classical, robust = model.std_errors if quoted.df else unknown, unknown
    errors = quoted.errors(model, loadings)
    if hc3 and quoted.df:
        robust = hc3.errors(model, loadings) * model.has_noise
        robust[hc3.rests_on_pinned(loadings)] = np.nan
    columns = {
        "estimate": model.estimates,
        "std_error": errors if quoted.df else unknown,
        "classical_std_error": classical,
        "robust_std_error": robust,
        "interval": errors * quoted.multipliers(loadings),
        "p_value": quoted.p_values(model, errors)
        if model.has_noise or quoted.is_known
        else unknown,
        "standardized": model.standardized,
        "alone": alone.estimates,
    }
    rows = zip(*map(all_defined, columns.values()), strict=True)
    table: list[dict[str, Any]] = [dict(zip(columns, row, strict=True)) for row in rows]
    for row in table:
        if (margin := row["interval"]) is not None:
            row["interval"] = row["estimate"] - margin, row["estimate"] + margin
    return table
