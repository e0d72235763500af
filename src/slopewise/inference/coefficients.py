"""The numbers of the coefficient table."""

from typing import Any

import numpy as np

from slopewise.arrays import Array, all_defined
from slopewise.inference.covariance import Covariance
from slopewise.model.model import Model
from slopewise.model.submodels import Alone

Rows = list[dict[str, Any]]
"""One for each design column, with None for what is undefined."""


def coefficient_table(model: Model, quoted: Covariance) -> Rows:
    errors, unknown = quoted.errors(model, model.loadings), _unknown(model)
    tested = model.has_noise or quoted.is_known
    table = _rows(
        estimate=model.estimates,
        std_error=errors if quoted.df else unknown,
        interval=errors * quoted.multipliers(model.loadings),
        p_value=quoted.p_values(model, errors) if tested else unknown,
    )
    for row in table:
        if (margin := row["interval"]) is not None:
            row["interval"] = row["estimate"] - margin, row["estimate"] + margin
    return table


def further_columns(model: Model, quoted: Covariance, hc3: Covariance | None, alone: Alone) -> Rows:
    """Those that the short print leaves out."""
    robust = _unknown(model)
    if hc3 and quoted.df:
        robust = hc3.errors(model, model.loadings) * model.has_noise
        robust[hc3.rests_on_pinned(model.loadings)] = np.nan
    return _rows(
        classical_std_error=model.std_errors if quoted.df else _unknown(model),
        robust_std_error=robust,
        standardized=model.standardized,
        alone=alone.estimates,
    )


def _unknown(model: Model) -> Array:
    return np.full(len(model.estimates), np.nan)


def _rows(**columns: Array) -> Rows:
    rows = zip(*map(all_defined, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
